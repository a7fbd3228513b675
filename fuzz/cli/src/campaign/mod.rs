// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Supervises plain libFuzzer workers for a bounded time.
//!
//! libFuzzer replays all of its corpus before it mutates, which at a few cases a second would use up
//! a short run. So each worker gets a share that it can replay in a fraction of the time left, and
//! a folder of its own, from which the supervisor collects what is new every second.

mod collect;
mod plan;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::thread;
use std::time::{Instant, SystemTime};

use humantime::format_duration;
use lance_fuzz_protocol as protocol;
use lance_fuzz_protocol::{STATS_FILE, Stats, Task};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub use self::plan::Plan;
use crate::clock::POLL;
use crate::console::Progress;
use crate::out::PENDING;
use crate::prelude::*;
use crate::report::Figures;
use crate::target::libfuzzer::{self, LedgerReader};
use crate::target::lines::Lines;
use crate::triage::Triage;

const COLLECT_INTERVAL: Duration = Duration::from_secs(1);
/// Corpus entries given to a worker for each second left: about a quarter of what it can run. Each
/// was kept for lines that few cases reach.
const SEEDS_PER_SECOND: f64 = 2.0;
/// Workers in a row that may end without running a case.
const MAX_FALSE_STARTS: usize = 5;
/// Lance reads its environment variables once in a process. So that they vary, a long run has this
/// many generations of workers.
const GENERATIONS: u32 = 3;
const MIN_GENERATION_TIME: Duration = Duration::from_secs(4 * 60);
const PLOT_POINTS: u32 = 200;

/// Is called when there are new findings, and says whether those are enough. The workers and the
/// clock stand still meanwhile.
pub type Watch<'a> = &'a mut dyn FnMut(&Stats) -> Result<bool>;

struct Worker {
    libfuzzer: libfuzzer::Worker,
    /// Links to the corpus entries that it replays before it mutates.
    _seeds: TempDir,
    seed_count: usize,
    /// When its counts last changed, and how long we have polled it since.
    idle: (Option<SystemTime>, Duration),
    /// It has reported a hang or a memory finding, after which it exits.
    is_exiting: bool,
}

impl Worker {
    /// Whether it is stopped, or has finished no case for too long. Call it once a poll.
    fn is_frozen(&mut self, timeout: Duration) -> bool {
        let counted = self.libfuzzer.folder.join(STATS_FILE).metadata();
        let counted = counted.and_then(|file| file.modified()).ok();
        self.idle = match self.idle {
            (last, idle) if last == counted => (last, idle + POLL),
            _ => (counted, Duration::ZERO),
        };
        self.libfuzzer.process.is_frozen() || self.idle.1 > timeout
    }
}

pub struct Campaign<'a> {
    plan: &'a Plan<'a>,
    /// It has the target, the suite and the output folder.
    triage: &'a Triage,
    settings: protocol::Worker,
    reached: LedgerReader,
    /// For the files that its workers share.
    _folder: TempDir,
    workers: Vec<Worker>,
    /// The corpus, the best first. Workers take from the front, and put back at the end.
    pool: Vec<PathBuf>,
    /// Lowered when a worker dies among its seeds, or one fatal entry could stop every start.
    max_seeds: usize,
    false_starts: usize,
    /// Cases that ended their worker, which therefore did not count them.
    fatal_cases: u64,
    start: Instant,
    /// Holds the counts of the workers that have ended.
    figures: Figures,
}

