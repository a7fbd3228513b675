// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Combinations of an op and the state that it meets. Many bugs need a new one but no new edge.
//!
//! Each combination has few parts, or every case would be new.

use std::fmt::Debug;

use super::Feature;
use crate::base::prelude::*;
use crate::eval::predicate::Predicate;
use crate::ops::model::Model;
use crate::ops::{Family, Op, OpKind};
use crate::state::index::{Index, IndexClass, IndexKind};

/// Some thirty times the combinations that there are, so few share a slot.
pub const SLOTS: Feature = 1 << 18;

/// The last thing that happened to an index's rows.
#[derive(Debug, Clone, Copy, Default)]
enum IndexState {
    #[default]
    Fresh,
    Behind,
    RowsDeleted,
    ColumnsWritten,
    Optimized,
    Compacted,
}

/// The states that one case has been through.
#[derive(Debug, Default)]
pub struct VisitedStates {
    pub features: BTreeSet<Feature>,
    indices: BTreeMap<Name, IndexState>,
    last_write: Option<OpKind>,
}

impl VisitedStates {
    /// Notes an op that Lance carried out. The model is settled for it.
    pub fn record(&mut self, model: &Model, op: &Op) {
        if op.is_prefix() || model.concurrency.staging(op).is_some() {
            return;
        }
        let (acting, table) = (model.concurrency.acting(op), &model.table);
        let (kind, is_stable) = (acting.kind(), table.has_stable_row_ids);
        for index in table.indices.iter().filter(|index| concerns(acting, index)) {
            let state = self.indices.get(&index.name).copied().unwrap_or_default();
            self.note((kind, group(index.kind), state, table.version));
            self.note((kind, index.kind, is_stable));
        }
        self.note((self.last_write, kind));
        let committing = model.concurrency.committing.iter();
        for (landed, _) in committing.flat_map(|staged| &staged.landed) {
            self.note((kind, "behind", landed.kind(), is_stable));
        }
        if let Some(fault) = model.concurrency.fault(op) {
            self.note((kind, fault.effect));
        }
        let circumstances = [
            ("off main", model.history.branch().is_some()),
            ("in the past", model.history.checked_out().is_some()),
            ("mixed versions", table.has_mixed_versions),
            ("deferred remap", table.has_deferred_remap),
            ("under a MemWAL", table.has_mem_wal),
            ("no rows", table.rows.is_empty()),
        ];
        for (name, _) in circumstances.into_iter().filter(|(_, holds)| *holds) {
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
            Delete | FragmentDelete | Update | MergeInsert | WalCompact => IndexState::RowsDeleted,
            WriteColumns | UpdateColumns | Overlay => IndexState::ColumnsWritten,
            OptimizeIndices => IndexState::Optimized,
            Compact => IndexState::Compacted,
            _ => return,
        };
        self.indices.values_mut().for_each(|old| *old = state);
    }

    fn note(&mut self, combination: impl Debug) {
        let hash = fingerprint(format!("{combination:?}").as_bytes());
        self.features.insert((hash >> 32) as Feature % SLOTS);
    }
}

/// Whether the op may read the index, or must keep it right.
fn concerns(op: &Op, index: &Index) -> bool {
    use Family::*;
    let filtered = op.filter().into_iter().flat_map(Predicate::columns);
    matches!(op.kind().family(), Write | Schema | Index | Compact)
        || filtered.chain(op.searched()).contains(&&index.column)
}

/// The kinds of vector index count as one.
fn group(kind: IndexKind) -> Option<IndexClass> {
    (!kind.is_vector()).then(|| kind.class())
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::Case;

    const INDEX: &str = r#"CreateIndex(name: "i", column: "a", kind: BTree),"#;
    const APPEND: &str = r#"Append(columns: ["a"], rows: [[2]]),"#;
    const SCAN: &str = r#"Scan(filter: Eq("a", 1)),"#;

    fn states(version: &str, ops: &[&str]) -> BTreeSet<Feature> {
        let ops = ops.concat();
        let case = format!(
            r#"Case(format: 2, settings: (data_storage_version: {version}), ops: [
            Create(schema: [(name: "a", type: Int32)], rows: [[1]]), {ops}])"#
        );
        let (case, mut visited) = (case.parse::<Case>().unwrap(), VisitedStates::default());
        for (op, model) in case.ops.iter().zip(case.states()) {
            visited.record(&model, op);
        }
        visited.features
    }

    #[rstest::rstest]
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
