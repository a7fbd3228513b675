// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, schemas and tables as pyarrow literals, laid out in memory as the driver's are.

use lance_fuzz_model::base::arrow::{KEY_UNDER_NULL, arrow_metadata, dictionary, value_under_null};
use lance_fuzz_model::base::types::Unit;
use lance_fuzz_model::ops::write::Source;

use super::prelude::*;
use crate::arrays::{self, Column, Part};
use crate::layout::bytes;

pub fn table(fields: &[Field], rows: &[Row]) -> Code {
    concatenated(&Source::new(fields, rows, None, Layout::default()))
}

/// One table, with a chunk for each batch.
pub fn concatenated(source: &Source) -> Code {
    let mut tables = try_map(&source.batches, |batch| table_of(source, batch))?;
    Ok(match tables.len() {
        1 => tables.remove(0),
        _ => group("pa.concat_tables([", tables, "])"),
    })
}

fn table_of(source: &Source, batch: &Batch) -> Code {
    let columns = try_map(arrays::columns(source, batch)?, |(field, cells)| {
        let array = match field.ty {
            Type::Blob => blobs(&cells, source.external.is_some()),
            _ => column(&field.ty, &cells, source.has_values_under_nulls)?,
        };
        Ok(entry(&field.name, array))
    })?;
    // Only a schema can say that a column is required, or hold metadata.
    let is_declared = |field: &Field| field.is_required() || !metadata_of(field).is_empty();
    let whole = if source.fields.iter().any(is_declared) || !source.metadata.is_empty() {
        let schema = schema(&source.fields, &source.metadata)?;
        call!("pa.table", dict(columns), format!("schema={schema}"))
    } else {
        group("pa.table({", columns, "})")
    };
    let whole = match source.views()[..] {
        [] => whole,
        _ => call!("with_views", whole, list(source.views())),
    };
    let slice = format!(".slice(1, {})", batch.visible().len());
    Ok(format!("{whole}{}", only_if(batch.is_padded, slice)))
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
        Type::LegacyBlob | Type::Geometry => arrow_metadata(field),
        _ => field.metadata.clone(),
    }
}

pub fn entries(metadata: &Metadata) -> impl Iterator<Item = String> {
    metadata.iter().map(|(key, value)| entry(key, text(value)))
}

fn with_metadata(bare: String, metadata: &Metadata) -> String {
    let call = group(".with_metadata({", entries(metadata), "})");
    format!("{bare}{}", only_if(!metadata.is_empty(), call))
}

pub fn schema(fields: &[Field], metadata: &Metadata) -> Code {
    let bare = group("pa.schema([", try_map(fields, field)?, "])");
    Ok(with_metadata(bare, metadata))
}

pub fn field(field: &Field) -> Code {
    let (name, ty) = (text(&field.name), data_type(&field.ty)?);
    let required = only_if(field.is_required(), "nullable=False");
    let bare = call!("pa.field", name, ty, required);
    Ok(with_metadata(bare, &metadata_of(field)))
}

pub fn data_type(ty: &Type) -> Code {
    let short = |unit: &Unit| text(["s", "ms", "us", "ns"][*unit as usize]);
    let both = |keys, values| Ok(try_map([keys, values], data_type)?.join(", "));
    Ok(match ty {
        Type::Boolean => "pa.bool_()".to_owned(),
        Type::Utf8 | Type::Geometry => "pa.string()".to_owned(),
        Type::LargeUtf8 => "pa.large_string()".to_owned(),
        Type::LargeBinary | Type::LegacyBlob => "pa.large_binary()".to_owned(),
        Type::Json => "pa.json_()".to_owned(),
        Type::Blob => "lance.blob.BlobType()".to_owned(),
        Type::Map(keys, values) => format!("pa.map_({})", both(keys, values)?),
        Type::FixedSizeBinary(size) => format!("pa.binary({size})"),
        Type::Decimal128(digits, scale) => format!("pa.decimal128({digits}, {scale})"),
        Type::Decimal256(digits, scale) => format!("pa.decimal256({digits}, {scale})"),
        Type::Time(unit) => format!("pa.time{}({})", arrays::time_bits(*unit), short(unit)),
        Type::Timestamp(unit) => format!("pa.timestamp({})", short(unit)),
        Type::TimestampUtc(unit) => format!("pa.timestamp({}, \"UTC\")", short(unit)),
        Type::TimestampIn(unit, zone) => format!("pa.timestamp({}, \"{zone}\")", short(unit)),
        Type::Duration(unit) => format!("pa.duration({})", short(unit)),
        Type::Dictionary(keys, values) => {
            let is_exotic = matches!(values.class(), Class::Decimal | Class::Temporal);
            if is_exotic || **values == Type::Float16 {
                return refuse(&format!("pyarrow builds no {ty} from literals"));
            }
            format!("pa.dictionary({})", both(keys, values)?)
        }
        Type::List(item) => format!("pa.list_({})", data_type(item)?),
        Type::LargeList(item) => format!("pa.large_list({})", data_type(item)?),
        Type::FixedSizeList(item, size) => format!("pa.list_({}, {size})", data_type(item)?),
        Type::Struct(fields) => group("pa.struct([", try_map(fields, field)?, "])"),
        _ => format!("pa.{}()", ty.to_string().to_lowercase()),
    })
}

