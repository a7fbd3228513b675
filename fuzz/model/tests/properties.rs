// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Seeded properties of generation, mutation and the text format.

pub mod common;

use std::collections::BTreeSet;

use common::*;
use lance_fuzz_model::base::limits::MAX_CASE_BYTES;
use lance_fuzz_model::base::types::{PACKED, PRIMARY_KEY};
use lance_fuzz_model::base::{env, random};
use lance_fuzz_model::generate::{Generator, mutate};
use lance_fuzz_model::ops::bind::NoSource;
use lance_fuzz_model::ops::facts::forms;
use lance_fuzz_model::ops::write::Source;
use rand::{Rng, RngCore};
use strum::IntoEnumIterator;

const SEEDS: std::ops::Range<u64> = 0..150;

fn generator(seed: u64) -> Generator<'static> {
    Generator::new(seed, None, &NoSource, Major::default())
}

fn random_bytes(seed: u64) -> Vec<u8> {
    let mut rng = random::rng(seed);
    let mut bytes = vec![0; rng.random_range(0..600)];
    rng.fill_bytes(&mut bytes);
    bytes
}

/// The parser accepts only cases in which every op fits.
#[track_caller]
fn assert_runnable(case: &Case) {
    let text = case.to_text();
    assert_eq!(text.parse::<Case>().as_ref(), Ok(case), "{text}");
}

#[test]
fn text_round_trips_with_one_op_a_line() {
    for case in SEEDS.map(generate::from_seed) {
        assert_runnable(&case);
        let op_lines = case.to_text().matches("\n        ").count();
        assert_eq!(op_lines, case.ops.len());
    }
}

#[test]
fn bind_is_idempotent() {
    for seed in SEEDS {
        let case = generate::from_seed(seed);
        let again = generator(seed + 1).bind(case.settings.clone(), case.ops.clone());
        assert_eq!(again, case);
    }
}

#[test]
fn any_bytes_give_a_runnable_case() {
    let uniform = [0, 1, 0x7f, 0xff].map(|byte| vec![byte; 4096]);
    for bytes in SEEDS.map(random_bytes).chain(uniform).chain([vec![]]) {
        assert_runnable(&generate::decode(&bytes, Major::default()).unwrap());
    }
}

#[test]
fn any_mutation_gives_a_runnable_case() {
    let mut changed = 0;
    let mut case = generate::from_seed(0);
    for seed in SEEDS {
        let mutant = mutate::mutate(&case, &mut generator(seed));
        assert_runnable(&mutant);
        changed += u64::from(mutant != case);
        assert_runnable(&mutate::neighbour(&mutant, &mut generator(seed)));
        case = generate::from_seed(seed);
        let step = seed as usize % case.ops.len();
        let branch = mutate::branch(&case, step, 3, &mut generator(seed));
        assert_runnable(&branch);
        let continued = mutate::continued(&branch, &mut generator(seed));
        assert_runnable(&continued);
        assert!(continued.ops.starts_with(&branch.ops));
    }
    assert!(changed > SEEDS.end * 8 / 10, "only {changed} changed");
}

#[test]
fn a_case_that_is_too_long_loses_whole_ops() {
    let case = generate::from_seed(1);
    let room = case.to_text().len() - 1;
    let cut = mutate::text_within(&mut case.clone(), room).unwrap();
    let cut: Case = cut.parse().unwrap();
    assert_eq!(cut.ops, case.ops[..case.ops.len() - 1]);
    assert_eq!(mutate::text_within(&mut { case }, 10), None);
}

#[test]
fn random_input_gives_long_and_effective_cases() {
    let (mut drawn, mut bound, mut refused) = (0, 0, 0);
    for seed in SEEDS {
        let mut generator = generator(seed);
        let (settings, ops) = generator.sketch(&random_bytes(seed));
        drawn += ops.len();
        let case = generator.bind(settings, ops);
        bound += case.ops.len();
        for (op, model) in case.ops.iter().zip(case.states()) {
            refused += usize::from(model.expect(op).unwrap().success.is_none());
        }
    }
    assert!(bound >= 20 * SEEDS.end as usize, "{bound} ops");
    let idle = drawn - bound + refused;
    assert!(idle * 10 < drawn, "{bound} of {drawn}, {refused} refused");
}

#[test]
fn every_kind_of_op_is_generated() {
    let damage = Generator::new(0, Some(Family::Damage), &NoSource, Major::default()).case();
    let kinds = damage
        .ops
        .into_iter()
        .chain((0..2000).flat_map(|seed| generate::from_seed(seed).ops));
    let mut missing = BTreeSet::from_iter(OpKind::iter());
    let is_complete =
        (kinds.map(|op| op.kind())).any(|kind| missing.remove(&kind) && missing.is_empty());
    assert!(is_complete, "{missing:?}");
}

#[test]
fn focus_weights_its_family() {
    let compactions = |focus| {
        let case = |seed| Generator::new(seed, focus, &NoSource, Major::default()).case();
        let ops = (0..100).flat_map(|seed| case(seed).ops);
        (ops.filter(|op| op.kind().family() == Family::Compact)).count()
    };
    let (focused, usual) = (compactions(Some(Family::Compact)), compactions(None));
    assert!(focused > 3 * usual, "{focused} against {usual}");
}

