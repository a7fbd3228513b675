// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One case on the wheel: for each op the model expects, pylance does, and the two are compared.
//!
//! The steps and the order of their checks are the driver's, so that a bug has one symptom in both.

mod verify;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use lance_fuzz_export::python::interactive::{Request, Session};
use lance_fuzz_model::base::errors::InvalidOp;
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::base::symptom::Site;
use lance_fuzz_model::ops::facts::forms;
use lance_fuzz_model::ops::model::{Expectation, Model};
use lance_fuzz_model::ops::{OpKind, errors, outcome};
use lance_fuzz_protocol::{OpCounts, Stats};
use serde_json::Value;
use tempfile::TempDir;

use super::exception::Exception;
use super::interpreter::{CodeError, Interpreter};
use crate::prelude::*;
use crate::pylance::Ending;

/// Why a step did not pass.
pub enum Stop {
    /// An earlier refusal has left the table without what the op needs.
    Skipped,
    /// Python cannot express the op, or pylance lacks the call.
    Unsupported(String),
    Found(Mismatch),
}

impl From<Mismatch> for Stop {
    fn from(mismatch: Mismatch) -> Self {
        Self::Found(mismatch)
    }
}

impl From<InvalidOp> for Stop {
    fn from(InvalidOp(cause): InvalidOp) -> Self {
        Self::Unsupported(cause)
    }
}

/// The state in which a step that did not pass has left the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableState {
    /// The case can go on as if the op were not in it.
    Untouched,
    /// The same, once the dataset is opened anew.
    Unchanged,
    Unknown,
}

pub struct Harness<'a> {
    python: &'a mut Interpreter,
    session: Session,
    model: Model,
    /// The version of the dataset handle, as last read back.
    version: u64,
    pub stats: &'a mut Stats,
    pub table_state: TableState,
    _dataset: TempDir,
}

impl<'a> Harness<'a> {
    pub fn start(python: &'a mut Interpreter, case: &Case, stats: &'a mut Stats) -> Result<Self> {
        let dataset = TempDir::new_in(&python.folder)?;
        let folder = dataset.path().to_str().context("TMPDIR is not UTF-8")?;
        let (session, code) = Session::start(case, folder);
        python.begin_step(0);
        python.run(Some(&code)).context("cannot start a case")?;
        Ok(Self {
            python,
            session,
            model: Model::new(&case.settings),
            version: 0,
            stats,
            table_state: TableState::Untouched,
            _dataset: dataset,
        })
    }

    /// The model moves on only if the step passes.
    pub fn step(&mut self, op: &Op) -> Result<(), Stop> {
        // If a panic of the model ended this process, the command would blame Lance for the death.
        catch_unwind(AssertUnwindSafe(|| self.run_step(op))).unwrap_or_else(|panic| {
            self.table_state = TableState::Unknown;
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Err(Mismatch::harness(text.unwrap_or("a panic without a message")).into())
        })
    }

