// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! libFuzzer's callback: takes an input, and says whether the corpus should keep it.

use std::fmt;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use arbitrary::{Arbitrary, Unstructured};
use lance_fuzz_model::format::describe;
use lance_fuzz_model::format::text::{self, ParseError};
use lance_fuzz_model::{Case, generate};
use lance_fuzz_protocol::{Stats, Task};
use libfuzzer_sys::Corpus;

use super::execution::{execute, save};
use super::mode::{mode, stamped};
use super::report::INPUT;
use super::steering::Steering;
use super::{counters, env, lock, mutation, say, worker};
use crate::areas;
use crate::build_info::release;

/// At most one run in this many is a rerun. Beyond that, a case whose new edges may be noise is
/// dropped, and a later case gets the credit for them.
const RERUN_ONE_IN: u64 = 20;
const RERUNS_AT_FIRST: u64 = 5;

static PROGRESS: LazyLock<Mutex<(Stats, Steering)>> = LazyLock::new(Mutex::default);

/// libFuzzer's bytes as a case. cargo-fuzz prints a failing input's `Debug` form.
pub struct Input(Result<Case, ParseError>);

impl Input {
    pub(super) fn of(bytes: &[u8]) -> Self {
        // With no corpus, libFuzzer makes up a byte to start from.
        if mode().task == Task::Repeat && text::is_raw(bytes) {
            return Self(Ok(Case::default()));
        }
        Self(mutation::last_made(bytes).map_or_else(|| generate::decode(bytes, release()), Ok))
    }
}

impl<'a> Arbitrary<'a> for Input {
    /// Every run starts with the empty input, so a finding in it would stop them all.
    fn size_hint(_: usize) -> (usize, Option<usize>) {
        (1, None)
    }

    fn arbitrary(u: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::of(u.bytes(u.len())?))
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(case) => f.write_str(&describe::case(case)),
            Err(error) => write!(f, "not a case: {error}"),
        }
    }
}

/// From here on, a feature is new only if no worker with this ledger has had it.
pub(super) fn share_novelty(ledger: &Path) {
    let (_, steering) = &mut *lock(&PROGRESS);
    *steering = Steering::sharing(ledger);
}

pub fn fuzz(input: Input) -> Corpus {
    let is_kept = try_out(input);
    // libFuzzer's merge takes no notice of a rejection.
    if let (Some(worker), Task::Merge { .. }) = (&mode().worker, &mode().task) {
        worker::save_verdict(&worker.folder, is_kept);
    }
    match is_kept && own_corpus().is_none() {
        true => Corpus::Keep,
        false => Corpus::Reject,
    }
}

/// A campaign's worker chooses its own parents, and libFuzzer takes long to add to its corpus.
fn own_corpus() -> Option<&'static Path> {
    let worker = mode()
        .worker
        .as_ref()
        .filter(|worker| worker.task == Task::Guided);
    worker.map(|worker| &*worker.folder)
}

fn try_out(Input(read): Input) -> bool {
    let case = match read {
        Ok(case) => stamped(case),
        Err(error) => {
            say(format_args!("an input is skipped: {error}"));
            return false;
        }
    };
    // This build cannot tell what such an entry reaches, so it must not prune it.
    if matches!(mode().task, Task::Merge { .. }) && areas::first_lacking(&case).is_some() {
        return true;
    }
    env::enter(&case.settings.env);
    if mode().worker.is_none() {
        *lock(&INPUT) = Some(case.clone());
    }
    let (totals, steering) = &mut *lock(&PROGRESS);
    let case = areas::strip(case, totals);
    let is_kept = is_worth_keeping(&case, totals, steering);

    if let Some(folder) = own_corpus().filter(|_| is_kept && mutation::has_begun()) {
        worker::save_entry(folder, &case);
    }
    totals.kept += u64::from(is_kept);
    save(totals);
    is_kept
}

/// Runs the case, and again if its novelty is in doubt.
fn is_worth_keeping(case: &Case, totals: &mut Stats, steering: &mut Steering) -> bool {
    let (features, is_sound) = execute(case, totals);
    let has_budget = totals.reruns <= RERUNS_AT_FIRST + totals.cases / RERUN_ONE_IN;
    let mut rerun = || {
        totals.reruns += 1;
        counters::clear();
        let (features, _) = execute(case, totals);
        features
    };
    let is_kept = match mode().task {
        Task::Merge { least } => steering.judge(&features, least, || Some(rerun())),
        // The children of a case that ended early would mostly end on the same bug.
        Task::Guided | Task::Mutate | Task::Repeat if is_sound => match mutation::has_begun() {
            true => steering.judge(&features, 1, || has_budget.then(&mut rerun)),
            false => true,
        },
        _ => false,
    };
    steering.enter(&features, is_kept);
    if is_kept && own_corpus().is_none() {
        counters::show(&features);
    }
    is_kept
}
