// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Updates of config and metadata, the features that a table can enable, and the check of both.

use std::collections::HashMap;

use lance_fuzz_model::ops::schema::{EnableFeature, Feature, Holder, SetMetadata, check};

use lance_table::feature_flags::{
    FLAG_BASE_PATHS, FLAG_DELETION_FILES, FLAG_TABLE_CONFIG, FLAG_UNSTABLE_DATA_OVERLAY_FILES,
};

use crate::prelude::*;

pub fn set_metadata(harness: &mut Harness, op: &SetMetadata) -> Result<()> {
    harness.change(async |dataset| {
        let entries = op.entries.clone();
        let update = match &op.of {
            Holder::Config => dataset.update_config(entries),
            Holder::Table => dataset.update_metadata(entries),
            Holder::Schema => dataset.update_schema_metadata(entries),
            Holder::Field(name) => {
                let fields = dataset.update_field_metadata();
                let fields = match op.replace {
                    true => fields.replace(&**name, entries)?,
                    false => fields.update(&**name, entries)?,
                };
                return fields.await.map(drop);
            }
        };
        let update = if op.replace { update.replace() } else { update };
        update.await.map(drop)
    })
}

pub fn enable_feature(harness: &mut Harness, op: &EnableFeature) -> Result<()> {
    harness.change(async |dataset| match op.feature {
        Feature::StableRowIds => dataset.migrate_to_stable_row_ids().await,
        Feature::NonReusableFieldIds => dataset.migrate_to_non_reusable_field_ids().await,
    })
}

/// The manifest's maps and features are the model's. The table then takes Lance's field ids.
pub fn verify(sabotage: Sabotage, dataset: &Dataset, table: &mut Table) -> Verdict {
    let sorted = |map: &HashMap<String, String>| {
        let mut map = map.clone().into_iter().collect();
        sabotage.metadata(&mut map);
        map
    };
    check::same_map(&Holder::Config, &table.config, &sorted(dataset.config()))?;
    let actual = sorted(dataset.metadata());
    check::same_map(&Holder::Table, &table.table_metadata, &actual)?;
    let manifest = dataset.manifest();
    let features = [
        manifest.uses_stable_row_ids(),
        manifest.uses_non_reusable_field_ids(),
    ];
    check::same_features(table, features)?;
    let (readers, writers) = (manifest.reader_feature_flags, manifest.writer_feature_flags);
    let has_deletions = (dataset.iter_fragments()).any(|fragment| fragment.deletion_file.is_some());
    let has_overlays = (dataset.iter_fragments()).any(|fragment| !fragment.overlays.is_empty());
    for (name, is_used, flags) in [
        (
            "base paths",
            !manifest.base_paths.is_empty(),
            readers & writers & FLAG_BASE_PATHS,
        ),
        (
            "deletion files",
            has_deletions,
            readers & writers & FLAG_DELETION_FILES,
        ),
        (
            "overlays",
            has_overlays,
            readers & writers & FLAG_UNSTABLE_DATA_OVERLAY_FILES,
        ),
        (
            "a config",
            !manifest.config.is_empty(),
            writers & FLAG_TABLE_CONFIG,
        ),
    ] {
        check::is_flagged(name, is_used, flags != 0 && sabotage != Sabotage::LoseFlag)?;
    }
    let ids = sabotage.field_ids(dataset.schema().field_ids());
    check::fresh_field_ids(table, &ids)?;
    table.field_ids = ids;
    Ok(())
}
