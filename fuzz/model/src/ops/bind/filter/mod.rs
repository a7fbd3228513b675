// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds predicates and expressions. Each leaf gets a column, a test that applies to that, and
//! literals that the column holds.

mod aim;
mod function;
mod literal;

use super::readable_places;
use crate::eval::predicate::are_comparable;
use crate::ops::prelude::*;

/// The state of one tree's binding.
struct Leaves<'a> {
    among: &'a [Field],
    /// Every column and nested field that a test may name.
    places: Vec<Field>,
    /// Leaves often repeat this column, since optimizers rewrite such trees.
    last: Option<Field>,
    /// The share of leaves that call functions which the model does not evaluate.
    opaque_rate: f64,
}

impl Binder<'_> {
    pub(crate) fn optional_filter(&mut self, filter: &mut Option<Predicate>) {
        if let Some(filter) = filter {
            self.predicate(filter, &self.table().schema);
        }
    }

    pub(crate) fn predicate(&mut self, tree: &mut Predicate, among: &[Field]) {
        self.opaque_predicate(tree, among, 0.0);
    }

    pub(crate) fn opaque_predicate(&mut self, tree: &mut Predicate, among: &[Field], rate: f64) {
        let mut leaves = Leaves {
            among,
            places: readable_places(among),
            last: None,
            opaque_rate: rate,
        };
        self.subtree(tree, &mut leaves);
    }

    fn subtree(&mut self, tree: &mut Predicate, leaves: &mut Leaves<'_>) {
        for branch in tree.branches_mut() {
            self.subtree(branch, leaves);
        }
        let fit = match leaves.opaque_rate > 0.0 {
            true => Predicate::check_fit,
            false => Predicate::check,
        };
        if tree.leaf().is_none() || fit(tree, leaves.among).is_ok() {
            return;
        }
        let repeated = leaves.last.clone().filter(|_| self.chance(0.5));
        let Some(field) = repeated.or_else(|| self.tested_place(&leaves.places)) else {
            *tree = Predicate::Always(true);
            return;
        };
        let is_opaque = self.chance(leaves.opaque_rate);
        let opaque = is_opaque.then(|| self.opaque_test(&field)).flatten();
        *tree = opaque
            .or_else(|| self.aimed_test(&field))
            .unwrap_or_else(|| self.any_test(tree, &field, &leaves.places));
        self.respell(tree, &field);
        leaves.last = Some(field);
    }

    /// Now and then, spells a test as people and query builders do.
    fn respell(&mut self, test: &mut Predicate, field: &Field) {
        let class = field.ty.class();
        if let (Predicate::Eq(column, first), Class::Integer) = (&*test, class)
            && self.swarm.has("long chains", 0.05)
            && self.chance(0.3)
        {
            let terms = one_of(self.rng, &[3, 40, 40, 300, 300, 3000]);
            let chain = Predicate::Chain(column.clone(), first.clone(), terms);
            if chain.check(&self.model.table.schema).is_ok() {
                *test = chain;
            }
        } else if matches!(class, Class::Decimal | Class::Float)
            && self.swarm.has("bare literals", 0.3)
            && self.chance(0.5)
        {
            *test = Predicate::Bare(test.clone().into());
        }
    }

    /// A column to test: mostly an indexed one, and seldom one that can only be tested for NULL.
    fn tested_place(&mut self, places: &[Field]) -> Option<Field> {
        let table = self.table();
        let scalar = table.indices.iter().filter(|index| !index.kind.is_vector());
        let place_of = |name: &Name| places.iter().find(|field| field.name == *name);
        let indexed: Vec<_> = scalar.filter_map(|index| place_of(&index.column)).collect();
        if !indexed.is_empty() && self.chance(0.65) {
            return indexed.choose(self.rng).map(|field| (*field).clone());
        }
        let is_rich = |Field { ty, .. }: &Field| {
            ty.is_comparable() || matches!(ty.class(), Class::Json | Class::List | Class::Geometry)
        };
        let rich = self.chance(0.7).then(|| self.column(places, is_rich));
        rich.flatten().or_else(|| self.column(places, |_| true))
    }

    /// A test of the given shape if that applies, and often one that only this type has.
    fn any_test(&mut self, shape: &Predicate, field: &Field, places: &[Field]) -> Predicate {
        if field.ty == Type::Json && self.chance(0.9) {
            let calls = self.json_calls();
            return (self.test_of(field, calls)).unwrap_or(Predicate::IsNull(field.name.clone()));
        }
        let applies = shape.operand(&field.ty).is_some() && !matches!(shape, Predicate::Of(..));
        if let (Predicate::Columns(_, comparison, _), true) = (shape, applies) {
            let is_other =
                |column: &Field| column.name != field.name && are_comparable(&field.ty, &column.ty);
            let other = self.column(places, is_other).filter(|_| self.chance(0.9));
            let other = other.map_or_else(|| field.name.clone(), |other| other.name);
            return Predicate::Columns(field.name.clone(), *comparison, other);
        }
        let own = (self.own_shape(&field.ty)).filter(|_| !applies || self.chance(0.3));
        let shape = own.unwrap_or_else(|| match applies {
            true => shape.clone(),
            false => self.plain_shape(&field.ty),
        });
        self.filled(shape, field)
    }

    /// Makes the expression one for the column, keeping its form where the table allows.
    pub(crate) fn expr(&mut self, expr: &mut Expr, target: &Field) {
        let table = self.table();
        let (ty, schema) = (&target.ty, &table.schema);
        if *expr != Expr::Literal(Value::Null) && expr.check(ty, schema).is_ok() {
            return;
        }
        let is_other = |field: &Field| field.ty == *ty && field.name != target.name;
        let other = self.chance(0.7).then(|| self.column(schema, is_other));
        let itself = locate(schema, &target.name).ok().map(|_| target.clone());
        let source = other.flatten().or(itself).filter(|_| expr.suits(ty));
        *expr = match (expr.clone(), source.map(|field| field.name)) {
            (Expr::Test(mut test), _) if *ty == Type::Boolean => {
                self.predicate(&mut test, schema);
                Expr::Test(test)
            }
            (Expr::Column(_), Some(name)) => Expr::Column(name),
            (Expr::Add(..), Some(name)) => {
                Expr::Add(name, Value::Int(one_of(self.rng, &[1, 2, 100])))
            }
            (Expr::Concat(..), Some(name)) => {
                let suffix = one_of(self.rng, &["s", " dog", ""]);
                Expr::Concat(name, Value::Text(suffix.to_owned()))
            }
            (Expr::Coalesce(..), Some(name)) => Expr::Coalesce(name, self.value(ty)),
            _ => {
                let cell = self.cell(target);
                let mut drawn = [cell, pool::plain(ty, self.rng.random_range(0..3))].into_iter();
                let spelled = drawn.find(|value| sql::literal(value, ty).is_ok());
                Expr::Literal(spelled.unwrap_or_default())
            }
        };
    }
}
