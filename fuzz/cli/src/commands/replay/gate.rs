// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! `replay` with no path: the pull request gate over the crash suite.
//!
//! It fails only for what a change made worse. A reworded message, a moved file or a bug that went
//! away must not block an innocent pull request, nor may a failure that the baseline has too.

use lance_fuzz_model::format::bug::Status;
use rayon::prelude::*;

use super::{Args, Replayed, builds, exit_code};
use crate::baseline::{Baseline, OnBaseline, Signal};
use crate::bug_list;
use crate::console::Level;
use crate::prelude::*;
use crate::reduce::MISS_CHANCE;
use crate::suite::Entry;

/// Fresh runs in which a failure must come again before it blocks.
const CONFIRMING_RUNS: u32 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    StillFixed,
    StillOpen,
    NoLongerFails,
    TooRare,
    Changed,
    Worse,
    Regressed,
    /// It would be `Worse` or `Regressed`, but the baseline does the same.
    AlreadyFailing,
    /// It would be `Worse` or `Regressed`, but it did not fail often enough to be sure.
    Unconfirmed,
    /// The target has no means to run the case.
    NotRun,
    HarnessFault,
}

impl Verdict {
    fn of(status: Status, recorded: &[&Symptom], seen: Option<&Symptom>) -> Self {
        match (status, seen) {
            (_, Some(seen)) if seen.kind() == Kind::HarnessFault => Self::HarnessFault,
            (Status::Fixed, None) => Self::StillFixed,
            (Status::Fixed, Some(_)) => Self::Regressed,
            (_, None) => Self::NoLongerFails,
            (_, Some(seen)) if recorded.iter().any(|old| old.is_like(seen)) => Self::StillOpen,
            (_, Some(seen)) if recorded.iter().all(|old| old.kind() < seen.kind()) => Self::Worse,
            _ => Self::Changed,
        }
    }

    fn signal_and_level(self) -> (Option<Signal>, Option<Level>) {
        match self {
            Self::StillFixed | Self::TooRare => (None, None),
            Self::NoLongerFails | Self::NotRun => (None, Some(Level::Notice)),
            Self::StillOpen => (Some(Signal::Backlog), None),
            Self::Changed | Self::AlreadyFailing | Self::Unconfirmed => {
                (Some(Signal::Backlog), Some(Level::Warning))
            }
            Self::Worse | Self::Regressed => (Some(Signal::Regression), Some(Level::Error)),
            Self::HarnessFault => (Some(Signal::Harness), Some(Level::Error)),
        }
    }
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    replayed: Replayed,
    name: &'a str,
    title: &'a str,
    verdict: Verdict,
    level: Option<Level>,
    message: String,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let suite = args.suite.load()?;
    let (is_empty, folder) = (suite.entries.is_empty(), suite.folder.display());
    ensure!(!is_empty, "{folder} holds no crash files to check");
    let (target, baseline) = args.builds.prepare()?;
    let entries = suite.entries.par_iter().with_max_len(1);
    let rows = entries.map(|entry| check(&target, baseline.as_ref(), entry, args.runs));
    let cases: Vec<Row> = rows.collect::<Result<_>>()?;
    let passed = cases.iter().all(|row| row.level != Some(Level::Error));
    let report = context! { passed, cases, ..builds(&target, &baseline) };
    console::print_with("gate.txt", &report)?;
    for (entry, row) in suite.entries.iter().zip(&cases) {
        if let Some(level) = row.level {
            console::annotate(level, &entry.path, row.title, &row.message)?;
        }
    }
    // GitHub shows only ten annotations of each level, so the summary has the whole list.
    console::add_to_step_summary(&render("gate.md", report)?)?;
    if let Some(page) = bug_list::stale_page(&suite)? {
        let command = home::command_line("bugs --crashes", &suite.folder);
        let message = format!("{} is out of date: {command} --write", page.display());
        console::note(&message);
        console::annotate(Level::Notice, &page, "The list of open bugs", &message)?;
    }
    let with = |signal| cases.iter().find(|row| row.replayed.signal == Some(signal));
    if let (None, Some(fault)) = (with(Signal::Regression), with(Signal::Harness)) {
        fault.replayed.ensure_no_harness_fault()?;
    }
    Ok(exit_code(!passed))
}

