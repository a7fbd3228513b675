// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Supervises plain libFuzzer workers for a bounded time.
//!
//! libFuzzer replays all of its corpus before it mutates, which at a few cases a second would eat
//! a short budget. So each worker gets a share that it can replay in a fraction of the time left,
//! and a folder of its own, from which the supervisor moves all that is new to safety every second.

mod harvest;
mod worker;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use lance_fuzz_model::op::Family;
use lance_fuzz_model::protocol::{Build, Task};
use tempfile::TempDir;

use self::harvest::{Death, Harvest};
use self::worker::Worker;
use crate::clock::{self, Deadline, POLL};
use crate::console::Progress;
use crate::corpus::reach::Reach;
use crate::out::Out;
use crate::report::Fuzzing;
use crate::suite::Suite;
use crate::target::Target;
use crate::{corpus, files};

const HARVEST_INTERVAL: Duration = Duration::from_secs(1);
/// Corpus entries given to a worker for each second left: about a quarter of what it can run.
const SEEDS_PER_SECOND: f64 = 0.5;
/// Workers in a row that may end without running a case.
const MAX_FALSE_STARTS: usize = 5;
/// A process has one set of knobs, so workers are replaced after this share of a long run.
const TERMS: u32 = 3;
const SHORTEST_TERM: Duration = Duration::from_secs(4 * 60);
const PLOT_POINTS: u32 = 200;

pub struct Plan {
    pub build: Build,
    pub time: Duration,
    pub jobs: usize,
    pub seed: u64,
    pub focus: Option<Family>,
    pub task: Task,
    /// Read, and added to.
    pub corpus: PathBuf,
    /// Only read.
    pub seeds: Vec<PathBuf>,
}

pub struct Campaign<'a> {
    plan: &'a Plan,
    target: &'a Target,
    /// The bugs that mute, as the workers read them.
    crashes: TempDir,
    out: &'a Out,
    harvest: Harvest<'a>,
    reach: Reach,
    workers: Vec<Worker>,
    /// The corpus in random order. Workers take from the front, and put back at the end.
    pool: Vec<PathBuf>,
    /// Cut when a worker dies among its seeds, or one fatal entry could stop every start.
    max_share: usize,
    false_starts: usize,
    start: Instant,
    /// Holds the counts of the workers that have ended.
    result: Fuzzing,
}

impl<'a> Campaign<'a> {
    /// Also takes in what the workers of a killed run left behind.
    pub fn new(plan: &'a Plan, target: &'a Target, suite: &Suite, out: &'a Out) -> Result<Self> {
        files::create_folder(&plan.corpus)?;
        let mut harvest = Harvest::new(out, plan);
        harvest.recover()?;
        let mut pool = match plan.task == Task::Blind {
            true => Vec::new(),
            false => corpus::list(plan.seeds.iter().chain([&plan.corpus]))?,
        };
        pool.sort_by_cached_key(|path| mix(plan.seed, path.file_name()));
        let crashes = target.scratch.subfolder()?;
        suite.gather_in(crashes.path().to_owned())?;
        let campaign = Self {
            plan,
            target,
            crashes,
            out,
            harvest,
            reach: Reach::new(target)?,
            workers: Vec::new(),
            max_share: usize::MAX,
            false_starts: 0,
            start: Instant::now(),
            result: Fuzzing::new(plan, pool.len()),
            pool,
        };
        campaign.check_disks()?;
        Ok(campaign)
    }

    /// Fuzzes until the time is up or `is_enough` says so. A failure ends it early, and is recorded
    /// rather than returned, since what was found until then must still be reported.
    pub fn run(mut self, mut is_enough: impl FnMut() -> bool) -> Fuzzing {
        let mut errors = vec![self.supervise(&mut is_enough)];
        errors.extend(self.dismiss_workers());
        errors.push(self.reach.catch_up());
        self.plot();
        self.result.seconds = self.start.elapsed().as_secs_f64();
        self.result.edges = self.reach.ledger.edges;
        self.result.states = self.reach.ledger.states;
        self.result.corpus_added = self.harvest.added.len();
        self.result.was_interrupted = clock::is_interrupted();
        let errors = errors.into_iter().filter_map(Result::err);
        let problems = &mut self.result.problems;
        problems.extend(errors.map(|error| format!("{error:#}")));
        problems.dedup();
        self.result
    }

    fn dismiss_workers(&mut self) -> Vec<Result<()>> {
        self.workers.iter_mut().for_each(Worker::stop);
        let workers = std::mem::take(&mut self.workers);
        workers.into_iter().map(|it| self.retire(it)).collect()
    }