#[test]
fn a_trigger_matches_the_case_it_came_from() {
    for case in SEEDS.take(30).map(generate::from_seed) {
        let trace = Trace::of(&case);
        for step in 0..=case.ops.len() {
            let trigger = Trigger::derive(&trace, step);
            let is_match = trigger.matches(&trace, step);
            assert!(is_match, "{trigger}\n{}", describe::case(&case));
        }
    }
}

/// What is remarkable about a new table.
fn shapes(op: &Op) -> Vec<&'static str> {
    let source = Source::of(op, &Table::default()).unwrap();
    let mut found = Vec::new();
    for (at, column) in source.fields.iter().enumerate() {
        let cells = source.batches[0].rows.iter().map(|row| &row[at]);
        let distinct: BTreeSet<_> = cells.filter(|cell| !cell.is_null()).collect();
        let is_narrow = matches!(&column.ty, Type::Dictionary(keys, _) if **keys == Type::Int8);
        let has_fixed_structs =
            |ty: &Type| matches!(ty, Type::FixedSizeList(item, _) if item.class() == Class::Struct);
        let inner = &column.tree()[1..];
        let shapes = [
            ("every dictionary key", is_narrow && distinct.len() == 128),
            ("required field", inner.iter().any(|field| !field.nullable)),
            ("three levels", column.ty.depth() == 4),
            ("fixed list of structs", column.ty.any(&has_fixed_structs)),
            ("map", column.ty.class() == Class::Map),
            ("blob", column.ty == Type::Blob),
            ("legacy blob", column.ty == Type::LegacyBlob),
            ("packed", column.is_marked(PACKED)),
            ("primary key", column.is_marked(PRIMARY_KEY)),
            ("odd name", inner.iter().any(|field| !field.name.is_plain())),
        ];
        found.extend(shapes.iter().filter(|(_, has)| *has).map(|(name, _)| name));
    }
    found
}

#[test]
fn new_tables_come_in_every_shape() {
    let found = (0..20_000).flat_map(|seed| {
        let mut generator = generator(seed);
        let (settings, create) = (generator.settings(), generator.op_of(OpKind::Create));
        generator.bind(settings, vec![create]).ops
    });
    let seen = Vec::from_iter(found.flat_map(|op| shapes(&op)).unique().take(10));
    assert_eq!(seen.len(), 10, "only {seen:?}");
}

#[test]
fn every_form_of_read_is_generated() {
    let wanted = r#"Uses(Filter, IsTrue); Uses(Filter, IsFalse); Uses(Filter, IsUnknown); Literal(Null);
        Uses(Filter, IsDistinct); Uses(Filter, Like); Uses(Filter, StartsWith); Uses(Filter, Cast);
        Uses(Filter, Contains); Uses(Filter, ContainsTokens); Uses(Filter, ArrayHas); OrderBy;
        Uses(Filter, Nested); Uses(Filter, JsonGet); Uses(Filter, JsonPath); Uses(Filter, TwoLists);
        Uses(Filter, AgainstColumn); Uses(Filter, Arithmetic); Uses(Filter, Regex); GroupKey;
        Uses(Computed, Cast); Uses(Filter, StringFunction); AggregatedBy("sum"); ThroughScanner;
        ThroughDatasetSql; ProjectedNested; FromFragment; FallingOffsets; RepeatedOffsets;
        Zero("batch_size"); Huge("batch_size"); Sets("fragment_readahead"); Sets("use_stats");
        Sets("target_parallelism"); Materialization(AllLate); Zero("cache_size_bytes")"#;
    let mut missing = wanted.split(';').map(str::trim).collect_vec();
    for case in (0..400).map(generate::from_seed) {
        for (op, table) in case.ops.iter().zip(case.tables()) {
            let seen = forms(op, &table);
            missing.retain(|fact| !seen.contains(*fact));
        }
    }
    assert_eq!(missing, [""; 0]);
}

/// The generator drops an op that does not fit, so it must not come near the limit.
#[test]
fn generated_cases_are_far_from_the_limit() {
    for seed in 0..300 {
        let Model { bytes, .. } = generate::from_seed(seed).states().pop().unwrap();
        assert!(bytes < MAX_CASE_BYTES / 2, "seed {seed}: {bytes}");
    }
}

#[test]
fn workers_draw_every_environment_variable_and_also_none() {
    let sets = (0..40).map(env::draw).collect_vec();
    assert!(sets.iter().any(|set| set.is_empty()));
    let names = sets.iter().flat_map(|set| set.keys());
    assert_eq!(names.unique().count(), env::KNOWN.len());
}

/// The shrinker finds a column's cells by `row_columns`.
#[test]
fn rows_are_as_wide_as_their_columns() {
    let mut kinds = BTreeSet::new();
    for op in (0..300).flat_map(|seed| generate::from_seed(seed).ops) {
        for row in op.rows() {
            assert_eq!(row.len(), op.row_columns().len(), "{op:?}");
            kinds.insert(op.kind());
        }
    }
    let has_rows = |kind: &OpKind| generator(0).op_of(*kind).rows_mut().is_some();
    assert_eq!(kinds, OpKind::iter().filter(has_rows).collect());
}
