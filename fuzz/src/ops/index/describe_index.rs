// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What Lance says about an index: its description, its statistics and its range of values.

use lance::index::DatasetIndexExt;
use lance_fuzz_model::ops::index::check::Description;
use lance_fuzz_model::ops::index::{DescribeIndex, check};
use lance_fuzz_model::state::index::{Index, IndexKind};
use serde_json::Value as Json;

use crate::prelude::*;
use crate::verify::field_path;

fn parsed(text: &str) -> Verdict<Json> {
    let symptom = || Symptom::Invalid(Site::of_error("an index is described in no JSON"));
    text.parse()
        .map_err(|_| Mismatch::new(Check::Description, symptom(), "JSON", text))
}

pub fn statistics(harness: &mut Harness, name: &str) -> Result<Json> {
    let dataset = harness.handle()?;
    Ok(parsed(&harness.call(dataset.index_statistics(name))?)?)
}

pub fn describe(harness: &mut Harness, op: &DescribeIndex) -> Result<()> {
    let (dataset, table) = (harness.handle()?, harness.table());
    let index = table.index(&op.name);
    let index = index.ok_or_else(|| Mismatch::harness("there is no index to describe"))?;
    let statistics = statistics(harness, &op.name)?;
    let mut described = Vec::new();
    for description in harness.call(dataset.describe_indices(None))? {
        if description.name() != &*op.name {
            continue;
        }
        parsed(&harness.call(async { description.details() })?)?;
        let ids = description.field_ids().iter().map(|id| *id as i32);
        described.push(Description {
            column: field_path(&dataset, &Vec::from_iter(ids)),
            kind: description.index_type().to_owned(),
        });
    }
    check::description(index, &harness.sabotage.indices(described))?;
    let counts = ["num_indexed_rows", "num_unindexed_rows"].map(|key| statistics[key].as_u64());
    let rows = harness.sabotage.count(counts.iter().flatten().sum());
    check::rows(&table, rows)?;
    match index.kind {
        IndexKind::ZoneMap => check_range(harness, index),
        IndexKind::BloomFilter => {
            let segments = statistics["indices"].as_array().into_iter().flatten();
            let sizes = segments.filter_map(|segment| segment["number_of_items"].as_u64());
            let sizes =
                sizes.map(|size| size + u64::from(harness.sabotage == Sabotage::WrongOption));
            Ok(check::filter_sizes(index, &Vec::from_iter(sizes))?)
        }
        _ => Ok(()),
    }
}

fn check_range(harness: &mut Harness, index: &Index) -> Result<()> {
    let dataset = harness.handle()?;
    let range = harness.call(async {
        let range = Box::pin(dataset.statistics().column_value_range(&index.column)).await?;
        let arrays = range.map(|(least, most)| Ok([least.to_array()?, most.to_array()?]));
        arrays.transpose()
    })?;
    let Some(mut ends) = range else {
        return Ok(());
    };
    if harness.sabotage == Sabotage::Misorder {
        ends.reverse();
    }
    let [least, most] = ends.map(|array| decode::values(&array).remove(0));
    Ok(check::range(&harness.model.table, index, &least, &most)?)
}
