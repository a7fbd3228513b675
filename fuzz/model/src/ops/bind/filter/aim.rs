// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Which tests suit a type, and which ones each kind of index answers
//! (`lance-index/src/scalar/expression.rs`).

use crate::eval::tokens::StopWords;
use crate::ops::prelude::*;

/// The share of tests on an indexed column that are chosen for one of its indices.
const AIM_RATE: f64 = 0.7;
const NEGATION_RATE: f64 = 0.2;
const CAST_RATE: f64 = 0.08;

type Test = fn(Name, Value) -> Predicate;

const RANGES: [Test; 4] = [Predicate::Lt, Predicate::Le, Predicate::Gt, Predicate::Ge];
const PREFIXES: [Test; 2] = [Predicate::StartsWith, Predicate::Like];
const INFIXES: [Test; 2] = [Predicate::Contains, Predicate::Like];

fn hole(test: Test) -> Predicate {
    test(Name::default(), Value::Null)
}

impl Binder<'_> {
    /// Mostly, a test that one of the column's indices answers, or its negation.
    pub(crate) fn aimed_test(&mut self, field: &Field) -> Option<Predicate> {
        let table = self.table();
        let indices: Vec<_> = table.indices_on(&field.name).collect();
        let index = indices.choose(self.rng).filter(|_| self.chance(AIM_RATE))?;
        let is_text = field.ty.class() == Class::String;
        let test = match &index.json {
            Some((path, ty)) if field.ty == Type::Json => {
                self.test_of(field, vec![Function::Json(path.clone(), *ty)])?
            }
            _ if is_text && let Some(word) = self.stop_word(&index.text.stop_words) => {
                Predicate::HasTokens(field.name.clone(), Value::Text(word))
            }
            // The index holds other values than these, and must not answer for them.
            _ if self.chance(CAST_RATE)
                && let Some(test) = self.cast_test(field) =>
            {
                test
            }
            _ => {
                let shape = self.indexed_shape(index.kind, &field.ty);
                let shape = shape.filter(|predicate| predicate.operand(&field.ty).is_some())?;
                self.filled(shape, field)
            }
        };
        let negation = Predicate::Not(test.clone().into());
        let is_negated = self.chance(NEGATION_RATE);
        Some(if is_negated { negation } else { test })
    }

    /// Now and then, a word that rows have and that a text index leaves out.
    fn stop_word(&mut self, dropped: &StopWords) -> Option<String> {
        let word = match dropped {
            StopWords::Kept => return None,
            StopWords::English => "the",
            StopWords::Custom(words) => words.first()?,
        };
        self.chance(0.3).then(|| word.to_owned())
    }

    fn indexed_shape(&mut self, kind: IndexKind, ty: &Type) -> Option<Predicate> {
        use IndexKind::*;
        let is_text = ty.plain().class() == Class::String;
        Some(match kind {
            BTree | ZoneMap if is_text && self.chance(0.3) => hole(one_of(self.rng, &PREFIXES)),
            BTree | ZoneMap | Bitmap if *ty == Type::Boolean && self.chance(0.5) => {
                Predicate::Flag(Name::default())
            }
            BTree | ZoneMap | Bitmap => self.plain_shape(ty),
            BloomFilter => self.point_shape(),
            NGram => hole(one_of(self.rng, &INFIXES)),
            Fm => hole(Predicate::Contains),
            Inverted => hole(Predicate::HasTokens),
            LabelList | RTree => self.own_shape(ty)?,
            _ => return None,
        })
    }

    /// A test that only types like this one have.
    pub(crate) fn own_shape(&mut self, ty: &Type) -> Option<Predicate> {
        let items = vec![Value::Null; self.rng.random_range(1..=3)];
        let shape = match ty.plain().class() {
            Class::Boolean => Predicate::Flag(Name::default()),
            Class::Geometry => hole(Predicate::Intersects),
            Class::String => {
                let tests = [&PREFIXES[..], &INFIXES, &[Predicate::HasTokens]].concat();
                hole(one_of(self.rng, &tests))
            }
            _ if self.chance(0.6) => Predicate::HasAny(Name::default(), items),
            _ => Predicate::HasAll(Name::default(), items),
        };
        shape.operand(ty).is_some().then_some(shape)
    }

    /// A test that every type like this one has.
    pub(crate) fn plain_shape(&mut self, ty: &Type) -> Predicate {
        match self.rng.random_range(0..10) {
            _ if !ty.is_comparable() => Predicate::IsNull(Name::default()),
            0..=2 => hole(one_of(self.rng, &RANGES)),
            3 => Predicate::Between(Name::default(), Value::Null, Value::Null),
            _ => self.point_shape(),
        }
    }

    fn point_shape(&mut self) -> Predicate {
        match self.rng.random_range(0..7) {
            0..=2 => hole(Predicate::Eq),
            3 => hole(Predicate::Ne),
            4 => Predicate::IsNull(Name::default()),
            _ => {
                let values = vec![Value::Null; self.rng.random_range(1..=5)];
                Predicate::In(Name::default(), values)
            }
        }
    }
}
