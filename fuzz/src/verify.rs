// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of the whole table: after each write, after each expected error, and on a new handle.

use arrow::datatypes::Schema;
use lance::index::DatasetIndexExt;
use lance_table::format::IndexMetadata;
use lance_table::io::manifest::read_manifest_indexes;
use lance_table::system_index::is_system_index;

use crate::ops::read::collect;
use crate::prelude::*;

/// Checks the schema, indices and rows. The model then takes Lance's row order, and the
/// nullability that Lance chose for a `computed` column.
pub fn table(harness: &mut Harness, check: Check, computed: Option<&Name>) -> Verdict {
    compare_table(harness, check, computed).map_err(|found| found.if_panic(Severity::DataLoss))
}

fn compare_table(harness: &mut Harness, check: Check, computed: Option<&Name>) -> Verdict {
    let dataset = harness.handle()?;
    let mut expected = Table::clone(&harness.model.table);
    let mut declared = decode::fields(Check::Schema, Schema::from(dataset.schema()).fields())?;
    harness.sabotage.schema(&mut declared);
    for (ours, theirs) in expected.schema.iter_mut().zip(&mut declared) {
        // A file of 2.2 or later makes Lance declare a legacy blob column as a new one, which takes
        // the same input (`promote_blob_v2` in `lance-table/src/transaction/manifest_build.rs`).
        if expected.has_mixed_versions && ours.ty == Type::LegacyBlob && theirs.ty == Type::Blob {
            theirs.ty = Type::LegacyBlob;
        }
        if Some(&ours.name) == computed {
            ours.nullable = !theirs.is_required();
        }
    }
    compare::same_schema(Check::Schema, &expected.schema, &declared)?;

    let mut metadata = dataset.schema().metadata.clone().into_iter().collect();
    harness.sabotage.metadata(&mut metadata);
    compare::same_metadata(&expected.metadata, &metadata)?;

    #[cfg(feature = "metadata")]
    crate::ops::schema::metadata::verify(harness.sabotage, &dataset, &mut expected)?;

    let indices = harness.call(indices(&dataset, &expected));
    let indices = indices.must_succeed(Check::IndexList)?;
    let listed = indices.iter().filter(|index| !is_system_index(index));
    let listed = listed.map(|index| (index.name.clone(), field_path(&dataset, &index.fields)));
    outcome::index_list(&expected, &harness.sabotage.indices(listed.collect()))?;

    let scanner = harness.scanner()?;
    let scanned = collect(harness, check, &scanner).must_succeed(check)?;
    compare::same_multiset(check, &expected.schema, &expected.rows, &scanned)?;
    expected.reorder(scanned.rows);
    harness.model.table = Arc::new(expected);
    Ok(())
}

/// The path of an index's field, with dots between the names.
pub fn field_path(dataset: &Dataset, ids: &[i32]) -> String {
    let schema = dataset.schema();
    let ancestry = ids.iter().filter_map(|id| schema.field_ancestry_by_id(*id));
    let names = ancestry.flatten().map(|field| field.name.as_str());
    Vec::from_iter(names).join(".")
}

/// A reclustered table lists only the indices that it can use, so there the manifest is read.
async fn indices(dataset: &Dataset, table: &Table) -> lance::Result<Arc<Vec<IndexMetadata>>> {
    let usable = dataset.load_indices().await?;
    if !table.was_reclustered {
        return Ok(usable);
    }
    let store = dataset.object_store(None).await?;
    let all = read_manifest_indexes(&store, dataset.manifest_location(), dataset.manifest());
    Ok(all.await?.into())
}

/// After Lance has refused an op, the latest version still equals the model.
pub fn unchanged(harness: &mut Harness) -> Verdict {
    let check = Check::Unchanged;
    if harness.dataset.is_none() {
        return Err(match harness.open(None) {
            Err(Failure::Lance(..)) => return Ok(()),
            Err(Failure::Found(mismatch)) => mismatch,
            Ok(_) => Mismatch::new(check, Symptom::WrongSchema, "no table", "a table"),
        });
    }
    if harness.model.history.checked_out().is_none() {
        harness.check_out_latest().must_succeed(check)?;
    }
    table(harness, check, None).at("after a refusal")
}

/// Goes on with a new handle, which must read the same table and find it valid.
pub fn reopened(harness: &mut Harness) -> Verdict {
    let dataset = harness.open(None).must_succeed(Check::Reopen)?;
    harness.dataset = Some(dataset.clone());
    table(harness, Check::Reopen, None)?;
    let validation = harness.call(dataset.validate());
    let validation = harness.sabotage.validation(validation);
    validation.map_err(|failure| match failure {
        Failure::Lance(_, message) => {
            let symptom = Symptom::Invalid(Site::of_error(&message));
            Mismatch::new(Check::Validate, symptom, "a valid dataset", message)
        }
        Failure::Found(mismatch) => mismatch,
    })
}

/// Each of the handle's two caches keeps to the budget that it was given.
pub fn caches(harness: &mut Harness, budget: usize) -> Verdict {
    let session = harness.handle()?.session();
    let sizes = harness.call(async {
        let index = session.index_cache_stats().await.size_bytes;
        let metadata = session.metadata_cache_stats().await.size_bytes;
        Ok([("index", index), ("metadata", metadata)])
    });
    for (name, size) in sizes.must_succeed(Check::Resources)? {
        let used = size.saturating_add(harness.sabotage.excess(budget));
        if used > budget {
            let symptom = Symptom::Invalid(Site::of_error("a cache holds more than its budget"));
            let expected = format!("at most {budget} bytes");
            let mismatch = Mismatch::new(Check::Resources, symptom, expected, used);
            return Err(mismatch.at(format!("the {name} cache")));
        }
    }
    Ok(())
}