    fn run_step(&mut self, op: &Op) -> Result<(), Stop> {
        self.table_state = TableState::Untouched;
        let (earlier, settled) = (self.model.clone(), self.model.settled(op));
        let Ok(expectation) = settled.expect(op) else {
            self.counts(op.kind()).skipped += 1;
            return Err(Stop::Skipped);
        };
        let written = expectation.success.iter().flat_map(|effect| &effect.table);
        let tables = written.chain([&settled.table]);
        let cells = tables.map(|table| table.rows.len() * table.schema.len());
        self.python.begin_step(cells.max().unwrap_or_default());
        let models = [&earlier, &settled];
        let request = self.session.request(op, models, &expectation)?;
        self.model = settled.clone();
        let stop = match self.perform(op, &earlier, request, expectation) {
            Ok(()) => return Ok(()),
            Err(Stop::Found(found)) => Stop::Found(self.blame_filter(op, &settled, found)),
            Err(stop) => stop,
        };
        let has_left_checkout =
            earlier.history.checked_out().is_some() && settled.history.checked_out().is_none();
        if !self.python.is_alive
            || has_left_checkout
            || matches!(op, Op::Commit(_) | Op::Reopen(_) | Op::Recreate(_))
        {
            self.table_state = TableState::Unknown;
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
        let acting = self.model.concurrency.acting(op).kind();
        let is_write =
            !acting.is_query() && !op.is_prefix() && self.model.concurrency.staging(op).is_none();
        self.check(Check::History, &request.set_up)?;
        let probes = self.passing_probes(request.probes)?;
        if is_write {
            self.table_state = TableState::Unknown;
        }
        let failure = self.run(&request.call).err();
        let (check, is_deferred) = (check_of(acting), op.is_prefix());
        // The driver reads the table before it looks at what the op reports, or validates.
        let is_invalid =
            |raised: &Exception| raised.line == "ds.validate()" && raised.ending == Ending::Error;
        let after_table_check = match failure {
            None => None,
            Some(CodeError::Raised(exception)) if is_invalid(&exception) => {
                Some(invalid(Check::Validate, "a valid dataset", &exception).into())
            }
            Some(CodeError::Raised(exception)) if exception.ending != Ending::Wrong => {
                return self.after_error(op, *exception, &expectation, is_write);
            }
            Some(failure @ CodeError::Raised(_)) => Some(self.stop(check, failure)),
            Some(CodeError::Found(mismatch)) => {
                self.count_op(op, |counts| counts.executed += 1);
                return Err(mismatch.into());
            }
        };
        self.count_op(op, |counts| counts.executed += u64::from(!is_deferred));
        for form in forms(op, &self.model.table) {
            *self.stats.forms.entry(form).or_default() += 1;
        }
        let effects = outcome::success(expectation)?;
        if let Op::Commit(_) = op {
            self.check(Check::ConcurrentWrite, "ds.checkout_latest()")?;
        }
        match op {
            Op::Reopen(_) => self.check_table(effects, Check::Reopen)?,
            Op::Commit(_) if is_write => self.check_table(effects, Check::ConcurrentWrite)?,
            _ if is_write => self.check_table(effects, Check::Rows)?,
            _ => effects
                .into_iter()
                .for_each(|effect| self.model.apply(effect)),
        }
        after_table_check.map_or(Ok(()), Err)?;
        self.check_all(self.session.audit(earlier, &self.model)?)?;
        self.check_all(probes.into_iter().map(|code| (Check::History, code)))
    }

    /// A probe that fails before the op has met a bug in a query, which the case's own queries report.
    fn passing_probes(&mut self, probes: Vec<String>) -> Result<Vec<String>, Stop> {
        let mut passing = Vec::new();
        for code in probes {
            match self.run(&code) {
                Ok(_) => passing.push(code),
                Err(CodeError::Found(mismatch)) if !self.python.is_alive => {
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
        let acting = self.model.concurrency.acting(op).kind();
        let is_expected = expectation.errors.iter().any(|one| exception.is(one));
        let is_allowed = match exception.ending {
            _ if exception.is_out_of_resources() => false,
            Ending::Error => is_expected,
            // pylance has its own messages for some requests that Lance must refuse.
            Ending::Rejected => is_expected || expectation.success.is_none(),
            _ => false,
        };
        if is_allowed {
            self.count_op(op, |counts| counts.refused += 1);
            self.counts(acting).conflicts += u64::from(exception.is(&errors::CONFLICT));
            self.check_unchanged(op, is_write)?;
            self.session.forget();
            return Ok(());
        }
        let (kind, start) = (exception.kind(), self.version);
        let is_lances = exception.ending == Ending::Error
            && !exception.is_out_of_resources()
            && !exception.is_invalid_array();
        let mut stop = match outcome::error(expectation, kind, &exception.message) {
            Err(mismatch) if is_lances => mismatch.into(),
            _ => self.stop(Check::Success, CodeError::Raised(exception.into())),
        };
        if is_lances {
            self.count_op(op, |counts| counts.executed += 1);
        }
        if is_write && self.check_unchanged(op, true).is_ok() {
            if let Stop::Found(mismatch) = &mut stop {
                let is_clean = is_lances
                    && mismatch.check == Check::Success
                    && outcome::is_deliberate(acting, kind);
                mismatch.clean_error = is_clean.then_some(kind);
            }
            // A version with the same rows would still conflict with staged ops, and a writer of a
            // MemWAL has a state of its own.
            let is_plain_table = self.model.table.exists() && self.model.wal.shards.is_empty();
            if self.version == start && is_plain_table {
                self.table_state = TableState::Unchanged;
            }
        }
        Err(stop)
    }

    fn run(&mut self, code: &str) -> Result<Value, CodeError> {
        if code.is_empty() {
            return Ok(Value::Null);
        }
        let start = Instant::now();
        let result = self.python.run(Some(code));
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

    fn check_all(&mut self, checks: impl IntoIterator<Item = (Check, String)>) -> Result<(), Stop> {
        let mut checks = checks.into_iter();
        checks.try_for_each(|(check, code)| self.check(check, &code))
    }

    fn stop(&self, check: Check, failure: CodeError) -> Stop {
        let message = failure.to_string();
        let exception = match failure {
            CodeError::Raised(exception) => exception,
            CodeError::Found(mismatch) => return mismatch.into(),
        };
        Stop::Found(match exception.ending {
            _ if exception.is_out_of_resources() => Mismatch::harness(message),
            Ending::LacksApi | Ending::Rejected => return Stop::Unsupported(message),
            Ending::Wrong => exception.assertion().mismatch(check, &self.model.table),
            Ending::Error if exception.is_invalid_array() => {
                invalid(check, "valid Arrow arrays", &exception)
            }
            Ending::Error => outcome::unexpected_error(check, &exception.message),
            _ => Mismatch::harness(message).at(exception.line),
        })
    }

    fn counts(&mut self, kind: OpKind) -> &mut OpCounts {
        self.stats.ops.entry(kind.to_string()).or_default()
    }

    /// Counts an op whose outcome is compared with the model. A staged op counts with its commit.
    fn count_op(&mut self, op: &Op, count: impl Fn(&mut OpCounts)) {
        self.stats.ops_checked += u64::from(!op.is_prefix());
        if self.model.concurrency.staging(op).is_none() {
            count(self.counts(op.kind()));
        }
        if let Some(staged) = &self.model.concurrency.committing {
            count(self.counts(staged.op.kind()));
        }
    }
}

impl Drop for Harness<'_> {
    fn drop(&mut self) {
        self.python.end_case();
    }
}

fn invalid(check: Check, expected: &str, exception: &Exception) -> Mismatch {
    let symptom = Symptom::Invalid(Site::of_error(&exception.message));
    Mismatch::new(check, symptom, expected, &exception.message)
}

/// The check that the assertions in a request of this kind make.
fn check_of(kind: OpKind) -> Check {
    use OpKind::*;
    match kind {
        Scan | ConcurrentScans => Check::Scan,
        Count => Check::Count,
        Take => Check::Take,
        TakeBlobs | BlobsVia => Check::Blobs,
        Sql => Check::Sql,
        TernaryPartition => Check::TernaryPartition,
        Paging => Check::Paging,
        Nearest => Check::Nearest,
        Match | Search | SqlSearch | Analyze => Check::TextMatch,
        HybridSearch => Check::HybridSearch,
        DistributedIndex => Check::DistributedIndex,
        MinHashSearch => Check::MinHashSearch,
        DuplicatePairs => Check::DuplicatePairs,
        DescribeIndex => Check::Description,
        LegacyCopy => Check::LegacyCopy,
        Recall => Check::Recall,
        LargeColumn => Check::LargeColumn,
        Namespace | NamespaceTable => Check::Namespace,
        ScanVia => Check::Route,
        ListFiles => Check::Listing,
        HammingClusters => Check::HammingClusters,
        Lineage => Check::Lineage,
        TakeRows => Check::TakeRows,
        Delta => Check::Delta,
        SystemColumnFilter => Check::SystemColumnFilter,
        Cleanup => Check::Cleanup,
        CreateIndex | OptimizeIndices => Check::IndexList,
        WalScan => Check::WalRead,
        WalClose => Check::WalState,
        _ => Check::ReportedCounts,
    }
}
