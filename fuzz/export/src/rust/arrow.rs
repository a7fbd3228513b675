// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, schemas and batches as arrow-rs literals, laid out in memory as the driver's are.

use lance_fuzz_model::base::arrow::*;
use lance_fuzz_model::ops::write::Source;

use super::prelude::*;
use crate::arrays::{self, Column, Part, time_bits};
use crate::layout::bytes;

pub fn batch(fields: &[Field], rows: &[Row]) -> Code {
    let source = Source::new(fields, rows, None, Layout::default());
    batch_of(&source, &source.batches[0])
}

pub fn batch_of(source: &Source, batch: &Batch) -> Code {
    let blobs = (source.external).map_or("blobs(&[", |_| "external_blobs(&blob_folder, &[");
    let columns = arrays::columns(source, batch)?.into_iter();
    let arrays = columns.map(|(Field { ty, .. }, cells)| match ty {
        Type::Blob => group(blobs, cells.iter().map(|cell| nullable(ty, cell)), "])?"),
        _ => column(ty, &cells, source.has_values_under_nulls),
    });
    // Only a schema can hold metadata.
    let is_bare = |field| arrow_metadata(field).is_empty();
    let whole = if source.metadata.is_empty() && source.fields.iter().all(is_bare) {
        let named = source.fields.iter().zip(arrays).map(|(field, array)| {
            let cast = only_if(array.starts_with("Arc"), " as ArrayRef");
            let nullable = field.nullable.to_string();
            call!("", text(&field.name), format!("{array}{cast}"), nullable)
        });
        group("RecordBatch::try_from_iter_with_nullable([", named, "])")
    } else {
        let (fields, metadata) = (fields(&source.fields), metadata(&source.metadata));
        let schema = format!("Arc::new(Schema::new({fields}){metadata})");
        call!("RecordBatch::try_new", schema, group("vec![", arrays, "]"))
    };
    let whole = match source.views()[..] {
        [] => whole,
        _ => call!(
            "with_views",
            format!("{whole}?"),
            format!("&{:?}", source.views())
        ),
    };
    let slice = format!("\n.slice(1, {})", batch.visible().len());
    Ok(format!("{whole}?{}", only_if(batch.is_padded, slice)))
}

/// A call that sets the metadata, if there is any.
fn metadata(metadata: &Metadata) -> String {
    let pair = |(key, value): (&String, &String)| format!("({}, {})", owned(key), owned(value));
    let pairs = metadata.iter().map(pair);
    let call = group(".with_metadata(HashMap::from([", pairs, "]))");
    only_if(!metadata.is_empty(), call)
}

pub fn fields(fields: &[Field]) -> String {
    let fields = fields.iter().map(|field| {
        let (name, ty) = (text(&field.name), data_type(&field.ty));
        let bare = call!("Field::new", name, ty, field.nullable.to_string());
        format!("{bare}{}", metadata(&arrow_metadata(field)))
    });
    group("Fields::from(vec![", fields, "])")
}

pub fn item_field(item: &Type) -> String {
    let marker = metadata(&arrow_metadata(&Field::new("", item.clone())));
    let item = data_type(item);
    format!("Arc::new(Field::new_list_field({item}, true){marker})")
}

fn entries_field(keys: &Type, values: &Type) -> String {
    let fields = fields(&entry_fields(keys, values));
    format!("Arc::new(Field::new_struct(\"entries\", {fields}, false))")
}

pub fn data_type(ty: &Type) -> String {
    let variant = match ty {
        Type::Time(unit) => format!("Time{}(TimeUnit::{unit:?})", time_bits(*unit)),
        Type::Timestamp(unit) => format!("Timestamp(TimeUnit::{unit:?}, None)"),
        Type::TimestampUtc(unit) => format!("Timestamp(TimeUnit::{unit:?}, Some(\"UTC\".into()))"),
        Type::TimestampIn(unit, zone) => {
            format!("Timestamp(TimeUnit::{unit:?}, Some(\"{zone}\".into()))")
        }
        Type::Duration(unit) => format!("Duration(TimeUnit::{unit:?})"),
        Type::Dictionary(keys, values) => {
            let (keys, values) = (data_type(keys), data_type(values));
            format!("Dictionary({keys}.into(), {values}.into())")
        }
        Type::List(item) => format!("List({})", item_field(item)),
        Type::LargeList(item) => format!("LargeList({})", item_field(item)),
        Type::FixedSizeList(item, size) => format!("FixedSizeList({}, {size})", item_field(item)),
        Type::Struct(inner) => format!("Struct({})", fields(inner)),
        Type::Map(keys, values) => format!("Map({}, false)", entries_field(keys, values)),
        Type::Json | Type::Geometry => "Utf8".to_owned(),
        Type::LegacyBlob => "LargeBinary".to_owned(),
        Type::Blob => return "blob_field(\"\", true).data_type().clone()".to_owned(),
        _ => format!("{ty:?}"),
    };
    format!("DataType::{variant}")
}

