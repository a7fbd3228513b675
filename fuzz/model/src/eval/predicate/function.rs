// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Functions of one column, and their types.
//!
//! The model evaluates Lance's own, the JSON accessors. The others are DataFusion's. None of those
//! fails on any value, so a query that has them must succeed however Lance plans it.

use super::json;
use crate::base::prelude::*;
use crate::eval::predicate::json_path::JsonPath;

/// What a JSON accessor returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Arbitrary, Serialize, Deserialize)]
pub enum JsonType {
    Int,
    Float,
    Bool,
    String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Function {
    /// `json_get_int`, `json_get_float` and so on, of a key or of a position in an array.
    Json(String, JsonType),
    /// The document under a key.
    JsonGet(String),
    /// These four take a path such as `$.a.b[0]`, or `$.l[*]?(@ > 1)`.
    JsonExists(String),
    JsonExtract(String),
    JsonLength(String),
    /// `json_array_contains`, of a path and an item.
    JsonHas(String, String),
    Plus(u8),
    Times(u8),
    Divide(u8),
    Modulo(u8),
    Negate,
    Abs,
    IsNan,
    /// NULL where the value cannot be cast.
    Cast(Type),
    Lower,
    Upper,
    Trim,
    Reverse,
    /// The first so many characters.
    Left(u8),
    Append(String),
    Length,
    /// `regexp_like`.
    Matches(String),
    ILike(String),
    EndsWith(String),
    Year,
    /// The number of a list's items.
    Size,
    /// Counted from 1, or from the end if negative.
    Item(i8),
}

impl Function {
    pub fn is_evaluated(&self) -> bool {
        use Function::*;
        matches!(
            self,
            Json(..) | JsonGet(_) | JsonExists(_) | JsonExtract(_) | JsonLength(_) | JsonHas(..)
        )
    }

    /// `None` also if the function has a path that the model does not know.
    pub fn path(&self) -> Option<JsonPath> {
        use Function::*;
        match self {
            JsonExists(path) | JsonExtract(path) | JsonLength(path) | JsonHas(path, _) => {
                JsonPath::parse(path)
            }
            _ => None,
        }
    }

    /// The type of the result, if the function applies. Only its class is sure to be DataFusion's.
    pub fn result(&self, input: &Type) -> Option<Type> {
        use Function::*;
        let is_json = *input == Type::Json;
        let is_integer = input.class() == Class::Integer;
        let is_float = matches!(input, Type::Float32 | Type::Float64);
        let is_text = input.plain().class() == Class::String;
        let is_list = input.class() == Class::List;
        let has_year = matches!(input, Type::Date32 | Type::Timestamp(_));
        let is_signed = input.range().is_none_or(|range| *range.start() < 0);
        let (applies, result) = match self {
            Json(_, JsonType::Int) => (is_json, Type::Int64),
            Json(_, JsonType::Float) => (is_json, Type::Float64),
            Json(_, JsonType::Bool) => (is_json, Type::Boolean),
            Json(_, JsonType::String) | JsonExtract(_) => (is_json, Type::Utf8),
            JsonGet(_) => (is_json, Type::Json),
            JsonExists(_) | JsonHas(..) => (is_json, Type::Boolean),
            JsonLength(_) => (is_json, Type::Int64),
            Plus(_) | Times(_) | Divide(_) | Modulo(_) => (is_integer || is_float, input.clone()),
            Negate => ((is_integer && is_signed) || is_float, input.clone()),
            Abs => (is_float, input.clone()),
            IsNan => (is_float, Type::Boolean),
            Cast(target) => (can_cast(input, target), target.clone()),
            Lower | Upper | Trim | Reverse | Left(_) | Append(_) => (is_text, Type::Utf8),
            Length => (is_text, Type::Int64),
            Matches(_) | ILike(_) | EndsWith(_) => (is_text, Type::Boolean),
            Year => (has_year, Type::Int32),
            Size => (is_list, Type::UInt64),
            Item(_) => {
                let item = input.item()?;
                (is_list && item.is_comparable(), item.clone())
            }
        };
        applies.then_some(result)
    }

    fn check_arguments(&self) -> Result<(), InvalidOp> {
        use Function::*;
        let is_sound = match self {
            JsonExists(_) | JsonExtract(_) | JsonLength(_) | JsonHas(..) => self.path().is_some(),
            Plus(number) | Times(number) => *number < 128,
            Divide(number) | Modulo(number) => (1..128).contains(number),
            Matches(pattern) => regex::Regex::new(pattern).is_ok(),
            _ => true,
        };
        ensure!(is_sound, "{self:?} has a bad argument");
        Ok(())
    }
}

/// The casts that Lance's SQL can spell and that Arrow does for every value.
fn can_cast(from: &Type, to: &Type) -> bool {
    let is_number = to.class() == Class::Integer || matches!(to, Type::Float32 | Type::Float64);
    let is_text_or_flag = matches!(to, Type::Utf8 | Type::Boolean);
    match from.plain() {
        Type::Float32 | Type::Float64 | Type::Decimal128(..) => is_number || *to == Type::Utf8,
        Type::Date32 | Type::Timestamp(_) | Type::Duration(_) => *to == Type::Int64,
        Type::Binary | Type::LargeBinary => *to == Type::Utf8,
        plain => match plain.class() {
            Class::Integer | Class::String | Class::Boolean => is_number || is_text_or_flag,
            _ => false,
        },
    }
}

/// The type that the calls, applied in order, make of this one.
pub fn type_after(input: &Type, calls: &[Function]) -> Result<Type, InvalidOp> {
    let is_shallow = calls.len() <= MAX_NESTING;
    ensure!(is_shallow, "functions nest at most {MAX_NESTING} deep");
    calls.iter().try_fold(input.clone(), |ty, call| {
        call.check_arguments()?;
        (call.result(&ty)).ok_or_else(|| invalid!("{call:?} does not apply to {ty}"))
    })
}

/// The result of calls that the model evaluates. `None` where an accessor meets a value that it
/// cannot convert: Lance then refuses the request, or takes NULL.
pub fn apply(calls: &[Function], cell: &Value, release: Major) -> Option<Value> {
    (calls.iter()).try_fold(cell.clone(), |cell, call| match cell {
        Value::Text(text) => json::access(call, &serde_json::from_str(&text).ok()?, release),
        _ => Some(Value::Null),
    })
}
