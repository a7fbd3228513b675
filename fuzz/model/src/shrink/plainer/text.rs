// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plainer inverted indices and text searches.

use super::{each, resets};
use crate::op::Op;
use crate::op::index::CreateIndex;
use crate::op::text::{Match, Search};
use crate::table::Table;

pub fn index(op: &CreateIndex) -> Vec<CreateIndex> {
    resets!(op, text)
}

pub fn text_match(op: &Match, _: &Table) -> Vec<Op> {
    let mut variants = resets!(op, filter, all);
    for word in op.words.split_ascii_whitespace() {
        variants.push(Match {
            words: word.to_owned(),
            ..op.clone()
        });
    }
    each(Op::Match, variants)
}

pub fn search(_: &Search, _: &Table) -> Vec<Op> {
    // PLACEHOLDER
    Vec::new()
}