fn check<'a>(
    target: &Target,
    baseline: Option<&Baseline>,
    entry: &'a Entry,
    runs: Option<u32>,
) -> Result<Row<'a>> {
    let Entry { case, bug, .. } = entry;
    let target = match bug.status {
        Status::Open => &target.expecting(&bug.symptom),
        Status::Fixed => target,
    };
    let mut replayed = Replayed::of(target, &entry.path, case, runs)?;
    let recorded = bug.signatures().map(|(symptom, _)| symptom).collect_vec();
    let seen = replayed.finding.as_ref().map(|finding| &finding.symptom);
    let miss_chance = (1.0 - bug.rate).powf(replayed.runs.into());
    let verdict = match (Verdict::of(bug.status, &recorded, seen), &replayed.finding) {
        (Verdict::NoLongerFails, _) if miss_chance > MISS_CHANCE => Verdict::TooRare,
        (_, Some(finding)) if finding.is_unsupported() => Verdict::NotRun,
        (verdict @ (Verdict::Worse | Verdict::Regressed), Some(finding)) => {
            // The baseline excuses no bug that the change has filed or called fixed.
            let baseline = baseline.filter(|baseline| !baseline.predates(entry));
            excuse(
                target,
                baseline,
                Failure::new(&replayed.case, finding.clone(), 1),
            )?
            .unwrap_or(verdict)
        }
        (verdict, _) => verdict,
    };
    let (signal, level) = verdict.signal_and_level();
    replayed.signal = signal;
    let fields = context! { verdict, case => replayed, recorded => bug.symptom.to_string() };
    Ok(Row {
        message: render("gate_message.txt", fields)?.trim_end().to_owned(),
        replayed,
        name: &entry.name,
        title: &bug.title,
        verdict,
        level,
    })
}

/// Why a failure does not block, if it does not.
fn excuse(target: &Target, old: Option<&Baseline>, mut seen: Failure) -> Result<Option<Verdict>> {
    let never = Deadline::NEVER;
    let again = target.fresh(never).reproduce(&seen.case, CONFIRMING_RUNS)?;
    if again.is_none_or(|again| again.finding.kind == Kind::HarnessFault) {
        return Ok(Some(Verdict::Unconfirmed));
    }
    let comparison = old.map(|old| old.compare(target, &mut seen, CONFIRMING_RUNS, never));
    let comparison = comparison.transpose()?;
    Ok(match comparison.and_then(|result| result.on_baseline) {
        Some(OnBaseline::Fails) => Some(Verdict::AlreadyFailing),
        Some(OnBaseline::TooRare) => Some(Verdict::Unconfirmed),
        Some(OnBaseline::Passes | OnBaseline::CannotRun) | None => None,
    })
}

#[cfg(test)]
mod tests {
    use lance_fuzz_model::base::symptom::Site;
    use rstest::rstest;

    use super::*;

    fn error(file: &str, message: &str) -> Option<Symptom> {
        Some(Symptom::Error(Site::new(file, message)))
    }

    #[rstest]
    #[case(Status::Fixed, None, Verdict::StillFixed)]
    #[case(Status::Fixed, error("b.rs", "anything"), Verdict::Regressed)]
    #[case(Status::Open, None, Verdict::NoLongerFails)]
    #[case(Status::Open, error("a.rs", "broke"), Verdict::StillOpen)]
    #[case(Status::Open, error("a.rs", "reworded"), Verdict::Changed)]
    #[case(Status::Open, error("moved.rs", "broke"), Verdict::StillOpen)]
    #[case(Status::Open, Some(Symptom::Accepted("it".into())), Verdict::Changed)]
    #[case(Status::Open, Some(Symptom::MissingRow), Verdict::Worse)]
    #[case(Status::Open, Some(Symptom::harness("oops")), Verdict::HarnessFault)]
    fn only_what_got_worse_fails(
        #[case] status: Status,
        #[case] seen: Option<Symptom>,
        #[case] expected: Verdict,
    ) {
        let recorded = error("a.rs", "broke").unwrap();
        assert_eq!(Verdict::of(status, &[&recorded], seen.as_ref()), expected);
    }
}
