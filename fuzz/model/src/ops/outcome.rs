// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Checks on how an op ended, and on what it left behind apart from rows.

use super::Family;
use crate::base::symptom::Site;
use crate::ops::prelude::*;

/// The result of a check.
pub type Checked = Result<(), Mismatch>;

/// Checks that the model allows the error which Lance returned.
pub fn error(expectation: &Expectation, kind: ErrorKind, message: &str) -> Checked {
    let errors = &expectation.errors;
    match (&expectation.success, errors.first()) {
        _ if errors.iter().any(|error| error.accepts(kind, message)) => Ok(()),
        (None, Some(error)) => {
            let symptom = Symptom::Error(Site::of_error(message));
            let actual = format!("{kind:?}: {message}");
            Err(Mismatch::new(Check::ExpectedError, symptom, error, actual))
        }
        _ => Err(unexpected_error(Check::Success, message)),
    }
}

/// Checks the error of an op whose request to the store has failed. It must not blame the request,
/// nor say that something is or is not there, or the caller would act on that.
pub fn error_after_fault(allowed: &[ExpectedError], kind: ErrorKind, message: &str) -> Checked {
    use ErrorKind::*;
    let blames_request = matches!(kind, InvalidInput | SchemaMismatch | InvalidRef);
    let denies = matches!(
        kind,
        NotFound | DatasetNotFound | VersionNotFound | IndexNotFound | RefNotFound | FieldNotFound
    );
    if !(blames_request || denies) || allowed.iter().any(|error| error.accepts(kind, message)) {
        return Ok(());
    }
    let (symptom, actual) = (
        Symptom::Error(Site::of_error(message)),
        format!("{kind:?}: {message}"),
    );
    Err(Mismatch::new(
        Check::ExpectedError,
        symptom,
        "an error of the store",
        actual,
    ))
}

/// Whether an error of this kind may be a new rule of Lance's about what users ask for.
///
/// Only some ops bring anything to judge: rows, a schema, an index's parameters or a name. If a
/// read, a compaction or an optimisation calls its input invalid, that input is Lance's own.
/// So `false` is the safe answer for a new op: its errors are findings, never mere notices.
pub fn is_deliberate(op: OpKind, kind: ErrorKind) -> bool {
    use ErrorKind::{InvalidInput, InvalidRef, NotSupported};
    use OpKind::{Branch, CreateIndex, SetMetadata, Tag, WalInit, WalPut};
    let is_request = matches!(op.family(), Family::Write | Family::Schema)
        || [CreateIndex, Branch, Tag, SetMetadata, WalInit, WalPut].contains(&op);
    is_request && matches!(kind, InvalidInput | NotSupported | InvalidRef)
}

pub fn unexpected_error(check: Check, message: &str) -> Mismatch {
    let symptom = Symptom::Error(Site::of_error(message));
    Mismatch::new(check, symptom, "success", message)
}

/// Checks that Lance was allowed to carry the op out, and returns what it may have done.
pub fn success(expectation: Expectation) -> Result<Vec<Effect>, Mismatch> {
    let error = match (expectation.success, expectation.errors.first()) {
        (Some(first), _) => return Ok([first].into_iter().chain(expectation.others).collect()),
        (None, Some(error)) => error,
        (None, None) => return Err(Mismatch::harness("the model allows no outcome")),
    };
    let (check, symptom) = (Check::ExpectedError, Symptom::Accepted(error.reason.into()));
    Err(Mismatch::new(check, symptom, error, "success"))
}

/// Checks the numbers of rows that a write reported.
pub fn counts(effect: &Effect, reported: &[(&str, u64)]) -> Checked {
    for (name, allowed) in &effect.counts {
        let missing = || Mismatch::harness(format!("the driver reports no count of {name} rows"));
        let found = reported.iter().find(|(reported, _)| reported == name);
        let (_, actual) = found.ok_or_else(missing)?;
        if !allowed.contains(actual) {
            let (check, expected) = (Check::ReportedCounts, show_range(allowed));
            let mismatch = Mismatch::new(check, Symptom::WrongCount, expected, actual);
            return Err(mismatch.at(format!("rows reported as {name}")));
        }
    }
    Ok(())
}

pub(super) fn show_range(range: &std::ops::RangeInclusive<u64>) -> String {
    [range.start(), range.end()].iter().dedup().join(" to ")
}

/// `listed` has each index segment's name and column.
pub fn index_list(table: &Table, listed: &[(String, String)]) -> Checked {
    let describe = |name: &str, column: &str| format!("{name} on {column}");
    let expected = (table.indices.iter()).map(|index| describe(&index.name, &index.column));
    let actual = listed.iter().map(|(name, column)| describe(name, column));
    let expected = format!("[{}]", expected.sorted().format(", "));
    let actual = format!("[{}]", actual.sorted().dedup().format(", "));
    Mismatch::unless_equal(Check::IndexList, Symptom::WrongIndices, expected, actual)
}
