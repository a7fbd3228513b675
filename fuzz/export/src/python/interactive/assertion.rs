// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Names the symptom of a failed assertion as the driver would, so that a crash file fits both.
//!
//! It knows the assertions by their text, so a change to one of them may need a change here.

use std::cmp::Ordering;

use itertools::{EitherOrBoth, Itertools};
use lance_fuzz_model::base::compare::count;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::symptom::Symptom;
use lance_fuzz_model::ops::read::lineage::System;
use lance_fuzz_model::state::history::AutoCleanup;
use lance_fuzz_model::state::table::Table;

/// The part of an `assert` statement that did not hold.
#[derive(Debug, Default)]
pub struct Assertion {
    /// As `ast.unparse` spells it, such as `actual.num_rows == 2`.
    pub test: String,
    /// The statement's own message.
    pub message: String,
    /// The two sides of a comparison, or what a `not` denies. Each is the items of a collection, or
    /// else one value, as text.
    pub operands: Vec<Vec<String>>,
}

/// How a test's operands are read. The left side is Lance's, unless it is a constant.
enum Shape {
    /// Two collections of rows.
    Rows,
    /// Two numbers of rows.
    Size,
    /// Rows that should not be there, or rows that are not.
    Surplus(Symptom),
    Other(Symptom),
}

/// A part of the test, and the words that the model's own check has for its failure.
const HISTORY: [(&str, &str); 9] = [
    ("listed_refs(ds)", "other tags or branches are listed"),
    ("version_numbers(ds) >=", "a kept version is not listed"),
    ("stored_files(uri) ==", "a dry run removes files"),
    (
        "selected & tagged",
        "a tagged version is selected, and the cleanup not refused",
    ),
    ("tagged) <= listed", "a version that must be kept is gone"),
    ("listed <=", "a selected version is still listed"),
    ("number not in listed", "a selected version is still listed"),
    ("needed & gone", "a listed version has lost a data file"),
    ("not left", "a removed version has left a data file"),
];

impl Assertion {
    /// `table` is the one that the step should have left.
    pub fn mismatch(&self, check: Check, table: &Table) -> Mismatch {
        match (self.shape(table), &self.operands[..]) {
            (Shape::Rows, [actual, expected]) => {
                let are_parts = matches!(check, Check::Paging | Check::TernaryPartition)
                    && self.test.starts_with("sorted(");
                let (mut symptom, expected, actual) = difference(expected, actual, are_parts);
                if self.test.contains("origins") && symptom == Symptom::WrongCell {
                    symptom = lineage(System::RowId);
                }
                Mismatch::new(check, symptom, expected, actual)
            }
            (Shape::Size, [left, right]) => {
                let mut sides = [right, left].map(|side| side.concat().parse().unwrap_or(0));
                if self.test.starts_with(|first: char| first.is_ascii_digit()) {
                    sides.reverse();
                }
                let [expected, actual] = sides;
                let symptom = match actual < expected {
                    true => Symptom::MissingRow,
                    false => Symptom::ExtraRow,
                };
                Mismatch::new(check, symptom, count(expected), count(actual)).at(&self.test)
            }
            (Shape::Surplus(symptom @ Symptom::MissingRow), [rows, ..]) if !rows.is_empty() => {
                Mismatch::new(check, symptom, format!("the row {}", rows[0]), "none")
            }
            (Shape::Surplus(symptom), [rows, ..]) if !rows.is_empty() => {
                let expected = "only rows that the query allows, each once";
                Mismatch::new(check, symptom, expected, &rows[0])
            }
            (Shape::Other(symptom) | Shape::Surplus(symptom), _) => self.quoted(check, symptom),
            (Shape::Rows | Shape::Size, _) => self.quoted(check, Symptom::WrongCell),
        }
    }

    fn quoted(&self, check: Check, symptom: Symptom) -> Mismatch {
        match &self.operands[..] {
            [actual, expected] if self.test.contains(" == ") => {
                let [expected, actual] = [expected, actual].map(|items| items.join(", "));
                Mismatch::new(check, symptom, expected, actual).at(&self.test)
            }
            _ => Mismatch::new(check, symptom, &self.test, &self.message),
        }
    }

