//! The Rust type of each struct that a kernel takes: the one in `[types]`, or else a generated one.

mod item;

use std::collections::BTreeMap;

use polykern_core::layout::{self, Declarations, is_alike};
use polykern_core::{ArgInfo, Error, FieldInfo, Result, Scalar, Type, error};
use polykern_project::{KernelSpec, Project};
use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::names;
use crate::signatures::Signature;

/// The types that generated code declares, or names with no path.
const RESERVED: &[&str] =
    &["FnOnce", "KernelId", "Kernels", "Launcher", "Params", "SafeKernels", "str", "usize"];

pub(crate) struct Structs {
    declarations: Declarations,
    /// By the names of the kernel and of the struct, as the manifest has them.
    rust_types: BTreeMap<(String, String), String>,
}

/// A struct in one kernel's `args`.
struct Use<'a> {
    kernel: &'a KernelSpec,
    name: &'a str,
    /// `None` if none of the kernel's sources could be read.
    layout: Option<FieldInfo>,
}

impl Structs {
    pub(crate) fn new(project: &Project, signatures: &[Signature]) -> Result<Self> {
        let mut declarations = Declarations::new(project.types().clone(), RESERVED);
        let (uses, mut rust_types) = (uses(project, signatures)?, BTreeMap::new());
        let mut layouts = BTreeMap::<_, Vec<_>>::new();
        for Use { name, layout, .. } in &uses {
            let known = layouts.entry(*name).or_default();
            known.extend(
                layout.as_ref().filter(|it| !known.iter().any(|&known| is_alike(known, it))),
            );
        }

        // All are named first, so that one inside another has the name that the manifest gives it.
        let mut generated = Vec::new();
        for Use { kernel, name, layout } in &uses {
            let key = (kernel.name.clone(), (*name).to_owned());
            if let Some(path) = project.types().get(*name) {
                rust_types.insert(key, path.clone());
                continue;
            }
            let is_it = |known: &&&FieldInfo| match layout {
                Some(own) => is_alike(known, own),
                None => layouts[name].len() == 1,
            };
            let record = *layouts[name].iter().find(is_it).ok_or_else(|| {
                let cause = "its fields are not known before a driver compiles the kernel";
                refusal(kernel, name, cause)
            })?;
            let is_free = layouts[name].len() == 1 && !RESERVED.contains(name);
            let owner =
                if is_free { String::new() } else { names::variant(&kernel.name).to_string() };
            rust_types.insert(key, declarations.name(record, &format!("{owner}{name}")));
            generated.push(record);
        }
        generated.into_iter().for_each(|record| declarations.declare_struct(record));
        Ok(Self { declarations, rust_types })
    }

    /// The type of a struct that is in a kernel's `args`.
    pub(crate) fn rust_type(&self, kernel: &KernelSpec, name: &str) -> Result<TokenStream> {
        let path = &self.rust_types[&(kernel.name.clone(), name.to_owned())];
        parse::<syn::Path>(path).map(ToTokens::into_token_stream)
    }

    pub(crate) fn items(&self) -> Result<TokenStream> {
        self.declarations.structs.iter().map(item::item).collect()
    }
}

fn uses<'a>(project: &'a Project, signatures: &[Signature]) -> Result<Vec<Use<'a>>> {
    let mut by_kernel = vec![Vec::new(); project.kernels().len()];
    for Signature { kernel, info } in signatures {
        by_kernel[*kernel].extend(project.kernels()[*kernel].check(info).is_ok().then_some(info));
    }
    let mut uses = Vec::new();
    for (kernel, signatures) in project.kernels().iter().zip(by_kernel) {
        for (index, arg) in kernel.args.iter().enumerate() {
            let Some(Type::Struct(name)) = arg.ty.element() else { continue };
            let is_generated = !project.types().contains_key(name);
            let mut layouts = signatures
                .iter()
                .filter(|_| is_generated)
                .filter_map(|it| layout_of(&it.args[index]));
            let layout = layouts.next();
            if layouts.any(|other| layout.as_ref().is_some_and(|first| !is_alike(first, &other))) {
                return Err(refusal(kernel, name, "its fields differ between CUDA and OpenCL"));
            }
            uses.push(Use { kernel, name, layout });
        }
    }
    Ok(uses)
}

/// A union becomes a struct of its bytes.
fn layout_of(parameter: &ArgInfo) -> Option<FieldInfo> {
    layout::of_parameter(parameter).or_else(|| {
        let size = parameter.element_size.filter(|&size| size > 0)?;
        let bytes = layout::field("bytes", 0, layout::array(layout::number(Scalar::U8), size));
        Some(layout::record(&parameter.element.to_string(), size, vec![bytes]))
    })
}

fn refusal(kernel: &KernelSpec, name: &str, cause: &str) -> Error {
    error!(
        Invalid,
        "{}: kernel `{}`: the struct `{name}` cannot be generated, as {cause}\n  write it in Rust with \
         `#[derive(polykern::Struct)]`, and add `{name} = \"crate::{name}\"` to [types]",
        kernel.place(),
        kernel.name
    )
    .with_kernel(&kernel.name)
}

fn parse<T: syn::parse::Parse>(text: &str) -> Result<T> {
    syn::parse_str(text).map_err(|cause| error!(Invalid, "the type `{text}`").caused_by(cause))
}

#[cfg(test)]
mod tests;
