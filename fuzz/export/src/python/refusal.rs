// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Code around a request that Lance may or must refuse.

use itertools::Itertools;
use lance_fuzz_model::expect::refusal::{ErrorKind, Refusal};

use super::text;
use crate::layout::indent;
use crate::plan::{Outcome, Plan};

/// pylance has no exception for each kind of error, so a refusal is known by its words alone.
pub fn guarded(code: &str, plan: &Plan, outcome: &Outcome) -> String {
    let attempt = |refusals: &[Refusal]| {
        let lacks_index = |refusal: &Refusal| refusal.kinds.contains(&ErrorKind::IndexNotFound);
        let more = if refusals.iter().any(lacks_index) {
            "KeyError, "
        } else {
            ""
        };
        let start = format!(
            "try:\n{}\nexcept ({more}OSError, RuntimeError, ValueError)",
            indent(code)
        );
        let test = if refusals.iter().all(|it| !it.word.is_empty()) {
            let words = refusals.iter().map(|it| it.word).unique();
            let absent = words.map(|word| format!("{} not in str(error).lower()", text(word)));
            absent.collect_vec().join(" and ")
        } else if let Some(words) = &plan.error_words {
            // Any error would pass for this refusal, even the bug's own.
            format!("{} in str(error).lower()", text(words))
        } else {
            return (format!("{start}:"), false);
        };
        (
            format!("{start} as error:\n    if {test}:\n        raise"),
            true,
        )
    };
    let handled = |refusals| match attempt(refusals) {
        (code, true) => code,
        (code, false) => format!("{code}\n    pass"),
    };
    let allowed =
        |refusals: &[Refusal]| format!("# Lance may refuse this: {}.", refusals[0].reason);
    match outcome {
        Outcome::Succeeds => code.to_owned(),
        Outcome::MayBeRefused(it) => format!("{}\n{}", allowed(it), handled(it)),
        Outcome::MayEndHere(it) => format!("{}\n{}\n    return", allowed(it), attempt(it).0),
        Outcome::MustBeRefused(it) => {
            let message = text(&format!("accepted, though {}", it[0].reason));
            format!(
                "{}\nelse:\n    raise AssertionError({message})",
                handled(it)
            )
        }
    }
}
