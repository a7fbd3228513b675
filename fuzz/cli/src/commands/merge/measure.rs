// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds which corpus entries add something.
//!
//! This drives the inner step of libFuzzer's `-merge=1`, which runs a list of files and logs its
//! progress in a control file. The outer step would use one core and has no deadline.

use std::fs;

use lance_fuzz_protocol as protocol;
use lance_fuzz_protocol::VERDICTS_FILE;

use crate::prelude::*;
use crate::target::libfuzzer::{Worker, link_all};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Novelty {
    /// It reached what no earlier entry had.
    New,
    Old,
    /// It ended the process, or the time ran out.
    Unmeasured,
}

/// Runs `entries` in order, in one process at a time. Also returns their new findings.
pub fn measure(
    target: &Target,
    settings: &protocol::Worker,
    entries: &[PathBuf],
    deadline: Deadline,
) -> Result<(Vec<Novelty>, Vec<Artifact>)> {
    let (mut measured, mut findings) = (Vec::new(), Vec::new());
    while measured.len() < entries.len() && !deadline.has_passed() {
        let temp = target.scratch.subfolder()?;
        let (folder, control) = (temp.path(), temp.path().join("control"));
        // Entries are listed through links, since a name of the user's could hold a line break.
        let links = link_all(folder, &entries[measured.len()..])?;
        let list = links.iter().map(|link| link.display()).join("\n");
        fs_err::write(&control, format!("{}\n0\n{list}\n", links.len()))?;
        let flag = format!("-merge_control_file={}", control.display());
        let args = ["-merge_inner=1".into(), flag.into(), folder.into()];
        let mut worker = Worker::start(target, settings.clone(), folder, &args)?;
        let status = worker.process.wait(deadline, || target.ensure_room())?;
        target.ensure_room()?;
        let verdicts = fs::read(folder.join(VERDICTS_FILE)).unwrap_or_default();
        let more = parse(&fs::read_to_string(&control)?, &verdicts);
        if status.is_some() {
            let death = worker.process.cause_of_death();
            let (is_fault, output) = (death.symptom.kind() == Kind::HarnessFault, death.actual);
            ensure!(!more.is_empty(), "the target ran no corpus entry: {output}");
            ensure!(!is_fault, "the target could not go on: {output}");
        }
        measured.extend(more);
        findings.extend(worker.findings()?);
    }
    measured.resize(entries.len(), Novelty::Unmeasured);
    Ok((measured, findings))
}

/// `STARTED ID SIZE` comes before an entry runs, and `FT ID FEATURE...` after.
fn parse(control: &str, verdicts: &[u8]) -> Vec<Novelty> {
    let (mut measured, mut verdicts) = (Vec::new(), verdicts.iter());
    let (whole_lines, _) = control.rsplit_once('\n').unwrap_or_default();
    for line in whole_lines.lines() {
        if line.starts_with("STARTED ") {
            measured.push(Novelty::Unmeasured);
        } else if let Some(last) = measured.last_mut().filter(|_| line.starts_with("FT ")) {
            *last = match verdicts.next() {
                Some(0) => Novelty::Old,
                _ => Novelty::New,
            };
        }
    }
    measured
}

#[cfg(test)]
mod tests {
    use super::Novelty::*;

    #[test]
    fn an_entry_without_a_whole_feature_line_is_unmeasured() {
        let control = "3\n0\n/a\n/b\n/c\nSTARTED 0 9\nFT 0 4 7\nCOV 0 1\nSTARTED 1 9\nFT 1\n\
                       COV 1\nSTARTED 2 9\nFT 2 8";
        assert_eq!(super::parse(control, &[1, 0]), [New, Old, Unmeasured]);
    }
}
