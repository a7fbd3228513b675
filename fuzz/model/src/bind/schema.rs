// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds the ops that add and drop columns.

use super::{Binder, unused_name};
use crate::expr::Expr;
use crate::op::Op;
use crate::op::schema::{AddColumn, DropColumn};
use crate::sql;
use crate::swarm::one_of;
use crate::types::{Field, Name, Type};

impl Binder<'_> {
    pub(super) fn add_column(&mut self, mut op: AddColumn) -> AddColumn {
        let table = self.table();
        op.name = match self.wants_bad_request() {
            true => one_of(self.rng, &table.names()),
            false => self.new_column_name(),
        };
        let source = match &op.sql {
            None | Some(Expr::Literal(_)) => None,
            Some(Expr::Test(_)) => Some(Field::new("", Type::Boolean)),
            Some(form) => self.column(&table.schema, |it| form.suits(&it.ty)),
        };
        op.ty = source.map_or_else(|| self.draw_type(), |field| field.ty);
        if let Some(definition) = &mut op.sql {
            self.expr(definition, &Field::new(&op.name, op.ty.clone()));
        }
        op.sql = op
            .sql
            .filter(|it| sql::typed_expr(it, &op.ty, &table.schema).is_ok());
        op.batch_rows = op.batch_rows.filter(|_| op.sql.is_some());
        op
    }

    /// The name of a dropped column comes back, as it does for users.
    fn new_column_name(&self) -> Name {
        unused_name("c", |name| self.model.table.field(name).is_ok())
    }

    pub(super) fn drop_column(&mut self) -> Op {
        let table = self.table();
        let name = match (self.wants_bad_request(), table.schema.len()) {
            (true, 2..) => self.new_column_name(),
            (false, 1) => return Op::AddColumn(self.add_column(AddColumn::default())),
            _ => one_of(self.rng, &table.names()),
        };
        Op::DropColumn(DropColumn { name })
    }

    pub(super) fn add_data(&mut self, _: crate::op::schema::AddData) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }

    pub(super) fn alter_column(&mut self, _: crate::op::schema::AlterColumn) -> crate::op::Op {
        // PLACEHOLDER
        crate::op::Op::Scan(self.plain_scan(None))
    }
}
