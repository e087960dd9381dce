//! One kernel's typed launchers.

use polykern_core::{Result, Scalar, Type, bail};
use polykern_project::{ArgType, KernelSpec};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::names;
use crate::structs::Structs;

/// The unchecked one, and the safe one.
pub(crate) fn launchers(
    structs: &Structs,
    kernel: &KernelSpec,
) -> Result<(TokenStream, TokenStream)> {
    let mut names = Vec::new();
    for arg in &kernel.args {
        names.push(names::unused(&names::argument(&arg.name), &names));
    }
    let (mut types, mut values) = (Vec::new(), Vec::new());
    for (arg, name) in kernel.args.iter().zip(&names) {
        let element = arg.ty.element().map(|element| element_type(structs, kernel, element));
        let (ty, value) = parameter(name, &arg.ty, element.transpose()?)?;
        types.push(ty);
        values.push(value);
    }
    let (queue, grid) = (names::unused("queue", &names), names::unused("grid", &names));
    let (method, variant) = (names::method(&kernel.name), names::variant(&kernel.name));
    let summary = kernel.doc.clone().unwrap_or_else(|| format!("Launches `{}`.", kernel.name));
    let docs = summary.lines().map(|line| format!(" {}", line.replace(char::is_control, " ")));
    let signature = format!(" `{kernel}`");
    let docs = quote! {
        #(#[doc = #docs])*
        ///
        #[doc = #signature]
    };
    let head = quote! {
        fn #method<Launcher: ::polykern::Launcher>(
            &self,
            #queue: Launcher,
            #grid: ::polykern::Grid,
            #(#names: #types,)*
        ) -> ::polykern::Result<Launcher::Output>
    };
    let call = quote!((self.registry.get(KernelId::#variant.index())?, #grid, &[#(#values),*]));
    let unchecked = quote! {
        #docs
        ///
        /// # Safety
        ///
        /// With this grid and these arguments, the kernel must stay within its buffers.
        #[inline]
        pub unsafe #head {
            unsafe { #queue.launch #call }
        }
    };
    let safe = quote! {
        #docs
        #[inline]
        pub #head {
            #queue.run #call
        }
    };
    Ok((unchecked, safe))
}

/// The parameter's Rust type, and the `&dyn Argument` that it is passed on as.
fn parameter(
    name: &Ident,
    ty: &ArgType,
    element: Option<TokenStream>,
) -> Result<(TokenStream, TokenStream)> {
    let buffer = quote!(&::polykern::Buffer<#element>);
    Ok(match ty {
        ArgType::Value(Type::Scalar(Scalar::Bool)) => (quote!(bool), quote!(&u8::from(#name))),
        ArgType::Value(_) => (quote!(#element), quote!(&#name)),
        ArgType::Pointer { optional: false, .. } => (buffer, quote!(#name)),
        ArgType::Pointer { optional: true, .. } => (
            quote!(::std::option::Option<#buffer>),
            quote!(match #name { Some(buffer) => buffer, None => &::polykern::Null }),
        ),
        ArgType::Local(_) => (quote!(::polykern::Local<#element>), quote!(&#name)),
        ArgType::Image { dimensions, .. } => {
            let pixel = element.unwrap_or_else(|| quote!(impl ::polykern::Pixel));
            let image = format_ident!("Image{dimensions}d");
            (quote!(&::polykern::#image<#pixel>), quote!(#name))
        }
        ArgType::Sampler => (quote!(::polykern::Sampler), quote!(&#name)),
        ArgType::DeviceQueue => (quote!(&::polykern::DeviceQueue), quote!(#name)),
        ArgType::Any => (quote!(&dyn ::polykern::Argument), quote!(#name)),
        _ => bail!(Unsupported, "argument `{name}` has a type that needs a newer polykern-build"),
    })
}

fn element_type(structs: &Structs, kernel: &KernelSpec, element: &Type) -> Result<TokenStream> {
    Ok(match element {
        Type::Scalar(scalar) => scalar_type(*scalar),
        Type::Vector(scalar, lanes) => {
            let (scalar, lanes) =
                (scalar_type(*scalar), Literal::u8_unsuffixed(kernel.stored_lanes(*lanes)));
            quote!([#scalar; #lanes])
        }
        Type::Struct(name) => structs.rust_type(kernel, name)?,
        _ => quote!(impl ::polykern::Pod),
    })
}

fn scalar_type(scalar: Scalar) -> TokenStream {
    let name = format_ident!("{}", scalar.name());
    match scalar {
        Scalar::Bool => quote!(u8),
        Scalar::F16 | Scalar::Bf16 => quote!(::polykern::#name),
        _ => quote!(#name),
    }
}
