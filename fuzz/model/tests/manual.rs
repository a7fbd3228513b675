// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes docs/ops.md from the declarations of the ops, and of the types that they name.

pub mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use itertools::Itertools;
use lance_fuzz_model::ops::OpKind;
use lance_fuzz_model::state::index::IndexKind;
use quote::ToTokens;
use regex::Regex;
use strum::IntoEnumIterator;
use syn::{Attribute, Field, Fields, Item};

const PAGE: &str = "../docs/ops.md";
const HEAD: &str = "# Ops

<!-- Generated from the model's source by model/tests/manual.rs. -->

Every op of a [case](cases.md), by area, and then the types of their fields. A field in bold is required. Any other defaults to
`None`, `false`, 0 or empty unless its row says otherwise. `Some(..)` and `Box` are never written.
[`every-op.ron`](../model/tests/fixtures/format-2/every-op.ron) has an example of each op.
";

/// A struct or an enum that a case can hold.
struct Declaration {
    text: String,
    /// The names in its fields' types.
    uses: Vec<String>,
}

fn tokens(item: &impl ToTokens) -> String {
    let text = item.to_token_stream().to_string();
    text.replace(' ', "").replace(',', ", ")
}

/// Whether some `#[name..]` holds the word.
fn has(attributes: &[Attribute], name: &str, word: &str) -> bool {
    let pattern = Regex::new(&format!(r"^#\[{name}\b.*\b{word}\b")).unwrap();
    (attributes.iter()).any(|attribute| pattern.is_match(&tokens(attribute)))
}

fn comment(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| {
        let value = &attribute.meta.require_name_value().ok()?.value;
        let literal: syn::LitStr = syn::parse2(value.to_token_stream()).ok()?;
        Some(literal.value().trim().to_owned())
    };
    let text = attributes.iter().filter_map(line).join(" ");
    let links_undone = text.replace("[`", "`").replace("`]", "`");
    links_undone.replace('|', "\\|")
}

fn field_row(field: &Field) -> String {
    let name = tokens(&field.ident);
    let name = if name == "ty" { "type" } else { &name };
    let marked = |mark| has(&field.attrs, "field", mark);
    let is_required = marked("required") && !has(&field.attrs, "serde", "default");
    let bold = if is_required { "**" } else { "" };
    let default = if marked("on") { ", default `true`" } else { "" };
    let (ty, comment) = (tokens(&field.ty), comment(&field.attrs));
    format!("| {bold}`{name}`{bold} | `{ty}`{default} | {comment} |")
}

fn variant_row(variant: &syn::Variant) -> String {
    let field = |field: &Field| match &field.ident {
        Some(name) => format!("{name}: {}", tokens(&field.ty)),
        None => tokens(&field.ty),
    };
    let fields = variant.fields.iter().map(field).join(", ");
    let form = format!("{}({fields})", variant.ident).replace("()", "");
    let is_default = has(&variant.attrs, "default", "");
    let default = if is_default { ", the default" } else { "" };
    format!("| `{form}`{default} | {} |", comment(&variant.attrs))
}

fn declaration(item: &Item) -> Option<(String, Declaration)> {
    let is_stored = |field: &&Field| !has(&field.attrs, "serde", "skip");
    let (name, attributes, fields, body): (_, _, Vec<_>, _) = match item {
        Item::Struct(item) => {
            let fields = item.fields.iter().filter(is_stored).collect_vec();
            let rows = fields.iter().copied().map(field_row).join("\n");
            let body = match (&item.fields, &fields[..]) {
                (_, []) => "It has no fields.".to_owned(),
                (Fields::Unnamed(_), [inner]) => format!("Written as `{}`.", tokens(&inner.ty)),
                _ => format!("| Field | Type | |\n|---|---|---|\n{rows}"),
            };
            (&item.ident, &item.attrs, fields, body)
        }
        Item::Enum(item) => {
            let rows = item.variants.iter().map(variant_row).join("\n");
            let fields = item.variants.iter().flat_map(|variant| &variant.fields);
            let body = format!("| One of | |\n|---|---|\n{rows}");
            (&item.ident, &item.attrs, fields.collect(), body)
        }
        _ => return None,
    };
    let types = fields.iter().map(|field| tokens(&field.ty)).join(" ");
    let uses = types.split(|letter: char| !letter.is_alphanumeric());
    let declaration = Declaration {
        text: format!("{}\n\n{body}", comment(attributes)),
        uses: uses.map(str::to_owned).collect(),
    };
    let is_in_cases = has(attributes, "options", "") || has(attributes, "derive", "Deserialize");
    is_in_cases.then(|| (name.to_string(), declaration))
}

fn declarations() -> BTreeMap<String, Declaration> {
    let mut all = BTreeMap::new();
    for layer in ["base", "eval", "state", "ops"] {
        for (_, source) in common::files(&format!("src/{layer}/**/*.rs")) {
            let file = syn::parse_file(&source).unwrap();
            for (name, declared) in file.items.iter().filter_map(declaration) {
                assert!(!all.contains_key(&name), "two types are called {name}");
                all.insert(name, declared);
            }
        }
    }
    // These two are not declared as a struct or an enum.
    let index = all.remove("Index").unwrap();
    let kinds = IndexKind::iter().map(|kind| format!("`{kind:?}`"));
    let (text, uses) = (format!("One of {}.", kinds.format(", ")), Vec::new());
    all.insert("IndexKind".to_owned(), Declaration { text, uses });
    all.insert("CreateIndex".to_owned(), index);
    all
}

#[test]
fn the_list_of_ops_is_current() {
    let mut unlisted = declarations();
    let list = fs::read_to_string("src/ops/mod.rs").unwrap();
    let row = Regex::new(r#"(?m)^ +(\w+)::(\w+) = "(.+)",$"#).unwrap();
    let ops = row.captures_iter(&list).map(|row| row.extract::<3>().1);
    let ops = ops.sorted_by_key(|[area, ..]| *area).collect_vec();
    assert_eq!(ops.len(), OpKind::iter().count());

    let (mut page, mut wanted) = (HEAD.to_owned(), vec!["Settings".to_owned()]);
    for (area, ops) in &ops.iter().chunk_by(|[area, ..]| area) {
        page += &format!("\n## Area `{area}`\n");
        for [_, name, label] in ops {
            let op = unlisted.remove(*name).expect(name);
            page += &format!("\n### {name}\n\n`{label}`. {}\n", op.text);
            wanted.extend(op.uses);
        }
    }
    let mut types = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        if let Some(declared) = unlisted.remove(&name) {
            types.insert(format!("\n### {name}\n\n{}\n", declared.text.trim()));
            wanted.extend(declared.uses);
        }
    }
    page += &format!("\n## Types\n{}", types.iter().join(""));
    if env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        fs::write(PAGE, &page).unwrap();
    }
    let is_current = fs::read_to_string(PAGE).unwrap() == page;
    assert!(is_current, "{PAGE} is stale: run with INSTA_UPDATE=always");
}
