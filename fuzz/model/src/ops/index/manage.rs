// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops that remove, load and describe an index.

use super::existing;
use crate::ops::prelude::*;

/// Removes an index.
#[options]
pub struct DropIndex {
    #[field(required)]
    pub name: Name,
}

impl Operation for DropIndex {
    const PROPERTIES: Properties = Properties::write(1, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.with_index(|_, name| Self { name })
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        self.name.check()?;
        let mut next = Table::clone(&model.table);
        next.indices.retain(|index| index.name != self.name);
        let is_missing = model.table.index(&self.name).is_none();
        Ok(Expectation::becomes(next).must_refuse(is_missing, errors::NO_SUCH_INDEX))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("DROP INDEX {}", self.name))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Loads an index into the cache.
#[options]
pub struct Prewarm {
    #[field(required)]
    pub name: Name,
    /// Only the index's last segment is loaded.
    #[field(draw = seldom)]
    pub last_segment: bool,
    /// An inverted index loads the positions of its words too.
    pub with_position: bool,
}

impl Operation for Prewarm {
    const PROPERTIES: Properties = Properties::query(2, None);

    fn bind(mut self, binder: &mut Binder<'_>) -> Op {
        binder.with_index(|binder, name| {
            let (table, is_bad) = (binder.table(), binder.wants_bad_request());
            let index = table.index(&name);
            self.last_segment &= index.is_some();
            self.with_position &= index.is_some_and(|index| {
                index.kind == IndexKind::Inverted && (index.text.with_position || is_bad)
            });
            Self { name, ..self }
        })
    }

    /// Loading an index changes no answer, which the queries that follow show.
    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let table = &*model.table;
        self.name.check()?;
        if self.last_segment || self.with_position {
            let is_inverted = existing(table, &self.name)?.kind == IndexKind::Inverted;
            let may_ask = is_inverted || !self.with_position;
            ensure!(may_ask, "only an inverted index has positions");
        }
        let index = table.index(&self.name);
        let lacks_positions =
            self.with_position && index.is_some_and(|index| !index.text.with_position);
        Ok(Expectation::unchanged()
            .may_refuse(lacks_positions, errors::NO_POSITIONS_TO_LOAD)
            .must_refuse(index.is_none(), errors::NO_SUCH_INDEX))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("PREWARM INDEX {}", self.name))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.note(Fact::OneSegment, self.last_segment);
        facts.note(Fact::LoadsPositions, self.with_position);
        facts.on_index(&self.name, Fact::Prewarmed, table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Reads an index's description and statistics, and for a zone map the range of its column.
#[options]
pub struct DescribeIndex {
    #[field(required)]
    pub name: Name,
}

impl Operation for DescribeIndex {
    const PROPERTIES: Properties = Properties::query(2, Some(Staging::Handle));

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        binder.with_index(|_, name| Self { name })
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        existing(&model.table, &self.name).map(|_| Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("DESCRIBE INDEX {}", self.name))
    }

    fn facts(&self, table: &Table, facts: &mut StepFacts) {
        facts.on_index(&self.name, Fact::Described, table);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        Vec::new()
    }
}

/// Reopens the table with an index cache that keeps as bytes whatever Lance can serialize.
#[options]
pub struct SerializeCache {}

impl Operation for SerializeCache {
    const PROPERTIES: Properties = Properties::write(1, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok("reopen with an index cache that serializes its entries".to_owned())
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vec![Op::REOPEN]
    }
}
