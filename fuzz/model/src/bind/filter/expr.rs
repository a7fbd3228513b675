// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds expressions.

use rand::Rng as _;

use crate::bind::{Binder, pool};
use crate::expr::Expr;
use crate::sql;
use crate::swarm::one_of;
use crate::table::locate;
use crate::types::{Field, Type};
use crate::value::Value;

impl Binder<'_> {
    /// Makes the expression one for the column, keeping its form where the table allows.
    pub(in crate::bind) fn expr(&mut self, expr: &mut Expr, target: &Field) {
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
