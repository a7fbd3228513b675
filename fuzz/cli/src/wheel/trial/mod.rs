// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One case on the wheel: for each op the model expects, pylance does, and the two are compared.
//!
//! The steps and the order of their checks are the driver's, so that a bug has one symptom in both.

mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use lance_fuzz_export::python::interactive::{Request, Session};
use lance_fuzz_model::Case;
use lance_fuzz_model::check::outcome;
use lance_fuzz_model::expect::{Expectation, Misfit, Model, refusal};
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::{Op, OpKind};
use lance_fuzz_model::protocol::{OpCounts, Stats};
use lance_fuzz_model::symptom::{Site, Symptom};
use lance_fuzz_model::trigger::forms;
use serde_json::Value;
use tempfile::TempDir;

use super::exception::{Ending, Exception};
use super::interpreter::{Failure, Interpreter};

/// Why a step did not pass.
pub enum Stop {
    /// An earlier refusal has left the table without what the op needs.
    Misfit,
    CannotSay(String),
    Found(Mismatch),
}

impl From<Mismatch> for Stop {
    fn from(mismatch: Mismatch) -> Self {
        Self::Found(mismatch)
    }
}

impl From<Misfit> for Stop {
    fn from(Misfit(cause): Misfit) -> Self {
        Self::CannotSay(cause)
    }
}

/// What a step that did not pass has left behind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aftermath {
    /// The case can go on as if the op were not in it.
    Untouched,
    /// The same, once the dataset is opened anew.
    Unchanged,
    Unknown,
}

pub struct Trial<'a> {
    python: &'a mut Interpreter,
    session: Session,
    model: Model,
    /// The handle's, as last read back.
    version: u64,
    pub stats: Stats,
    pub aftermath: Aftermath,
    _dataset: TempDir,
}

impl<'a> Trial<'a> {
    pub fn start(python: &'a mut Interpreter, case: &Case) -> Result<Self> {
        let dataset = TempDir::new_in(python.folder()).context("cannot write a temporary file")?;
        let folder = dataset.path().to_str();
        let (session, code) = Session::start(
            case,
            folder.context("the temporary folder's name is not UTF-8")?,
        );
        python.begin_step(0);
        python
            .run(&code)
            .map_err(|failure| anyhow!("cannot start a case: {}", failure.words()))?;
        Ok(Self {
            python,
            session,
            model: Model::new(&case.settings),
            version: 0,
            stats: Stats::default(),
            aftermath: Aftermath::Untouched,
            _dataset: dataset,
        })
    }

    /// The model moves on only if the step passes.
    pub fn step(&mut self, op: &Op) -> Result<(), Stop> {
        // If a panic of the model ended this process, the command would blame Lance for the death.
        catch_unwind(AssertUnwindSafe(|| self.guarded_step(op))).unwrap_or_else(|panic| {
            self.aftermath = Aftermath::Unknown;
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Err(Mismatch::harness(text.unwrap_or("a panic without a message")).into())
        })
    }

    fn guarded_step(&mut self, op: &Op) -> Result<(), Stop> {
        self.aftermath = Aftermath::Untouched;
        let (earlier, settled) = (self.model.clone(), self.model.settled(op));
        let Ok(expectation) = settled.expect(op) else {
            self.counts(op.kind()).skipped += 1;
            return Err(Stop::Misfit);
        };
        let written = expectation.success.iter().flat_map(|effect| &effect.table);
        let cells = written
            .chain([&settled.table])
            .map(|table| table.rows.len() * table.schema.len());
        self.python.begin_step(cells.max().unwrap_or_default());
        let request = self
            .session
            .request(op, [&earlier, &settled], &expectation)?;
        self.model = settled.clone();
        let stop = match self.perform(op, &earlier, request, expectation) {
            Ok(()) => return Ok(()),
            Err(Stop::Found(mismatch)) => self
                .blame_filter(op, &settled, &mismatch)
                .unwrap_or(mismatch)
                .into(),
            Err(stop) => stop,
        };
        let has_left_visit =
            earlier.history.visited().is_some() && settled.history.visited().is_none();
        if !self.python.is_alive || has_left_visit || matches!(op, Op::Commit(_) | Op::Reopen) {
            self.aftermath = Aftermath::Unknown;
        }
        self.session.forget();
        self.model = earlier;
        Err(stop)
    }

