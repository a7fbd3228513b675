// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The settings that must not change an answer.

use lance_fuzz_model::op::read::Tuning;

use crate::layout::indent;
use crate::plan::Step;
use crate::rust::history;

/// Calls on a scanner, or on the builder of a statement.
pub fn calls(tuning: &Tuning) -> Vec<Option<String>> {
    let sizes = tuning
        .sizes()
        .into_iter()
        .map(|(name, it)| format!(".{name}({it})"));
    let switches = tuning
        .switches()
        .into_iter()
        .map(|(name, it)| format!(".{name}({it})"));
    let style = |it| format!(".materialization_style(MaterializationStyle::{it:?})");
    let style = tuning.materialization.map(style);
    sizes.chain(switches).chain(style).map(Some).collect()
}

/// The new session shares the stores of the old, or a table in memory would not be found.
pub fn with_caches(step: &Step, tuning: &Tuning, code: String) -> String {
    let Some(bytes) = tuning.cache_bytes else {
        return code;
    };
    let block = format!(
        "let session = Session::new({bytes}, {bytes}, dataset.session().store_registry());\n\
         let dataset = {}.with_session(Arc::new(session)).load().await?;\n\
         // With cold caches, then with warm ones.\nfor _ in 0..2 {{\n{}\n}}",
        history::same_version(step),
        indent(&code)
    );
    format!("{{\n{}\n}}", indent(&block))
}
