// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The transactions that commit written columns.

use lance::dataset::transaction::{
    DataReplacementGroup, Operation, UpdateMode, UpdatedFragmentOffsets,
};
use lance_table::format::Fragment;

pub fn data_replacement(replacements: Vec<DataReplacementGroup>) -> Operation {
    Operation::DataReplacement {
        replacements,
        #[cfg(lance_from_15)]
        data_change: true,
    }
}

pub fn column_update(
    updated_fragments: Vec<Fragment>,
    fields_modified: Vec<u32>,
    offsets: UpdatedFragmentOffsets,
) -> Operation {
    Operation::Update {
        removed_fragment_ids: Vec::new(),
        updated_fragments,
        new_fragments: Vec::new(),
        fields_modified,
        compacted_sstables: Vec::new(),
        #[cfg(lance_from_15)]
        mem_wal_dir_id: None,
        fields_for_preserving_frag_bitmap: Vec::new(),
        update_mode: Some(UpdateMode::RewriteColumns),
        inserted_rows_filter: None,
        updated_fragment_offsets: Some(offsets),
    }
}
