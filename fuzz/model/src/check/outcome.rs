// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks on how an op ended, and on what it left behind apart from rows.

use itertools::Itertools;

use crate::expect::refusal::ErrorKind;
use crate::expect::{Effect, Expectation};
use crate::finding::{Check, Mismatch};
use crate::op::{Family, OpKind};
use crate::symptom::{Site, Symptom};
use crate::table::Table;

/// Lance returned an error: is it a refusal that the model allows?
pub fn refusal(expectation: &Expectation, kind: ErrorKind, message: &str) -> Result<(), Mismatch> {
    if expectation
        .refusals
        .iter()
        .any(|it| it.accepts(kind, message))
    {
        return Ok(());
    }
    Err(match (&expectation.success, expectation.refusals.first()) {
        (None, Some(refusal)) => {
            let symptom = Symptom::Error(Site::of_error(message));
            Mismatch::new(
                Check::Refusal,
                symptom,
                refusal,
                format!("{kind:?}: {message}"),
            )
        }
        _ => unexpected_error(Check::Success, message),
    })
}

/// Whether an error of this kind may be a new rule of Lance's about what users ask for.
///
/// Only some ops bring anything to judge: rows, a schema, an index's parameters or a name. If a
/// read, a compaction or an optimisation calls its input invalid, that input is Lance's own.
pub fn is_deliberate(op: OpKind, kind: ErrorKind) -> bool {
    use ErrorKind::{InvalidInput, InvalidRef, NotSupported};
    use OpKind::{Branch, CreateIndex, SetMetadata, Tag, WalInit, WalPut};
    let is_request = matches!(op.family(), Family::Write | Family::Schema)
        || matches!(
            op,
            CreateIndex | Branch | Tag | SetMetadata | WalInit | WalPut
        );
    is_request && matches!(kind, InvalidInput | NotSupported | InvalidRef)
}

pub fn unexpected_error(check: Check, message: &str) -> Mismatch {
    Mismatch::new(
        check,
        Symptom::Error(Site::of_error(message)),
        "success",
        message,
    )
}

/// Lance carried the op out: was it allowed to, and what may it have done?
pub fn success(expectation: Expectation) -> Result<Vec<Effect>, Mismatch> {
    expectation
        .success
        .map(|first| [first].into_iter().chain(expectation.others).collect())
        .ok_or_else(|| match expectation.refusals.first() {
            Some(refusal) => {
                let symptom = Symptom::Accepted(refusal.reason.to_owned());
                Mismatch::new(Check::Refusal, symptom, refusal, "success")
            }
            None => Mismatch::harness("the model allows no outcome"),
        })
}

pub fn counts(effect: &Effect, reported: &[(&str, u64)]) -> Result<(), Mismatch> {
    for (name, allowed) in &effect.counts {
        let Some((_, actual)) = reported.iter().find(|(it, _)| it == name) else {
            return Err(Mismatch::harness(format!(
                "the driver reports no count of {name} rows"
            )));
        };
        if !allowed.contains(actual) {
            let expected = [allowed.start(), allowed.end()].iter().dedup().join(" to ");
            let mismatch =
                Mismatch::new(Check::ReportedCounts, Symptom::WrongCount, expected, actual);
            return Err(mismatch.at(format!("rows reported as {name}")));
        }
    }
    Ok(())
}

/// `listed` has each index segment's name and column.
pub fn index_list(table: &Table, listed: &[(String, String)]) -> Result<(), Mismatch> {
    let describe = |(name, column): (&str, &str)| format!("{name} on {column}");
    let expected = table
        .indices
        .iter()
        .map(|it| describe((&it.name, &it.column)));
    let actual = listed.iter().map(|(name, column)| describe((name, column)));
    let expected = format!("[{}]", expected.sorted().format(", "));
    let actual = format!("[{}]", actual.sorted().dedup().format(", "));
    Mismatch::unless_equal(Check::IndexList, Symptom::WrongIndices, expected, actual)
}