    fn shape(&self, table: &Table) -> Shape {
        use Shape::*;
        use Symptom::*;
        let test = self.test.as_str();
        // Text from the case stands in literals, which come after the left side.
        let head = test.split_once(" == ").map_or(test, |(left, _)| left);
        let starts = |heads: &[&str]| heads.iter().any(|head| test.starts_with(head));
        let has = |parts: &[&str]| parts.iter().any(|part| head.contains(part));
        let history = |what: &str| Other(WrongHistory(what.to_owned()));
        let is_part = |(part, _): &&(&str, &str)| head.contains(part) || test.starts_with(part);
        if let Some((_, what)) = HISTORY.iter().find(is_part) {
            return history(what);
        }
        match test {
            "number in listed" => history(match AutoCleanup::of(&table.config) {
                settings if settings.removes_versions() => "a version that must be kept is gone",
                settings if settings.is_on() => {
                    "a commit that must remove no version has removed one"
                }
                _ => "an interval with no limit beside it removes versions",
            }),
            "fit" if self.message.starts_with(&format!("('{}'", System::Created)) => {
                Other(lineage(System::Created))
            }
            "fit" => Other(lineage(System::Updated)),
            "len(dict(actual)) == len(actual)" => Other(lineage(System::RowId)),
            "actual == expected" => Other(WrongCell),
            "len(pairs) == len(found['distance'])" | "matches" => Other(ExtraRow),
            _ if has(&["dry_run.candidate_files"]) => {
                history("the dry run names other files than are removed")
            }
            _ if has(&["dry_run.stats"]) => history("the dry run has other counts"),
            _ if starts(&["ds.schema", "declared(", "actual.schema"]) => Other(WrongSchema),
            _ if starts(&["ds.config()", "ds.metadata"]) => Other(WrongMetadata),
            _ if starts(&["sorted(names", "'<unknown>'", "covered", "described"]) => {
                Other(WrongIndices)
            }
            _ if starts(&["actual == "]) || has(&["stats[", "statistics['num_"]) => {
                Other(WrongCount)
            }
            _ if starts(&["ranked == ", "best == ", "distances == "]) => Other(WrongOrder),
            // Scores of the best hits are compared with the head of the ranking.
            _ if starts(&["abs(a - b)"]) && self.message.is_empty() => Other(WrongOrder),
            _ if starts(&["not Counter(rows(required))", "not expected - found"]) => {
                Surplus(MissingRow)
            }
            _ if starts(&["not Counter(", "not found - "]) => Surplus(ExtraRow),
            _ if has(&["ranked[rank]", "is_owed", "groups"]) => Other(MissingRow),
            _ if starts(&["all(", "a in live", "b in live"]) => Other(ExtraRow),
            _ if has(&[".num_rows", "len("]) => Size,
            _ if starts(&["sorted(rows(", "rows(", "found == ", "near == "]) => Rows,
            _ => Other(WrongCell),
        }
    }
}

fn lineage(column: System) -> Symptom {
    Symptom::WrongLineage(column.to_string())
}

/// The symptom, with what was expected and what was found, by the rules of `same_sequence`.
/// Among pages or parts, a row too many outranks one that is missing.
fn difference(
    expected: &[String],
    actual: &[String],
    are_parts: bool,
) -> (Symptom, String, String) {
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    for pair in (expected.iter().sorted()).merge_join_by(actual.iter().sorted(), |a, b| a.cmp(b)) {
        match pair {
            EitherOrBoth::Left(row) => missing.push(row),
            EitherOrBoth::Right(row) => extra.push(row),
            EitherOrBoth::Both(..) => {}
        }
    }
    let [right, found] = [expected.len(), actual.len()].map(count);
    let balance = match are_parts && !extra.is_empty() {
        true => Ordering::Less,
        false => missing.len().cmp(&extra.len()),
    };
    match balance {
        Ordering::Greater => {
            let right = format!("{right}, with {}", missing[0]);
            (Symptom::MissingRow, right, format!("{found}, without it"))
        }
        Ordering::Less => {
            let found = format!("{found}, with an extra {}", extra[0]);
            (Symptom::ExtraRow, right, found)
        }
        Ordering::Equal if missing.is_empty() => {
            let first = expected.iter().zip(actual).find(|(a, b)| a != b);
            let (right, found) = first.unwrap_or((&right, &found));
            (Symptom::WrongOrder, right.clone(), found.clone())
        }
        Ordering::Equal => {
            let common_prefix = |row: &&&String| {
                let pairs = row.bytes().zip(missing[0].bytes());
                pairs.take_while(|(a, b)| a == b).count()
            };
            let closest = extra.iter().max_by_key(common_prefix);
            let closest = closest.unwrap_or(&missing[0]);
            (Symptom::WrongCell, missing[0].clone(), (*closest).clone())
        }
    }
}