impl<'a> Campaign<'a> {
    /// Also collects what the workers of a killed run left behind.
    pub fn new(plan: &'a Plan<'a>, triage: &'a Triage) -> Result<Self> {
        let Triage { target, out, .. } = triage;
        fs_err::create_dir_all(&plan.corpus)?;
        let mut pool = plan.entries.clone();
        for folder in out.worker_folders()? {
            pool.extend(collect::everything(&folder, out, &plan.corpus)?);
        }
        pool.retain(|_| plan.task != Task::Blind);

        let mut settings = libfuzzer::settings(target, &triage.suite, plan.task.clone())?;
        settings.focus = plan.focus;
        if plan.task == Task::Guided {
            let warn = |error| note(format!("warning: the run is not guided: {error:#}"));
            settings.lines = Lines::file(target).map_err(warn).ok();
        }
        let folder = target.scratch.subfolder()?;
        if let Some(aim) = plan.aim {
            let file = settings.aim.insert(folder.path().join("aim.json"));
            files::write(file, serde_json::to_vec(&aim.for_workers())?)?;
        }
        settings.s3_port = plan.is_on_s3.then(|| target.s3_port()).transpose()?;
        let campaign = Self {
            plan,
            triage,
            reached: LedgerReader::create(folder.path(), &mut settings)?,
            _folder: folder,
            settings,
            workers: Vec::new(),
            max_seeds: usize::MAX,
            false_starts: 0,
            fatal_cases: 0,
            start: Instant::now(),
            figures: Figures {
                jobs: plan.jobs,
                seeds: vec![plan.seed],
                focus: plan.focus,
                is_blind: plan.task == Task::Blind,
                edges_over_time: vec![vec![(0.0, 0)]],
                corpus_size: pool.len(),
                ..Figures::new(target)
            },
            pool,
        };
        campaign.check_disks().map(|()| campaign)
    }

    /// Fuzzes until the time is up or `watch` has had enough. An error ends it early, and is recorded
    /// rather than returned, since what was found until then must still be reported.
    pub fn run(mut self, watch: Option<Watch<'_>>) -> Figures {
        let results = [
            self.supervise(watch),
            self.stop_all(),
            self.measure(),
            self.report_aim(),
        ];
        let errors = results.into_iter().filter_map(Result::err);
        self.figures.problems = errors.map(|error| format!("{error:#}")).dedup().collect();
        self.figures.was_interrupted = clock::is_interrupted();
        self.figures
    }

    fn supervise(&mut self, mut watch: Option<Watch<'_>>) -> Result<()> {
        let mut watched = 0;
        let (mut deadline, progress) = (Deadline::after(self.plan.time), Progress::start());
        let lifetime = (self.plan.time / GENERATIONS).max(MIN_GENERATION_TIME);
        let mut generation = deadline.within(lifetime);
        let (mut collected, mut plotted) = (Instant::now(), Instant::now());
        while !deadline.has_passed() {
            if generation.has_passed() && !deadline.has_passed() {
                generation = deadline.within(lifetime);
                self.stop_all()?;
            }
            self.retire_dead_workers()?;
            let cases_left = self.cases_left();
            if cases_left == Some(0) {
                break;
            }
            while self.workers.len() < self.figures.jobs {
                self.start_worker(generation, cases_left)?;
            }
            thread::sleep(POLL);
            for worker in &mut self.workers {
                worker.is_exiting |= collect::findings(&worker.libfuzzer.folder, &self.triage.out)?;
            }
            if let Some(watch) = &mut watch
                && let pending = self.pending()?
                && pending > watched
            {
                let left = [deadline, generation].map(Deadline::left);
                self.signal(Signal::STOP)?;
                if watch(&self.stats())? {
                    break;
                }
                self.signal(Signal::CONT)?;
                ([deadline, generation], watched) = (left.map(Deadline::after), pending);
            }
            if collected.elapsed() < COLLECT_INTERVAL {
                continue;
            }
            collected = Instant::now();
            for worker in &self.workers {
                let folder = &worker.libfuzzer.folder;
                self.pool
                    .extend(collect::corpus_entries(folder, &self.plan.corpus)?);
            }
            self.reached.catch_up()?;
            self.check_disks()?;
            progress.show(self.progress_line()?);
            if plotted.elapsed() >= self.plan.time / PLOT_POINTS {
                plotted = Instant::now();
                self.measure()?;
            }
        }
        Ok(())
    }

