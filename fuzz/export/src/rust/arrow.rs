// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, schemas and batches as arrow-rs literals.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::data::Layout;
use lance_fuzz_model::source::{Batch, Source, arrow_metadata, entry_fields};
use lance_fuzz_model::types::{Field, Metadata, Type, Unit};
use lance_fuzz_model::value::{Row, Value};

use super::arrays::{column, scalar};
use super::text;
use crate::layout::{call, group};

pub const BLOBS: &str = "fn blobs(cells: &[Option<&[u8]>]) -> lance::Result<ArrayRef> {
    let mut builder = BlobArrayBuilder::new(cells.len());
    for cell in cells {
        match cell {
            Some(bytes) => builder.push_bytes(bytes)?,
            None => builder.push_null()?,
        }
    }
    builder.finish()
}";

pub const EXTERNAL_BLOBS: &str = r#"fn external_blobs(folder: &str, cells: &[Option<&[u8]>]) -> lance::Result<ArrayRef> {
    let mut builder = BlobArrayBuilder::new(cells.len());
    for cell in cells {
        let Some(bytes) = cell else {
            builder.push_null()?;
            continue;
        };
        let file = format!("{folder}/{}", std::fs::read_dir(folder)?.count());
        std::fs::write(&file, bytes)?;
        builder.push_uri(format!("file://{file}"))?;
    }
    builder.finish()
}"#;

pub fn batch(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    let source = Source::new(fields, rows, None, Layout::default());
    batch_of(&source, &source.batches[0])
}

pub fn batch_of(source: &Source, batch: &Batch) -> Result<String, Misfit> {
    let column = |(at, field): (usize, &Field)| {
        let cells: Vec<_> = batch
            .rows
            .iter()
            .map(|row| field.ty.admit(&row[at]))
            .try_collect()?;
        Ok::<_, Misfit>(match field.ty {
            Type::Blob => blobs(&cells, source.external.is_some()),
            _ => column(&field.ty, &cells, source.has_junk),
        })
    };
    let arrays: Vec<_> = source.fields.iter().enumerate().map(column).try_collect()?;
    // Only a schema can hold metadata.
    let whole = match source.meta.is_empty()
        && source.fields.iter().all(|it| arrow_metadata(it).is_empty())
    {
        true => {
            let named = |(field, array): (&Field, String)| {
                let cast = if array.starts_with("Arc") {
                    " as ArrayRef"
                } else {
                    ""
                };
                call(
                    "",
                    [
                        text(&field.name),
                        format!("{array}{cast}"),
                        (!field.required).to_string(),
                    ],
                )
            };
            group(
                "RecordBatch::try_from_iter_with_nullable([",
                source.fields.iter().zip(arrays).map(named),
                "])?",
            )
        }
        false => {
            let schema = format!(
                "Arc::new(Schema::new({}){})",
                fields(&source.fields),
                metadata(&source.meta)
            );
            format!(
                "{}?",
                call(
                    "RecordBatch::try_new",
                    [schema, group("vec![", arrays, "]")]
                )
            )
        }
    };
    Ok(match batch.is_padded {
        true => format!("{whole}\n.slice(1, {})", batch.visible().len()),
        false => whole,
    })
}

fn blobs(cells: &[Value], are_external: bool) -> String {
    let cells = cells.iter().map(|cell| match cell {
        Value::Null => "None".to_owned(),
        _ => format!("Some({})", scalar(&Type::Blob, cell)),
    });
    let open = if are_external {
        "external_blobs(&blob_folder, &["
    } else {
        "blobs(&["
    };
    group(open, cells, "])?")
}

/// A call that sets the metadata, if there is any.
fn metadata(metadata: &Metadata) -> String {
    let pair = |(key, value): (&String, &String)| {
        format!("({}.into(), {}.into())", text(key), text(value))
    };
    match metadata.is_empty() {
        true => String::new(),
        false => group(
            ".with_metadata(HashMap::from([",
            metadata.iter().map(pair),
            "]))",
        ),
    }
}

fn field(field: &Field) -> String {
    let arguments = [
        text(&field.name),
        data_type(&field.ty),
        (!field.required).to_string(),
    ];
    format!(
        "{}{}",
        call("Field::new", arguments),
        metadata(&arrow_metadata(field))
    )
}

pub fn fields(fields: &[Field]) -> String {
    group("Fields::from(vec![", fields.iter().map(field), "])")
}

pub fn item_field(item: &Type) -> String {
    let marker = metadata(&arrow_metadata(&Field::new("", item.clone())));
    format!(
        "Arc::new(Field::new_list_field({}, true){marker})",
        data_type(item)
    )
}

pub fn entries_field(keys: &Type, values: &Type) -> String {
    format!(
        "Arc::new(Field::new_struct(\"entries\", {}, false))",
        fields(&entry_fields(keys, values))
    )
}

pub fn time_bits(unit: Unit) -> u32 {
    if unit.digits() <= 3 { 32 } else { 64 }
}

pub fn data_type(ty: &Type) -> String {
    let variant = match ty {
        Type::Time(unit) => format!("Time{}(TimeUnit::{unit:?})", time_bits(*unit)),
        Type::Timestamp(unit) => format!("Timestamp(TimeUnit::{unit:?}, None)"),
        Type::TimestampUtc(unit) => format!("Timestamp(TimeUnit::{unit:?}, Some(\"UTC\".into()))"),
        Type::Duration(unit) => format!("Duration(TimeUnit::{unit:?})"),
        Type::Dictionary(keys, values) => {
            format!(
                "Dictionary({}.into(), {}.into())",
                data_type(keys),
                data_type(values)
            )
        }
        Type::List(item) => format!("List({})", item_field(item)),
        Type::LargeList(item) => format!("LargeList({})", item_field(item)),
        Type::FixedSizeList(item, size) => format!("FixedSizeList({}, {size})", item_field(item)),
        Type::Struct(inner) => format!("Struct({})", fields(inner)),
        Type::Map(keys, values) => format!("Map({}, false)", entries_field(keys, values)),
        Type::Json => "Utf8".to_owned(),
        Type::LegacyBlob => "LargeBinary".to_owned(),
        Type::Blob => return "blob_field(\"\", true).data_type().clone()".to_owned(),
        _ => format!("{ty:?}"),
    };
    format!("DataType::{variant}")
}
