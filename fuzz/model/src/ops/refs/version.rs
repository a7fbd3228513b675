// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that name an older version, read it, or bring it back.

use super::names::is_tag_name;
use super::{changing, nearer, with_version};
use crate::ops::prelude::*;
use crate::state::history::{At, History, Version};

/// Gives a version a name.
#[options]
pub struct Tag {
    #[field(required)]
    pub name: Name,
    /// The version that is tagged.
    #[field(operand)]
    pub at: At,
    /// Moves a tag that exists.
    #[field(draw = seldom)]
    pub update: bool,
}

impl Operation for Tag {
    const PROPERTIES: Properties = Properties::write(2, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let old = binder.old_tag();
        let update = self.update && old.is_some();
        let name = match (binder.wants_bad_request(), old.clone().filter(|_| update)) {
            (true, None) => binder.bad_name(old),
            (false, Some(old)) => old,
            _ => binder.new_tag(),
        };
        let at = binder.version_like(&self.at);
        Self { name, at, update }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let is_allowed = is_tag_name(&self.name)?;
        let exists = model.history.tag(&self.name).is_some();
        let expectation = with_version(model, &self.at, |version| {
            let set = |history: &mut History| history.set_tag(&self.name, Some(version));
            Ok(changing(model, set))
        })?;
        Ok(expectation
            .must_refuse(exists && !self.update, errors::TAG_EXISTS)
            .must_refuse(!exists && self.update, errors::NO_SUCH_TAG)
            .must_refuse(!is_allowed, errors::BAD_REF_NAME))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("TAG {} as {}", self.at, self.name))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.ref_name(&self.name);
        facts.version_at(&self.at);
        facts.note(Fact::MovesTag, self.update);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, at = nearer(&self.at))
    }
}

/// Removes a tag.
#[options]
pub struct DropTag {
    #[field(required)]
    pub name: Name,
}

impl Operation for DropTag {
    const PROPERTIES: Properties = Properties::write(1, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let name = match (binder.wants_bad_request(), binder.old_tag()) {
            (true, _) => binder.new_tag(),
            (false, Some(name)) => name,
            (false, None) => return Tag::default().bind(binder),
        };
        Self { name }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let is_allowed = is_tag_name(&self.name)?;
        Ok(changing(model, |history| history.set_tag(&self.name, None))
            .must_refuse(model.history.tag(&self.name).is_none(), errors::NO_SUCH_TAG)
            .must_refuse(!is_allowed, errors::BAD_REF_NAME))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("DROP TAG {}", self.name))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Checks a version out. Queries then run on it, until a `Reopen` or an op that is no query.
#[options]
pub struct Checkout {
    /// The version that is checked out.
    #[field(required)]
    #[arbitrary(value = At::Back(0))]
    pub at: At,
}

impl Operation for Checkout {
    const PROPERTIES: Properties = Properties::write(3, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let hole = Name::default();
        let form = one_of(binder.rng, &[At::Tag(hole.clone()), At::Branch(hole, 0)]);
        let at = match binder.version_like(&form) {
            At::Latest => binder.version_like(&At::Back(0)),
            at => at,
        };
        Self { at }.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        with_version(model, &self.at, |version| {
            Ok(changing(model, |history| history.check_out(version)))
        })
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("CHECK OUT {}", self.at))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.version_at(&self.at);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, at = nearer(&self.at))
    }
}

/// Commits an older version of the current branch again.
#[options]
pub struct Restore {
    /// The tag of the version.
    #[field(operand)]
    pub tag: Name,
    /// In place of a tag: so many commits before the latest.
    #[field(operand, hole)]
    pub back: Option<u32>,
}

impl Restore {
    pub fn at(&self) -> At {
        match self.back {
            None => At::Tag(self.tag.clone()),
            Some(0) => At::Latest,
            Some(back) => At::Back(back),
        }
    }
}

impl Operation for Restore {
    const PROPERTIES: Properties = Properties::write(3, None);

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let history = &binder.model.history;
        let is_here = |(_, version): &(_, &Version)| version.branch == *history.current();
        let tag = history.tags().filter(is_here).choose(binder.rng);
        let tag = tag.map(|(name, _)| name.clone());
        let tag = match binder.wants_bad_request() {
            true => Some(binder.new_tag()),
            false => tag.filter(|_| binder.chance(0.6)),
        };
        Self {
            back: tag.is_none().then(|| binder.some_back()),
            tag: tag.unwrap_or_default(),
        }
        .into()
    }

    /// A restore brings back the rows, the schema, the indices, the config and the file version.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let has_one = self.tag.is_empty() == self.back.is_some();
        ensure!(has_one, "a restore has either `tag` or `back`");
        with_version(model, &self.at(), |Version { branch, table }| {
            let is_here = branch == *model.history.current();
            ensure!(is_here, "a version of {branch} is restored on that branch");
            let undoes = (model.table.has_stable_row_ids && !table.has_stable_row_ids)
                || (model.table.has_fixed_field_ids && !table.has_fixed_field_ids);
            let effect = Effect {
                table: Some(table),
                ..Effect::default()
            };
            Ok(Expectation::of(effect).must_refuse(undoes, errors::UNDOES_MIGRATION))
        })
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("RESTORE {}", self.at()))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, back = (0..self.back.unwrap_or_default()).map(Some))
    }
}