    fn signal(&self, signal: Signal) -> Result<()> {
        let mut children = self
            .workers
            .iter()
            .map(|worker| &worker.libfuzzer.process.child);
        Ok(children.try_for_each(|child| kill_process(Pid::from_child(child), signal))?)
    }

    fn pending(&self) -> Result<usize> {
        Ok(files::ron_files(&self.triage.out.join(PENDING))?.len())
    }

    /// Of the workers that have ended and of those that run.
    fn stats(&self) -> Stats {
        let mut stats = self.figures.stats.clone();
        for worker in &self.workers {
            stats.add(&worker.libfuzzer.stats());
        }
        stats
    }

    fn cases_left(&self) -> Option<u64> {
        let left = |most: u64| most.saturating_sub(self.stats().cases + self.fatal_cases);
        self.plan.cases.map(left)
    }

    fn retire_dead_workers(&mut self) -> Result<()> {
        // libFuzzer gives up on a case before we do.
        let timeout = self.triage.target.case_timeout() + self.triage.target.step_timeout();
        for index in (0..self.workers.len()).rev() {
            let process = &mut self.workers[index].libfuzzer.process;
            if let Some(status) = process.child.try_wait()? {
                let mut worker = self.workers.swap_remove(index);
                let examined = self.examine_death(&mut worker, status.success());
                self.retire(worker).and(examined)?;
            } else if self.workers[index].is_frozen(timeout) {
                let worker = self.workers.swap_remove(index);
                self.record_fault("a worker froze, and was replaced".to_owned());
                self.retire(worker)?;
            }
        }

        Ok(())
    }

    fn start_worker(&mut self, deadline: Deadline, cases_left: Option<u64>) -> Result<()> {
        let Triage { target, out, .. } = self.triage;
        let affordable = (deadline.left().as_secs_f64() * SEEDS_PER_SECOND).ceil() as usize;
        let runs = cases_left.map(|left| left.div_ceil(self.figures.jobs as u64));
        let affordable = runs.map_or(affordable, |runs| affordable.min(runs.div_ceil(2) as usize));
        let seed_count = affordable.min(self.max_seeds).min(self.pool.len());
        let (folder, seeds) = (out.new_worker_folder()?, target.scratch.subfolder()?);
        // The workers that start together take turns, so that each has some of the best.
        let starting = self.figures.jobs - self.workers.len();
        let share = self
            .pool
            .iter()
            .step_by(starting)
            .take(seed_count)
            .cloned()
            .collect_vec();
        let taken = BTreeSet::from_iter(&share);
        self.pool.sort_by_key(|path| taken.contains(path));
        let list = libfuzzer::list_of_links(seeds.path(), &share)?;

        // To libFuzzer, 0 means a seed from the clock.
        let seed = mix(self.plan.seed, self.figures.workers_started) % i32::MAX as u64 + 1;
        let seed = format!("-seed={seed}");
        // libFuzzer counts its empty input, and the one that stands in for an empty corpus.
        let runs =
            runs.map(|runs| format!("-runs={}", runs.saturating_add(2).min(i32::MAX as u64)));
        let flags = std::iter::once(seed).chain(runs).map(Into::into);
        let args = Vec::from_iter(flags.chain(list));
        self.workers.push(Worker {
            libfuzzer: libfuzzer::Worker::start(target, self.settings.clone(), &folder, &args)?,
            _seeds: seeds,
            seed_count: share.len(),
            idle: (None, Duration::ZERO),
            is_exiting: false,
        });
        self.figures.workers_started += 1;
        Ok(())
    }

