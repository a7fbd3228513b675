// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's JSON accessors (`lance-datafusion/src/udf/json.rs`), with the conversions that
//! `lance-jsonb` documents for `to_i64`, `to_f64`, `to_bool` and `to_str`.

use serde_json::Value as Json;

use super::{Function, JsonType};
use crate::base::prelude::*;
use crate::eval::predicate::json_path::JsonPath;

/// `None` if the value that is found cannot be converted.
pub fn access(call: &Function, document: &Json, release: Major) -> Option<Value> {
    let at = |path| JsonPath::parse(path).map_or_else(Vec::new, |path| path.select(document));
    let text = |json: &Json| Value::Text(json.to_string());
    Some(match call {
        Function::Json(key, ty) => match member(document, key) {
            None | Some(Json::Null) => Value::Null,
            Some(found) => convert(found, *ty, release)?,
        },
        Function::JsonGet(key) => member(document, key).map_or(Value::Null, text),
        Function::JsonExtract(path) => match &*at(path) {
            [] => Value::Null,
            [one] => text(one),
            // `extract_json_path`: several matches come as an array.
            all => text(&all.iter().copied().cloned().collect()),
        },
        Function::JsonExists(path) => Value::Bool(!at(path).is_empty()),
        Function::JsonLength(path) => match at(path).first() {
            Some(Json::Array(items)) => Value::Int(items.len() as i128),
            Some(_) if !release.has_lenient_json() => Value::Int(0),
            _ => Value::Null,
        },
        Function::JsonHas(path, wanted) => {
            let items = at(path).into_iter().filter_map(Json::as_array).flatten();
            let spellings = [wanted.clone(), format!("\"{wanted}\"")];
            let mut texts = items.map(Json::to_string);
            Value::Bool(texts.any(|text| spellings.contains(&text)))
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

fn convert(found: &Json, ty: JsonType, release: Major) -> Option<Value> {
    let text = match found {
        Json::Array(_) | Json::Object(_) => return None,
        Json::String(text) => text.clone(),
        Json::Bool(flag) if matches!(ty, JsonType::Int | JsonType::Float) => {
            u8::from(*flag).to_string()
        }
        Json::Number(number) if ty == JsonType::Bool && release.has_lenient_json() => {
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
    let real = text.parse().ok().filter(|number: &f64| number.is_finite());
    (text.parse().ok()).or_else(|| i64::try_from(real?.round() as i128).ok())
}
