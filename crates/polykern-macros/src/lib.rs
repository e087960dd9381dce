//! `#[derive(polykern::Struct)]`. Programs take it from `polykern`, whose trait has the manual.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Member, Result, Token, Type, parenthesized};

/// Describes a struct's fields, so that each launch holds them against the kernel's.
#[proc_macro_derive(Struct, attributes(polykern))]
pub fn derive_struct(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(expand).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let advice = "only a struct has fields to check: a plain `Pod` is passed by its size";
        return Err(Error::new(input.ident.span(), advice));
    };
    let (name, instances) = (&input.ident, instances(&input)?);
    let fields = data.fields.members().zip(&data.fields).map(describe);

    let (parameters, arguments, clause) = input.generics.split_for_impl();
    let own_bounds = clause.into_iter().flat_map(|clause| &clause.predicates);
    let types = input.generics.type_params().map(|parameter| &parameter.ident);
    let is_pod = (!input.generics.params.is_empty()).then(|| quote!(Self: ::polykern::Pod,));
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::polykern::derived::Describe for #name #arguments
        where
            #(#own_bounds,)*
            #(#types: ::polykern::derived::Describe,)*
            #is_pod
        {
            fn describe() -> ::polykern::FieldInfo {
                #[allow(unused_imports)]
                use ::polykern::derived::BySize as _;
                ::polykern::derived::record::<Self>(::std::vec![#(#fields),*])
            }
        }
        #(
            #[automatically_derived]
            impl ::polykern::Struct for #instances {}
            ::polykern::derived::submit!(::polykern::derived::Registration::of::<#instances>());
        )*
    })
}

fn describe((member, field): (Member, &Field)) -> TokenStream {
    let name = match &member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    };
    let ty = &field.ty;
    let described = quote_spanned!(ty.span()=> ::polykern::derived::Probe::<#ty>::describe());
    quote!(::polykern::derived::field(#name, ::core::mem::offset_of!(Self, #member), #described))
}

/// The types to register. Rust has no generic statics, so a generic struct lists them.
fn instances(input: &DeriveInput) -> Result<Vec<TokenStream>> {
    let (name, mut listed) = (&input.ident, Vec::new());
    for attribute in input.attrs.iter().filter(|it| it.path().is_ident("polykern")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("instances") {
                return Err(meta.error("expected `instances(...)`"));
            }
            let types;
            parenthesized!(types in meta.input);
            let types = types.parse_terminated(<Type as syn::parse::Parse>::parse, Token![,])?;
            listed.extend(types.iter().map(Type::to_token_stream));
            Ok(())
        })?;
    }
    let refuse = |advice: String| Err(Error::new(name.span(), advice));
    match (input.generics.params.is_empty(), listed.is_empty()) {
        (true, true) => Ok(vec![name.to_token_stream()]),
        (false, false) => Ok(listed),
        (true, false) => refuse(format!("`{name}` is not generic, so it has no instances to list")),
        (false, true) => refuse(format!(
            "list the forms of `{name}` that kernels take: \
             `#[polykern(instances({name}<f32>, {name}<u32>))]`"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_not_be_checked_is_refused() {
        for (item, expected) in [
            ("union U { a: u32 }", "only a struct"),
            ("enum E { A }", "only a struct"),
            ("struct P<T>(T);", "`#[polykern(instances(P<f32>, P<u32>))]`"),
            ("#[polykern(instances())] struct P<const N: usize>;", "list the forms of `P`"),
            ("#[polykern(instances(P))] struct P(u32);", "not generic"),
            ("#[polykern(skip)] struct P(u32);", "expected `instances(...)`"),
        ] {
            let error = expand(syn::parse_str(item).unwrap()).unwrap_err().to_string();
            assert!(error.contains(expected), "{item}: {error}");
        }
    }
}