    fn perform(
        &mut self,
        op: &Op,
        earlier: &Model,
        request: Request,
        expectation: Expectation,
    ) -> Result<(), Stop> {
        let acting = self.model.rivals.acting(op).kind();
        let is_write =
            !acting.is_query() && !op.is_prefix() && self.model.rivals.staging(op).is_none();
        self.check(Check::History, &request.set_up)?;
        let probes = self.passing(request.probes)?;
        if is_write {
            self.aftermath = Aftermath::Unknown;
        }
        let failure = self.run(&request.call).err();
        let (check, is_put_off) = (check_of(acting), op.is_prefix());
        // The driver reads the table before it looks at what the op reports, or validates.
        let late = match failure {
            None => None,
            Some(Failure::Raised(exception))
                if exception.line == "ds.validate()" && exception.ending == Ending::Error =>
            {
                let symptom = Symptom::Invalid(Site::of_error(&exception.message));
                Some(
                    Mismatch::new(
                        Check::Validate,
                        symptom,
                        "a valid dataset",
                        exception.message,
                    )
                    .into(),
                )
            }
            Some(Failure::Raised(exception)) if exception.ending != Ending::Wrong => {
                return self.after_error(op, *exception, &expectation, is_write);
            }
            Some(failure @ Failure::Raised(_)) => Some(self.stop(check, failure)),
            Some(Failure::Found(mismatch)) => {
                self.tally(op, |counts| counts.executed += 1);
                return Err(mismatch.into());
            }
        };
        self.tally(op, |counts| counts.executed += u64::from(!is_put_off));
        for form in forms(op, &self.model.table) {
            *self.stats.forms.entry(form).or_default() += 1;
        }
        let effects = outcome::success(expectation)?;
        if let Op::Commit(_) = op {
            self.check(Check::Rival, "ds.checkout_latest()")?;
        }
        match op {
            Op::Reopen => self.adopt(effects, Check::Reopen)?,
            Op::Commit(_) if is_write => self.adopt(effects, Check::Rival)?,
            _ if is_write => self.adopt(effects, Check::Rows)?,
            _ => effects
                .into_iter()
                .for_each(|effect| self.model.apply(effect)),
        }
        late.map_or(Ok(()), Err)?;
        for (check, code) in self.session.audit(earlier, &self.model)? {
            self.check(check, &code)?;
        }
        probes
            .iter()
            .try_for_each(|code| self.check(Check::History, code))
    }

    /// A probe that fails before the op has met a bug in a query, which the case's own queries report.
    fn passing(&mut self, probes: Vec<String>) -> Result<Vec<String>, Stop> {
        let mut passing = Vec::new();
        for code in probes {
            match self.run(&code) {
                Ok(_) => passing.push(code),
                Err(Failure::Found(mismatch)) if !self.python.is_alive => {
                    return Err(mismatch.into());
                }
                Err(_) => {}
            }
        }
        Ok(passing)
    }

    fn after_error(
        &mut self,
        op: &Op,
        exception: Exception,
        expectation: &Expectation,
        is_write: bool,
    ) -> Result<(), Stop> {
        let acting = self.model.rivals.acting(op).kind();
        let is_it = |refusal| exception.is(refusal);
        let is_allowed = match exception.ending {
            _ if exception.is_the_machines() => false,
            Ending::Error => expectation.refusals.iter().any(is_it),
            // pylance has words of its own for some requests that Lance must refuse.
            Ending::Rejected => {
                expectation.success.is_none() || expectation.refusals.iter().any(is_it)
            }
            _ => false,
        };
        if is_allowed {
            self.tally(op, |counts| counts.refused += 1);
            self.counts(acting).conflicts += u64::from(exception.is(&refusal::CONFLICT));
            self.unchanged(op, is_write)?;
            self.session.forget();
            return Ok(());
        }
        let (kind, start) = (exception.kind(), self.version);
        let is_lances = exception.ending == Ending::Error
            && !exception.is_the_machines()
            && !exception.is_invalid_array();
        let mut stop = match outcome::refusal(expectation, kind, &exception.message) {
            Err(mismatch) if is_lances => mismatch.into(),
            _ => self.stop(Check::Success, Failure::Raised(exception.into())),
        };
        if is_lances {
            self.tally(op, |counts| counts.executed += 1);
        }
        if is_write && self.unchanged(op, true).is_ok() {
            if let Stop::Found(mismatch) = &mut stop {
                let is_clean = is_lances
                    && mismatch.check == Check::Success
                    && outcome::is_deliberate(acting, kind);
                mismatch.clean_refusal = is_clean.then_some(kind);
            }
            // A version with the same rows would still be a rival to staged ops, and a writer of a
            // MemWAL has a state of its own.
            if self.version == start
                && self.model.table.exists()
                && self.model.wal.shards.is_empty()
            {
                self.aftermath = Aftermath::Unchanged;
            }
        }
        Err(stop)
    }

