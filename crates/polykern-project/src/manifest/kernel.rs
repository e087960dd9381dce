//! One `[[kernel]]` table.

use polykern_core::{Language, MathMode, Result, Type, bail};
use polykern_source::define_line;
use polykern_source::text::is_identifier;

use super::args::{self, Types};
use super::files::Files;
use super::schema::{self, Text};
use super::{Lines, bounds, params};
use crate::target::Toolchain;
use crate::{BackendSpec, KernelSpec, Param};

pub(super) fn read(
    table: &schema::Kernel,
    visible: &[&Param],
    types: &Types,
    files: &mut Files<'_>,
    lines: &Lines,
) -> Result<KernelSpec> {
    let entry = table.entry.as_ref().unwrap_or(&table.name);
    let manifest = lines.path.file_name().unwrap_or_default().display();
    let mut spec = KernelSpec {
        name: table.name.get_ref().clone(),
        doc: table.doc.clone(),
        args: args::read(&table.args, types, lines)?,
        place: format!("{manifest}:{}", lines.number(table.name.span().start)),
        files: files.expand(table.sources.get_ref())?,
        defines: Default::default(),
        math: math(table, lines)?,
        group_size: Vec::new(),
        min_groups: None,
        cuda: backend(&table.cuda, entry, lines)?,
        opencl: backend(&table.opencl, entry, lines)?,
        hip: backend(&schema::Backend::default(), entry, lines)?,
    };
    for (name, toml) in &table.defines {
        if table.params.contains_key(name) {
            return Err(lines.fault(name, format!("`{name}` is both a define and a parameter")));
        }
        let value =
            params::define(name.get_ref(), toml).map_err(|error| lines.blame(name, error))?;
        spec.defines.insert(name.get_ref().clone(), value);
    }
    bounds::read(table, visible, &mut spec, lines)?;
    check_sources(&spec).map_err(|error| lines.blame(&table.sources, error))?;
    Ok(spec)
}

fn math(table: &schema::Kernel, lines: &Lines) -> Result<MathMode> {
    match (table.fast_math.as_ref().filter(|fast| *fast.get_ref()), table.deterministic) {
        (Some(fast), true) => {
            Err(lines.fault(fast, "`fast_math` and `deterministic` exclude each other"))
        }
        (Some(_), false) => Ok(MathMode::Fast),
        (None, true) => Ok(MathMode::Deterministic),
        (None, false) => Ok(MathMode::Standard),
    }
}

fn backend(table: &schema::Backend, entry: &Text, lines: &Lines) -> Result<BackendSpec> {
    let entry = table.entry.as_ref().unwrap_or(entry);
    let one_line = |text: &Text| {
        let value = text.get_ref();
        if define_line("TEXT", value).is_err() || value.trim().is_empty() {
            return Err(lines.fault(text, format!("{value:?} must be one line, with no comment")));
        }
        Ok(value.clone())
    };
    let spec = BackendSpec {
        entry: one_line(entry)?,
        options: table.options.iter().map(one_line).collect::<Result<_>>()?,
        attributes: table.attributes.iter().map(one_line).collect::<Result<_>>()?,
    };
    if !is_identifier(spec.function()) || spec.entry.contains([';', '{', '}']) {
        return Err(lines.fault(entry, format!("`{entry}` is not the name of a kernel")));
    }
    Ok(spec)
}

fn check_sources(spec: &KernelSpec) -> Result<()> {
    let name = &spec.name;
    let on_opencl = spec.source_for(Toolchain::OpenCl).is_some();
    if !on_opencl && spec.source_for(Toolchain::Cuda).is_none() {
        bail!(Invalid, "kernel `{name}` has no .pk, .cu or .cl source");
    }
    if on_opencl && !is_identifier(&spec.opencl.entry) {
        let entry = &spec.opencl.entry;
        bail!(
            Invalid,
            "kernel `{name}` runs on OpenCL, which cannot name `{entry}`: make that its `cuda.entry`"
        );
    }
    let has_three_lanes =
        spec.args.iter().any(|arg| matches!(arg.ty.element(), Some(Type::Vector(_, 3))));
    if has_three_lanes && on_opencl && spec.has_source(Language::Cuda) {
        bail!(
            Invalid,
            "kernel `{name}` takes a vector of 3 lanes, which has another size in a .cu file than \
             on OpenCL: use 4 lanes"
        );
    }
    Ok(())
}
