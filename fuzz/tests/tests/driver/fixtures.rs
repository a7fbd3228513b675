// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's fixtures, on Lance.

use lance_fuzz_model::ops::OpKind;
use strum::IntoEnumIterator;

use crate::*;

const FOLDER: &str = "../model/tests/fixtures/format-2";

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{FOLDER}/{name}.ron")).unwrap()
}

#[test]
fn lance_agrees_with_the_format_fixtures() {
    for entry in fs::read_dir(FOLDER).unwrap() {
        let path = entry.unwrap().path();
        let (finding, stats) = replay(&fs::read_to_string(&path).unwrap(), "");
        assert_eq!(finding, None, "{path:?}");
        let skipped = stats.ops.values().map(|counts| counts.skipped);
        assert_eq!(skipped.sum::<u64>(), 0, "{path:?}: {stats:?}");
    }
}

#[test]
fn one_fixture_has_every_op_and_lance_runs_each() {
    let text = fixture("every-op");
    let case: Case = text.parse().unwrap();
    for kind in OpKind::iter() {
        let is_there = case.ops.iter().any(|op| op.kind() == kind);
        assert!(is_there, "add a {kind:?} to {FOLDER}/every-op.ron");
    }
    for (kind, counts) in assert_passes(&text).ops {
        assert!(counts.executed > 0, "Lance ran no {kind}: {counts:?}");
    }
}

#[test]
fn plans_that_use_each_kind_of_index_are_counted() {
    let (_, stats) = replay(&fixture("basics"), "");
    for kind in "Bitmap BloomFilter Inverted IvfFlat LabelList NGram ZoneMap".split(' ') {
        assert!(stats.index_uses.contains_key(kind), "{kind}: {stats:?}");
    }
}

#[test]
fn blobs_of_every_storage_class_are_read() {
    let forms = replay(&fixture("blobs"), "").1.forms;
    for class in ["Inline", "Packed", "Dedicated", "External"] {
        assert!(forms.contains_key(&format!("{class} blob")), "{forms:?}");
    }
}
