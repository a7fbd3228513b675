// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The functions of a Rust file.

use std::ops::RangeInclusive;

use itertools::Itertools;
use syn::{Attribute, Block, Ident, ImplItem, Item, Meta, Signature, TraitItem, Type};

/// A function's name, after its type or trait if it has one, and its lines.
pub type Spanned = (String, RangeInclusive<usize>);

/// Leaves out tests, and what is inside a macro or another function.
pub fn of(text: &str) -> syn::Result<Vec<Spanned>> {
    Ok(among(&syn::parse_file(text)?.items))
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => list.tokens.to_string() == "test",
        meta => (meta.path().segments.last())
            .is_some_and(|last| last.ident == "test" || last.ident == "rstest"),
    })
}

fn spanned(owner: Option<&Ident>, signature: &Signature, body: &Block) -> Spanned {
    let (start, end) = (
        signature.ident.span().start(),
        body.brace_token.span.close().end(),
    );
    (
        owner.into_iter().chain([&signature.ident]).join("::"),
        start.line..=end.line,
    )
}

fn among(items: &[Item]) -> Vec<Spanned> {
    let mut found = Vec::new();
    for item in items {
        match item {
            Item::Fn(item) if !is_for_tests(&item.attrs) => {
                found.push(spanned(None, &item.sig, &item.block))
            }
            Item::Mod(module) if !is_for_tests(&module.attrs) => {
                found.extend(module.content.iter().flat_map(|(_, items)| among(items)))
            }
            Item::Impl(block) if !is_for_tests(&block.attrs) => {
                let owner = match &*block.self_ty {
                    Type::Path(ty) => ty.path.segments.last().map(|segment| &segment.ident),
                    _ => None,
                };
                found.extend(block.items.iter().filter_map(|item| match item {
                    ImplItem::Fn(item) if !is_for_tests(&item.attrs) => {
                        Some(spanned(owner, &item.sig, &item.block))
                    }
                    _ => None,
                }));
            }
            Item::Trait(block) => found.extend(block.items.iter().filter_map(|item| match item {
                TraitItem::Fn(item) => Some(spanned(
                    Some(&block.ident),
                    &item.sig,
                    item.default.as_ref()?,
                )),
                _ => None,
            })),
            _ => {}
        }
    }
    found
}