    /// Keeps the case that a worker died in, and decides whose fault the death was.
    fn examine_death(&mut self, worker: &mut Worker, is_success: bool) -> Result<()> {
        // A disk that has filled up kills workers through no fault of Lance's.
        self.check_disks()?;
        let (out, dead) = (&self.triage.out, &mut worker.libfuzzer);
        let (cases, cause) = (dead.stats().cases, dead.process.cause_of_death());
        self.max_seeds = match cases <= worker.seed_count as u64 {
            true => worker.seed_count / 2,
            false => self.max_seeds.saturating_mul(2).max(1),
        };
        let output = cause.actual.clone();
        let mut is_finding = collect::findings(&dead.folder, out)? || worker.is_exiting;
        match dead.running_case() {
            _ if is_finding => {}
            Some(case) => {
                let finding = cause.in_step(&case, case.ops.len());
                is_finding = finding.kind != Kind::HarnessFault;
                self.figures.stats.harness_faults += u64::from(!is_finding);
                Artifact::new(case, Some(finding)).store(&out.join(PENDING))?;
            }
            None if is_success => {}
            None => self.record_fault(format!("a worker died between cases: {output}")),
        }
        self.fatal_cases += u64::from(is_finding && !is_success);
        self.false_starts = match is_finding || cases > 0 {
            true => 0,
            false => self.false_starts + 1,
        };
        let may_go_on = self.false_starts < MAX_FALSE_STARTS;
        ensure!(may_go_on, "workers end before they run a case: {output}");
        Ok(())
    }

    fn record_fault(&mut self, cause: String) {
        self.figures.stats.harness_faults += 1;
        self.figures.stray_death.get_or_insert(cause);
    }

    /// Every worker is retired, even if that fails for one.
    fn stop_all(&mut self) -> Result<()> {
        let workers = std::mem::take(&mut self.workers).into_iter();
        let results = workers.map(|worker| self.retire(worker)).collect_vec();
        results.into_iter().collect()
    }

    fn retire(&mut self, mut worker: Worker) -> Result<()> {
        worker.libfuzzer.process.stop();
        self.figures.stats.add(&worker.libfuzzer.stats());
        let (folder, out) = (&worker.libfuzzer.folder, &self.triage.out);
        self.pool
            .extend(collect::everything(folder, out, &self.plan.corpus)?);
        Ok(())
    }

    fn check_disks(&self) -> Result<()> {
        self.triage.target.ensure_room_in(&self.triage.out.folder)?;
        self.triage.target.ensure_room_in(&self.plan.corpus)?;
        self.triage.target.ensure_room()
    }

    /// Brings the figures up to date, and adds a point to the plot of edges.
    fn measure(&mut self) -> Result<()> {
        self.reached.catch_up()?;
        let (figures, ledger) = (&mut self.figures, &self.reached.ledger);
        figures.seconds = self.start.elapsed().as_secs_f64();
        (figures.edges, figures.states) = (ledger.edges, ledger.states);
        figures.corpus_added = self.pool.len() - figures.corpus_size;
        figures.edges_over_time[0].push(((figures.seconds * 10.0).round() / 10.0, ledger.edges));
        Ok(())
    }

    fn report_aim(&mut self) -> Result<()> {
        let (cases, edges) = (
            std::mem::take(&mut self.figures.stats.aim_cases),
            self.reached.ledger.reached_edges(),
        );
        self.figures.aim = self
            .plan
            .aim
            .map(|aim| aim.report(&cases, edges))
            .transpose()?;
        Ok(())
    }

    fn progress_line(&self) -> Result<String> {
        let (stats, elapsed) = (self.stats(), self.start.elapsed());
        Ok(format!(
            "{} of {} | {} cases, {:.1}/s | {} edges | {} new in corpus | {} to triage | {} known",
            format_duration(Duration::from_secs(elapsed.as_secs())),
            format_duration(self.plan.time),
            stats.cases,
            stats.cases as f64 / elapsed.as_secs_f64(),
            self.reached.ledger.edges,
            self.pool.len() - self.figures.corpus_size,
            self.pending()?,
            stats.known_hits.values().sum::<u64>(),
        ))
    }
}

pub fn mix(seed: u64, value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, value))
}
