// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds predicates and expressions.

use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::{Binder, pool};
use crate::expr::Expr;
use crate::op::index::IndexKind;
use crate::predicate::Predicate;
use crate::sql;
use crate::swarm::one_of;
use crate::table::locate;
use crate::types::{Field, Name, Type};
use crate::value::Value;

impl Binder<'_> {
    pub(super) fn optional_filter(&mut self, filter: &mut Option<Predicate>) {
        let table = self.table();
        filter
            .iter_mut()
            .for_each(|it| self.predicate(it, &table.schema));
    }

    pub(super) fn predicate(&mut self, tree: &mut Predicate, among: &[Field]) {
        self.branch(tree, among, &mut None);
    }

    /// Leaves often repeat the `last` column, since optimizers rewrite such trees.
    fn branch(&mut self, tree: &mut Predicate, among: &[Field], last: &mut Option<Field>) {
        for branch in tree.branches_mut() {
            self.branch(branch, among, last);
        }
        if tree.leaf().is_none() || tree.check(among).is_ok() {
            return;
        }
        let repeated = last.clone().filter(|_| self.chance(0.5));
        let Some(field) = repeated.or_else(|| self.column(among, |_| true)) else {
            return;
        };
        self.aim(tree, &field);
        let shape = tree.clone();
        if let Some((column, values)) = tree.leaf_mut() {
            *column = field.name.clone();
            values
                .into_iter()
                .for_each(|value| *value = self.operand(&shape, &field));
        }
        *last = Some(field);
    }

    /// Gives the leaf a test that applies to the column, and often one that its index answers.
    fn aim(&mut self, leaf: &mut Predicate, field: &Field) {
        let table = self.table();
        let has_ngram = table
            .indices_on(&field.name)
            .any(|it| it.kind == IndexKind::NGram);
        if has_ngram && self.chance(0.6) {
            *leaf = Predicate::Contains(Name::default(), Value::Null);
        }
        let holes = vec![Value::Null; self.rng.random_range(1..=2)];
        let others = [
            Predicate::Eq(Name::default(), Value::Null),
            match self.chance(0.6) {
                true => Predicate::HasAny(Name::default(), holes),
                false => Predicate::HasAll(Name::default(), holes),
            },
            Predicate::IsNull(Name::default()),
        ];
        if leaf.operand(&field.ty).is_none() {
            let mut others = others.into_iter();
            *leaf = others
                .find(|it| it.operand(&field.ty).is_some())
                .unwrap_or(Predicate::Always(true));
        }
    }

    fn operand(&mut self, leaf: &Predicate, field: &Field) -> Value {
        let whole = self.literal(field);
        match (leaf, whole, field.ty.item()) {
            (Predicate::Contains(..), Value::Text(text), _) => {
                let skipped = self.rng.random_range(0..=1);
                let taken = one_of(self.rng, &[1, 3, 3, 4, 20]);
                Value::Text(text.chars().skip(skipped).take(taken).collect())
            }
            (_, whole, Some(item)) => {
                let is_written =
                    |it: &&Value| has_literal(&Value::List(vec![(*it).clone()]), &field.ty);
                let items: Vec<_> = whole.items().iter().filter(is_written).collect();
                items
                    .choose(self.rng)
                    .map_or_else(|| pool::plain(item, 0), |it| (*it).clone())
            }
            (_, whole, None) => whole,
        }
    }

    /// Makes the expression one for the column, keeping its form where the table allows.
    pub(super) fn expr(&mut self, expr: &mut Expr, target: &Field) {
        let table = self.table();
        let (ty, schema) = (&target.ty, &table.schema);
        if *expr != Expr::Literal(Value::Null) && expr.check(ty, schema).is_ok() {
            return;
        }
        let is_other = |it: &Field| it.ty == *ty && it.name != target.name;
        let other = self
            .chance(0.7)
            .then(|| self.column(schema, is_other))
            .flatten();
        let source = other.or_else(|| locate(schema, &target.name).ok().map(|it| it.1.clone()));
        *expr = match (
            expr.clone(),
            source.filter(|_| expr.suits(ty)).map(|it| it.name),
        ) {
            (Expr::Test(mut test), _) if *ty == Type::Boolean => {
                self.predicate(&mut test, schema);
                Expr::Test(test)
            }
            (Expr::Column(_), Some(name)) => Expr::Column(name),
            (Expr::Add(..), Some(name)) => {
                Expr::Add(name, Value::Int(one_of(self.rng, &[1, 2, 100])))
            }
            (Expr::Concat(..), Some(name)) => Expr::Concat(
                name,
                Value::Text(one_of(self.rng, &["s", " dog", ""]).to_owned()),
            ),
            (Expr::Coalesce(..), Some(name)) => Expr::Coalesce(name, self.value(ty)),
            _ => Expr::Literal(self.assignable(target)),
        };
    }

    fn assignable(&mut self, target: &Field) -> Value {
        let drawn = [
            self.cell(target),
            pool::plain(&target.ty, self.rng.random_range(0..3)),
        ];
        drawn
            .into_iter()
            .find(|it| has_literal(it, &target.ty))
            .unwrap_or_default()
    }
}

fn has_literal(value: &Value, ty: &Type) -> bool {
    sql::literal(value, ty).is_ok()
}
