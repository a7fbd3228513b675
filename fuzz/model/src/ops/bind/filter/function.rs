// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws function calls, and tests on their results.

use crate::eval::predicate::{JsonType, RESULT, apply};
use crate::ops::prelude::*;

/// The keys of the pool's documents, with what they mostly hold.
const KEYS: [(&str, JsonType); 5] = [
    ("i", JsonType::Int),
    ("f", JsonType::Float),
    ("b", JsonType::Bool),
    ("s", JsonType::String),
    ("0", JsonType::Int),
];

const PATHS: &str = "$;$.i;$.s;$.b;$.l;$.l;$.l[1];$.o.s;$[2]";

/// A longer path is `$`, then one part from each of these lists, in which a part may be empty.
const PATH_PARTS: [&str; 3] = [
    r#";;.l;.l;:o;["l"];."s""#,
    ";.*;[*];[*];.**;.**{1};.**{0 to 1};.**{2 to last};[last];[last-1, 0];[0 to 1];[1 to last]",
    ";;;;.i;?(@ == 1);?(@ > -1 && @ <= 1);?(@.i >= 2);?(@.f < 1.5);?(@.b == true);?(@ == null);\
     ?(@.s < \"dog\");?(@ starts with \"c\");?(exists(@.o.s) || @.i == 1)",
];

const CASTS: [Type; 10] = {
    use Type::*;
    [
        Int8, Int32, Int64, Int64, UInt8, UInt64, Float32, Float64, Utf8, Boolean,
    ]
};

/// Enough rows to draw literals from.
const SAMPLE: usize = 64;

