// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes a case of a user's dataset: its schema, its indices and a few of its rows. It only reads.

use std::path::Path;

use arrow::datatypes::{Fields, Schema};
use lance::index::DatasetIndexExt;
use lance_fuzz_model::Settings;
use lance_fuzz_model::base::limits::{MAX_COLUMNS, MAX_FILE_BYTES};
use lance_fuzz_model::base::settings::FileVersion;
use lance_fuzz_model::base::types::check_fields;
use lance_fuzz_model::generate::Generator;
use lance_fuzz_model::ops::bind::NoSource;
use lance_fuzz_model::ops::write::{Create, Fill};
use lance_fuzz_model::state::index::{Index, IndexKind};
use lance_fuzz_protocol::Sample;
use strum::IntoEnumIterator;

use crate::build_info::release;
use crate::prelude::*;
use crate::verify::field_path;

const MOST_ROWS: usize = 32;
/// Leaves room for the ops that will follow.
const MOST_BYTES: usize = MAX_FILE_BYTES / 8;

pub fn of(folder: &Path) -> Result<Sample, String> {
    let mut harness = Harness::new(&Settings::default()).map_err(|error| error.to_string())?;
    let uri = crate::store::file_uri(folder).map_err(|error| error.to_string())?;
    read(&mut harness, &uri).map_err(|failure| match failure {
        Failure::Lance(_, message) => format!("Lance cannot read it: {message}"),
        Failure::Found(mismatch) => mismatch.actual.into(),
    })
}

fn read(harness: &mut Harness, uri: &str) -> Result<Sample> {
    let dataset = harness.load(uri, None, None, crate::store::cold_session())?;
    let (mut schema, mut left_out) = (Vec::new(), Vec::new());
    for field in Schema::from(dataset.schema()).fields() {
        let own = decode::types::from_fields(&Fields::from([field.clone()]));
        match own.filter(|own| check_fields(own).is_ok() && schema.len() < MAX_COLUMNS) {
            Some(own) => schema.extend(own),
            None => left_out.push(format!("the column {}", field.name())),
        }
    }
    if schema.is_empty() {
        return Err(Mismatch::harness("a case can have none of its columns").into());
    }
    // Blobs are not read. They go last, so that `bind` draws them to fill the rows up.
    schema.sort_by_key(|field| field.ty.has_blob());
    let mut rows = rows(harness, &dataset, &schema)?;
    let indices = indices(harness, &dataset)?;
    let settings = settings(&dataset);
    let case = loop {
        let (schema, mut generator) = (
            schema.clone(),
            Generator::new(0, None, &NoSource, release()),
        );
        let create = Create(Fill {
            schema,
            rows: rows.clone(),
            ..Fill::default()
        });
        let mut case = generator.bind(settings.clone(), vec![create.into()]);
        for index in indices.iter().filter_map(|(_, index)| index.clone()) {
            let ops = [&case.ops[..], &[Op::CreateIndex(index.clone())]].concat();
            let longer = generator.bind(settings.clone(), ops);
            // `bind` may have made another op of it.
            let is_same = |own: &Index| (&own.column, own.kind) == (&index.column, index.kind);
            if matches!(longer.ops.last(), Some(Op::CreateIndex(own)) if is_same(own)) {
                case = longer;
            }
        }
        if case.to_text().len() <= MOST_BYTES || rows.is_empty() {
            break case;
        }
        rows.truncate(rows.len() / 2);
    };
    let table = case.tables().pop().unwrap_or_default();
    for (name, index) in indices {
        let is_built = |index: Index| {
            table
                .indices_on(&index.column)
                .any(|own| own.kind == index.kind)
        };
        if !index.is_some_and(is_built) {
            left_out.push(format!("the index {name}"));
        }
    }
    Ok(Sample {
        case: case.to_text(),
        left_out,
    })
}

fn settings(dataset: &Dataset) -> Settings {
    use FileVersion::*;
    let version = dataset.manifest().data_storage_format.version.to_string();
    let mut versions = [V2_0, V2_1, V2_2, V2_3].into_iter();
    Settings {
        data_storage_version: versions
            .find(|own| own.to_string() == version)
            .unwrap_or_default(),
        enable_stable_row_ids: dataset.manifest().uses_stable_row_ids(),
        release: release(),
        ..Settings::default()
    }
}

/// Evenly spaced ones.
fn rows(harness: &mut Harness, dataset: &Dataset, schema: &[Field]) -> Result<Vec<Row>> {
    let count = harness.call(dataset.count_rows(None))?;
    let offsets = (0..count as u64).step_by(count.div_ceil(MOST_ROWS).max(1));
    let (offsets, mut rows) = (Vec::from_iter(offsets), Vec::new());
    rows.resize(offsets.len(), Row::new());
    let readable = schema.iter().filter(|field| !field.ty.has_blob());
    let names = Vec::from_iter(readable.map(|field| field.name.0.as_str()));
    if count > 0 && !names.is_empty() {
        let taken = async {
            dataset
                .take(&offsets, dataset.schema().project(&names)?)
                .await
        };
        rows = decode::answer(Check::Take, &[harness.call(taken)?])?.rows;
    }
    Ok(rows)
}

/// Each by its name, with only its kind and column.
fn indices(harness: &mut Harness, dataset: &Dataset) -> Result<Vec<(String, Option<Index>)>> {
    let described = harness.call(dataset.describe_indices(None))?.into_iter();
    let indices = described
        .filter(|index| !index.name().starts_with("__lance"))
        .map(|index| {
            let plugin = index.index_type().to_lowercase().replace('_', "");
            let ids = Vec::from_iter(index.field_ids().iter().map(|id| *id as i32));
            let own = IndexKind::iter()
                .find(|kind| kind.plugin() == plugin)
                .map(|kind| Index {
                    name: index.name().into(),
                    column: Name(field_path(dataset, &ids)),
                    kind,
                    ..Index::default()
                });
            (index.name().to_owned(), own)
        });
    Ok(indices.collect())
}
