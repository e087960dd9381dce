//! What the front end says of kernels, against what a driver does.

use std::collections::BTreeMap;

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

/// Takes one dimension off an array of structs, and leaves a struct as it is.
const ELEMENT: &str = "#define POLYKERN_ELEMENT(T) __typeof__(__builtin_choose_expr(\
    __builtin_classify_type(*(T*)0) == __builtin_classify_type((T*)0), *(T*)0, (T*)0)[0])\n";
const MOST_DIMENSIONS: usize = 3;

/// Text that Clang compiles only if each struct has its fields where the front end says.
pub(crate) fn layout_assertions(kernels: &[KernelInfo]) -> String {
    let args = kernels.iter().flat_map(|kernel| &kernel.args);
    let types = args.filter_map(|it| Some((it.declared_type.as_deref()?, &it.fields)));
    let mut text = ELEMENT.to_owned();
    for (ty, fields) in BTreeMap::from_iter(types) {
        assert_fields(ty.trim_end_matches('*'), 0, fields, &mut text);
    }
    text
}

fn assert_fields(ty: &str, start: usize, fields: &[FieldInfo], text: &mut String) {
    for FieldInfo { name, offset, element_size, len, fields, .. } in fields {
        let (offset, size) = (start + offset, element_size * len.unwrap_or(1));
        if name.is_empty() {
            assert_fields(ty, offset, fields, text);
            continue;
        }
        let mut inner = format!("__typeof__((({ty}*)0)->{name})");
        let holds =
            format!("__builtin_offsetof({ty}, {name}) == {offset} && sizeof({inner}) == {size}");
        *text += &format!("_Static_assert({holds}, \"{name}\");\n");
        for _ in (0..MOST_DIMENSIONS).filter(|_| !fields.is_empty()) {
            let alias = format!("polykern_type_{}", text.len());
            *text += &format!("typedef POLYKERN_ELEMENT({inner}) {alias};\n");
            inner = alias;
        }
        assert_fields(&inner, 0, fields, text);
    }
}
