// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The older release reads the table that our Lance left, and answers the same queries about it.

use lance_fuzz_export::plan::TableCheck;
use lance_fuzz_model::ops::cross_version::Record;
use lance_fuzz_model::state::index::IndexKind;
use lance_fuzz_model::state::table::Table;

use super::case_run::CaseRun;
use super::old_release::CHECKS;
use super::results::{Reason, Verdict};
use super::schedule::Phase;
use crate::prelude::*;
use crate::pylance::Ending;

/// How Lance refuses a feature flag, a file version or an index version that it does not know.
const TOO_NEW: [&str; 3] = [
    "cannot be read by this version of lance",
    "please upgrade",
    "newer version of lance",
];

impl CaseRun<'_> {
    pub fn read_back(&mut self, records: &[Record], folder: &Path) -> Result<Option<Verdict>> {
        let (old, steps) = (&self.setup.old, self.schedule.steps.clone());
        // The model as the target left it, and the numbers of its commits.
        let (mut model, mut versions) = (self.schedule.start(), BTreeMap::new());
        for (step, record) in steps.iter().zip(records) {
            let release = match step.phase {
                Phase::OldWrites => old.python.major(),
                _ => model.settings.release,
            };
            model.follow(&step.op, record, release)?;
            versions.entry(model.clock).or_insert(record.version);
        }
        let op = |index: &usize| steps[*index].op.clone();
        let mut answered = (0..steps.len()).collect_vec();
        answered
            .retain(|&at| steps[at].phase == Phase::LastQueries && records[at].effect.is_some());
        let obstacles = old.obstacles(&model, &answered.iter().map(op).collect_vec());
        let (mut asked, mut set_aside) = (Vec::new(), Vec::new());
        for (index, obstacle) in answered.into_iter().zip(obstacles) {
            match obstacle {
                Some(cause) => set_aside.push(steps[index].set_aside(Reason::OldLacksApi, cause)),
                None => asked.push(index),
            }
        }
        let ops = asked.iter().map(op).collect_vec();
        let (mut results, mut log) = (Vec::new(), String::new());
        if ops.first() == Some(&Op::REOPEN) {
            // The list of indices is not checked, since the release may ignore one that is too new.
            let checks = [TableCheck::Rows, TableCheck::Metadata];
            (results, log) = old.run((&model, &versions), &ops, &checks, folder)?;
            if results[0].ending != Ending::Passed {
                results.truncate(1);
            }
        }
        let mut failed = BTreeMap::new();
        for (index, result) in asked.into_iter().zip(results) {
            let (step, message) = (&steps[index], result.summary());
            let lowercase = message.to_lowercase();
            let is_too_new = TOO_NEW.iter().any(|text| lowercase.contains(text));
            let ignored = ignored_indices(&log).find(|name| needs(&step.op, name, &model.table));
            let mut excuse = |reason, detail| set_aside.push(step.set_aside(reason, detail));
            match result.ending {
                Ending::Passed => self.counts.read_back += 1,
                Ending::Refused => excuse(Reason::OldRefuses, message),
                Ending::Error if is_too_new => excuse(Reason::TooNew, message),
                Ending::Broken => bail!(message),
                _ if let Some(name) = ignored => {
                    let detail = format!("it ignores index {name}, whose format is newer");
                    excuse(Reason::TooNew, detail);
                }
                _ => drop(failed.insert(index, result)),
            }
        }
        let wanted = failed.keys().copied().collect_vec();
        let control = old.control(&self.schedule, &wanted, CHECKS)?;
        let mut verdict = Some(Verdict::Crossed);
        for (index, result) in failed {
            // A call that works on the release's own data is not missing, whatever the exception.
            if result.ending == Ending::LacksApi && !control.passes(index) {
                set_aside.push(steps[index].set_aside(Reason::OldLacksApi, result.summary()));
            } else if let Some(message) = control.failure(index) {
                set_aside.push(steps[index].set_aside(Reason::OldAlone, message));
            } else {
                verdict = self.finding_if_repeated(index, result.summary(), &control, None);
                break;
            }
        }
        if verdict.is_some() {
            self.set_aside.extend(set_aside);
        }
        Ok(verdict)
    }
}

/// Lance warns of each index whose version or type it does not know (`warn_about_unsupported_indices`).
fn ignored_indices(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter_map(|line| {
        let (_, rest) = line.strip_suffix(", ignoring it")?.split_once("] Index ")?;
        Some(rest.rsplit_once(" has ")?.0)
    })
}

/// Whether the query means something else without the index, whose tokenizer or metric it takes.
/// A filter must be right either way.
fn needs(op: &Op, name: &str, table: &Table) -> bool {
    table.index(&name.into()).is_some_and(|index| match op {
        Op::Prewarm(op) => op.name == index.name,
        Op::DescribeIndex(op) => op.name == index.name,
        Op::MinHashSearch(op) => index.kind == IndexKind::MinHashLsh && op.column == index.column,
        Op::DuplicatePairs(op) => index.kind.is_vector() && op.column == index.column,
        Op::Search(_) => index.kind == IndexKind::Inverted,
        Op::Match(op) => index.kind == IndexKind::Inverted && op.column == index.column,
        Op::Nearest(op) => index.kind.is_vector() && op.column == index.column,
        _ => false,
    })
}
