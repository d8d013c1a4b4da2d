//! The attributes of `fumehood-sdk`. Use them through that crate.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Nothing;
use syn::{
    Attribute, Data, DeriveInput, Expr, ExprLit, ItemFn, Lit, Meta, parse_macro_input, parse_quote,
};

/// This file's text, which the `fumehood` command copies into new projects.
#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn source(_: TokenStream) -> TokenStream {
    let text = include_str!("lib.rs");
    quote!(#text).into()
}

/// Exports `fn(Input) -> Result<Output>` as a tool, under the function's name and doc comment.
/// With `#[tool(read_only)]` it gives up the right to change a workspace.
#[proc_macro_attribute]
pub fn tool(args: TokenStream, item: TokenStream) -> TokenStream {
    let kind = match parse_macro_input!(args as Option<syn::Ident>) {
        None => quote!(tool),
        Some(word) if word == "read_only" => quote!(read_only),
        Some(word) => {
            let message = "expected `#[tool]` or `#[tool(read_only)]`";
            return syn::Error::new_spanned(word, message).to_compile_error().into();
        }
    };
    export(&parse_macro_input!(item as ItemFn), &kind).into()
}

/// Says in words what a tool must be granted to be of use, as in `#[needs("the python tool")]`.
/// That is listed in the plugin's description, and grants nothing.
#[proc_macro_attribute]
pub fn needs(args: TokenStream, item: TokenStream) -> TokenStream {
    let need = parse_macro_input!(args as syn::LitStr);
    let item = Tokens::from(item);
    let private = quote!(::fumehood_sdk::__private);
    quote!(#item #private::inventory::submit! { #private::Need(#need) }).into()
}

/// Exports `fn(Input) -> Result<Verdict>` as a verifier, under the function's name and doc comment.
#[proc_macro_attribute]
pub fn verifier(args: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(args as Nothing);
    export(&parse_macro_input!(item as ItemFn), &quote!(verifier)).into()
}

/// Makes a type usable in a tool's input. Doc comments go into its schema, `#[serde]` attributes
/// work, and unknown fields are refused.
///
/// `#[submission]` marks each field that holds the work to be judged. Someone who checks another's
/// run of a verifier takes those fields from it, and nothing else.
#[proc_macro_attribute]
pub fn input(args: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(args as Nothing);
    let mut item = parse_macro_input!(item as DeriveInput);
    mark_submissions(&mut item);
    derive(&item, &quote!(Deserialize), &quote!(#[serde(deny_unknown_fields)])).into()
}

/// Makes a type usable in a tool's output or a verdict's details.
#[proc_macro_attribute]
pub fn output(args: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(args as Nothing);
    let item = parse_macro_input!(item as DeriveInput);
    derive(&item, &quote!(Serialize), &quote!()).into()
}

/// Turns each `#[submission]` into the keyword that the host looks for in the field's schema.
fn mark_submissions(item: &mut DeriveInput) {
    let Data::Struct(data) = &mut item.data else { return };
    for attribute in data.fields.iter_mut().flat_map(|field| &mut field.attrs) {
        if matches!(&attribute.meta, Meta::Path(path) if path.is_ident("submission")) {
            *attribute = parse_quote!(#[schemars(extend("x-submission" = true))]);
        }
    }
}

fn derive(item: &DeriveInput, direction: &Tokens, extra: &Tokens) -> Tokens {
    quote! {
        #[derive(
            ::fumehood_sdk::__private::serde::#direction,
            ::fumehood_sdk::__private::schemars::JsonSchema,
        )]
        #[serde(crate = "::fumehood_sdk::__private::serde")]
        #[schemars(crate = "::fumehood_sdk::__private::schemars")]
        #extra
        #item
    }
}

fn export(function: &ItemFn, kind: &Tokens) -> Tokens {
    let signature = &function.sig;
    if signature.inputs.len() != 1
        || signature.asyncness.is_some()
        || !signature.generics.params.is_empty()
    {
        let message = "a tool is a plain function of one argument: `fn name(input: Input) -> Result<Output>`, \
                       where `Input` is a struct marked `#[input]`";
        return syn::Error::new_spanned(signature, message).to_compile_error();
    }
    let ident = &signature.ident;
    let name = ident.unraw().to_string();
    let description = doc_comment(&function.attrs);
    quote! {
        #function

        ::fumehood_sdk::__private::inventory::submit! {
            ::fumehood_sdk::__private::Tool {
                name: #name,
                description: #description,
                package: ::fumehood_sdk::__private::Package {
                    name: ::core::env!("CARGO_PKG_NAME"),
                    version: ::core::env!("CARGO_PKG_VERSION"),
                    description: ::core::env!("CARGO_PKG_DESCRIPTION"),
                },
                signature: || ::fumehood_sdk::__private::Signature::#kind(#ident),
                call: |input| ::fumehood_sdk::__private::call(#ident, input),
            }
        }
    }
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let lines: Vec<String> = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
                Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => {
                    Some(text.value().trim().to_owned())
                }
                _ => None,
            },
            _ => None,
        })
        .collect();
    lines.join("\n").trim().to_owned()
}
