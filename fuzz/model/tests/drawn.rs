// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the format can say, the generator draws. The test lists whatever 20,000 cases never drew.

pub mod common;

use std::collections::BTreeSet;

use common::*;
use lance_fuzz_model::base::options::{Options, ron_text};
use lance_fuzz_model::generate::Generator;
use lance_fuzz_model::match_op;
use lance_fuzz_model::ops::bind::NoSource;
use lance_fuzz_model::ops::facts::{Fact, Role, Syntax, Trait, forms};
use lance_fuzz_model::state::index::IndexKind;
use strum::{IntoEnumIterator, VariantNames};

const CASES: u64 = 20_000;

/// Fields that an op has from a struct that it shares, and that make it invalid. Facts that no
/// filter can have, or that go without saying.
const UNSAYABLE: &str = "mem_wal.search: offset; mem_wal.search: prefilter;
    read.legacy_copy: cache_size_bytes; write.fragment_append: external_blob_mode;
    write.overlay: all_fragments; write.overlay: data_storage_version;
    write.update_columns: data_storage_version; write.update_columns: sparse;
    write.write_columns: sparse; write.overlay: in_parts; write.update_columns: in_parts;
    Literal(InnerNull); Literal(NegativeNan); Uses(Filter, Equality); Uses(Filter, Function)";

/// Whether an index of the table may change what the op does.
fn meets_indices(kind: &OpKind) -> bool {
    use OpKind::*;
    let is_apart = *kind == Create || kind.properties().is_apart;
    // A search reads only its own kinds of index, and the others say how the next op runs.
    let is_special = kind.family() == Family::Search || matches!(kind, Stage | Fault);
    let opens_none = matches!(kind, TakeBlobs | DropBranch | DropTag | AdvanceClock);
    !is_apart
        && !opens_none
        && !is_special
        && !matches!(kind.family(), Family::MemWal | Family::Damage)
}

fn wanted() -> BTreeSet<String> {
    let types = Type::VARIANTS.iter().map(|name| format!("the type {name}"));
    let syntax = Syntax::iter().map(|syntax| Fact::Uses(Role::Filter, syntax).to_string());
    let literals = Trait::iter().map(|shape| Fact::Literal(shape).to_string());
    let pairs = OpKind::iter()
        .filter(meets_indices)
        .cartesian_product(IndexKind::iter());
    let pairs = pairs.map(|(op, index)| format!("{op} with {index:?}"));
    let ops = OpKind::iter().map(|op| op.to_string());
    types
        .chain(syntax)
        .chain(literals)
        .chain(pairs)
        .chain(ops)
        .collect()
}

/// Each field of the op, and whether it differs from its default.
fn fields(op: &Op) -> Vec<(String, bool)> {
    let (text, mut copy) = (ron_text(op, 0), op.clone());
    let names =
        match_op!(&mut copy, op => op.fields_mut().into_iter().map(|(name, _)| name).collect_vec());
    let field = |name| {
        let name = if name == "ty" { "type" } else { name };
        let is_set = [" ", "("]
            .iter()
            .any(|before| text.contains(&format!("{before}{name}: ")));
        (format!("{}: {name}", op.kind()), is_set)
    };
    names.into_iter().map(field).collect()
}

fn type_names(ty: &Type, names: &mut Vec<String>) {
    names.push(format!("the type {}", <&str>::from(ty)));
    ty.children()
        .into_iter()
        .for_each(|ty| type_names(ty, names));
}

#[test]
fn every_option_type_literal_and_pairing_is_drawn() {
    let mut missing = wanted();
    for seed in 0..CASES {
        let focus = (seed % 200 == 0).then_some(Family::Damage);
        let case = Generator::new(seed, focus, &NoSource, Major::default()).case();
        for (op, table) in case.ops.iter().zip(case.tables()) {
            let kind = op.kind();
            if missing.remove(&kind.to_string()) {
                missing.extend(fields(op).into_iter().map(|(name, _)| name));
            }
            let mut drawn = Vec::from_iter(forms(op, &table));
            if missing
                .iter()
                .any(|name| name.starts_with(&format!("{kind}:")))
            {
                drawn.extend(
                    fields(op)
                        .into_iter()
                        .filter_map(|(name, is_set)| is_set.then_some(name)),
                );
            }
            drawn.extend(
                table
                    .indices
                    .iter()
                    .map(|index| format!("{kind} with {:?}", index.kind)),
            );
            table
                .schema
                .iter()
                .for_each(|field| type_names(&field.ty, &mut drawn));
            drawn.iter().for_each(|name| _ = missing.remove(name));
        }
        for name in UNSAYABLE.split(';') {
            missing.remove(name.trim());
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("never drawn:\n{}", missing.iter().join("\n"));
}
