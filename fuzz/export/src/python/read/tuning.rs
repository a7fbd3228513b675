// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The settings that must not change an answer.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::read::{Materialization, Tuning};

use crate::layout::indent;
use crate::plan::Step;
use crate::python::{history, keyword};

fn boolean(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// A tuned scan with these other keywords. `to_table` takes fewer of them than `scanner` does.
pub fn ask(
    step: &Step,
    tuning: &Tuning,
    more: Vec<Option<String>>,
    assertion: &str,
) -> Result<String, Misfit> {
    let (method, end) = match tuning.strict_batch_size {
        true => ("scanner", ".to_table()"),
        false => ("to_table", ""),
    };
    let arguments = [more, arguments(tuning)?].concat();
    super::ask(step, method, arguments, &format!("{end}\n{assertion}"))
}

fn arguments(tuning: &Tuning) -> Result<Vec<Option<String>>, Misfit> {
    if tuning.target_parallelism.is_some() {
        return Err(Misfit(
            "pylance's scanner takes no target_parallelism".to_owned(),
        ));
    }
    let is_late = tuning
        .materialization
        .map(|it| it == Materialization::AllLate);
    let late = is_late.map(|it| ("late_materialization", it));
    let sizes = tuning
        .sizes()
        .into_iter()
        .map(|(name, it)| keyword(name, Some(it)));
    let switches = tuning.switches().into_iter().chain(late);
    let switches = switches.map(|(name, it)| keyword(name, Some(boolean(it))));
    Ok(sizes.chain(switches).collect())
}

/// The code becomes a function, so that its `ds` is its own.
pub fn with_caches(step: &Step, tuning: &Tuning, code: String) -> String {
    let Some(bytes) = tuning.cache_bytes else {
        return code;
    };
    let arguments = [
        format!("index_cache_size_bytes={bytes}"),
        format!("metadata_cache_size_bytes={bytes}"),
    ];
    format!(
        "def ask(ds):\n{}\n\nfresh = {}\nask(fresh)  # cold\nask(fresh)  # warm",
        indent(&code),
        history::reopening(step, &arguments)
    )
}
