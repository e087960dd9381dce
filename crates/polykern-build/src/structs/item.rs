//! One generated struct.

use polykern_core::Result;
use polykern_core::layout::{Declaration, Member};
use proc_macro2::TokenStream;
use quote::quote;

use super::parse;

pub(super) fn item(
    Declaration { name, size, is_packed, members, .. }: &Declaration,
) -> Result<TokenStream> {
    let (mut fields, mut compared, mut types) = (Vec::new(), Vec::new(), Vec::new());
    for Member { name, ty, field, .. } in members {
        let (name, ty) = (parse::<syn::Ident>(name)?, parse::<syn::Type>(ty)?);
        let doc = field.as_ref().map_or(" Padding.".to_owned(), |it| {
            format!(" The kernel's `{}: {}`, at byte {}.", it.name, it.type_name(), it.offset)
        });
        fields.push(quote!(#[doc = #doc] pub #name: #ty));
        if field.is_some() {
            compared.push(name);
            types.push(ty);
        }
    }
    let (ident, labels) = (parse::<syn::Ident>(name)?, compared.iter().map(ToString::to_string));
    let doc = format!(" A struct of {size} bytes, as the kernels lay it out.");
    let repr = if *is_packed { quote!(C, packed) } else { quote!(C) };
    // A field's type may be the program's own, which need not have these traits: `for<'a>` lets such
    // a bound be false. Braces copy a field, as a packed one cannot be borrowed.
    Ok(quote! {
        #[doc = #doc]
        #[repr(#repr)]
        #[derive(Clone, Copy, ::polykern::Pod, ::polykern::Zeroable, ::polykern::Struct)]
        #[bytemuck(crate = "::polykern::bytemuck")]
        pub struct #ident {
            #(#fields,)*
        }

        impl ::std::default::Default for #ident {
            fn default() -> Self {
                ::polykern::Zeroable::zeroed()
            }
        }

        impl ::std::cmp::PartialEq for #ident where #(for<'a> #types: ::std::cmp::PartialEq,)* {
            fn eq(&self, other: &Self) -> bool {
                #(({ self.#compared } == { other.#compared }))&&*
            }
        }

        impl ::std::fmt::Debug for #ident where #(for<'a> #types: ::std::fmt::Debug,)* {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                let mut fields = f.debug_struct(#name);
                #(fields.field(#labels, &{ self.#compared });)*
                fields.finish()
            }
        }
    })
}
