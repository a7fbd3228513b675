// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds which edges each corpus entry adds.
//!
//! This drives the inner step of libFuzzer's `-merge=1`, which runs a list of files and logs the
//! new features of each in a control file. The outer step would use one core and has no deadline.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, bail};
use lance_fuzz_model::protocol::Worker;

use crate::clock::{Deadline, POLL};
use crate::files;
use crate::target::{Target, death, libfuzzer};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Measured {
    /// The edges that no earlier entry in the same process had reached.
    Edges(Vec<u32>),
    /// It ended the process.
    Fatal,
    NotReached,
}

/// Runs `entries` in order, in one process at a time.
pub fn measure(
    target: &Target,
    crashes: &Path,
    entries: &[&PathBuf],
    deadline: Deadline,
) -> Result<Vec<Measured>> {
    let mut measured = Vec::new();
    while measured.len() < entries.len() && !deadline.has_passed() {
        let rest = &entries[measured.len()..];
        measured.extend(in_one_process(target, crashes, rest, deadline)?);
    }
    measured.resize(entries.len(), Measured::NotReached);
    Ok(measured)
}

fn in_one_process(
    target: &Target,
    crashes: &Path,
    entries: &[&PathBuf],
    deadline: Deadline,
) -> Result<Vec<Measured>> {
    let (folder, temp) = (target.scratch.subfolder()?, target.scratch.subfolder()?);
    let control = write_control_file(folder.path(), entries)?;
    let worker = Worker {
        folder: folder.path().to_owned(),
        crashes: Some(crashes.to_owned()),
        focus: None,
        is_blind: false,
    };
    let args = [
        "-merge_inner=1".into(),
        libfuzzer::path_flag("merge_control_file", &control),
        folder.path().into(),
    ];
    let mut process = libfuzzer::spawn(target, &worker, temp.path(), &args)?;
    let status = loop {
        match process.0.try_wait()? {
            None if !deadline.has_passed() => thread::sleep(POLL),
            status => break status,
        }
    };
    process.stop();
    let mut measured = parse(&fs::read_to_string(&control)?)?;
    match status {
        Some(status) if measured.is_empty() => {
            let words = death::last_words(status, &libfuzzer::log_path(folder.path()));
            bail!("the target ran no corpus entry: {words}")
        }
        // The entry that was running is not at fault.
        None => drop(measured.pop_if(|last| *last == Measured::Fatal)),
        Some(_) => {}
    }
    Ok(measured)
}

/// Entries are listed through links, since a name of the user's could hold a line break.
fn write_control_file(folder: &Path, entries: &[&PathBuf]) -> Result<PathBuf> {
    let mut lines = vec![entries.len().to_string(), "0".to_owned()];
    for (index, entry) in entries.iter().enumerate() {
        let link = folder.join(index.to_string());
        symlink(entry, &link).context("cannot make a temporary link")?;
        lines.push(link.to_string_lossy().into_owned());
    }
    lines.push(String::new());
    let control = folder.join("control");
    files::write(&control, lines.join("\n"))?;
    Ok(control)
}

/// `STARTED ID SIZE` comes before an entry runs, and `FT ID FEATURE...` after.
fn parse(control: &str) -> Result<Vec<Measured>> {
    let mut measured = Vec::new();
    let whole_lines = control
        .split_inclusive('\n')
        .filter(|it| it.ends_with('\n'));
    for line in whole_lines {
        if line.starts_with("STARTED ") {
            measured.push(Measured::Fatal);
        } else if let (true, Some(last)) = (line.starts_with("FT "), measured.last_mut()) {
            let edges = line.split_whitespace().skip(2).map(str::parse);
            *last = Measured::Edges(edges.collect::<Result<_, _>>()?);
        }
    }
    Ok(measured)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_without_a_whole_feature_line_is_fatal() {
        let control = "3\n0\n/a\n/b\n/c\nSTARTED 0 9\nFT 0 4 7\nCOV 0 1\nSTARTED 1 9\nFT 1\n\
                       COV 1\nSTARTED 2 9\nFT 2 8";
        let edges = |edges: &[u32]| Measured::Edges(edges.to_vec());
        let expected = [edges(&[4, 7]), edges(&[]), Measured::Fatal];
        assert_eq!(parse(control).unwrap(), expected);
    }
}
