// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's JSON accessors (`lance-datafusion/src/udf/json.rs`), with the conversions that
//! `lance-jsonb` documents for `to_i64`, `to_f64`, `to_bool` and `to_str`.

use serde_json::Value as Json;

use super::Function;
use super::json_path::JsonPath;
use crate::op::index::JsonType;
use crate::release;
use crate::value::Value;

/// `None` if the value that is found cannot be converted.
pub fn access(call: &Function, document: &Json) -> Option<Value> {
    let at = |path| JsonPath::parse(path).map_or_else(Vec::new, |it| it.select(document));
    let text = |found: Option<&Json>| found.map_or(Value::Null, |it| Value::Text(it.to_string()));
    Some(match call {
        Function::Json(key, ty) => match member(document, key) {
            None | Some(Json::Null) => Value::Null,
            Some(found) => convert(found, *ty)?,
        },
        Function::JsonGet(key) => text(member(document, key)),
        Function::JsonExtract(path) => match &*at(path) {
            // `extract_json_path`: several matches come as an array.
            all @ [_, _, ..] => text(Some(&all.iter().copied().cloned().collect())),
            one => text(one.first().copied()),
        },
        Function::JsonExists(path) => Value::Bool(!at(path).is_empty()),
        Function::JsonLength(path) => match at(path).first() {
            Some(Json::Array(items)) => Value::Int(items.len() as i128),
            Some(_) if !release::has_lenient_json() => Value::Int(0),
            _ => Value::Null,
        },
        Function::JsonHas(path, wanted) => {
            let items = at(path).into_iter().filter_map(Json::as_array).flatten();
            let spellings = [wanted.clone(), format!("\"{wanted}\"")];
            Value::Bool(items.map(Json::to_string).any(|it| spellings.contains(&it)))
        }
        _ => return None,
    })
}

fn member<'a>(document: &'a Json, key: &str) -> Option<&'a Json> {
    match document {
        Json::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => document.get(key),
    }
}

fn convert(found: &Json, ty: JsonType) -> Option<Value> {
    let text = match found {
        Json::Array(_) | Json::Object(_) => return None,
        Json::String(text) => text.clone(),
        Json::Bool(flag) if matches!(ty, JsonType::Int | JsonType::Float) => {
            u8::from(*flag).to_string()
        }
        Json::Number(number) if ty == JsonType::Bool && release::has_lenient_json() => {
            (number.as_f64() != Some(0.0)).to_string()
        }
        _ => found.to_string(),
    };
    Some(match ty {
        JsonType::String => Value::Text(text),
        JsonType::Float => Value::float(text.parse().ok()?),
        JsonType::Int => Value::Int(integer(&text)?.into()),
        JsonType::Bool => match &*text.to_ascii_lowercase() {
            "true" | "yes" => Value::Bool(true),
            "false" | "no" => Value::Bool(false),
            _ => return None,
        },
    })
}

/// A fraction is rounded.
fn integer(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| {
        let number = text.parse().ok().filter(|it: &f64| it.is_finite())?;
        i64::try_from(number.round() as i128).ok()
    })
}
