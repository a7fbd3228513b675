// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of the whole table: after each write, after each refusal, and after a wrong answer.

use std::sync::Arc;

use lance_fuzz_export::python::interactive;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::ops::model::{Effect, Model};
use lance_fuzz_model::ops::read::Scan;

use super::{Harness, Stop};
use crate::prelude::*;

const READ_BACK: &str = "answer = ds.version, [not field.nullable for field in ds.schema]";
const NO_TABLE: &str = "\
try:
    lance.dataset(uri)
    answer = False
except (OSError, ValueError):
    answer = True";

impl Harness<'_> {
    /// After a refusal, the latest version still equals the model.
    pub(super) fn check_unchanged(&mut self, op: &Op, is_write: bool) -> Result<(), Stop> {
        if !self.model.table.exists() {
            let is_absent = self.ask(Check::Unchanged, NO_TABLE)? == true;
            let found = Mismatch::new(
                Check::Unchanged,
                Symptom::WrongSchema,
                "no table",
                "a table",
            );
            return if is_absent { Ok(()) } else { Err(found.into()) };
        }
        if !is_write && !matches!(op, Op::Commit(_)) {
            return Ok(());
        }
        if self.model.history.checked_out().is_some() {
            return self.check_table(vec![Effect::default()], Check::Unchanged);
        }
        self.check(Check::Unchanged, "ds.checkout_latest()")?;
        self.check_table(vec![Effect::default()], Check::Unchanged)?;
        self.follow_raised_version()
    }

    /// A refused op may leave a version with the same table, as a compaction does that has reserved
    /// its fragment ids. Later ops must find the table under that number.
    fn follow_raised_version(&mut self) -> Result<(), Stop> {
        let (history, commit) = (&self.model.history, self.model.table.commit);
        let branches = history.all_branches().iter();
        let mut others = branches.filter(|(name, _)| *name != history.current());
        let is_shared =
            others.any(|(_, branch)| branch.kept().any(|(_, table)| table.commit == commit));
        if !is_shared {
            return self.check(Check::Unchanged, &interactive::note_version(commit));
        }
        let noted = format!("answer = {}", interactive::noted_version(commit));
        if self.ask(Check::Unchanged, &noted)? != self.version {
            let cause = "its refusal has given one table two numbers, on two branches or clones";
            return Err(Stop::Unsupported(cause.to_owned()));
        }
        Ok(())
    }

    /// Takes the first of the effects that the table matches. If none does, the first one's
    /// difference is the finding.
    pub(super) fn check_table(&mut self, effects: Vec<Effect>, check: Check) -> Result<(), Stop> {
        let answer = self.ask(Check::Schema, READ_BACK)?;
        let (version, required): (u64, Vec<bool>) =
            serde_json::from_value(answer).map_err(Mismatch::harness)?;
        self.version = version;
        let (before, mut first) = (self.model.clone(), None);
        for mut effect in effects {
            if let Some((table, name)) = effect.table.as_mut().zip(effect.computed.as_ref()) {
                // Whether a computed column is nullable is Lance's choice.
                let fields = Arc::make_mut(table).schema.iter_mut().zip(&required);
                for (field, required) in fields.filter(|(field, _)| field.name == *name) {
                    field.nullable = !*required;
                }
            }
            self.model.apply(effect);
            match self.check_all(interactive::table_checks(&self.model, check)?) {
                Ok(()) if self.model.clock == before.clock => return Ok(()),
                Ok(()) => return self.check(check, &interactive::note_version(self.model.clock)),
                Err(stop) if !self.python.is_alive => return Err(stop),
                Err(stop) => first = first.or(Some(stop)),
            }
            self.model = before.clone();
        }
        Err(first.unwrap_or_else(|| Mismatch::harness("the model allows no outcome").into()))
    }

    /// A filter that selects the wrong rows spoils each op in its own way. If a plain scan of the
    /// version before the op shows it too, that is the finding, as in the driver.
    pub(super) fn blame_filter(&mut self, op: &Op, settled: &Model, found: Mismatch) -> Mismatch {
        let filter = settled.concurrency.acting(op).filter().cloned();
        if filter.is_none() || found.symptom.kind() != Kind::WrongResult {
            return found;
        }
        let scan = Op::Scan(Scan {
            filter,
            ..Scan::default()
        });
        let staged = settled.concurrency.committing.as_ref();
        let mut model = Model::new(&settled.settings);
        model.table = staged.map_or(&settled.table, |staged| &staged.base).clone();
        if scan != *op
            && let Ok(code) = self.session.query(&scan, &model)
            && let Err(Stop::Found(in_scan)) = self.check(Check::Scan, &code)
            && in_scan.symptom.kind() == Kind::WrongResult
        {
            return in_scan.at("a scan with this filter");
        }
        found
    }
}