    fn run(&mut self, code: &str) -> Result<Value, Failure> {
        if code.is_empty() {
            return Ok(Value::Null);
        }
        let start = Instant::now();
        let result = self.python.run(code);
        self.stats.lance_seconds += start.elapsed().as_secs_f64();
        result
    }

    /// Runs code that nothing may refuse.
    fn ask(&mut self, check: Check, code: &str) -> Result<Value, Stop> {
        self.run(code).map_err(|failure| self.stop(check, failure))
    }

    fn check(&mut self, check: Check, code: &str) -> Result<(), Stop> {
        self.ask(check, code).map(drop)
    }

    fn stop(&self, check: Check, failure: Failure) -> Stop {
        let words = failure.words();
        let exception = match failure {
            Failure::Raised(exception) => exception,
            Failure::Found(mismatch) => return mismatch.into(),
        };
        Stop::Found(match exception.ending {
            _ if exception.is_the_machines() => Mismatch::harness(words),
            Ending::Broken => Mismatch::harness(words).at(exception.line),
            Ending::LacksApi | Ending::Rejected => return Stop::CannotSay(words),
            Ending::Wrong => exception.assertion().mismatch(check, &self.model.table),
            Ending::Error if exception.is_invalid_array() => {
                let symptom = Symptom::Invalid(Site::of_error(&exception.message));
                Mismatch::new(check, symptom, "valid Arrow arrays", exception.message)
            }
            Ending::Error => outcome::unexpected_error(check, &exception.message),
        })
    }

    fn counts(&mut self, kind: OpKind) -> &mut OpCounts {
        self.stats.ops.entry(kind.to_string()).or_default()
    }

    /// Counts an op whose outcome is compared with the model. A staged op counts with its commit.
    fn tally(&mut self, op: &Op, count: impl Fn(&mut OpCounts)) {
        self.stats.ops_checked += u64::from(!op.is_prefix());
        if self.model.rivals.staging(op).is_none() {
            count(self.counts(op.kind()));
        }
        if let Some(kind) = (self.model.rivals.committing.as_ref()).map(|staged| staged.op.kind()) {
            count(self.counts(kind));
        }
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        self.python.end_case();
    }
}

/// The check that the assertions in a request of this kind make.
fn check_of(kind: OpKind) -> Check {
    use OpKind::*;
    match kind {
        Scan | Crowd => Check::Scan,
        Count => Check::Count,
        Take => Check::Take,
        TakeBlobs => Check::Blobs,
        Sql => Check::Sql,
        Partition => Check::Partition,
        Paging => Check::Paging,
        Nearest => Check::Nearest,
        Match | Search => Check::TextMatch,
        Similar => Check::Similar,
        Duplicates => Check::Duplicates,
        DescribeIndex => Check::Description,
        Legacy => Check::Legacy,
        Lineage => Check::Lineage,
        TakeRows => Check::TakeRows,
        Delta => Check::Delta,
        Address => Check::Address,
        Cleanup => Check::Cleanup,
        CreateIndex | OptimizeIndices => Check::IndexList,
        WalScan => Check::WalRead,
        WalClose => Check::WalState,
        _ => Check::ReportedCounts,
    }
}