/// With `fills_nulls`, values lie beneath the NULLs.
fn column(ty: &Type, cells: &[Value], fills_nulls: bool) -> Code {
    Ok(match arrays::shorten(ty, cells, fills_nulls) {
        Some(Column::Numbers(parts)) => call!("pa.array", series(&parts), data_type(ty)?),
        Some(Column::Picked(distinct, parts)) => {
            let distinct = array(ty, &distinct, fills_nulls)?;
            format!("{distinct}.take({})", series(&parts))
        }
        None => array(ty, cells, fills_nulls)?,
    })
}

fn series(parts: &[Part]) -> String {
    let part = |part: &Part| match part {
        Part::Listed(numbers) => list(numbers),
        Part::Range(start, end) => format!("list(range({start}, {end}))"),
        Part::Repeated(parts, times) if parts.len() == 1 => format!("{} * {times}", series(parts)),
        Part::Repeated(parts, times) => format!("({}) * {times}", series(parts)),
    };
    parts.iter().map(part).join(" + ")
}

fn array(ty: &Type, cells: &[Value], fills_nulls: bool) -> Code {
    let hides = fills_nulls && *ty != Type::Null && cells.iter().any(Value::is_null);
    // `pa.array` puts zeros beneath a NULL struct, where the driver puts NULLs, and takes no
    // JSON, dictionary or blob inside another type.
    let is_composed = fills_nulls
        || cells.iter().any(|cell| ty.has_null_struct(cell))
        || ty.any(&|ty| matches!(ty.class(), Class::Json | Class::Dictionary | Class::Blob));
    let plain = || Ok(call!("pa.array", values(cells, ty), data_type(ty)?));
    match ty {
        Type::Blob => Ok(blobs(cells, false)),
        _ if is_composed && !ty.children().is_empty() => nested(ty, cells, fills_nulls),
        Type::Dictionary(key_type, value_type) if hides => {
            let (keys, values) = dictionary(cells);
            let keys = hiding(key_type, &keys, &Value::Int(KEY_UNDER_NULL))?;
            let values = values.into_iter().cloned().collect_vec();
            let parts = pieces![keys, array(value_type, &values, false)?];
            Ok(call!("pa.DictionaryArray.from_arrays", parts, "safe=False"))
        }
        // `pa.array` widens the keys of more values than a signed key could tell apart.
        Type::Dictionary(keys, _) if **keys == Type::UInt8 && dictionary(cells).1.len() > 128 => {
            Ok(format!("{}.cast({})", plain()?, data_type(ty)?))
        }
        _ if hides => hiding(ty, cells, &value_under_null(ty)),
        _ => plain(),
    }
}

fn hiding(ty: &Type, cells: &[Value], hidden: &Value) -> Code {
    let validity = list(cells.iter().map(|cell| boolean(!cell.is_null())));
    let full = array(ty, &arrays::unmasked(cells, hidden), false)?;
    Ok(call!("hide", full, validity))
}

fn nested(ty: &Type, cells: &[Value], fills_nulls: bool) -> Code {
    let (children, lengths) = arrays::children(ty, cells, fills_nulls);
    let children = try_map(children, |(ty, cells)| array(ty, &cells, fills_nulls))?;
    let ends = [0].iter().chain(&lengths).scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    let (class, parts) = match ty {
        Type::Struct(fields) => {
            let fields = group("fields=[", try_map(fields, field)?, "]");
            ("Struct", pieces![list(children), fields])
        }
        Type::FixedSizeList(_, size) => ("FixedSizeList", pieces![children, size.to_string()]),
        Type::Map(..) => ("Map", pieces![list(ends), children]),
        Type::LargeList(_) => ("LargeList", pieces![list(ends), children]),
        _ => ("List", pieces![list(ends), children]),
    };
    let mask = list(cells.iter().map(|cell| boolean(cell.is_null())));
    let mask = format!("mask=pa.array({mask})");
    let mask = only_if(cells.iter().any(Value::is_null), mask);
    Ok(call!(format!("pa.{class}Array.from_arrays"), parts, mask))
}

fn values(cells: &[Value], ty: &Type) -> String {
    list(cells.iter().map(|cell| value(cell, ty)))
}

pub fn value(cell: &Value, ty: &Type) -> String {
    match (cell, ty.plain()) {
        (Value::Null, _) => "None".to_owned(),
        (Value::Bool(flag), _) => boolean(*flag).to_owned(),
        (Value::Int(digits), Type::Decimal128(_, scale) | Type::Decimal256(_, scale)) => {
            format!("Decimal(\"{}\")", sql::decimal(*digits, *scale))
        }
        (Value::Int(number), _) => number.to_string(),
        (Value::Float(number), _) if number.is_negative_nan() => "-nan".to_owned(),
        (Value::Float(number), _) => format!("{:?}", number.0).to_lowercase(),
        (Value::Text(string), _) => text(string),
        (Value::Bytes(items), _) => bytes(items),
        (Value::List(items), Type::Struct(fields)) => {
            let pairs = fields.iter().zip(items);
            dict(pairs.map(|(field, item)| entry(&field.name, value(item, &field.ty))))
        }
        (Value::List(items), Type::Map(keys, values)) => {
            let pair = |pair: &[Value]| call!("", value(&pair[0], keys), value(&pair[1], values));
            list(items.chunks(2).map(pair))
        }
        (Value::List(items), ty) => values(items, ty.item().unwrap_or(ty)),
    }
}
