//! The source of a recipe: its file, and the two headers that are written for it.

use std::fmt::Write;

use polykern::{Capability, DeviceInfo, Result, Source};

use super::{Formula, Recipe};
use crate::element::{Declarations, Element};
use crate::expression::{Scope, is_reserved, vet};

macro_rules! files {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../kernels/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "bands.h" "board.h" "chain.h" "clearing.h" "common.h" "keys.h" "operands.h" "scan.h" "scan_serial.h" "scan_tiled.h"
    "histogram.pk" "map.pk" "offsets.pk" "permute.pk" "reduce.pk" "reduce_by_key.pk" "scan.pk" "search.pk"
    "segments.pk" "select.pk" "sort_chunks.pk" "sort_counts.pk" "sort_tiles.pk"
];

/// A function that gives the value of a text.
struct Function<'a> {
    name: &'static str,
    /// The header that holds the text, and so its name in errors.
    label: &'static str,
    text: &'a str,
    /// Each one's type, and its name in the text.
    parameters: Vec<(String, &'a str)>,
}

impl Recipe {
    pub(super) fn source(&self, device: &DeviceInfo) -> Result<Source> {
        let (mut declarations, mut types, mut functions) =
            (Declarations::default(), String::new(), Vec::new());
        for (name, element) in &self.types {
            _ = writeln!(types, "typedef {} {name};", declarations.spelling(element));
        }
        for (name, value) in &self.constants {
            _ = writeln!(types, "#define {name} {value}");
        }
        if let Some(term) = &self.term {
            functions.push(term.declare(&mut declarations, &mut types)?);
        }
        if let (Some(operator), Some(element)) =
            (&self.operator, self.term.as_ref().and_then(|it| it.result))
        {
            let parameters = ["a", "b"].map(|name| (declarations.spelling(&element), name)).into();
            functions.extend([
                Function {
                    name: "apply",
                    label: "operator",
                    text: &operator.expression,
                    parameters,
                },
                Function {
                    name: "identity",
                    label: "identity",
                    text: &operator.identity,
                    parameters: Vec::new(),
                },
            ]);
        }

        let (_, text) = FILES.iter().find(|it| it.0 == self.file).expect("each file is listed");
        let headers = FILES.iter().filter(|(name, _)| name.ends_with(".h"));
        let mut source = headers
            .fold(Source::portable(self.file, text), |all, (name, text)| all.header(name, text));
        // Without the mode, this still keeps sums of products the same.
        let mut expressions = String::from("#pragma OPENCL FP_CONTRACT OFF\n");
        for function in &functions {
            expressions += &function.definition(&declarations)?;
            source = source.header(function.label, function.text);
        }
        source = source
            .header("types.h", declarations.text + &types)
            .header("expressions.h", expressions);
        Ok(if device.has(Capability::Deterministic) { source.deterministic() } else { source })
    }
}

impl Formula {
    /// Adds `Term` and `OPERANDS` to `types`.
    fn declare(&self, declarations: &mut Declarations, types: &mut String) -> Result<Function<'_>> {
        let result = self.result.map_or("bool".into(), |it| declarations.spelling(&it));
        _ = write!(
            types,
            "typedef {result} Term;\n#define OPERANDS(Each, Previous, Scalar, Value)"
        );
        let mut parameters: Vec<(String, &str)> = Vec::new();
        for (index, (name, role, element)) in self.operands.iter().enumerate() {
            expect_usable(name, element, parameters.iter().any(|it| it.1 == name))?;
            let ty = declarations.spelling(element);
            _ = write!(types, " {role:?}({ty}, operand{index})");
            parameters.push((ty, name));
        }
        parameters.push(("ulong".into(), "i"));
        types.push('\n');
        Ok(Function { name: "term", label: "expression", text: &self.text, parameters })
    }
}

fn expect_usable(name: &str, element: &Element, is_taken: bool) -> Result<()> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_lowercase())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if !is_plain || name.starts_with("pk_") || is_reserved(name) {
        bail!(
            Invalid,
            "an operand's name is a word in lower case that C has no use for, not {name:?}"
        );
    } else if is_taken || name == "i" {
        bail!(
            Invalid,
            "the name `{name}` is taken, by {}",
            if is_taken { "another operand" } else { "the index" }
        );
    } else if element.size == 0 {
        bail!(Argument, "`{name}` is a `{}`, which has no size", element.name);
    }
    Ok(())
}

impl Function<'_> {
    /// Users' names are declared only inside it, and each with a value, which C refuses for a keyword.
    fn definition(&self, types: &Declarations) -> Result<String> {
        let Self { name, label, text, parameters } = self;
        vet(label, text, &Scope { operands: parameters.iter().map(|it| it.1).collect(), types })?;
        let (mut list, mut names) = (Vec::new(), String::new());
        for (index, (ty, name)) in parameters.iter().enumerate() {
            list.push(format!("{ty} Given{index}"));
            _ = writeln!(names, "const {ty} {name} = Given{index};");
        }
        types.struct_names().for_each(|name| _ = writeln!(names, "typedef struct {name} {name};"));
        let list = list.join(", ");
        Ok(format!(
            "INLINE __attribute__((wrapping)) Term {name}({list}) {{\n{names}return\n#include \"{label}\"\n; }}\n"
        ))
    }
}
