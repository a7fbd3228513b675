// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The parts of a query, and their SQL for `Dataset::sql` and for plain DataFusion.

use crate::eval::sql::{Scope, calls, name};
use crate::ops::prelude::*;
use crate::ops::read::Sql;

/// A column or a nested field, after the functions in order.
#[options]
pub struct Term {
    #[field(required)]
    pub column: Name,
    #[field(operand, hole)]
    pub calls: Vec<Function>,
}

/// A key to sort by.
#[options]
pub struct Order {
    #[field(required)]
    pub column: Name,
    pub descending: bool,
    pub nulls_first: bool,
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

impl Term {
    pub fn of(column: Name) -> Self {
        let calls = Vec::new();
        Self { column, calls }
    }

    pub fn result(&self, schema: &[Field]) -> Result<Type, InvalidOp> {
        let (column, field) = (&self.column, resolve(schema, &self.column)?.field);
        ensure!(
            !has_blob(field),
            "this query cannot return the bytes of the blob column {column}"
        );
        ensure!(
            !matches!(self.calls.last(), Some(Function::JsonGet(_))),
            "JsonGet gives Lance's own encoding, so another accessor must follow it"
        );
        type_after(&field.ty.returned(), &self.calls)
    }

    fn sql(&self, schema: &[Field]) -> Result<String, InvalidOp> {
        let ty = &resolve(schema, &self.column)?.field.ty;
        calls(&name(&self.column), ty, &self.calls)
    }

    /// The first calls, which the model evaluates, and the rest.
    pub fn split(&self) -> (&[Function], &[Function]) {
        let evaluated = self.calls.iter().take_while(|call| call.is_evaluated());
        self.calls.split_at(evaluated.count())
    }

    pub(super) fn simplify(&self) -> Vec<Self> {
        let fewer_calls = vary!(self, calls = thinned(&self.calls));
        [fewer_calls, vec![Self::of(self.column.root())]].concat()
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
        use Aggregate::*;
        match self {
            Rows => None,
            Count(term) | Sum(term) | Avg(term) | Min(term) | Max(term) => Some(term),
        }
    }

    pub(super) fn term_mut(&mut self) -> Option<&mut Term> {
        use Aggregate::*;
        match self {
            Rows => None,
            Count(term) | Sum(term) | Avg(term) | Min(term) | Max(term) => Some(term),
        }
    }

    pub(super) fn with_term(&self, term: Term) -> Self {
        let mut copy = self.clone();
        if let Some(own) = copy.term_mut() {
            *own = term;
        }
        copy
    }

    /// The function and the column. DataFusion names an aggregate by these, without its casts.
    pub(super) fn input(&self) -> (&'static str, Option<String>) {
        (self.name(), self.term().map(|term| term.column.0.clone()))
    }

    /// The result's type, where the order in which rows come cannot change the result. That leaves
    /// out sums of floats, averages of wide integers, and extremes among NaNs and zeros.
    pub(super) fn of_type(&self, ty: &Type) -> Option<Type> {
        let range = ty.range().filter(|_| ty.class() == Class::Integer);
        match self {
            Self::Rows | Self::Count(_) => Some(Type::Int64),
            Self::Sum(_) if *range.as_ref()?.start() < 0 => Some(Type::Int64),
            Self::Sum(_) => Some(Type::UInt64),
            Self::Avg(_) => (*range?.end() <= u32::MAX.into()).then_some(Type::Float64),
            Self::Min(_) | Self::Max(_) => ty.can_be_key().then(|| ty.plain().clone()),
        }
    }

    pub fn result(&self, schema: &[Field]) -> Result<Type, InvalidOp> {
        let ty = self.term().map(|term| term.result(schema)).transpose()?;
        let (ty, name) = (ty.unwrap_or_default(), self.name());
        let invalid = || InvalidOp(format!("{name} of {ty} has no one right answer"));
        self.of_type(&ty).ok_or_else(invalid)
    }

    pub(super) fn simplify(&self) -> Vec<Self> {
        let Some(term) = self.term() else {
            return Vec::new();
        };
        let mut simpler = vec![Self::Rows, Self::Count(term.clone())];
        simpler.extend(term.simplify().into_iter().map(|term| self.with_term(term)));
        simpler
    }
}

/// The name and the SQL of each column that the query writes out.
pub fn outputs(op: &Sql, schema: &[Field]) -> Result<Vec<(String, String)>, InvalidOp> {
    let selected = op.select.iter().map(|term| term.sql(schema));
    let aggregated = op.aggregates.iter().map(|aggregate| {
        let input = (aggregate.term()).map_or(Ok("*".into()), |term| term.sql(schema))?;
        Ok(format!("{}({input})", aggregate.name()))
    });
    let texts: Vec<_> = selected.chain(aggregated).try_collect()?;
    Ok((1..).map(|nth| format!("o{nth}")).zip(texts).collect())
}

/// The query over a table named `dataset`.
pub fn statement(op: &Sql, schema: &[Field]) -> Result<String, InvalidOp> {
    let mut scope = Scope::of(schema);
    scope.is_in_statement = true;
    let named = |(alias, text)| format!("{text} AS {alias}");
    let outputs = outputs(op, schema)?.into_iter().map(named).join(", ");
    let outputs = if outputs.is_empty() { "*" } else { &outputs };
    let mut groups = (1..=op.select.len()).filter(|_| !op.aggregates.is_empty());
    let mut order = op.order.iter().map(|key| {
        let direction = if key.descending { " DESC" } else { "" };
        let nulls = if key.nulls_first { "FIRST" } else { "LAST" };
        format!("{}{direction} NULLS {nulls}", name(&key.column))
    });
    let filter = op.filter.as_ref().map(|filter| scope.tree(filter));
    let clauses = [
        ("WHERE", filter.transpose()?.unwrap_or_default()),
        ("GROUP BY", groups.join(", ")),
        ("ORDER BY", order.join(", ")),
        ("LIMIT", op.limit.iter().join("")),
        ("OFFSET", op.offset.iter().join("")),
    ];
    let present = clauses.iter().filter(|(_, text)| !text.is_empty());
    let mut rest = present.map(|(word, text)| format!(" {word} {text}"));
    Ok(format!("SELECT {outputs} FROM dataset{}", rest.join("")))
}
