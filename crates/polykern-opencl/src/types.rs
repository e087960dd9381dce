//! Resolves the type names in signatures.
//!
//! Drivers report a typedef or a struct by name only. The compiler knows the rest, and tells it
//! with no launch: the source is built again with empty kernels whose required group sizes are
//! expressions such as `sizeof(T)`.

use std::collections::HashMap;
use std::sync::Arc;

use polykern_core::{Result, Scalar, Type, error};

use crate::build_input::BuildInput;
use crate::context::Context;
use crate::names::{Element, built_ins, element};
use crate::program::Program;
use crate::reflection::required_group_size;

/// Elements by the names that the source has for them.
pub(crate) type Resolved = HashMap<String, Element>;

/// Asks the compiler about `names`, and leaves out those that it has no answer for.
pub(crate) fn resolve(context: &Arc<Context>, input: &BuildInput, names: &[String]) -> Resolved {
    if names.is_empty() {
        return Resolved::new();
    }
    ask(context, input, names).unwrap_or_else(|error| {
        tracing::debug!(%error, ?names, "a type probe failed");
        // One incomplete struct fails the whole build, and must not cost the others their checks.
        match names.split_at(names.len() / 2) {
            ([], _) => Resolved::new(),
            (left, right) => {
                [left, right].into_iter().flat_map(|half| resolve(context, input, half)).collect()
            }
        }
    })
}

/// The probes for each type: its place among the built-in types, then four bytes of its size. Each
/// carries one byte, as a compiler may refuse a group that the device cannot run.
const PROBES: usize = 5;

fn ask(context: &Arc<Context>, input: &BuildInput, names: &[String]) -> Result<Resolved> {
    let program = Program::from_source(context, &with_probes(&input.text, names), &input.options)?;
    let mut resolved = Resolved::new();
    for (index, name) in names.iter().enumerate() {
        let mut answers = [0; PROBES];
        for (probe, answer) in answers.iter_mut().enumerate() {
            let kernel = program.create_kernel(&format!("pk_probe_{index}_{probe}"))?;
            let [x, ..] = required_group_size(&program, &kernel)?
                .ok_or_else(|| error!(Unsupported, "the driver reports no required group size"))?;
            *answer = (x - 1) as u8;
        }
        let [place, size @ ..] = answers;
        let found = match usize::from(place).checked_sub(1).and_then(|i| built_ins().nth(i)) {
            Some((_, scalar, lanes)) => element(scalar, lanes),
            None => {
                let bare = name.trim_start_matches("struct ").trim_start_matches("union ");
                (Type::Struct(bare.into()), Some(u32::from_le_bytes(size) as usize))
            }
        };
        resolved.insert(name.clone(), found);
    }
    Ok(resolved)
}

fn with_probes(source: &str, names: &[String]) -> String {
    let mut text = format!("{source}\n\n#line 1 \"type probes\"\n");
    for extension in ["cl_khr_fp16", "cl_khr_fp64"] {
        text +=
            &format!("#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n");
    }
    // The driver's names are those after preprocessing, so no macro may apply to them again.
    let words = names.iter().flat_map(|name| name.split(' '));
    let words = words.filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '_'));
    for word in built_ins().map(|(name, ..)| name).chain(words.map(String::from)) {
        text += &format!("#undef {word}\n");
    }

    text += "enum pk_other { pk_enumerator };\n";
    for (index, name) in names.iter().enumerate() {
        text += &format!("enum {{ pk_place_{index} =\n");
        for (place, (candidate, scalar, lanes)) in (1..).zip(built_ins()) {
            let condition = match (scalar, lanes) {
                (Scalar::F16, 2..) => "defined(cl_khr_fp16)",
                (Scalar::F64, _) => "defined(cl_khr_fp64)",
                _ => "1",
            };
            let mut test = format!("__builtin_types_compatible_p({name}, {candidate})");
            if (scalar, lanes) == (Scalar::I32, 1) {
                test = format!("{test} + {} > 0", is_unsigned_enum(name));
            }
            text += &format!("#if {condition}\n{test} ? {place} :\n#endif\n");
        }
        text += &format!("__builtin_types_compatible_p({name}, signed char) ? 1 : 0 }};\n");

        let size_bytes =
            (0..PROBES - 1).map(|byte| format!("(sizeof({name}) >> {}) & 255", 8 * byte));
        for (probe, value) in
            [format!("pk_place_{index}")].into_iter().chain(size_bytes).enumerate()
        {
            text += &format!(
                "__kernel __attribute__((reqd_work_group_size(1 + ({value}), 1, 1))) \
                 void pk_probe_{index}_{probe}(int pk_unused) {{}}\n"
            );
        }
    }
    text
}

/// An enum with no negative value passes for a `uint`, where CUDA reports an `int`. Unlike a typedef
/// of `uint`, it does not pass for another such enum. `&&` on constants would draw a warning.
fn is_unsigned_enum(name: &str) -> String {
    let [is_uint, other_is_uint, is_other] =
        [(name, "uint"), ("enum pk_other", "uint"), (name, "enum pk_other")]
            .map(|(a, b)| format!("__builtin_types_compatible_p({a}, {b})"));
    format!("{is_uint} * ({other_is_uint} - {is_other})")
}
