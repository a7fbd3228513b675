// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Combinations of an op and the state that it meets. Many bugs need a new one, and reach no new edge.
//!
//! Each combination has few parts, or every case would be new.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use super::Feature;
use crate::case::fingerprint;
use crate::expect::Model;
use crate::op::index::IndexKind;
use crate::op::{Family, Op, OpKind};
use crate::table::Index;
use crate::types::Name;

/// Some thirty times the combinations that there are, so few share a slot.
pub const SLOTS: Feature = 1 << 18;

/// The last thing that happened to an index's rows.
#[derive(Debug, Clone, Copy, Default)]
enum IndexState {
    #[default]
    Fresh,
    Behind,
    Holed,
    Patched,
    Optimized,
    Compacted,
}

/// The states that one case has been through.
#[derive(Debug, Default)]
pub struct Tour {
    pub features: BTreeSet<Feature>,
    indices: BTreeMap<Name, IndexState>,
    last_write: Option<OpKind>,
}

impl Tour {
    /// Notes an op that Lance carried out. The model is settled for it.
    pub fn visit(&mut self, model: &Model, op: &Op) {
        if op.is_prefix() || model.rivals.staging(op).is_some() {
            return;
        }
        let (acting, table) = (model.rivals.acting(op), &model.table);
        let (kind, is_stable) = (acting.kind(), table.has_stable_row_ids);
        for index in table.indices.iter().filter(|it| concerns(acting, it)) {
            let state = self.indices.get(&index.name).copied().unwrap_or_default();
            self.note((kind, group(index.kind), state, table.version));
            self.note((kind, index.kind, is_stable));
        }
        self.note((self.last_write, kind));
        for (rival, _) in model.rivals.committing.iter().flat_map(|it| &it.rivals) {
            self.note((kind, "behind", rival.kind(), is_stable));
        }
        if let Some(fault) = model.rivals.fault(op) {
            self.note((kind, fault.effect));
        }
        let circumstances = [
            ("off main", model.history.line().is_some()),
            ("in the past", model.history.visited().is_some()),
            ("mixed versions", table.has_mixed_versions),
            ("deferred remap", table.has_deferred_remap),
            ("under a MemWAL", table.has_mem_wal),
            ("no rows", table.rows.is_empty()),
        ];
        for (name, _) in circumstances.into_iter().filter(|it| it.1) {
            self.note((kind, name, is_stable));
        }
        self.follow(acting);
    }

    fn follow(&mut self, op: &Op) {
        use OpKind::*;
        let kind = op.kind();
        self.last_write = (!kind.is_query()).then_some(kind).or(self.last_write);
        if let Op::CreateIndex(op) = op {
            self.indices.insert(op.name.clone(), IndexState::Fresh);
        }
        let state = match kind {
            Append | FragmentAppend => IndexState::Behind,
            Delete | FragmentDelete | Update | MergeInsert | WalFold => IndexState::Holed,
            WriteColumns | UpdateColumns | Overlay => IndexState::Patched,
            OptimizeIndices => IndexState::Optimized,
            Compact => IndexState::Compacted,
            _ => return,
        };
        self.indices.values_mut().for_each(|it| *it = state);
    }

    fn note(&mut self, combination: impl Debug) {
        let hash = fingerprint(format!("{combination:?}").as_bytes());
        self.features.insert((hash >> 32) as Feature % SLOTS);
    }
}

/// Whether the op may read the index, or must keep it right.
fn concerns(op: &Op, index: &Index) -> bool {
    use Family::*;
    let filtered = op.filter().into_iter().flat_map(|it| it.columns());
    matches!(op.kind().family(), Write | Schema | Index | Compact)
        || filtered.chain(op.searched()).any(|it| *it == index.column)
}

fn group(kind: IndexKind) -> &'static str {
    match kind {
        IndexKind::BTree | IndexKind::Bitmap | IndexKind::LabelList | IndexKind::Json => "exact",
        IndexKind::Inverted => "text",
        _ if kind.is_vector() => "vector",
        _ => "inexact",
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::text;

    const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree),"#;
    const APPEND: &str = r#"Append(columns: ["a"], rows: [[2]]),"#;
    const SCAN: &str = r#"Scan(filter: Eq("a", 1)),"#;

    fn states(version: &str, ops: &[&str]) -> BTreeSet<Feature> {
        let case = format!(
            r#"Case(format: 1, settings: (version: {version}), ops: [
            Create(schema: [(name: "a", type: Int32)], rows: [[1]]), {}])"#,
            ops.concat()
        );
        let (case, mut tour) = (text::parse(case.as_bytes()).unwrap(), Tour::default());
        for (op, model) in case.ops.iter().zip(Model::states(&case)) {
            tour.visit(&model, op);
        }
        tour.features
    }

    #[rstest]
    #[case::other_values("V2_2", &[INDEX, SCAN, &APPEND.replace('2', "7")], false)]
    #[case::fewer_ops("V2_2", &[INDEX, SCAN], false)]
    #[case::another_file_version("V2_0", &[INDEX, SCAN], true)]
    #[case::an_index_that_is_behind("V2_2", &[INDEX, APPEND, SCAN], true)]
    fn only_another_combination_is_new(
        #[case] version: &str,
        #[case] ops: &[&str],
        #[case] is_new: bool,
    ) {
        let mut known = states("V2_2", &[INDEX, SCAN, APPEND]);
        known.extend(states("V2_2", &[APPEND, SCAN]));
        assert_eq!(!states(version, ops).is_subset(&known), is_new);
    }
}
