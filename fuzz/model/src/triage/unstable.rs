// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The features that Lance gates or calls unstable. A bug that needs one can wait.

use crate::base::prelude::*;
use crate::format::bug::{Bug, Trigger};
use crate::ops::OpKind;
use crate::ops::facts::Fact;
use crate::state::index::IndexKind;

impl Trigger {
    pub fn unstable_features(&self) -> Vec<&'static str> {
        let has = |wanted: Fact| {
            let mut facts = self
                .steps
                .iter()
                .flat_map(|step| step.columns.values().chain([&step.has]));
            facts.any(|facts| facts.contains(&wanted))
        };
        let has_op = |kind| has(Fact::Op(kind)) || has(Fact::Commits(kind));
        let (version, min_hash) = (FileVersion::V2_3, IndexKind::MinHashLsh);
        let features = [
            // lance-table/src/feature_flags.rs refuses these two in a release build.
            ("overlays", has_op(OpKind::Overlay)),
            (
                "a deferred remap with stable row ids",
                has(Fact::DeferredRemap) && has(Fact::StableRowIds),
            ),
            // `is_unstable` in lance-file/src/version.rs.
            (
                "file version 2.3",
                has(Fact::File(version)) || has(Fact::WritesFile(version)),
            ),
            // A warning in lance-table/src/transaction/manifest_build.rs.
            ("DataReplacement", has_op(OpKind::WriteColumns)),
            // lance-index/src/scalar/minhash_lsh/mod.rs.
            ("a MinHash index", has(Fact::GetsIndex(min_hash))),
            // lance-index/src/scalar/inverted/tokenizer.rs.
            ("posting blocks of 256", has(Fact::LargeBlocks)),
            // lance-index/src/vector/ivf/builder.rs.
            ("refinement of streaming k-means", has(Fact::RefinePasses)),
            // lance-core/src/cache/codec.rs.
            ("a serialized cache", has_op(OpKind::SerializeCache)),
        ];
        features
            .into_iter()
            .filter_map(|(name, is_used)| is_used.then_some(name))
            .collect()
    }
}

impl Bug {
    /// Empty if any of its cases does without them.
    pub fn unstable_features(&self) -> Vec<&'static str> {
        let each = self
            .signatures()
            .map(|(_, trigger)| trigger.unstable_features());
        each.min_by_key(Vec::len).unwrap_or_default()
    }
}
