// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Shrinking and triggers, against made-up bugs that need no Lance.

use lance_fuzz_model::expect::Model;
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::op::{Family, Op};
use lance_fuzz_model::shrink::{Verdict, shrink};
use lance_fuzz_model::table::Table;
use lance_fuzz_model::trigger::{Trace, Trigger};
use lance_fuzz_model::types::Name;
use lance_fuzz_model::value::Value;
use lance_fuzz_model::{Case, generate};

/// The made-up bug: any filter on a column that has a zone map and a NULL.
fn failing_step(case: &Case) -> Option<usize> {
    let is_prone = |table: &Table, column: &Name| {
        table
            .indices_on(column)
            .any(|it| it.kind == IndexKind::ZoneMap)
            && table.cells(column).any(Value::is_null)
    };
    case.ops
        .iter()
        .zip(Model::tables(case))
        .position(|(op, table)| {
            op.filter()
                .is_some_and(|it| it.columns().iter().any(|column| is_prone(&table, column)))
        })
}

fn verdict(case: &Case) -> Verdict {
    failing_step(case).map_or(Verdict::Passes, |step| Verdict::Fails { step })
}

fn failing_cases() -> impl Iterator<Item = Case> {
    (0..)
        .map(generate::from_seed)
        .filter(|case| failing_step(case).is_some())
}

#[test]
fn a_case_shrinks_to_what_the_bug_needs() {
    for case in failing_cases().take(5) {
        let shrunk = shrink(&case, verdict);
        assert!(failing_step(&shrunk).is_some());
        assert!(
            matches!(
                shrunk.ops[..],
                [Op::Create(_), Op::CreateIndex(_), Op::Scan(_)]
            ),
            "{}",
            shrunk.to_text()
        );
        assert_eq!(
            (shrunk.row_count(), &shrunk.settings),
            (1, &Default::default())
        );
    }
}

#[test]
fn a_trigger_tells_the_bug_from_its_look_alikes() {
    let shrunk = shrink(&failing_cases().next().unwrap(), verdict);
    let trigger = Trigger::derive(&shrunk, shrunk.ops.len() - 1);
    for case in failing_cases().take(8) {
        assert!(
            trigger.matches(&Trace::of(&case), failing_step(&case).unwrap()),
            "{trigger}"
        );
    }
    // A MemWAL's facts tell of rows that the made-up bug does not look at.
    let is_query = |op: &Op| op.kind().is_query() && op.kind().family() != Family::MemWal;
    for case in (0..60)
        .map(generate::from_seed)
        .filter(|case| failing_step(case).is_none())
    {
        let trace = Trace::of(&case);
        let mut queries = (0..case.ops.len()).filter(|step| is_query(&case.ops[*step]));
        let matched = queries.find(|step| trigger.matches(&trace, *step));
        assert_eq!(matched, None, "{trigger}\n{}", case.to_text());
    }
}

#[test]
fn out_of_time_keeps_the_best_so_far() {
    let case = failing_cases().next().unwrap();
    let mut budget = 0..6;
    let shrunk = shrink(&case, |it| {
        budget.next().map_or(Verdict::Stop, |_| verdict(it))
    });
    assert!(failing_step(&shrunk).is_some() && shrunk.ops.len() < case.ops.len());
}
