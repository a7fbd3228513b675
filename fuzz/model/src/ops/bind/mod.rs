// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Makes ops concrete against the model's state: real names, literal rows, literal predicates.
//!
//! An op that is valid at its step is kept as it is, so binding twice changes nothing. In any other
//! the holes are filled and stale names are replaced. It becomes another op when the table lacks
//! what it needs, and is dropped as a last resort.

mod encodings;
mod filter;
mod swarm;
mod types;
mod values;

pub use self::encodings::NOTES;
pub use self::swarm::{Swarm, Theme};
pub use self::values::{KEY_COLUMN, scaled};
use crate::base::random::Rng;
use crate::ops::prelude::*;
use crate::ops::write::Create;

/// Repairs draw at random, so a second try often fits where the first did not.
const ATTEMPTS: usize = 3;

/// Values from outside the pool. The driver supplies `lance-datagen` as one.
pub trait ValueSource {
    /// A value of the type, if the source has any.
    fn draw(&self, ty: &Type, seed: u64) -> Option<Value>;
}

/// For callers that have only the pool.
pub struct NoSource;

impl ValueSource for NoSource {
    fn draw(&self, _: &Type, _: u64) -> Option<Value> {
        None
    }
}

/// Draws what ops lack, from the table at their step.
pub struct Binder<'a> {
    pub(super) rng: &'a mut Rng,
    pub(super) swarm: &'a Swarm,
    source: &'a dyn ValueSource,
    pub(super) model: Model,
    /// Values that each column has had, deleted and overwritten ones included.
    pub(super) seen: BTreeMap<Name, Vec<Value>>,
    last_key: i128,
}

pub fn bind(
    settings: &Settings,
    ops: Vec<Op>,
    rng: &mut Rng,
    swarm: &Swarm,
    source: &dyn ValueSource,
) -> Vec<Op> {
    let mut binder = Binder {
        rng,
        swarm,
        source,
        model: Model::new(settings),
        seen: BTreeMap::new(),
        last_key: 0,
    };
    let create = (!matches!(ops.first(), Some(Op::Create(_)))).then(|| Create::default().into());
    let ops = create.into_iter().chain(ops);
    ops.filter_map(|op| binder.bind(op)).collect()
}

impl Binder<'_> {
    pub fn bind(&mut self, op: Op) -> Option<Op> {
        let before = self.table();
        let bound = match self.model.assume(&op) {
            Ok(()) => op,
            Err(_) => (0..ATTEMPTS).find_map(|_| {
                let settled = self.model.settled(&op);
                let unsettled = std::mem::replace(&mut self.model, settled);
                let is_in_place = self.model.table.exists() || op.kind() == OpKind::Create;
                let repaired = (self.repeat_staged(&op))
                    .or_else(|| is_in_place.then(|| op.clone().bind(self)));
                self.model = unsettled;
                let repaired = repaired?;
                self.model.assume(&repaired).is_ok().then_some(repaired)
            })?,
        };
        if !before.shares_cells_with(&self.model.table) {
            self.remember_values();
        }
        Some(bound)
    }

    pub fn table(&self) -> Arc<Table> {
        self.model.table.clone()
    }

    /// The file version that a write uses unless it names another.
    pub(crate) fn version(&self) -> FileVersion {
        self.model.table.version
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub(crate) fn wants_bad_request(&mut self) -> bool {
        self.chance(self.swarm.bad_request_rate)
    }

    /// One of the columns that suit, with indexed ones much the likelier.
    pub fn column(&mut self, among: &[Field], suits: impl Fn(&Field) -> bool) -> Option<Field> {
        let is_indexed = |field: &Field| self.model.table.indices_on(&field.name).count() > 0;
        let copies = |field| std::iter::repeat_n(field, if is_indexed(field) { 5 } else { 1 });
        let choices = Vec::from_iter(among.iter().filter(|field| suits(field)).flat_map(copies));
        choices.choose(self.rng).map(|field| (*field).clone())
    }

    /// One of the items that the separator parts.
    fn one_in_list(&mut self, list: &'static str, separator: char) -> &'static str {
        one_of(self.rng, &list.split(separator).collect_vec())
    }
}

/// The columns and nested fields that every API returns as they were written: all but blobs.
pub fn readable_places(schema: &[Field]) -> Vec<Field> {
    Vec::from_iter(paths(schema).into_iter().filter(|field| !has_blob(field)))
}

/// The first of `c1`, `c2`, and so on that is not taken.
pub fn unused_name(prefix: &str, is_taken: impl Fn(&Name) -> bool) -> Name {
    let mut names = (1..).map(|number| Name(format!("{prefix}{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}
