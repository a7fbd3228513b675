// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Asks Lance for its listings, and reads what they must be from its manifests. Reproducers get
//! this code too.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::util::display::array_value_to_string;
use futures::TryStreamExt;
use lance::Dataset;
use lance::dataset::statistics::DatasetStatisticsExt;

/// What is wrong if they differ, the right entries, and those that Lance gave.
pub type Listing = (&'static str, Vec<String>, Vec<String>);

pub async fn listings(dataset: &Arc<Dataset>) -> lance::Result<Vec<Listing>> {
    let tracked: Vec<_> = dataset.tracked_files().await.try_collect().await?;
    let mut tracked = cells_as_text(&tracked, ["version", "type", "base_uri", "path"])?;
    tracked.retain(|[version, ..]| *version == dataset.version().version.to_string());
    let files = dataset
        .iter_fragments()
        .flat_map(|fragment| fragment.referenced_lance_files());
    let data = BTreeSet::from_iter(files.map(|file| format!("data/{}", file.path)));
    let listed = tracked
        .iter()
        .filter(|[_, kind, _, path]| kind == "data file" && path.ends_with(".lance"));
    let listed = BTreeSet::from_iter(listed.map(|[.., path]| path.clone()));

    let stored: Vec<_> = dataset.all_files().await.try_collect().await?;
    let stored = cells_as_text(&stored, ["path"])?.concat();
    // A manifest may hold its transaction itself.
    tracked.retain(|[_, kind, base, _]| base == dataset.uri() && kind != "transaction file");
    let own = Vec::from_iter(tracked.into_iter().map(|[.., path]| path));
    let found = Vec::from_iter(own.iter().filter(|path| stored.contains(path)).cloned());

    let fields = DatasetStatisticsExt::calculate_data_stats(dataset)
        .await?
        .fields;
    let counted = fields.iter().map(|field| field.id.to_string()).collect();
    let ids = dataset
        .schema()
        .fields_pre_order()
        .map(|field| field.id.to_string())
        .collect();
    Ok(vec![
        (
            "other data files are tracked",
            Vec::from_iter(data),
            Vec::from_iter(listed),
        ),
        ("a tracked file is not among all files", own, found),
        ("other fields have statistics", ids, counted),
        last_transactions(dataset).await?,
    ])
}

/// Each is the same when it is read from storage, and has an operation that equals none of another kind.
async fn last_transactions(dataset: &Dataset) -> lance::Result<Listing> {
    let (mut expected, mut actual) = (Vec::new(), Vec::new());
    let (latest, recent) = (
        dataset.version().version,
        dataset.get_transactions(12).await?,
    );
    for (version, listed) in (0..=latest).rev().zip(&recent) {
        let stored = dataset.read_version_transaction(version).await?.transaction;
        let Some(listed) = listed else { continue };
        let equals = recent
            .iter()
            .flatten()
            .filter(|other| other.operation == listed.operation);
        let kinds = BTreeSet::from_iter(equals.map(|other| other.operation.name()));
        expected
            .extend(stored.map(|stored| format!("{} {}", stored.uuid, stored.operation.name())));
        actual.extend(kinds.iter().map(|kind| format!("{} {kind}", listed.uuid)));
    }
    Ok(("other transactions are listed", expected, actual))
}

fn cells_as_text<const N: usize>(
    batches: &[RecordBatch],
    names: [&str; N],
) -> lance::Result<Vec<[String; N]>> {
    let mut lines = Vec::new();
    for batch in batches {
        for row in 0..batch.num_rows() {
            let mut cells = names.map(|_| String::new());
            for (cell, name) in cells.iter_mut().zip(names) {
                *cell = array_value_to_string(&batch[name], row)?;
            }
            lines.push(cells);
        }
    }
    Ok(lines)
}
