// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that remove old versions.

use super::{changing, commits_back, has_tags, with_history};
use crate::ops::prelude::*;
use crate::state::history::{AutoCleanup, History, Select};

/// Removes old versions and their files, after a dry run of the same.
#[options]
pub struct Cleanup {
    /// Which versions are removed.
    #[field(operand)]
    pub select: Select,
    /// Young files that no version names are removed too.
    pub delete_unverified: bool,
    /// A tagged version that is selected makes Lance refuse. If not, it is passed over.
    #[field(on, draw = |u| bool::arbitrary(u).map(|flag| !flag))]
    pub error_if_tagged_old_versions: bool,
    /// Branches are cleaned first, each by its own settings for automatic cleanup.
    #[field(draw = seldom)]
    pub clean_referenced_branches: bool,
    /// The handle is opened by the dataset's URI with a slash at its end.
    #[field(draw = one_in(12))]
    pub trailing_slash: bool,
}

impl Operation for Cleanup {
    const PROPERTIES: Properties = Properties::write(3, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let select = match self.select {
            Select::Before(_) => Select::Before(binder.some_back()),
            Select::OlderThan(_) => Select::OlderThan(binder.some_back()),
            Select::Only(_) => {
                let count = binder.rng.random_range(1..=3);
                Select::Only(
                    (0..count)
                        .map(|_| binder.some_back())
                        .sorted()
                        .dedup()
                        .collect(),
                )
            }
            select => select,
        };
        Self { select, ..self }.into()
    }

    /// If the model cannot tell whether a tagged version is selected, the driver does, by number.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (mut history, is_strict) = (model.history.clone(), self.error_if_tagged_old_versions);
        let selects_a_tag = history.selects_a_tag(&self.select)?;
        history.clean(&self.select, self.delete_unverified)?;
        Ok(with_history(model, history)
            .may_refuse(is_strict && has_tags(&model.history), errors::TAG_SELECTED)
            .must_refuse(is_strict && selects_a_tag, errors::TAG_SELECTED)
            .must_refuse(self.select == Select::Retain(0), errors::RETAINS_NOTHING))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let selected = match &self.select {
            Select::All => "every old version".to_owned(),
            Select::Before(back) => format!("what has a lower number than {}", commits_back(*back)),
            Select::OlderThan(back) => format!("what is older than {}", commits_back(*back)),
            Select::Only(backs) => backs.iter().copied().map(commits_back).join(" and "),
            Select::Retain(count) => format!("all but the last {count} of the versions"),
        };
        Ok(format!("CLEAN UP {selected}"))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        let (select, is_strict) = (&self.select, self.error_if_tagged_old_versions);
        facts.note(Fact::BeforeVersion, matches!(select, Select::Before(_)));
        facts.note(Fact::BeforeTime, matches!(select, Select::OlderThan(_)));
        facts.note(Fact::ListedVersions, matches!(select, Select::Only(_)));
        facts.note(Fact::RetainsVersions, matches!(select, Select::Retain(_)));
        facts.note(Fact::UnverifiedFiles, self.delete_unverified);
        facts.note(Fact::SkipsTaggedVersions, !is_strict);
        facts.note(Fact::Cascade, self.clean_referenced_branches);
        facts.note(Fact::TrailingSlash, self.trailing_slash);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let selections = match &self.select {
            Select::All => vec![],
            Select::Before(back) => (0..*back).map(Select::Before).collect(),
            Select::OlderThan(back) => vec![Select::Before(*back)],
            Select::Only(backs) => thinned(backs).map(Select::Only).collect(),
            Select::Retain(count) => vec![Select::Retain(count / 2)],
        };
        vary!(self, select = selections)
    }
}

impl Operation for AutoCleanup {
    const PROPERTIES: Properties = Properties::write(1, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let retains_any = self.retain_versions != Some(0);
        ensure!(retains_any, "at least one version is retained");
        let mut table = Table::clone(&model.table);
        for (key, value) in self.entries() {
            match value {
                Some(value) => table.config.insert(key.to_owned(), value),
                None => table.config.remove(key),
            };
        }
        Ok(Expectation::becomes(table))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("CONFIGURE automatic cleanup".to_owned())
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Interval, self.interval.is_some());
        facts.note(Fact::RetainsVersions, self.retain_versions.is_some());
        facts.note(Fact::BeforeTime, self.older_than_days.is_some());
        facts.note(Fact::Cascade, self.referenced_branch);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let interval = self.interval.and(Some(1));
        let retained = self.retain_versions.and(Some(1));
        vary!(self, interval = [interval], retain_versions = [retained])
    }
}

/// Makes every file that is there now seem eight days older.
#[options]
pub struct AdvanceClock {}

impl Operation for AdvanceClock {
    const PROPERTIES: Properties = Properties::write(1, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        Ok(changing(model, History::advance_clock))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("make every stored file eight days older".to_owned())
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}
