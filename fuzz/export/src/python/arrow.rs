// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, schemas and tables as pyarrow literals.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::data::Layout;
use lance_fuzz_model::source::{Batch, Source, arrow_metadata};
use lance_fuzz_model::types::{Class, Field, Metadata, Type, Unit};
use lance_fuzz_model::value::{Row, Value};

use super::arrays::{column, value};
use super::text;
use crate::layout::{call, group};

pub const EXTERNAL: &str = r#"BLOBS = tempfile.TemporaryDirectory()


def external(data):
    file = Path(BLOBS.name, str(len(list(Path(BLOBS.name).iterdir()))))
    file.write_bytes(data)
    return file.as_uri()"#;

pub fn table(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    let source = Source::new(fields, rows, None, Layout::default());
    table_of(&source, &source.batches[0])
}

pub fn table_of(source: &Source, batch: &Batch) -> Result<String, Misfit> {
    let column = |(at, field): (usize, &Field)| {
        let cells: Vec<_> = batch
            .rows
            .iter()
            .map(|row| field.ty.admit(&row[at]))
            .try_collect()?;
        let array = match field.ty {
            Type::Blob => blobs(&cells, source.external.is_some()),
            _ => column(&field.ty, &cells, source.has_junk)?,
        };
        Ok::<_, Misfit>(format!("{}: {array}", text(&field.name)))
    };
    let columns: Vec<_> = source.fields.iter().enumerate().map(column).try_collect()?;
    // Only a schema can say that a column is required, or hold metadata.
    let is_declared = |it: &Field| it.required || !metadata_of(it).is_empty();
    let whole = match source.fields.iter().any(is_declared) || !source.meta.is_empty() {
        true => {
            let schema = format!(
                "schema={}{}",
                schema(&source.fields)?,
                metadata(&source.meta)
            );
            call("pa.table", [group("{", columns, "}"), schema])
        }
        false => group("pa.table({", columns, "})"),
    };
    Ok(match batch.is_padded {
        true => format!("{whole}.slice(1, {})", batch.visible().len()),
        false => whole,
    })
}

fn blobs(cells: &[Value], are_external: bool) -> String {
    let cell = |cell: &Value| match are_external && !cell.is_null() {
        true => format!("external({})", value(cell, &Type::Blob)),
        false => value(cell, &Type::Blob),
    };
    group("lance.blob_array([", cells.iter().map(cell), "])")
}

/// pyarrow has types of its own for JSON and for new blobs, which carry their markers.
fn metadata_of(field: &Field) -> Metadata {
    match field.ty {
        Type::LegacyBlob => arrow_metadata(field),
        _ => field.meta.clone(),
    }
}

/// A call that sets the metadata, if there is any.
pub fn metadata(metadata: &Metadata) -> String {
    let pair = |(key, value): (&String, &String)| format!("{}: {}", text(key), text(value));
    match metadata.is_empty() {
        true => String::new(),
        false => group(".with_metadata({", metadata.iter().map(pair), "})"),
    }
}

pub fn schema(fields: &[Field]) -> Result<String, Misfit> {
    fields_of("pa.schema([", fields)
}

fn fields_of(open: &str, fields: &[Field]) -> Result<String, Misfit> {
    let fields: Vec<_> = fields.iter().map(field).try_collect()?;
    Ok(group(open, fields, "])"))
}

pub fn field(field: &Field) -> Result<String, Misfit> {
    let required = field.required.then(|| "nullable=False".to_owned());
    let arguments = [text(&field.name), data_type(&field.ty)?];
    let bare = call("pa.field", arguments.into_iter().chain(required));
    Ok(format!("{bare}{}", metadata(&metadata_of(field))))
}

pub fn data_type(ty: &Type) -> Result<String, Misfit> {
    let unit = |unit: &Unit| ["\"s\"", "\"ms\"", "\"us\"", "\"ns\""][*unit as usize];
    Ok(match ty {
        Type::Boolean => "pa.bool_()".to_owned(),
        Type::Utf8 => "pa.string()".to_owned(),
        Type::LargeUtf8 => "pa.large_string()".to_owned(),
        Type::LargeBinary | Type::LegacyBlob => "pa.large_binary()".to_owned(),
        Type::Json => "pa.json_()".to_owned(),
        Type::Blob => "lance.blob.BlobType()".to_owned(),
        Type::Map(keys, values) => format!("pa.map_({}, {})", data_type(keys)?, data_type(values)?),
        Type::FixedSizeBinary(size) => format!("pa.binary({size})"),
        Type::Decimal128(digits, scale) => format!("pa.decimal128({digits}, {scale})"),
        Type::Decimal256(digits, scale) => format!("pa.decimal256({digits}, {scale})"),
        Type::Time(it @ (Unit::Second | Unit::Millisecond)) => format!("pa.time32({})", unit(it)),
        Type::Time(it) => format!("pa.time64({})", unit(it)),
        Type::Timestamp(it) => format!("pa.timestamp({})", unit(it)),
        Type::TimestampUtc(it) => format!("pa.timestamp({}, \"UTC\")", unit(it)),
        Type::Duration(it) => format!("pa.duration({})", unit(it)),
        Type::Dictionary(keys, values) => {
            if matches!(values.class(), Class::Decimal | Class::Temporal)
                || **values == Type::Float16
            {
                return Err(Misfit(format!("pyarrow builds no {ty} from literals")));
            }
            format!(
                "pa.dictionary({}, {})",
                data_type(keys)?,
                data_type(values)?
            )
        }
        Type::List(item) => format!("pa.list_({})", data_type(item)?),
        Type::LargeList(item) => format!("pa.large_list({})", data_type(item)?),
        Type::FixedSizeList(item, size) => format!("pa.list_({}, {size})", data_type(item)?),
        Type::Struct(fields) => fields_of("pa.struct([", fields)?,
        _ => format!("pa.{}()", ty.to_string().to_lowercase()),
    })
}
