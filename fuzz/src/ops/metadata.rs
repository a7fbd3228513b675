// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Config and metadata updates and the two migrations, and the check that they last.

use std::collections::HashMap;

use lance::Dataset;
use lance_fuzz_model::check::metadata;
use lance_fuzz_model::finding::Mismatch;
use lance_fuzz_model::op::metadata::{Feature, Holder, SetMetadata, Upgrade};
use lance_fuzz_model::table::Table;

use super::change;
use crate::sabotage::Sabotage;
use crate::trial::{Failure, Trial};

pub fn set_metadata(trial: &mut Trial, op: &SetMetadata) -> Result<(), Failure> {
    change(trial, async |dataset| {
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

pub fn upgrade(trial: &mut Trial, op: &Upgrade) -> Result<(), Failure> {
    change(trial, async |dataset| match op.to {
        Feature::StableRowIds => dataset.migrate_to_stable_row_ids().await,
        Feature::NonReusableFieldIds => dataset.migrate_to_non_reusable_field_ids().await,
    })
}

/// The manifest's maps and features are the model's. The table then takes Lance's field ids.
pub fn verify(sabotage: Sabotage, dataset: &Dataset, table: &mut Table) -> Result<(), Mismatch> {
    let sorted = |map: &HashMap<String, String>| {
        let mut map = map.clone().into_iter().collect();
        sabotage.metadata(&mut map);
        map
    };
    metadata::same_map(&Holder::Config, &table.config, &sorted(dataset.config()))?;
    metadata::same_map(
        &Holder::Table,
        &table.table_meta,
        &sorted(dataset.metadata()),
    )?;
    let manifest = dataset.manifest();
    let features = [
        manifest.uses_stable_row_ids(),
        manifest.uses_non_reusable_field_ids(),
    ];
    metadata::same_features(table, features)?;
    let ids = sabotage.field_ids(dataset.schema().field_ids());
    metadata::fresh_field_ids(table, &ids)?;
    table.field_ids = ids;
    Ok(())
}
