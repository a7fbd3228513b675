// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The dataset, runtime and model of one case. Every request to Lance goes through it.

use std::collections::BTreeMap;
use std::error::Error;
use std::mem::replace;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use lance_core::datatypes::BlobHandling;
use lance_fuzz_model::Settings;
use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::generate::feedback::states::VisitedStates;
use lance_fuzz_model::ops::model::Effect;
use tokio::runtime::Runtime;

use crate::failure::first_of_lance;
use crate::ops::commit::staging::Waiting;
use crate::ops::{mem_wal, refs};
use crate::prelude::*;
use crate::process::{panics, usage};
use crate::store::Store;
use crate::store::script::Script;

/// Frames are larger in this build than in a release, where the default would do.
pub const STACK_BYTES: usize = 16 << 20;
const PANIC_POLL: Duration = Duration::from_millis(250);

pub struct Harness {
    pub model: Model,
    pub stats: Stats,
    pub states: VisitedStates,
    /// False only in the baseline of `bench`.
    pub is_checked: bool,
    /// What is done to the current step's results, if anything was asked for.
    pub sabotage: Sabotage,
    pub dataset: Option<Dataset>,
    /// The last that the current step has set up or run.
    pub last_scanner: Option<Scanner>,
    /// The current step has had the right answer with indices off, and asks again with them on.
    pub is_asking_indices: bool,
    /// The versions that Lance made for each of the model's commits. If it made none, the range is
    /// empty and ends at the version that was the latest.
    pub versions: BTreeMap<CommitNumber, RangeInclusive<u64>>,
    /// The staged ops, by name.
    pub waiting: BTreeMap<Name, Waiting>,
    pub refs: refs::State,
    pub wal: mem_wal::Writers,
    /// What the replies of the race that has just run allow it to leave.
    pub raced: Option<Vec<Effect>>,
    // Fields drop in order, so the runtime stops before the store's folder is removed.
    runtime: Arc<Runtime>,
    pub store: Store,
}