/// A call that can fail, and that borrows its first two arguments.
fn compute(function: &str, arguments: [&str; 2], more: &str) -> String {
    let [first, second] = arguments.map(|argument| {
        let rest = argument.strip_prefix("Arc::new(");
        let bare = rest.and_then(|rest| rest.strip_suffix(')'));
        format!("&{}", bare.unwrap_or(argument))
    });
    format!("{}?", call!(function, first, second, more))
}

/// An expression that coerces to an `ArrayRef`. With `fills_nulls`, values lie beneath the NULLs.
fn column(ty: &Type, cells: &[Value], fills_nulls: bool) -> String {
    let numbers = |parts: &[Part]| format!("Int64Array::from({})", series(parts));
    match arrays::shorten(ty, cells, fills_nulls) {
        Some(Column::Numbers(parts)) => compute("cast", [&numbers(&parts), &data_type(ty)], ""),
        Some(Column::Picked(distinct, parts)) => {
            let (distinct, picks) = (array(ty, &distinct, fills_nulls), numbers(&parts));
            compute("arrow::compute::take", [&distinct, &picks], "None")
        }
        None => array(ty, cells, fills_nulls),
    }
}

fn series(parts: &[Part]) -> String {
    let part = |part: &Part| match part {
        Part::Listed(numbers) => group("vec![", numbers, "]"),
        Part::Range(start, end) => format!("Vec::from_iter({start}..{end})"),
        Part::Repeated(parts, times) => format!("{}.repeat({times})", series(parts)),
    };
    concatenated(parts.iter().map(part))
}

/// One vector with the items of all these.
pub fn concatenated(vectors: impl Iterator<Item = String>) -> String {
    (vectors.exactly_one()).unwrap_or_else(|several| group("[", several, "].concat()"))
}

fn array(ty: &Type, cells: &[Value], fills_nulls: bool) -> String {
    if *ty == Type::Blob {
        return group(
            "blobs(&[",
            cells.iter().map(|cell| nullable(ty, cell)),
            "])?",
        );
    }
    let hides = fills_nulls && *ty != Type::Null && cells.iter().any(Value::is_null);
    if !hides && cells.iter().all(Value::is_null) {
        let ty = format!("&{}", data_type(ty));
        return call!("new_null_array", ty, cells.len().to_string());
    }
    let array = match ty {
        Type::Dictionary(key_type, value_type) => {
            let (keys, values) = dictionary(cells);
            let hidden = || hiding(key_type, &keys, &Value::Int(KEY_UNDER_NULL));
            let keys = match hides {
                true => format!("{key_type}Array::from({}.to_data())", hidden()),
                false => flat(key_type, &keys),
            };
            let values = values.into_iter().cloned().collect_vec();
            let values = array(value_type, &values, false);
            call!("DictionaryArray::new", keys, values)
        }
        _ if !ty.children().is_empty() => nested(ty, cells, fills_nulls),
        _ if hides => return hiding(ty, cells, &value_under_null(ty)),
        Type::Float16 => {
            return compute("cast", [&flat(&Type::Float32, cells), &data_type(ty)], "");
        }
        _ => flat(ty, cells),
    };
    format!("Arc::new({array})")
}

/// `nullif` leaves the values where they are.
fn hiding(ty: &Type, cells: &[Value], hidden: &Value) -> String {
    let mask = cells.iter().map(Value::is_null);
    let mask = group("BooleanArray::from(vec![", mask, "])");
    let full = array(ty, &arrays::unmasked(cells, hidden), false);
    compute("nullif", [&full, &mask], "")
}

