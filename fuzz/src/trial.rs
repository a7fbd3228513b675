// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One case's dataset, runtime and model, and the one place where Lance is called.

use std::collections::BTreeMap;
use std::error::Error;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::time::{Duration, Instant};

use lance::Dataset;
use lance::dataset::scanner::Scanner;
use lance_core::datatypes::BlobHandling;
use lance_fuzz_model::Settings;
use lance_fuzz_model::check::outcome;
use lance_fuzz_model::expect::refusal::ErrorKind;
use lance_fuzz_model::expect::{Effect, Misfit, Model};
use lance_fuzz_model::feedback::states::Tour;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::mark::Tick;
use lance_fuzz_model::protocol::Stats;
use lance_fuzz_model::types::Name;
use tokio::runtime::Runtime;

use crate::ops::commit::Waiting;
use crate::process::{panics, usage};
use crate::sabotage::Sabotage;
use crate::store::Store;

/// Frames are larger in this build than in a release, where the default would do.
const STACK_BYTES: usize = 16 << 20;
const PANIC_POLL: Duration = Duration::from_millis(250);

pub struct Trial {
    pub model: Model,
    pub stats: Stats,
    pub tour: Tour,
    /// False only in the baseline of `bench`.
    pub is_checked: bool,
    /// What is done to the current step's results, if anything was asked for.
    pub sabotage: Sabotage,
    pub dataset: Option<Dataset>,
    /// The versions that the op of each tick made. If none, the range is empty and ends at the latest.
    pub versions: BTreeMap<Tick, RangeInclusive<u64>>,
    /// The staged ops, by name.
    pub waiting: BTreeMap<Name, Waiting>,
    pub history: crate::ops::history::Trail,

    pub wal: crate::ops::mem_wal::Writers,
    // The runtime stops before the store's folder goes.
    runtime: Runtime,
    pub store: std::sync::Arc<Store>,
}

/// Why a request gave no result.
pub enum Failure {
    /// An error from Lance, which the model may allow.
    Lance(ErrorKind, String),
    Found(Mismatch),
}

impl Failure {
    /// For a request that nothing may refuse.
    pub fn in_check(self, check: Check) -> Mismatch {
        match self {
            Self::Lance(_, message) => outcome::unexpected_error(check, &message),
            Self::Found(mismatch) => mismatch,
        }
    }
}

impl From<Mismatch> for Failure {
    fn from(mismatch: Mismatch) -> Self {
        Self::Found(mismatch)
    }
}

/// The model has accepted the op by the time the driver sees it.
impl From<Misfit> for Failure {
    fn from(misfit: Misfit) -> Self {
        Self::Found(Mismatch::harness(misfit))
    }
}

impl From<lance::Error> for Failure {
    fn from(error: lance::Error) -> Self {
        let message = error.to_string();
        match is_the_machines(&message) {
            true => Self::Found(Mismatch::harness(message)),
            false => Self::Lance(kind_of(&error), message),
        }
    }
}

/// A full disk, a quota, or no file handles left.
fn is_the_machines(message: &str) -> bool {
    let codes = [
        libc::ENOSPC,
        libc::EDQUOT,
        libc::EFBIG,
        libc::EMFILE,
        libc::ENFILE,
    ];
    codes.iter().any(|code| {
        message.contains(&format!("(os error {code})"))
            || message.contains(&format!("Os {{ code: {code},"))
    })
}

/// One of Lance's errors that passes through a DataFusion stream comes out as `External`.
fn unwrapped(error: &lance::Error) -> &lance::Error {
    let Some(source) = error.external_source() else {
        return error;
    };
    let outermost: &(dyn Error + 'static) = source.as_ref();
    let mut causes = std::iter::successors(Some(outermost), |cause| (*cause).source());
    causes
        .find_map(|cause| cause.downcast_ref())
        .map_or(error, unwrapped)
}

/// Goes by the name of the variant, past any `Shared` around it. A `match` would stop the whole
/// driver from compiling on a Lance that lacks one of them.
fn kind_of(error: &lance::Error) -> ErrorKind {
    let debug = format!("{:?}", unwrapped(error));
    let inner = debug.trim_start_matches("Shared { source: ");
    let variant = inner.split([' ', '(']).next();
    serde_json::from_value(variant.into()).unwrap_or(ErrorKind::Other)
}

impl Trial {
    pub fn new(settings: &Settings) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_stack_size(STACK_BYTES)
            .enable_time()
            .build()?;
        Ok(Self {
            model: Model::new(settings),
            stats: Stats::default(),
            tour: Tour::default(),
            is_checked: true,
            sabotage: Sabotage::default(),
            dataset: None,
            versions: BTreeMap::new(),
            waiting: BTreeMap::new(),
            history: Default::default(),
            wal: Default::default(),
            runtime,
            store: Store::new(settings.storage)?.into(),
        })
    }

    /// A copy of the current handle, which shares its caches.
    pub fn handle(&self) -> Result<Dataset, Mismatch> {
        self.dataset
            .clone()
            .ok_or_else(|| Mismatch::harness("no dataset is open"))
    }

    /// The number of the current handle's version, or 0 before there is a table.
    pub fn version(&self) -> u64 {
        self.dataset.as_ref().map_or(0, |it| it.manifest().version)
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

    /// For what a check reads before the op's own request, at which any fault is aimed.
    pub fn unfaulted<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let fault = self.store.memory.script().swap_fault(None);
        let result = read(self);
        self.store.memory.script().swap_fault(fault);
        result
    }

    /// A scan of the current version that returns blobs as their bytes.
    pub fn scanner(&self) -> Result<Scanner, Mismatch> {
        Ok(self.scanner_of(&self.handle()?))
    }

    pub fn scanner_of(&self, dataset: &Dataset) -> Scanner {
        let mut scanner = dataset.scan();
        if self.model.table.has_blobs() {
            scanner.blob_handling(BlobHandling::AllBinary);
        }
        scanner
    }

    /// Runs a request to Lance. A panic on any thread meanwhile outranks its result.
    pub fn call<T>(
        &mut self,
        request: impl Future<Output = lance::Result<T>>,
    ) -> Result<T, Failure> {
        let mut result = None;
        self.drive(Box::pin(async { result = Some(request.await) }))?;
        Ok(result.ok_or_else(|| Mismatch::harness("a request ended with no result"))??)
    }

    /// Runs a request that has no Lance beneath it, so its time is the fuzzer's own.
    pub fn call_oracle<T>(
        &mut self,
        request: impl Future<Output = lance::Result<T>>,
    ) -> Result<T, Failure> {
        let before = (self.stats.lance_seconds, self.stats.lance_cpu_seconds);
        let result = self.call(request);
        (self.stats.lance_seconds, self.stats.lance_cpu_seconds) = before;
        result
    }

    fn drive(&mut self, request: Pin<Box<dyn Future<Output = ()> + '_>>) -> Result<(), Mismatch> {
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