impl Harness {
    pub fn new(settings: &Settings) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()?;
        Ok(Self::on(
            runtime.into(),
            Model::new(settings),
            Store::new(settings)?,
        ))
    }

    fn on(runtime: Arc<Runtime>, model: Model, store: Store) -> Self {
        Self {
            model,
            stats: Stats::default(),
            states: VisitedStates::default(),
            is_checked: true,
            sabotage: Sabotage::default(),
            dataset: None,
            last_scanner: None,
            is_asking_indices: false,
            versions: BTreeMap::new(),
            waiting: BTreeMap::new(),
            refs: Default::default(),
            wal: Default::default(),
            raced: None,
            runtime,
            store,
        }
    }

    /// A harness with no handle yet that knows what this one does, on a copy or a view of its store.
    pub fn beside(&self, store: Store) -> Self {
        Self {
            versions: self.versions.clone(),
            refs: self.refs.clone(),
            sabotage: self.sabotage,
            ..Self::on(self.runtime.clone(), self.model.clone(), store)
        }
    }

    /// A harness for another table, in a new store in memory.
    pub fn apart(&self) -> Verdict<Self> {
        let mut settings = self.model.settings.clone();
        settings.move_to(Storage::Memory);
        let store = Store::new(&settings).map_err(Mismatch::harness)?;
        Ok(Self::on(self.runtime.clone(), Model::new(&settings), store))
    }

    /// Counts the time that another harness has spent in Lance as this one's.
    pub fn charge(&mut self, other: &Self) {
        self.stats.lance_seconds += other.stats.lance_seconds;
        self.stats.lance_cpu_seconds += other.stats.lance_cpu_seconds;
    }

    /// A copy of the current handle, which shares its caches.
    pub fn handle(&self) -> Verdict<Dataset> {
        let handle = self.dataset.clone();
        handle.ok_or_else(|| Mismatch::harness("no dataset is open"))
    }

    /// The model's table.
    pub fn table(&self) -> Arc<Table> {
        Arc::clone(&self.model.table)
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.store.layer.script()
    }

    /// The number of the current handle's version, or 0 before there is a table.
    pub fn version(&self) -> u64 {
        let handle = self.dataset.as_ref();
        handle.map_or(0, |dataset| dataset.manifest().version)
    }

    /// The version that was the latest right after one of the model's commits.
    pub fn version_after(&self, commit: CommitNumber) -> Option<u64> {
        self.versions.get(&commit).map(|made| *made.end())
    }

    /// Applies the effect of an op that started when the latest version was `start`.
    pub fn apply(&mut self, effect: Effect, start: u64) {
        let commits = effect.table.is_some();
        self.model.apply(effect);
        if commits {
            let made = start + 1..=self.version();
            self.versions.insert(self.model.clock, made);
        }
    }

    /// A filter on the model's table, as SQL.
    pub fn sql(&self, filter: &Predicate) -> Result<String> {
        Ok(sql::predicate(filter, &self.model.table.schema, "")?)
    }

    pub fn optional_sql(&self, filter: Option<&Predicate>) -> Result<Option<String>> {
        filter.map(|filter| self.sql(filter)).transpose()
    }

    /// Reads with the fault disarmed, since a fault is aimed at the op's own requests.
    pub fn unfaulted<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let fault = self.script().swap_fault(None);
        let result = read(self);
        self.script().swap_fault(fault);
        result
    }

    /// Works on another table and handle, then goes back to the case's own.
    pub fn with_table<T>(
        &mut self,
        table: Arc<Table>,
        handle: Dataset,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let table = replace(&mut self.model.table, table);
        let handle = self.dataset.replace(handle);
        let result = work(self);
        (self.model.table, self.dataset) = (table, handle);
        result
    }

    /// A scan of the current version that returns blobs as their bytes.
    pub fn scanner(&self) -> Verdict<Scanner> {
        let mut scanner = self.handle()?.scan();
        if self.model.table.has_blobs() {
            scanner.blob_handling(BlobHandling::AllBinary);
        }
        Ok(scanner)
    }

    /// Runs a request to Lance. A panic on any thread meanwhile outranks its result.
    pub fn call<T>(&mut self, request: impl Future<Output = lance::Result<T>>) -> Result<T> {
        let mut result = None;
        self.drive(Box::pin(async { result = Some(request.await) }))?;
        let result = result.ok_or_else(|| Mismatch::harness("a request ended with no result"))?;
        result.map_err(|error| self.failure(&error))
    }

    /// With an external manifest store, Lance calls the result of each commit that it refuses unknown
    /// (`CommitHandler::is_version_not_found_definitive`). It is judged as the refusal that it is.
    fn failure(&self, error: &lance::Error) -> Failure {
        let is_refusal = error.is_commit_status_unknown()
            && self.model.settings.external_manifest_store
            && !self.script().has_fired();
        let cause = error.source().and_then(first_of_lance);
        cause.filter(|_| is_refusal).unwrap_or(error).into()
    }

    /// Runs a request on the current handle, and keeps the handle as the request left it.
    pub fn change<T>(
        &mut self,
        request: impl AsyncFnOnce(&mut Dataset) -> lance::Result<T>,
    ) -> Result<T> {
        let mut dataset = self.handle()?;
        let result = self.call(request(&mut dataset));
        self.dataset = Some(dataset);
        result
    }

    /// Runs a request that has no Lance beneath it, so its time is the fuzzer's own.
    pub fn call_oracle<T>(&mut self, request: impl Future<Output = lance::Result<T>>) -> Result<T> {
        let before = (self.stats.lance_seconds, self.stats.lance_cpu_seconds);
        let result = self.call(request);
        (self.stats.lance_seconds, self.stats.lance_cpu_seconds) = before;
        result
    }

    fn drive(&mut self, request: Pin<Box<dyn Future<Output = ()> + '_>>) -> Verdict {
        // A request may wait for ever on a task that has panicked.
        let panicked = async {
            while !panics::is_pending() {
                tokio::time::sleep(PANIC_POLL).await;
            }
        };
        let race = async {
            tokio::select! { biased; () = request => (), () = panicked => () }
        };
        let (start, cpu) = (Instant::now(), usage::cpu_seconds());
        // The hook has recorded whatever unwinds to here.
        let _ = catch_unwind(AssertUnwindSafe(|| self.runtime.block_on(race)));
        self.stats.lance_seconds += start.elapsed().as_secs_f64();
        self.stats.lance_cpu_seconds += usage::cpu_seconds() - cpu;
        panics::take().map_or(Ok(()), Err)
    }
}
