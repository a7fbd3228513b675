// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Types, values and tables as pyarrow literals.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::sql;
use lance_fuzz_model::types::{Class, Field, Type, Unit};
use lance_fuzz_model::value::{Row, Value};

use super::text;
use crate::layout::{self, call, group};

pub fn table(fields: &[Field], rows: &[Row]) -> Result<String, Misfit> {
    // Only a schema can say that a column is required.
    let has_schema = fields.iter().any(|field| field.required);
    let column = |(at, field): (usize, &Field)| {
        let cells: Vec<_> = rows
            .iter()
            .map(|row| field.ty.admit(&row[at]))
            .try_collect()?;
        let array = array(&field.ty, &cells)?;
        Ok::<_, Misfit>(format!("{}: {array}", text(&field.name)))
    };
    let columns: Vec<_> = fields.iter().enumerate().map(column).try_collect()?;
    Ok(match has_schema {
        true => {
            let schema = format!("schema={}", schema(fields)?);
            call("pa.table", [group("{", columns, "}"), schema])
        }
        false => group("pa.table({", columns, "})"),
    })
}

fn array(ty: &Type, cells: &[Value]) -> Result<String, Misfit> {
    match ty {
        Type::Struct(fields) if cells.iter().any(Value::is_null) => masked(fields, cells),
        _ => {
            let cells = group("[", cells.iter().map(|cell| value(cell, ty)), "]");
            Ok(call("pa.array", [cells, data_type(ty)?]))
        }
    }
}

/// Beneath a NULL struct `pa.array` would put zeros, where the driver puts NULLs.
fn masked(fields: &[Field], cells: &[Value]) -> Result<String, Misfit> {
    let child = |(at, field): (usize, &Field)| {
        let item = |cell: &Value| cell.items().get(at).cloned().unwrap_or_default();
        array(&field.ty, &cells.iter().map(item).collect_vec())
    };
    let children: Vec<_> = fields.iter().enumerate().map(child).try_collect()?;
    let declared: Vec<_> = fields.iter().map(field).try_collect()?;
    let mask = cells.iter().map(|cell| Value::Bool(cell.is_null()));
    let arguments = [
        group("[", children, "]"),
        group("fields=[", declared, "]"),
        format!("mask={}", array(&Type::Boolean, &mask.collect_vec())?),
    ];
    Ok(call("pa.StructArray.from_arrays", arguments))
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
    Ok(call("pa.field", arguments.into_iter().chain(required)))
}

fn data_type(ty: &Type) -> Result<String, Misfit> {
    let unit = |unit: &Unit| ["\"s\"", "\"ms\"", "\"us\"", "\"ns\""][*unit as usize];
    Ok(match ty {
        Type::Boolean => "pa.bool_()".to_owned(),
        Type::Utf8 => "pa.string()".to_owned(),
        Type::LargeUtf8 => "pa.large_string()".to_owned(),
        Type::LargeBinary => "pa.large_binary()".to_owned(),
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

fn value(cell: &Value, ty: &Type) -> String {
    match (cell, ty.plain()) {
        (Value::Null, _) => "None".to_owned(),
        (Value::Bool(flag), _) => if *flag { "True" } else { "False" }.to_owned(),
        (Value::Int(digits), Type::Decimal128(_, scale) | Type::Decimal256(_, scale)) => {
            format!("Decimal(\"{}\")", sql::decimal(*digits, *scale))
        }
        (Value::Int(number), _) => number.to_string(),
        (Value::Float(number), _) => format!("{:?}", number.0).to_lowercase(),
        (Value::Text(it), _) => text(it),
        (Value::Bytes(it), _) => layout::bytes(it),
        (Value::List(items), Type::Struct(fields)) => {
            let pair =
                |(it, item): (&Field, _)| format!("{}: {}", text(&it.name), value(item, &it.ty));
            group("{", fields.iter().zip(items).map(pair), "}")
        }
        (Value::List(items), ty) => {
            let item_type = ty.item().unwrap_or(ty);
            group("[", items.iter().map(|item| value(item, item_type)), "]")
        }
    }
}
