// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that works on one table through a namespace's requests. `script.rs` says what they are.

use strum::IntoStaticStr;

use super::script::{Exchange, Script};
use crate::ops::prelude::*;

const MOST_CALLS: usize = 32;

/// Makes a table in a new `DirectoryNamespace`, and changes and reads it through that alone.
#[options]
pub struct NamespaceTable {
    /// A call that would change nothing is left out.
    #[field(required, hole)]
    pub calls: Vec<TableCall>,
    /// The table is in a child namespace, which needs a manifest.
    pub nested: bool,
    /// The table is declared, and gets its first rows from an insert.
    #[field(draw = seldom)]
    pub declared: bool,
    #[field(on, draw = unless_one_in(3))]
    pub manifest_enabled: bool,
    #[field(on, draw = unless_one_in(3))]
    pub dir_listing_enabled: bool,
    #[field(draw = seldom)]
    pub dir_listing_to_manifest_migration_enabled: bool,
    #[field(draw = seldom)]
    pub inline_optimization_enabled: bool,
    pub table_version_tracking_enabled: bool,
}

/// A change to a table that has a number `n`, a text `s` and a vector `v`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Arbitrary, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum TableCall {
    Insert,
    /// An append by a `Dataset` that the namespace opens, and whose commits it may track.
    Append,
    Overwrite,
    /// An upsert of the first row and of a new one.
    Merge,
    /// Of the rows whose number is even.
    Update,
    /// Of every third number.
    Delete,
    /// These three work on one more column.
    AddColumn,
    AlterColumn,
    DropColumn,
    CreateIndex(TableIndex),
    DropIndex(TableIndex),
    SetMetadata,
    /// Of the latest version.
    CreateTag,
    UpdateTag,
    DeleteTag,
    CreateBranch,
    DeleteBranch,
    /// These two take the version before the latest.
    Restore,
    DeleteVersion,
    /// Sets a property of the latest transaction.
    AlterTransaction,
    /// Deregisters the table, and registers its folder again.
    Reregister,
    /// Searches by vector and by text, has both explained, and asks for statistics.
    Search,
    /// Creates the table again: which fails, does nothing or overwrites, by the mode.
    CreateAgain,
    /// A merge that updates and deletes only the rows that pass its filters.
    FilteredMerge,
    /// Lists the tables and versions one at a time.
    Pages,
    /// Requests that name a column, a version or a table that there is not.
    BadRequests,
}

/// An index by the name that a request has for it.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Arbitrary,
    Serialize,
    Deserialize,
    IntoStaticStr,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum TableIndex {
    Btree,
    Bitmap,
    ZoneMap,
    BloomFilter,
    Ngram,
    Fts,
    IvfFlat,
    IvfSq,
    IvfHnswFlat,
    IvfHnswSq,
}

impl Operation for NamespaceTable {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        self.dir_listing_enabled |= !self.manifest_enabled;
        self.nested &= self.manifest_enabled;
        let bytes: [u8; 128] = std::array::from_fn(|_| binder.rng.random());
        let mut bytes = Unstructured::new(&bytes);
        let calls = (0..binder.rng.random_range(3..=10)).flat_map(|_| bytes.arbitrary());
        self.calls = calls.chain([TableCall::Search]).collect();
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        let has_calls = (1..=MOST_CALLS).contains(&self.calls.len());
        ensure!(has_calls, "there are 1 to {MOST_CALLS} calls");
        ensure!(
            self.manifest_enabled || (self.dir_listing_enabled && !self.nested),
            "a namespace with no manifest lists its folder, and has no children"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let calls = self.calls.iter().format(", ");
        Ok(format!(
            "on a table in a new directory namespace: {calls:?}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.options(self);
        for call in &self.calls {
            facts.note(Fact::Calls(<&str>::from(call).to_owned()), true);
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let lists = thinned(&self.calls).chain([vec![TableCall::Insert]]);
        vary!(self, calls = lists)
    }
}

impl NamespaceTable {
    /// The properties that the namespace is connected with, besides its root.
    pub fn properties(&self) -> Vec<(&'static str, String)> {
        let mut options = self.options();
        options.retain(|(name, _)| name.ends_with("_enabled"));
        options
    }

    /// Every request, in order, with what it must answer.
    pub fn script(&self) -> Vec<Exchange> {
        let mut script = Script::start(self);
        self.calls.iter().for_each(|call| script.add(*call));
        script.exchanges
    }
}
