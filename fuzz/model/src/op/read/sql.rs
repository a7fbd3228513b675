// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A query with computed columns, aggregates or an order, put to `Dataset::sql` or to the scanner.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::Tuning;
use crate::expect::{Misfit, fits};
use crate::is_default;
use crate::op::rare_size;
use crate::predicate::{self, Function, Predicate, type_after};
use crate::table::{Table, resolve};
use crate::types::{Class, Field, Name, Type};

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sql {
    /// With aggregates, what the rows are grouped by. Else, with none, every column.
    #[arbitrary(with = few)]
    #[serde(skip_serializing_if = "is_default")]
    pub select: Vec<Term>,
    #[arbitrary(with = aggregates)]
    #[serde(skip_serializing_if = "is_default")]
    pub aggregates: Vec<Aggregate>,
    #[arbitrary(with = filter)]
    #[serde(skip_serializing_if = "is_default")]
    pub filter: Option<Predicate>,
    /// This, `limit` and `offset` do not go with aggregates.
    #[arbitrary(with = few)]
    #[serde(skip_serializing_if = "is_default")]
    pub order: Vec<Order>,
    #[arbitrary(with = crate::op::small_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    #[arbitrary(with = rare_size)]
    #[serde(skip_serializing_if = "is_default")]
    pub offset: Option<u32>,
    /// Asks through `project_with_transform`, `aggregate` and `order_by`, not `Dataset::sql`.
    #[serde(skip_serializing_if = "is_default")]
    pub scanner: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub tuning: Tuning,
}

/// A column or a nested field, after the functions in order.
#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub column: Name,
    #[arbitrary(default)]
    #[serde(default, skip_serializing_if = "is_default")]
    pub calls: Vec<Function>,
}

#[derive(Debug, Clone, PartialEq, Arbitrary, Serialize, Deserialize)]
pub enum Aggregate {
    /// `count(*)`.
    Rows,
    Count(Term),
    Sum(Term),
    Avg(Term),
    Min(Term),
    Max(Term),
}

#[derive(Debug, Clone, Default, PartialEq, Arbitrary, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    pub column: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub descending: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nulls_first: bool,
}

fn few<'a, T: Arbitrary<'a>>(u: &mut Unstructured<'a>) -> arbitrary::Result<Vec<T>> {
    let count = *u.choose(&[0, 0, 1, 1, 2, 3])?;
    (0..count).map(|_| u.arbitrary()).collect()
}

fn aggregates(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Aggregate>> {
    Ok(u.arbitrary::<bool>()?
        .then(|| few(u))
        .transpose()?
        .unwrap_or_default())
}

fn filter(u: &mut Unstructured<'_>) -> arbitrary::Result<Option<Predicate>> {
    u.ratio(3, 5)?.then(|| predicate::tree(u)).transpose()
}

impl Sql {
    /// What is returned before any aggregate.
    pub fn selected(&self, table: &Table) -> Vec<Term> {
        match self.select.is_empty() && self.aggregates.is_empty() {
            true => table.names().into_iter().map(Term::of).collect(),
            false => self.select.clone(),
        }
    }

    /// Every term that is written out.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let aggregated = self.aggregates.iter().filter_map(Aggregate::term);
        self.select.iter().chain(aggregated)
    }

    /// The columns of the answer, named `o1`, `o2` and so on.
    pub fn outputs(&self, table: &Table) -> Result<Vec<Field>, Misfit> {
        let (schema, selected) = (&table.schema, self.selected(table));
        let selected = selected.iter().map(|it| it.result(schema));
        let types = selected.chain(self.aggregates.iter().map(|it| it.result(schema)));
        let output =
            |(at, ty): (usize, Result<Type, _>)| Ok(Field::new(&format!("o{}", at + 1), ty?));
        types.enumerate().map(output).collect()
    }
}

impl Term {
    pub fn of(column: Name) -> Self {
        Self {
            column,
            calls: Vec::new(),
        }
    }

    pub fn result(&self, schema: &[Field]) -> Result<Type, Misfit> {
        let (column, ty) = (&self.column, &resolve(schema, &self.column)?.field.ty);
        fits!(
            ty.class() != Class::Blob,
            "this query cannot return the bytes of the blob column {column}"
        );
        fits!(
            !matches!(self.calls.last(), Some(Function::JsonGet(_))),
            "JsonGet gives Lance's own encoding, so another accessor must follow it"
        );
        type_after(&ty.returned(), &self.calls)
    }

    /// The first calls, which the model evaluates, and the rest.
    pub fn split(&self) -> (&[Function], &[Function]) {
        let evaluated = self.calls.iter().take_while(|it| it.is_evaluated());
        self.calls.split_at(evaluated.count())
    }
}

impl Aggregate {
    /// Its function in SQL, and its method in the scanner's builder.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Rows | Self::Count(_) => "count",
            Self::Sum(_) => "sum",
            Self::Avg(_) => "avg",
            Self::Min(_) => "min",
            Self::Max(_) => "max",
        }
    }

    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Rows => None,
            Self::Count(it) | Self::Sum(it) | Self::Avg(it) | Self::Min(it) | Self::Max(it) => {
                Some(it)
            }
        }
    }

    pub fn term_mut(&mut self) -> Option<&mut Term> {
        match self {
            Self::Rows => None,
            Self::Count(it) | Self::Sum(it) | Self::Avg(it) | Self::Min(it) | Self::Max(it) => {
                Some(it)
            }
        }
    }

    /// The result's type, where the order in which rows come cannot change the result. That leaves
    /// out sums of floats, averages of wide integers, and extremes among NaNs and zeros.
    pub fn of_type(&self, ty: &Type) -> Option<Type> {
        let range = ty.range().filter(|_| ty.class() == Class::Integer);
        match self {
            Self::Rows | Self::Count(_) => Some(Type::Int64),
            Self::Sum(_) if *range.as_ref()?.start() < 0 => Some(Type::Int64),
            Self::Sum(_) => Some(Type::UInt64),
            Self::Avg(_) => (*range?.end() <= u32::MAX.into()).then_some(Type::Float64),
            Self::Min(_) | Self::Max(_) => ty.can_be_key().then(|| ty.plain().clone()),
        }
    }

    pub fn result(&self, schema: &[Field]) -> Result<Type, Misfit> {
        let ty = self.term().map(|it| it.result(schema)).transpose()?;
        let (ty, name) = (ty.unwrap_or_default(), self.name());
        (self.of_type(&ty)).ok_or_else(|| Misfit(format!("{name} of {ty} has no one right answer")))
    }
}
