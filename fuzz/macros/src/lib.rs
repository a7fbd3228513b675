// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The `#[options]` attribute of the model's structs.

use proc_macro::TokenStream;
use quote::quote;
use syn::{Attribute, Expr, Fields, Ident, ItemStruct, parse_macro_input, parse_quote};

/// Makes a struct part of a case, and implements the model's `Options` trait for it.
///
/// It derives `Debug`, `Clone`, `Default`, `PartialEq`, serde's traits and, unless it is written
/// `#[options(no_arbitrary)]`, `Arbitrary`. A field is an option that a case may leave out, unless
/// `#[field(..)]` says otherwise:
///
/// - `required`: a case must give it.
/// - `operand`: a case may leave it out, but it is data, such as rows or a filter.
/// - `group`: it is an `#[options]` struct whose options count as this struct's.
/// - `on`: a `bool` whose default is `true`.
/// - `draw = f`: `Arbitrary` calls `f` for it.
/// - `hole`: `Arbitrary` leaves the default, and `bind` fills it.
///
/// A tuple struct around another `#[options]` struct is a second op with the same fields.
#[proc_macro_attribute]
pub fn options(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as ItemStruct);
    let expanded = match item.fields {
        Fields::Unnamed(_) => Ok(wrapper(&item)),
        _ => table(item, arguments.is_empty()),
    };
    expanded.unwrap_or_else(|error| error.to_compile_error().into())
}

/// The arguments of `#[field(..)]`.
#[derive(Default)]
struct FieldArguments {
    required: bool,
    operand: bool,
    group: bool,
    on: bool,
    hole: bool,
    draw: Option<Expr>,
}

fn take_arguments(attributes: &mut Vec<Attribute>) -> syn::Result<FieldArguments> {
    let mut args = FieldArguments::default();
    for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("field")) {
        attribute.parse_nested_meta(|meta| {
            match meta.path.get_ident().map(Ident::to_string).as_deref() {
                Some("required") => args.required = true,
                Some("operand") => args.operand = true,
                Some("group") => args.group = true,
                Some("on") => args.on = true,
                Some("hole") => args.hole = true,
                Some("draw") => args.draw = Some(meta.value()?.parse()?),
                _ => return Err(meta.error("see #[options] for what #[field] takes")),
            }
            Ok(())
        })?;
    }
    Ok(args)
}

fn table(mut item: ItemStruct, is_drawn: bool) -> syn::Result<TokenStream> {
    let (mut names, mut defaults, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    let (mut optional, mut listings) = (Vec::new(), Vec::new());
    for field in &mut item.fields {
        let (args, name) = (take_arguments(&mut field.attrs)?, field.ident.clone());
        if args.on {
            field.attrs.push(parse_quote!(#[serde(
                default = "crate::base::options::yes",
                skip_serializing_if = "Clone::clone"
            )]));
        } else if !args.required {
            field.attrs.push(parse_quote!(#[serde(
                default,
                skip_serializing_if = "crate::base::options::is_default"
            )]));
        }
        let drawn = (args.draw).map(|draw| parse_quote!(#[arbitrary(with = #draw)]));
        let hole = args.hole.then(|| parse_quote!(#[arbitrary(default)]));
        field.attrs.extend(drawn.or(hole));
        defaults.push(match args.on {
            true => quote!(true),
            false => quote!(Default::default()),
        });
        listings.push(match args.group {
            _ if args.required || args.operand => quote!(),
            true => quote!(set.extend(self.#name.options());),
            false => quote!(if self.#name != default.#name {
                set.push((stringify!(#name), crate::base::options::ron_text(&self.#name, 0)));
            }),
        });
        groups.extend(args.group.then(|| name.clone()));
        optional.extend((!args.required).then(|| name.clone()));
        names.push(name);
    }
    let plain: Vec<_> = names.iter().filter(|name| !groups.contains(name)).collect();
    let (ty, arbitrary) = (&item.ident, is_drawn.then(|| quote!(arbitrary::Arbitrary)));
    Ok(TokenStream::from(quote! {
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, #arbitrary)]
        #[serde(deny_unknown_fields)]
        #item

        impl Default for #ty {
            fn default() -> Self {
                Self { #(#names: #defaults),* }
            }
        }

        #[allow(unused_mut, unused_variables, clippy::needless_update)]
        impl Options for #ty {
            fn options(&self) -> Vec<(&'static str, String)> {
                let (mut set, default) = (Vec::new(), Self::default());
                #(#listings)*
                set
            }

            fn resets(&self) -> Vec<Self> {
                let (mut copies, default) = (Vec::new(), Self::default());
                #(if self.#optional != default.#optional {
                    copies.push(Self { #optional: default.#optional, ..self.clone() });
                })*
                #(for #groups in self.#groups.resets() {
                    copies.push(Self { #groups, ..self.clone() });
                })*
                copies
            }

            fn field(&self, name: &str) -> Option<&dyn std::any::Any> {
                match name {
                    #(stringify!(#names) => Some(&self.#names),)*
                    _ => None #(.or(self.#groups.field(name)))*,
                }
            }

            fn fields_mut(&mut self) -> Vec<(&'static str, &mut dyn std::any::Any)> {
                let mut fields: Vec<(_, &mut dyn std::any::Any)> =
                    vec![#((stringify!(#plain), &mut self.#plain)),*];
                #(fields.extend(self.#groups.fields_mut());)*
                fields
            }

            fn copy_field(&mut self, name: &str, from: &dyn Options) {
                match name {
                    #(stringify!(#plain) => crate::base::options::copy(&mut self.#plain, from.field(name)),)*
                    _ => { #(self.#groups.copy_field(name, from);)* }
                }
            }
        }
    }))
}

fn wrapper(item: &ItemStruct) -> TokenStream {
    let (ty, inner) = (&item.ident, item.fields.iter().map(|field| &field.ty));
    TokenStream::from(quote! {
        #[derive(Debug, Clone, Default, PartialEq)]
        #[derive(serde::Serialize, serde::Deserialize, arbitrary::Arbitrary)]
        #[serde(transparent)]
        #item

        impl std::ops::Deref for #ty {
            type Target = #(#inner)*;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl Options for #ty {
            fn options(&self) -> Vec<(&'static str, String)> {
                self.0.options()
            }

            fn resets(&self) -> Vec<Self> {
                self.0.resets().into_iter().map(Self).collect()
            }

            fn field(&self, name: &str) -> Option<&dyn std::any::Any> {
                self.0.field(name)
            }

            fn fields_mut(&mut self) -> Vec<(&'static str, &mut dyn std::any::Any)> {
                self.0.fields_mut()
            }

            fn copy_field(&mut self, name: &str, from: &dyn Options) {
                self.0.copy_field(name, from);
            }
        }
    })
}
