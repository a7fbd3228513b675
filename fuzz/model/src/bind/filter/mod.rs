// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds predicates: a column for each leaf, a test that applies to it, and literals that it knows.

mod aim;
mod expr;
mod function;
mod literal;

use rand::seq::IndexedRandom;

use super::Binder;
use crate::predicate::{Predicate, are_comparable};
use crate::table::paths;
use crate::types::{Class, Field, Name, Type};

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
    pub(super) fn optional_filter(&mut self, filter: &mut Option<Predicate>) {
        let table = self.table();
        filter
            .iter_mut()
            .for_each(|it| self.predicate(it, &table.schema));
    }

    pub(super) fn predicate(&mut self, tree: &mut Predicate, among: &[Field]) {
        self.opaque_predicate(tree, among, 0.0);
    }

    pub(super) fn opaque_predicate(&mut self, tree: &mut Predicate, among: &[Field], rate: f64) {
        let mut places = paths(among);
        places.retain(|it| it.ty.class() != Class::Blob);
        let mut leaves = Leaves {
            among,
            places,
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
        leaves.last = Some(field);
    }

    /// Mostly one that an index can answer for, and seldom one that can only be tested for NULL.
    fn tested_place(&mut self, places: &[Field]) -> Option<Field> {
        let table = self.table();
        let scalar = table.indices.iter().filter(|it| !it.kind.is_vector());
        let place_of = |name: &Name| places.iter().find(|it| it.name == *name);
        let indexed: Vec<_> = scalar.filter_map(|it| place_of(&it.column)).collect();
        if !indexed.is_empty() && self.chance(0.65) {
            return indexed.choose(self.rng).map(|it| (*it).clone());
        }
        let is_rich = |it: &Field| {
            let is_labels = it.ty.class() == Class::List;
            it.ty.is_comparable() || it.ty == Type::Json || is_labels
        };
        let rich = self.chance(0.7).then(|| self.column(places, is_rich));
        rich.flatten().or_else(|| self.column(places, |_| true))
    }

    /// A test of the given shape if that applies, and often one that only this type has.
    fn any_test(&mut self, shape: &Predicate, field: &Field, places: &[Field]) -> Predicate {
        if field.ty == Type::Json && self.chance(0.9) {
            return self.json_test(field);
        }
        let applies = shape.operand(&field.ty).is_some() && !matches!(shape, Predicate::Of(..));
        if let (Predicate::Columns(_, comparison, _), true) = (shape, applies) {
            let is_other = |it: &Field| it.name != field.name && are_comparable(&field.ty, &it.ty);
            let other = self.column(places, is_other).filter(|_| self.chance(0.9));
            let other = other.map_or_else(|| field.name.clone(), |it| it.name);
            return Predicate::Columns(field.name.clone(), *comparison, other);
        }
        let own = self
            .own_shape(&field.ty)
            .filter(|_| !applies || self.chance(0.3));
        let shape = own.unwrap_or_else(|| match applies {
            true => shape.clone(),
            false => self.plain_shape(&field.ty),
        });
        self.filled(shape, field)
    }
}