fn nested(ty: &Type, cells: &[Value], fills_nulls: bool) -> String {
    let validity = cells.iter().map(|cell| !cell.is_null());
    let validity = group("vec![", validity, "].into()");
    let nulls = optional(cells.iter().any(Value::is_null).then_some(validity));
    let (children, lengths) = arrays::children(ty, cells, fills_nulls);
    let child = |(ty, cells): (&Type, Vec<_>)| array(ty, &cells, fills_nulls);
    let children = children.into_iter().map(child).collect_vec();
    let offsets = group("OffsetBuffer::from_lengths([", lengths, "])");
    let item = item_field(ty.item().unwrap_or(ty));
    let structs = |inner: &[Field], nulls: &str| {
        let children = group("vec![", &children, "]");
        call!("StructArray::new", fields(inner), children, nulls)
    };
    match ty {
        Type::Struct(inner) => structs(inner, &nulls),
        Type::Map(keys, values) => {
            let entries = structs(&entry_fields(keys, values), "None");
            let field = entries_field(keys, values);
            call!("MapArray::new", field, offsets, entries, nulls, "false")
        }
        Type::FixedSizeList(_, size) => {
            let size = size.to_string();
            call!("FixedSizeListArray::new", item, size, children, nulls)
        }
        Type::LargeList(_) => call!("LargeListArray::new", item, offsets, children, nulls),
        _ => call!("ListArray::new", item, offsets, children, nulls),
    }
}

fn flat(ty: &Type, cells: &[Value]) -> String {
    let is_optional = cells.iter().any(Value::is_null) || matches!(ty, Type::FixedSizeBinary(_));
    let item = if is_optional { nullable } else { scalar };
    let items = cells.iter().map(|cell| item(ty, cell));
    let scaled = |digits, scale| format!("]).with_precision_and_scale({digits}, {scale})?");
    let (name, close): (&str, &str) = match ty {
        Type::FixedSizeBinary(size) => {
            let items = group("[", items, "].into_iter()");
            let constructor = "FixedSizeBinaryArray::try_from_sparse_iter_with_size";
            return format!("{}?", call!(constructor, items, size.to_string()));
        }
        Type::Decimal128(digits, scale) => ("Decimal128", &scaled(digits, scale)),
        Type::Decimal256(digits, scale) => ("Decimal256", &scaled(digits, scale)),
        Type::Time(unit) => (&format!("Time{}{unit:?}", time_bits(*unit)), "])"),
        Type::Timestamp(unit) => (&format!("Timestamp{unit:?}"), "])"),
        Type::TimestampUtc(unit) => (&format!("Timestamp{unit:?}"), "]).with_timezone(\"UTC\")"),
        Type::TimestampIn(unit, zone) => (
            &format!("Timestamp{unit:?}"),
            &format!("]).with_timezone(\"{zone}\")"),
        ),
        Type::Duration(unit) => (&format!("Duration{unit:?}"), "])"),
        Type::Json | Type::Geometry => ("String", "])"),
        Type::LegacyBlob => ("LargeBinary", "])"),
        _ => (&ty.to_string().replace("Utf8", "String"), "])"),
    };
    group(&format!("{name}Array::from(vec!["), items, close)
}

fn nullable(ty: &Type, cell: &Value) -> String {
    optional((!cell.is_null()).then(|| scalar(ty, cell)))
}

fn scalar(ty: &Type, cell: &Value) -> String {
    match (cell, ty) {
        (Value::Int(number), Type::Decimal256(..)) => format!("i256::from_i128({number})"),
        (Value::Float(number), _) if ty.class() == Class::Float => float(number.0, ty),
        (Value::Text(string), _) => text(string),
        (Value::Bytes(items), _) => format!("&{}[..]", bytes(items)),
        _ => cell.to_string(),
    }
}

fn float(number: f64, ty: &Type) -> String {
    let width = if *ty == Type::Float64 { "f64" } else { "f32" };
    match number {
        f64::INFINITY => format!("{width}::INFINITY"),
        f64::NEG_INFINITY => format!("{width}::NEG_INFINITY"),
        _ if number.is_nan() && number.is_sign_negative() => format!("-{width}::NAN"),
        _ if number.is_nan() => format!("{width}::NAN"),
        _ if *ty == Type::Float64 => format!("{number:?}"),
        _ => format!("{:?}", number as f32),
    }
}
