// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of the whole table: after each write, after each refusal, and from cold.

use std::sync::Arc;

use arrow::datatypes::Schema;
use lance::Dataset;
use lance::index::DatasetIndexExt;
use lance_fuzz_model::check::{outcome, rows};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::symptom::{Site, Symptom};
use lance_fuzz_model::table::Table;
use lance_fuzz_model::types::{Name, Type};
use lance_table::format::IndexMetadata;
use lance_table::io::manifest::read_manifest_indexes;
use lance_table::system_index::is_system_index;

use crate::columnar::decode;
use crate::ops::read::collect;
use crate::trial::{Failure, Trial};

/// Schema, indices and rows equal the model. The model then takes Lance's row order, and the
/// nullability that Lance chose for a `computed` column.
pub fn table(trial: &mut Trial, check: Check, computed: Option<&Name>) -> Result<(), Mismatch> {
    let dataset = trial.handle()?;
    let mut expected = Table::clone(&trial.model.table);
    let mut declared = decode::fields(Check::Schema, Schema::from(dataset.schema()).fields())?;
    trial.sabotage.schema(&mut declared);
    for (ours, theirs) in expected.schema.iter_mut().zip(&mut declared) {
        // A file of 2.2 or later makes Lance declare a legacy blob column as a new one, which takes
        // the same input (`promote_blob_v2` in `lance-table/src/transaction/manifest_build.rs`).
        if expected.has_mixed_versions && ours.ty == Type::LegacyBlob && theirs.ty == Type::Blob {
            theirs.ty = Type::LegacyBlob;
        }
        if Some(&ours.name) == computed {
            ours.required = theirs.required;
        }
    }
    rows::same_schema(Check::Schema, &expected.schema, &declared)?;

    let mut metadata = dataset.schema().metadata.clone().into_iter().collect();
    trial.sabotage.metadata(&mut metadata);
    rows::same_metadata(&expected.meta, &metadata)?;

    crate::ops::metadata::verify(trial.sabotage, &dataset, &mut expected)?;

    let indices = trial.call(indices(&dataset, expected.was_reclustered));
    let indices = indices.map_err(|it| it.in_check(Check::IndexList))?;
    let listed = indices
        .iter()
        .filter(|it| !is_system_index(it))
        .map(|index| {
            let ancestry = index
                .fields
                .iter()
                .filter_map(|id| dataset.schema().field_ancestry_by_id(*id));
            let names: Vec<_> = ancestry.flatten().map(|it| it.name.as_str()).collect();
            (index.name.clone(), names.join("."))
        });
    outcome::index_list(&expected, &trial.sabotage.indices(listed.collect()))?;

    let scanner = trial.scanner()?;
    let scanned = collect(trial, check, &scanner).map_err(|it| it.in_check(check))?;
    rows::same_multiset(check, &expected.schema, &expected.rows, &scanned)?;
    expected.reorder(scanned.rows);
    trial.model.table = Arc::new(expected);
    Ok(())
}

/// A reclustered table lists only the indices that it can use, so there the manifest is read.
async fn indices(
    dataset: &Dataset,
    was_reclustered: bool,
) -> lance::Result<Arc<Vec<IndexMetadata>>> {
    let usable = dataset.load_indices().await?;
    if !was_reclustered {
        return Ok(usable);
    }
    let (store, location) = (
        dataset.object_store(None).await?,
        dataset.manifest_location(),
    );
    Ok(read_manifest_indexes(&store, location, dataset.manifest())
        .await?
        .into())
}

/// After a refusal, the latest version still equals the model.
pub fn unchanged(trial: &mut Trial) -> Result<(), Mismatch> {
    let Some(mut dataset) = trial.dataset.clone() else {
        let store = trial.store.clone();
        return match trial.call(store.open()) {
            Err(Failure::Lance(..)) => Ok(()),
            Err(Failure::Found(mismatch)) => Err(mismatch),
            Ok(_) => Err(Mismatch::new(
                Check::Unchanged,
                Symptom::WrongSchema,
                "no table",
                "a table",
            )),
        };
    };
    if trial.model.history.visited().is_none() {
        trial
            .call(dataset.checkout_latest())
            .map_err(|it| it.in_check(Check::Unchanged))?;
    }
    trial.dataset = Some(dataset);
    table(trial, Check::Unchanged, None).map_err(|it| it.at("after a refusal"))
}

/// Goes on with a new handle, which must read the same table and find it valid.
pub fn reopened(trial: &mut Trial) -> Result<(), Mismatch> {
    trial.store.follow(trial.model.history.place());
    let store = trial.store.clone();
    let dataset = trial
        .call(store.open())
        .map_err(|it| it.in_check(Check::Reopen))?;
    trial.dataset = Some(dataset.clone());
    table(trial, Check::Reopen, None)?;
    let validation = trial.call(dataset.validate());
    trial
        .sabotage
        .validation(validation)
        .map_err(|failure| match failure {
            Failure::Lance(_, message) => {
                let symptom = Symptom::Invalid(Site::of_error(&message));
                Mismatch::new(Check::Validate, symptom, "a valid dataset", message)
            }
            Failure::Found(mismatch) => mismatch,
        })
}

/// Each of the handle's two caches was given this budget.
pub fn caches(trial: &mut Trial, budget: usize) -> Result<(), Mismatch> {
    let session = trial.handle()?.session();
    let stats = async {
        Ok([
            session.index_cache_stats().await,
            session.metadata_cache_stats().await,
        ])
    };
    let stats = trial
        .call(stats)
        .map_err(|it| it.in_check(Check::Resources))?;
    for (name, stats) in ["index", "metadata"].into_iter().zip(stats) {
        let used = stats
            .size_bytes
            .saturating_add(trial.sabotage.excess(budget));
        if used > budget {
            let symptom = Symptom::Invalid(Site::of_error("a cache holds more than its budget"));
            let mismatch = Mismatch::new(
                Check::Resources,
                symptom,
                format!("at most {budget} bytes"),
                used,
            );
            return Err(mismatch.at(format!("the {name} cache")));
        }
    }
    Ok(())
}