impl Binder<'_> {
    /// A test that the model cannot evaluate, if the column's type has any.
    pub(crate) fn opaque_test(&mut self, field: &Field) -> Option<Predicate> {
        if self.has_ngram_index(field) && self.chance(0.7) {
            let calls = vec![Function::Matches(self.regex(field))];
            let test = Predicate::Flag(RESULT.into());
            return Some(Predicate::Of(field.name.clone(), calls, test.into()));
        }
        let shape = one_of(self.rng, &[Predicate::HasAny, Predicate::HasAll]);
        let mut test = shape(Name::default(), vec![Value::Null]);
        if let Some(item) = test.operand(&field.ty).filter(|_| self.chance(0.5)) {
            let odd = match item.class() {
                Class::Float => one_of(self.rng, &[Some(0.0), Some(-0.0), Some(f64::NAN), None]),
                _ => None,
            };
            test = self.filled(test, field);
            if let Predicate::HasAny(_, items) | Predicate::HasAll(_, items) = &mut test {
                items.truncate(self.rng.random_range(0..=1));
                items.push(odd.map_or(Value::Null, Value::float));
            }
            return Some(test);
        }
        let calls = self.calls(field);
        self.test_of(field, calls)
    }

    pub(crate) fn cast_test(&mut self, field: &Field) -> Option<Predicate> {
        let calls = vec![Function::Cast(one_of(self.rng, &CASTS))];
        self.test_of(field, calls)
    }

    /// A few calls, or none if no function takes the column.
    pub(crate) fn calls(&mut self, field: &Field) -> Vec<Function> {
        let mut calls = match field.ty {
            Type::Json => self.json_calls(),
            _ => Vec::new(),
        };
        for _ in 0..one_of(self.rng, &[1, 1, 2]) {
            let Ok(ty) = type_after(&field.ty, &calls) else {
                break;
            };
            let mut functions = self.functions(field);
            functions.retain(|call| call.result(&ty).is_some());
            calls.extend(functions.choose(self.rng).cloned());
        }
        calls
    }

    pub(crate) fn json_calls(&mut self) -> Vec<Function> {
        let (key, mut ty) = one_of(self.rng, &KEYS);
        if self.chance(0.15) {
            (_, ty) = one_of(self.rng, &KEYS);
        }
        let (key, path) = (key.to_owned(), self.json_path());
        let list = one_of(self.rng, &["$.l", "$.l", "$"]).to_owned();
        let item = |binder: &mut Self| one_of(binder.rng, &["1", "2", "a", "null"]).to_owned();
        match self.rng.random_range(0..11) {
            0 => vec![Function::JsonExists(path)],
            1 | 10 => vec![Function::JsonExtract(path)],
            2 => vec![Function::JsonLength(list)],
            3 => vec![Function::JsonHas(list, item(self))],
            4 => {
                let outer = if key == "0" { "l" } else { "o" };
                vec![Function::JsonGet(outer.to_owned()), Function::Json(key, ty)]
            }
            _ => vec![Function::Json(key, ty)],
        }
    }

    fn json_path(&mut self) -> String {
        if self.chance(0.4) {
            return self.one_in_list(PATHS, ';').to_owned();
        }
        let parts = PATH_PARTS.map(|list| self.one_in_list(list, ';'));
        format!("${}", parts.concat())
    }

    pub(super) fn has_ngram_index(&self, field: &Field) -> bool {
        (self.model.table.indices_on(&field.name)).any(|index| index.kind == IndexKind::NGram)
    }

    /// One of each function that the model leaves to DataFusion.
    fn functions(&mut self, field: &Field) -> Vec<Function> {
        use Function::*;
        let number = one_of(self.rng, &[0, 1, 2, 2, 3, 100]);
        let text = self.text_of(field);
        let mut functions = vec![Negate, Abs, IsNan, Lower, Upper, Trim, Reverse, Length];
        functions.extend([Year, Size, Item(one_of(self.rng, &[1, 2, -1, 0]))]);
        functions.extend([Plus(number), Times(number), Left(number)]);
        functions.extend([Divide(number.max(1)), Modulo(number.max(1))]);
        functions.extend([Append(self.part(&text)), EndsWith(self.part(&text))]);
        functions.push(ILike(self.like_pattern(&text).to_uppercase()));
        functions.extend([(); 2].map(|()| Matches(self.regex(field))));
        functions.extend([(); 3].map(|()| Cast(one_of(self.rng, &CASTS))));
        functions
    }

    fn text_of(&mut self, field: &Field) -> String {
        let is_text = field.ty.plain().class() == Class::String;
        match is_text.then(|| self.literal(field)) {
            Some(Value::Text(text)) => text,
            _ => "1".to_owned(),
        }
    }

    /// An NGram index works out which trigrams each of these forms needs.
    fn regex(&mut self, field: &Field) -> String {
        let [one, other] = [(); 2].map(|()| {
            let text = self.text_of(field);
            regex::escape(&self.part(&text))
        });
        match self.rng.random_range(0..10) {
            0 => format!("^{one}"),
            1 => format!("{one}$"),
            2 => format!("^({one}|{other})$"),
            3 => format!("{one}|{other}"),
            4 => format!("{one}.*{other}"),
            5 => format!("({one})?{other}"),
            6 => format!("(?i){}", one.to_uppercase()),
            7 => format!("[a-d]*({one})+"),
            _ => one,
        }
    }

    /// A test on the result of the calls. Its literals are results, where the model knows them.
    pub(crate) fn test_of(&mut self, field: &Field, calls: Vec<Function>) -> Option<Predicate> {
        let ty = (type_after(&field.ty, &calls).ok()).filter(|_| !calls.is_empty())?;
        let table = self.table();
        let cells = table.cells(&field.name).take(SAMPLE);
        let is_evaluated = calls.iter().all(Function::is_evaluated);
        let results = cells.filter_map(|cell| match is_evaluated {
            true => apply(&calls, cell, table.release),
            false => ty.admit(cell).ok(),
        });
        let is_usable = |value: &Value| !value.is_null() && sql::literal(value, &ty).is_ok();
        let known: Vec<_> = results.filter(is_usable).collect();
        let result = Field::new(RESULT, ty);
        let own = self.own_shape(&result.ty).filter(|_| self.chance(0.4));
        let shape = own.unwrap_or_else(|| self.plain_shape(&result.ty));
        let test = self.filled_by(shape, &result, &|binder| {
            let value = known.choose(binder.rng).filter(|_| binder.chance(0.8));
            value.cloned().unwrap_or_else(|| binder.literal(&result))
        });
        Some(Predicate::Of(field.name.clone(), calls, test.into()))
    }
}
