// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The checks of the whole table: after each write, after each refusal, and after a wrong answer.

use std::sync::Arc;

use lance_fuzz_export::python::interactive;
use lance_fuzz_model::expect::{Effect, Model};
use lance_fuzz_model::finding::{Check, Kind, Mismatch};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::read::Scan;
use lance_fuzz_model::symptom::Symptom;

use super::{Stop, Trial};

const READ_BACK: &str = "answer = ds.version, [not field.nullable for field in ds.schema]";
const NO_TABLE: &str = "\
try:
    lance.dataset(uri)
    answer = False
except (OSError, ValueError):
    answer = True";

impl Trial<'_> {
    /// After a refusal, the latest version still equals the model.
    pub(super) fn unchanged(&mut self, op: &Op, is_write: bool) -> Result<(), Stop> {
        if !self.model.table.exists() {
            return match self.ask(Check::Unchanged, NO_TABLE)? == true {
                true => Ok(()),
                false => Err(Mismatch::new(
                    Check::Unchanged,
                    Symptom::WrongSchema,
                    "no table",
                    "a table",
                )
                .into()),
            };
        }
        if !is_write && !matches!(op, Op::Commit(_)) {
            return Ok(());
        }
        if self.model.history.visited().is_some() {
            return self.adopt(vec![Effect::default()], Check::Unchanged);
        }
        self.check(Check::Unchanged, "ds.checkout_latest()")?;
        self.adopt(vec![Effect::default()], Check::Unchanged)?;
        self.follow_raised_version()
    }

    /// A refused op may leave a version with the same table, as a compaction does that has reserved
    /// its fragment ids. Later ops must find the table under that number.
    fn follow_raised_version(&mut self) -> Result<(), Stop> {
        let (history, tick) = (&self.model.history, self.model.table.tick);
        let mut others = history
            .lines()
            .iter()
            .filter(|(name, _)| *name != history.current());
        let is_shared = others.any(|(_, line)| line.kept().any(|(_, table)| table.tick == tick));
        if !is_shared {
            return self.check(Check::Unchanged, &interactive::note_version(tick));
        }
        match self.ask(
            Check::Unchanged,
            &format!("answer = {}", interactive::noted_version(tick)),
        )? == self.version
        {
            true => Ok(()),
            false => Err(Stop::CannotSay(
                "its refusal has given one table two numbers, on two branches or clones".to_owned(),
            )),
        }
    }

    /// Takes the first of the effects that the table bears out. If none does, the first one's
    /// difference is the finding.
    pub(super) fn adopt(&mut self, effects: Vec<Effect>, check: Check) -> Result<(), Stop> {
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
                    field.required = *required;
                }
            }
            self.model.apply(effect);
            let checks = interactive::table_checks(&self.model, check)?;
            match checks
                .iter()
                .try_for_each(|(check, code)| self.check(*check, code))
            {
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
    pub(super) fn blame_filter(
        &mut self,
        op: &Op,
        settled: &Model,
        mismatch: &Mismatch,
    ) -> Option<Mismatch> {
        let filter = settled.rivals.acting(op).filter();
        let filter = filter.filter(|_| mismatch.symptom.kind() == Kind::WrongResult)?;
        let scan = Op::Scan(Scan {
            filter: Some(filter.clone()),
            ..Scan::default()
        });
        let staged = settled.rivals.committing.as_ref();
        let model = Model {
            table: staged.map_or(&settled.table, |staged| &staged.base).clone(),
            ..Model::new(&settled.settings)
        };
        let code = self
            .session
            .query(&scan, &model)
            .ok()
            .filter(|_| scan != *op)?;
        match self.check(Check::Scan, &code) {
            Err(Stop::Found(found)) if found.symptom.kind() == Kind::WrongResult => {
                Some(found.at("a scan with this filter"))
            }
            _ => None,
        }
    }
}
