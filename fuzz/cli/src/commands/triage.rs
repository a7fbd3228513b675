// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `triage`: groups artifacts, or the output folders of several runs, into one report.

use std::iter::repeat;

use lance_fuzz_protocol::FINDINGS_DIR;

use crate::args::parse_time;
use crate::out;
use crate::prelude::*;
use crate::report::{Figures, State, Summary};
use crate::triage::{Triage, TriageArgs};

#[derive(clap::Args)]
pub struct Args {
    /// Folders of artifacts, output folders of runs, or folders that hold such
    #[arg(value_name = "DIR", required = true)]
    inputs: Vec<PathBuf>,
    /// Stop after this long, and list what is left as untriaged
    #[arg(long, default_value = "30m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    triage: TriageArgs,
    /// Where the bugs and the report go [default: fuzz/artifacts/triage]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let out = home::folder(args.out.as_deref(), "artifacts/triage")?;
    let mut inputs = Inputs::default();
    for path in &args.inputs {
        inputs.gather(path, &out)?;
    }
    if inputs.artifacts.is_empty() && inputs.runs.is_empty() {
        ensure!(inputs.problems.is_empty(), inputs.problems.join("\n"));
        let first = args.inputs[0].display();
        bail!("found no artifacts and no runs in {first}");
    }
    let triage = Triage::prepare(&args.triage, &out)?;
    // What an earlier command left untriaged in this folder is triaged too.
    for left in Artifact::pending_in(&triage.out)? {
        inputs.artifacts.entry(left.digest.clone()).or_insert(left);
    }
    for artifact in inputs.artifacts.values() {
        artifact.store(&out.join(out::PENDING))?;
    }
    let mut figures = Figures::new(&triage.target);
    figures.problems = inputs.problems;
    inputs.runs.into_iter().for_each(|run| figures.add(run));
    let found = inputs.artifacts.into_values().collect();
    triage.run(found, figures, args.time)?.finish(&triage.out)
}

#[derive(Default)]
struct Inputs {
    artifacts: BTreeMap<String, Artifact>,
    runs: Vec<Figures>,
    /// One bad file must not cost the report on all the others.
    problems: Vec<String>,
}

impl Inputs {
    /// It skips `out` inside an input, or each triage would count the last one again.
    fn gather(&mut self, path: &Path, out: &Path) -> Result<()> {
        if path.is_file() {
            self.add(Artifact::read(path));
        } else if out::is_out_folder(path) {
            let workers = files::entries_if_any(&path.join(out::WORKERS))?;
            let uncollected = workers.iter().map(|worker| worker.join(FINDINGS_DIR));
            let pending = uncollected.chain([path.join(out::PENDING)]);
            for folder in pending.filter(|folder| folder.is_dir()) {
                self.gather(&folder, out)?;
            }
            if let Err(error) = self.add_run(path) {
                self.add(Err(error));
            }
        } else {
            for entry in files::entries(path)? {
                let is_folder = entry.is_dir() && !entry.is_symlink();
                if files::may_be_case(&entry) || is_folder && !files::is_same(&entry, out) {
                    self.gather(&entry, out)?;
                }
            }
        }
        Ok(())
    }

    /// A run's own triage is not redone: its shrunk cases stand for the artifacts behind them.
    fn add_run(&mut self, folder: &Path) -> Result<()> {
        let (path, shown) = (folder.join(out::JSON), folder.display());
        ensure!(path.exists(), "the run in {shown} did not finish");
        let summary: Summary = files::read_json(&path)?;
        let reported = summary.findings.into_iter().chain(summary.faults);
        for entry in reported.filter(|entry| entry.state != State::Untriaged) {
            let others = entry.also.len() as u64;
            let weights = [entry.artifacts.saturating_sub(others).max(1)]
                .into_iter()
                .chain(repeat(1));
            for (bug, weight) in [entry.bug].into_iter().chain(entry.also).zip(weights) {
                self.add(Ok(Artifact {
                    source: files::shown(&folder.join(&entry.file)),
                    weight,
                    hidden_by: bug.hidden_by,
                    regressed_in: bug.comparison.commits,
                    ..Artifact::new(bug.failure.case, Some(bug.failure.finding))
                }));
            }
        }
        self.runs.push(summary.run);
        Ok(())
    }

    fn add(&mut self, artifact: Result<Artifact>) {
        match artifact {
            Err(error) => self.problems.push(format!("{error:#}")),
            Ok(new) => match self.artifacts.get_mut(&new.digest) {
                Some(old) => old.weight += new.weight,
                None => drop(self.artifacts.insert(new.digest.clone(), new)),
            },
        }
    }
}
