// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Seeded properties of generation, mutation and the text format.

use std::collections::BTreeSet;

use lance_fuzz_model::bind::NoSource;
use lance_fuzz_model::expect::Model;
use lance_fuzz_model::generate::{self, Generator};
use lance_fuzz_model::op::{Family, OpKind};
use lance_fuzz_model::trigger::{Trace, Trigger};
use lance_fuzz_model::{Case, describe, mutate, swarm, text};
use rand::{Rng, RngCore};
use strum::IntoEnumIterator;

const SEEDS: std::ops::Range<u64> = 0..150;

fn generator(seed: u64) -> Generator<'static> {
    Generator::new(seed, None, &NoSource)
}

fn random_bytes(seed: u64) -> Vec<u8> {
    let mut rng = swarm::rng(seed);
    let mut bytes = vec![0; rng.random_range(0..600)];
    rng.fill_bytes(&mut bytes);
    bytes
}

/// The parser accepts only cases in which every op fits.
#[track_caller]
fn assert_runnable(case: &Case) {
    let text = case.to_text();
    assert_eq!(text::parse(text.as_bytes()).as_ref(), Ok(case), "{text}");
}

#[test]
fn text_round_trips_with_one_op_a_line() {
    for case in SEEDS.map(generate::from_seed) {
        assert_runnable(&case);
        let op_lines = case
            .to_text()
            .lines()
            .filter(|it| it.starts_with("        "))
            .count();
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
        assert_runnable(&text::decode(&bytes).unwrap());
    }
}

#[test]
fn any_mutation_or_crossover_gives_a_runnable_case() {
    let mut changed = 0;
    let mut case = generate::from_seed(0);
    for seed in SEEDS {
        let mutant = mutate::mutate(&case, &mut generator(seed));
        assert_runnable(&mutant);
        changed += u64::from(mutant != case);
        case = mutate::cross(&mutant, &generate::from_seed(seed), &mut generator(seed));
        assert_runnable(&case);
    }
    assert!(
        changed > SEEDS.end * 8 / 10,
        "only {changed} mutations changed their case"
    );
}

#[test]
fn a_case_that_is_too_long_loses_whole_ops() {
    let case = generate::from_seed(1);
    let room = case.to_text().len() - 1;
    let cut = text::parse(mutate::text_within(case.clone(), room).unwrap().as_bytes()).unwrap();
    assert_eq!(cut.ops, case.ops[..case.ops.len() - 1]);
    assert_eq!(mutate::text_within(case, 10), None);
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
        let mut model = Model::new(&case.settings);
        for op in &case.ops {
            refused += usize::from(model.settled(op).expect(op).unwrap().success.is_none());
            model.assume(op).unwrap();
        }
    }
    assert!(bound >= 20 * SEEDS.end as usize, "{bound} ops");
    let idle = drawn - bound + refused;
    assert!(
        idle * 10 < drawn,
        "of {drawn} ops, {bound} are bound and {refused} of those refused"
    );
}

#[test]
fn every_kind_of_op_is_generated() {
    let mut missing: BTreeSet<_> = OpKind::iter().map(|kind| kind.to_string()).collect();
    let mut cases = (0..2000).map(generate::from_seed);
    let is_complete = cases.any(|case| {
        for op in &case.ops {
            missing.remove(&op.kind().to_string());
        }
        missing.is_empty()
    });
    assert!(is_complete, "{missing:?}");
}

#[test]
fn focus_weights_its_family() {
    let compactions = |focus| {
        let ops = (0..100).flat_map(|seed| Generator::new(seed, focus, &NoSource).case().ops);
        ops.filter(|op| op.kind().family() == Family::Compact)
            .count()
    };
    let (focused, usual) = (compactions(Some(Family::Compact)), compactions(None));
    assert!(focused > 3 * usual, "{focused} against {usual}");
}

#[test]
fn a_trigger_matches_the_case_it_came_from() {
    for case in SEEDS.take(30).map(generate::from_seed) {
        let trace = Trace::of(&case);
        for step in 0..=case.ops.len() {
            let trigger = Trigger::derive(&case, step);
            assert!(
                trigger.matches(&trace, step),
                "{trigger}\n{}",
                describe::case(&case)
            );
        }
    }
}
