// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's table of conflicts lets writers of different fragments commit in any order
//! (`lance/src/io/commit/conflict_resolver.rs`). The model knows no fragments, so this is checked here.

use lance::dataset::transaction::{Operation, Transaction};

use crate::prelude::*;

/// The fragments that an operation changes, unless it can conflict in some other way too.
fn changed_fragments(operation: &Operation) -> Option<Vec<u64>> {
    match operation {
        Operation::Append { .. } => Some(Vec::new()),
        Operation::DataReplacement { replacements, .. } => {
            Some(replacements.iter().map(|group| group.0).collect())
        }
        Operation::Update {
            compacted_sstables, ..
        } if !compacted_sstables.is_empty() => None,
        Operation::Delete {
            updated_fragments,
            deleted_fragment_ids: gone,
            ..
        }
        | Operation::Update {
            updated_fragments,
            removed_fragment_ids: gone,
            inserted_rows_filter: None,
            ..
        } => {
            let updated = updated_fragments.iter().map(|fragment| fragment.id);
            Some(updated.chain(gone.iter().copied()).collect())
        }
        _ => None,
    }
}

/// Whether some version since the transaction's own may stand in its way.
pub async fn may_conflict(latest: &Dataset, own: &Transaction) -> bool {
    let Some(fragments) = changed_fragments(&own.operation) else {
        return true;
    };
    for version in own.read_version + 1..=latest.version().version {
        // A cleanup may have removed it.
        let landed = latest
            .read_transaction_by_version(version)
            .await
            .ok()
            .flatten();
        let others = landed.and_then(|landed| changed_fragments(&landed.operation));
        if others.is_none_or(|others| others.iter().any(|id| fragments.contains(id))) {
            return true;
        }
    }
    false
}
