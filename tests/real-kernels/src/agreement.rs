//! What the front end says of kernels, against what a driver does.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use polykern::{ArgInfo, ArgKind, FieldInfo, KernelInfo, Type};

pub(crate) fn expect_same_signatures(ours: &[KernelInfo], theirs: &[KernelInfo]) -> Result<()> {
    ensure!(ours.len() == theirs.len(), "{} kernels, not {}", ours.len(), theirs.len());
    for kernel in theirs {
        let name = &kernel.name;
        let own =
            ours.iter().find(|it| it.name == *name).with_context(|| format!("no `{name}`"))?;
        ensure!(own.required_group_size == kernel.required_group_size, "`{name}`: the group size");
        ensure!(own.args.len() == kernel.args.len(), "`{name}`: the count of parameters");
        for (own, arg) in own.args.iter().map(describe).zip(kernel.args.iter().map(describe)) {
            ensure!(own == arg, "`{name}` has {own}, not {arg}");
        }
    }
    Ok(())
}

/// Without what depends on the backend, or on how a struct's name is spelt.
fn describe(arg: &ArgInfo) -> String {
    let ArgInfo { name, kind, address_space, access, element_size, .. } = arg;
    let is_data = matches!(kind, ArgKind::Value | ArgKind::Pointer | ArgKind::Local);
    let element = match &arg.element {
        Type::Struct(_) => "a struct".to_owned(),
        other => other.to_string(),
    };
    let data =
        is_data.then_some((element, element_size, arg.is_const, arg.is_restrict, arg.is_volatile));
    format!("{:?}", (name, kind, address_space, access, data))
}

/// OpenCL C that compiles only if each struct has its fields where the front end says.
pub(crate) fn layout_assertions(kernels: &[KernelInfo]) -> String {
    let mut lines = BTreeSet::new();
    for arg in kernels.iter().flat_map(|kernel| &kernel.args) {
        let ty = arg.declared_type.as_deref().unwrap_or_default().trim_end_matches('*');
        assert_fields(ty, "", 0, &arg.fields, &mut lines);
    }
    String::from_iter(lines)
}

fn assert_fields(
    ty: &str,
    way: &str,
    start: usize,
    fields: &[FieldInfo],
    lines: &mut BTreeSet<String>,
) {
    for field in fields {
        let (offset, size) = (start + field.offset, field.element_size * field.len.unwrap_or(1));
        if field.name.is_empty() {
            assert_fields(ty, way, offset, &field.fields, lines);
            continue;
        }
        let way = format!("{way}{}", field.name);
        lines.insert(format!(
            "_Static_assert(__builtin_offsetof({ty}, {way}) == {offset} \
             && sizeof((({ty}*)0)->{way}) == {size}, \"\");\n"
        ));
        let first = if field.len.is_some() { "[0]" } else { "" };
        assert_fields(ty, &format!("{way}{first}."), offset, &field.fields, lines);
    }
}
