// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What every op implements.

use crate::ops::prelude::*;

/// All that the model knows of one op. No method has a default, so none can be forgotten.
///
/// A query's answer is judged by a function in its area, which the driver calls with whatever
/// Lance returned.
pub trait Operation: Options + Into<Op> {
    const PROPERTIES: Properties;

    /// Makes an op that is invalid at this step valid, by filling its holes from the table. It may
    /// become another op, such as the one that builds an index which it needs. If nothing can be
    /// done it is returned as it is, and then dropped.
    fn bind(self, binder: &mut Binder<'_>) -> Op;

    /// The outcomes that Lance may have, or why the op makes no sense at this step.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp>;

    /// The op as SQL or in words. Its rows and options are added to that.
    fn describe(&self, table: &Table) -> Result<String, InvalidOp>;

    /// Notes what a bug's trigger may ask of the op, besides its kind and its filter.
    fn facts(&self, table: &Table, facts: &mut StepFacts);

    /// Simpler ops for the shrinker to try. It also resets each option, and prunes each predicate.
    fn simplify(&self, table: &Table) -> Vec<Op>;
}

#[derive(Debug, Clone, Copy)]
pub struct Properties {
    /// How often the generator draws the op alone. With 0, it comes only in a planned sequence.
    pub weight: u32,
    /// It leaves the dataset as it is.
    pub is_query: bool,
    /// How far it runs after a `Stage`. With `None`, it runs at once.
    pub staging: Option<Staging>,
    /// After a conflict, Lance runs it again on the latest version.
    pub is_retried: bool,
    /// A `Fault` that stands before it takes effect.
    pub takes_faults: bool,
    /// It works on a table of its own, and never reads the dataset.
    pub is_apart: bool,
}

impl Properties {
    pub const fn write(weight: u32, staging: Option<Staging>) -> Self {
        Self {
            weight,
            is_query: false,
            staging,
            is_retried: false,
            takes_faults: true,
            is_apart: false,
        }
    }

    pub const fn query(weight: u32, staging: Option<Staging>) -> Self {
        Self {
            is_query: true,
            ..Self::write(weight, staging)
        }
    }

    /// A query that works on a table of its own, where no `Fault` reaches.
    pub const fn apart(weight: u32) -> Self {
        Self {
            is_apart: true,
            ..Self::query(weight, None).without_faults()
        }
    }

    pub const fn retried(mut self) -> Self {
        self.is_retried = true;
        self
    }

    pub const fn without_faults(mut self) -> Self {
        self.takes_faults = false;
        self
    }
}

/// The columns of a read in SQL.
pub fn select_list(names: &[Name]) -> String {
    match names {
        [] => "*".to_owned(),
        _ => names.iter().map(sql::name).join(", "),
    }
}

/// ` WHERE` and the filter in SQL, if there is one.
pub fn where_clause<'a>(
    filter: impl Into<Option<&'a Predicate>>,
    table: &Table,
) -> Result<String, InvalidOp> {
    let Some(filter) = filter.into() else {
        return Ok(String::new());
    };
    let filter = sql::predicate(filter, &table.schema, "")?;
    Ok(format!(" WHERE {filter}"))
}

/// The options that are set, in brackets after a space.
pub fn option_list(fields: &dyn Options) -> String {
    let show = |(name, value): (&str, String)| match &*value {
        "true" => name.to_owned(),
        _ => format!("{name} = {value}"),
    };
    match fields.options().into_iter().map(show).join(", ") {
        none if none.is_empty() => none,
        options => format!(" [{options}]"),
    }
}

/// For `#[field(draw = ..)]`: a value in `times` of `total` draws, and else none.
pub fn some_in<'a, T: Arbitrary<'a>>(
    times: u8,
    total: u8,
) -> impl Fn(&mut Unstructured<'a>) -> arbitrary::Result<Option<T>> {
    move |u| u.ratio(times, total)?.then(|| u.arbitrary()).transpose()
}
