// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds vector columns, indices and queries.

use super::Binder;
use crate::op::Op;
use crate::op::index::CreateIndex;
use crate::op::vector::Nearest;
use crate::swarm::one_of;
use crate::types::Type;
use crate::value::Value;

/// Exact in every float type, so that distances tie exactly where they tie at all.
const COORDINATES: [f32; 9] = [0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0, -3.0, 8.0];

impl Binder<'_> {
    pub(super) fn vector_type(&mut self) -> Type {
        let item = one_of(
            self.rng,
            &[Type::Float16, Type::Float32, Type::Float32, Type::Float64],
        );
        Type::FixedSizeList(item.into(), one_of(self.rng, &[1, 2, 2, 3, 4, 8, 17]))
    }

    /// Mostly a vector with well-defined distances, if the type is one of vectors.
    pub(super) fn vector_value(&mut self, ty: &Type) -> Option<Value> {
        let size = ty.dimension().filter(|_| self.chance(0.95))?;
        let coordinate = |_| Value::float(one_of(self.rng, &COORDINATES).into());
        Some(Value::List((0..size).map(coordinate).collect()))
    }

    /// Fits the size, the metric and the options to the op's kind and column.
    pub(super) fn vector_index(&mut self, op: &mut CreateIndex) {
        op.size = op.size.map(|size| size.min(4));
    }

    pub(super) fn nearest(&mut self, mut op: Nearest) -> Op {
        let table = self.table();
        let Some(field) = self.column(&table.schema, |it| it.ty.dimension().is_some()) else {
            return Op::Scan(self.plain_scan(op.filter));
        };
        let dimension = field.ty.dimension().unwrap_or(0);
        op.query = (0..dimension)
            .map(|_| one_of(self.rng, &COORDINATES))
            .collect();
        // Under another metric than the index's, Lance searches flat.
        if let Some(index) = table.indices_on(&field.name).last()
            && self.chance(0.9)
        {
            op.metric = index.metric;
        }
        op.column = field.name;
        self.optional_filter(&mut op.filter);
        Op::Nearest(op)
    }
}
