// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws the literals of a test from what its column holds, so that some rows pass and some do not.

use crate::eval::predicate::tokens;
use crate::ops::prelude::*;

/// An NGram index answers only for parts of at least this many letters.
const GRAM: usize = 3;

/// The characters that a LIKE pattern escapes: mostly those that need it.
const ESCAPED: [&str; 6] = ["", r"%_\a", r"%_\", r"%_\", r"%_\", r"%_\"];

/// Draws a whole value of the tested column.
pub type Draw<'a, 'b> = dyn Fn(&mut Binder<'b>) -> Value + 'a;

impl<'b> Binder<'b> {
    /// The shape as a test on the column.
    pub(crate) fn filled(&mut self, shape: Predicate, field: &Field) -> Predicate {
        self.filled_by(shape, field, &|binder| binder.literal(field))
    }

    pub fn filled_by(&mut self, shape: Predicate, field: &Field, draw: &Draw<'_, 'b>) -> Predicate {
        let mut test = shape.clone();
        if let Some((column, values)) = test.leaf_mut() {
            *column = field.name.clone();
            for value in values {
                *value = self.operand(&shape, field, draw);
            }
        }
        let has_null_lists = self.swarm.has("NULL in lists", 0.5);
        match test {
            Predicate::In(column, mut values) if has_null_lists && self.chance(0.3) => {
                values.pop();
                values.insert(self.rng.random_range(0..=values.len()), Value::Null);
                Predicate::In(column, values)
            }
            Predicate::Flag(_) => match self.rng.random_range(0..3) {
                0 => Predicate::IsTrue(test.into()),
                1 => Predicate::IsFalse(test.into()),
                _ => test,
            },
            _ => test,
        }
    }

    fn operand(&mut self, shape: &Predicate, field: &Field, draw: &Draw<'_, 'b>) -> Value {
        let is_short = |value: &Value| matches!(value, Value::Text(text) if text.len() < GRAM);
        let mut whole = draw(self);
        if self.has_ngram_index(field) && is_short(&whole) {
            whole = draw(self);
        }
        Value::Text(match (shape, whole) {
            (Predicate::HasAny(..) | Predicate::HasAll(..), whole) => {
                return self.label(field, &whole);
            }
            (Predicate::Contains(..), Value::Text(text)) => self.part(&text),
            (Predicate::StartsWith(..), Value::Text(text)) => {
                let count = one_of(self.rng, &[0, 1, 1, 2, 3, 20]);
                text.chars().take(count).collect()
            }
            (Predicate::Like(..), Value::Text(text)) => self.like_pattern(&text),
            (Predicate::HasTokens(..), Value::Text(text)) => self.some_tokens(&text),
            (_, whole) => return whole,
        })
    }

    /// An item of the list that the test may ask for.
    fn label(&mut self, field: &Field, list: &Value) -> Value {
        let ty = field.ty.item().unwrap_or(&Type::Null);
        let is_usable =
            |item: &&Value| !predicate::is_odd_item(item) && sql::literal(item, ty).is_ok();
        let items: Vec<_> = list.items().iter().filter(is_usable).collect();
        let item = items.choose(self.rng);
        item.map_or_else(|| pool::plain(ty, 0), |item| (*item).clone())
    }

    pub(crate) fn part(&mut self, text: &str) -> String {
        let spare = text.chars().count().saturating_sub(GRAM);
        let skipped = self.rng.random_range(0..=spare.min(5));
        let taken = one_of(self.rng, &[1, GRAM, GRAM, GRAM, 4, 20]);
        text.chars().skip(skipped).take(taken).collect()
    }

    /// A LIKE pattern that the text mostly matches.
    pub(crate) fn like_pattern(&mut self, text: &str) -> String {
        let escaped = one_of(self.rng, &ESCAPED);
        let escape = |letter: char| match escaped.contains(letter) {
            true => format!("\\{letter}"),
            false => letter.to_string(),
        };
        let letters: Vec<_> = text.chars().take(24).map(escape).collect();
        let (head, tail) = letters.split_at(self.rng.random_range(0..=letters.len()));
        let (rest, head, tail) = (tail.get(1..).unwrap_or(&[]), head.concat(), tail.concat());
        match self.rng.random_range(0..12) {
            0 | 1 => format!("{head}%"),
            // The text starts as these do, and seldom matches them.
            9 => format!("{head}_"),
            10 | 11 => format!("{head}%z%"),
            2 => format!("%{tail}"),
            3 => format!("{head}_{}", rest.concat()),
            4 => format!("{head}%{}", rest.concat()),
            5 => format!("{head}{tail}"),
            6 => format!("%{head}%{tail}%"),
            _ => format!("%{}%", self.part(text).chars().map(escape).join("")),
        }
    }

    /// Mostly one or two of the text's tokens.
    fn some_tokens(&mut self, text: &str) -> String {
        let all: Vec<_> = tokens(text).collect();
        let count = one_of(self.rng, &[1, 1, 2]);
        let words = Vec::from_iter((0..count).filter_map(|_| all.choose(self.rng).copied()));
        match self.rng.random_range(0..10) {
            0 => text.chars().take(24).collect(),
            1 => words.join(" ").to_uppercase(),
            2 => format!("{} cat", words.join(",")),
            _ => words.join(" "),
        }
    }
}
