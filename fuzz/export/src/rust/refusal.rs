// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Code around a request that Lance may or must refuse.

use itertools::Itertools;
use lance_fuzz_model::expect::refusal::Refusal;

use super::text;
use crate::layout::{call, indent};
use crate::plan::Outcome;

pub fn guarded(code: &str, outcome: &Outcome) -> String {
    let attempt = format!(
        "let result: lance::Result<()> = async {{\n{}\n    Ok(())\n}}\n.await;",
        indent(code)
    );
    match outcome {
        Outcome::Succeeds => code.to_owned(),
        Outcome::MustBeRefused(refusals) => format!(
            "{attempt}\nlet error = result.expect_err({});\n{}",
            text(refusals[0].reason),
            is_refusal(refusals)
        ),
        Outcome::MayBeRefused(refusals) => format!("{attempt}\n{}", if_refused(refusals, "")),
        Outcome::MayEndHere(refusals) => format!("{attempt}\n{}", ending(refusals)),
    }
}

pub fn ending(refusals: &[Refusal]) -> String {
    if_refused(refusals, "\nreturn Ok(());")
}

pub fn if_refused(refusals: &[Refusal], then: &str) -> String {
    format!(
        "// Lance may refuse this: {}.\nif let Err(error) = &result {{\n{}\n}}",
        refusals[0].reason,
        indent(&format!("{}{then}", is_refusal(refusals)))
    )
}

pub fn is_refusal(refusals: &[Refusal]) -> String {
    let test = |refusal: &Refusal| {
        let kinds = refusal
            .kinds
            .iter()
            .map(|kind| format!("Error::{kind:?} {{ .. }}"));
        let is_kind = format!("matches!(error.find_root(), {})", kinds.format(" | "));
        match refusal.word {
            "" => is_kind,
            word => format!(
                "{is_kind}\n    && error.to_string().to_lowercase().contains({})",
                text(word)
            ),
        }
    };
    let tests = refusals.iter().map(test).unique().join("\n|| ");
    format!("{};", call("assert!", [tests, "\"{error}\"".to_owned()]))
}