    fn supervise(&mut self, is_enough: &mut impl FnMut() -> bool) -> Result<()> {
        let deadline = Deadline::after(self.plan.time);
        let mut progress = Progress::start();
        let (mut harvested, mut plotted) = (Instant::now(), Instant::now());
        self.plot();
        let length = (self.plan.time / TERMS).max(SHORTEST_TERM);
        let mut term = deadline.within(length);
        while !deadline.has_passed() {
            if term.has_passed() && !deadline.has_passed() {
                term = deadline.within(length);
                self.dismiss_workers().into_iter().collect::<Result<()>>()?;
            }
            self.replace_the_dead(term)?;
            thread::sleep(POLL);
            if harvested.elapsed() < HARVEST_INTERVAL {
                continue;
            }
            harvested = Instant::now();
            for worker in &self.workers {
                self.harvest.take(&worker.folder, false)?;
            }
            self.reach.catch_up()?;
            self.check_disks()?;
            progress.show(self.progress_line());
            if plotted.elapsed() >= self.plan.time / PLOT_POINTS {
                plotted = Instant::now();
                self.plot();
            }
            if is_enough() {
                break;
            }
        }
        Ok(())
    }

    fn replace_the_dead(&mut self, deadline: Deadline) -> Result<()> {
        for index in (0..self.workers.len()).rev() {
            if let Some(status) = self.workers[index].exit_status()? {
                let worker = self.workers.swap_remove(index);
                let examined = self.examine(&worker, status);
                self.retire(worker).and(examined)?;
            } else if self.workers[index].is_frozen() {
                let mut worker = self.workers.swap_remove(index);
                worker.stop();
                self.blame_ourselves("a worker froze, and was replaced".to_owned());
                self.retire(worker)?;
            }
        }
        while self.workers.len() < self.plan.jobs {
            self.start_worker(deadline)?;
        }
        Ok(())
    }

    fn start_worker(&mut self, deadline: Deadline) -> Result<()> {
        let already_pooled = self.pool.len() - self.result.corpus_size;
        self.pool
            .extend_from_slice(&self.harvest.added[already_pooled..]);
        let affordable = (deadline.left().as_secs_f64() * SEEDS_PER_SECOND).ceil() as usize;
        let share = affordable.min(self.max_share).min(self.pool.len());
        let seed = mix(self.plan.seed, self.result.workers_started);
        let (plan, ledger, seeds) = (self.plan, self.reach.path(), &self.pool[..share]);
        let crashes = &std::path::absolute(self.crashes.path())?;
        let worker = Worker::start(plan, self.target, crashes, self.out, ledger, seeds, seed)?;
        self.workers.push(worker);
        self.pool.rotate_left(share);
        self.result.workers_started += 1;
        Ok(())
    }

    /// Keeps the case that a worker died in. libFuzzer's exit status decides nothing.
    fn examine(&mut self, worker: &Worker, status: ExitStatus) -> Result<()> {
        // A disk that has filled up kills workers through no fault of Lance's.
        self.check_disks()?;
        let cases = worker.stats().cases;
        self.max_share = match cases <= worker.seeds as u64 {
            true => worker.seeds / 2,
            false => self.max_share.saturating_mul(2).max(1),
        };
        let death = self.harvest.take_death(&worker.folder, status)?;
        let words = worker.last_words(status);
        self.false_starts = match death == Death::Finding || cases > 0 {
            true => 0,
            false => self.false_starts + 1,
        };
        ensure!(
            self.false_starts < MAX_FALSE_STARTS,
            "workers end before they run a case: {words}"
        );
        match death {
            Death::Fault => self.result.stats.harness_faults += 1,
            Death::BetweenCases if !status.success() => {
                self.blame_ourselves(format!("a worker died between cases: {words}"));
            }
            Death::Finding | Death::BetweenCases => {}
        }
        Ok(())
    }

    fn blame_ourselves(&mut self, cause: String) {
        self.result.stats.harness_faults += 1;
        self.result.stray_death.get_or_insert(cause);
    }

    fn retire(&mut self, worker: Worker) -> Result<()> {
        self.result.stats.add(&worker.stats());
        self.harvest.take(&worker.folder, true)
    }

    fn check_disks(&self) -> Result<()> {
        let (out, scratch) = (self.out.folder(), self.target.scratch.path());
        let mut folders = [out, &self.plan.corpus, scratch].into_iter();
        folders.try_for_each(|folder| self.target.ensure_room_in(folder))
    }

    fn plot(&mut self) {
        let seconds = (self.start.elapsed().as_secs_f64() * 10.0).round() / 10.0;
        self.result.edges_over_time[0].push((seconds, self.reach.ledger.edges));
    }

    fn progress_line(&self) -> String {
        let mut stats = self.result.stats.clone();
        self.workers.iter().for_each(|it| stats.add(&it.stats()));
        let elapsed = self.start.elapsed();
        format!(
            "{} of {} | {} cases, {:.1}/s | {} edges | {} new in corpus | {} to triage | {} known",
            humantime::format_duration(Duration::from_secs(elapsed.as_secs())),
            humantime::format_duration(self.plan.time),
            stats.cases,
            stats.cases as f64 / elapsed.as_secs_f64(),
            self.reach.ledger.edges,
            self.harvest.added.len(),
            self.harvest.findings,
            stats.known_hits.values().sum::<u64>(),
        )
    }
}

fn mix(seed: u64, value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seed, value).hash(&mut hasher);
    hasher.finish()
}
