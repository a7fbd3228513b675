// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! One run of a reproducer on one release, and whether what it did is the case's bug.
//!
//! An old release can fail for a reason of its own. That says nothing about this bug, so a failure
//! counts only if it looks like a symptom that the crash file records.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lance_fuzz_model::bug::Bug;
use lance_fuzz_model::finding::Kind;
use lance_fuzz_model::pylance::Verdict;
use lance_fuzz_model::symptom::Symptom;

const RUNNER: &str = include_str!("runner.py");
const POLL: Duration = Duration::from_millis(20);
const DETAIL_CHARS: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    Passed,
    WrongAnswer,
    MissingApi,
    Error,
    Died,
    TimedOut,
}

impl Ending {
    /// The statuses are those of `runner.py`. Any other is Python's own, before the script began.
    fn of(status: Option<ExitStatus>) -> Self {
        match status.map(|status| (status.code(), status.signal())) {
            None => Self::TimedOut,
            Some((Some(0), _)) => Self::Passed,
            Some((Some(10), _)) => Self::WrongAnswer,
            Some((Some(12), _)) => Self::Error,
            Some((_, Some(_))) => Self::Died,
            Some(_) => Self::MissingApi,
        }
    }

    fn shows(self, symptom: &Symptom, output: &str) -> bool {
        match symptom {
            // pyarrow has words of its own for an invalid array.
            Symptom::Invalid(_) if output.starts_with("ArrowInvalid: Column ") => true,
            Symptom::Error(site) | Symptom::Panic(site) | Symptom::Invalid(site) => {
                let mut words: Vec<_> =
                    site.message.split(|it: char| !it.is_alphabetic()).collect();
                // A symptom's message may be cut short in its last word.
                words.truncate(words.len().saturating_sub(1).max(1));
                matches!(self, Self::Error | Self::Died)
                    && words.iter().all(|it| output.contains(it))
            }
            _ => match symptom.kind() {
                Kind::Hang => self == Self::TimedOut,
                Kind::Abort | Kind::Memory => self == Self::Died,
                _ => self == Self::WrongAnswer,
            },
        }
    }
}

/// The verdict, with the script's last words.
pub fn run(
    python: &Path,
    script: &str,
    bug: Option<&Bug>,
    patience: Duration,
) -> Result<(Verdict, String)> {
    let folder = tempfile::TempDir::with_prefix("lance-bisect-")?;
    let [path, stdout, stderr] =
        ["reproducer.py", "stdout", "stderr"].map(|it| folder.path().join(it));
    fs::write(&path, script)?;
    let mut command = Command::new(python);
    command
        .args(["-I", "-c", RUNNER])
        .arg(&path)
        .env("TMPDIR", folder.path());
    command
        .stdin(Stdio::null())
        .stdout(File::create(&stdout)?)
        .stderr(File::create(&stderr)?);
    let child = command
        .spawn()
        .with_context(|| format!("cannot run {}", python.display()))?;
    let status = wait(child, patience)?;
    let read = |path| fs::read(path).map(|it| String::from_utf8_lossy(&it).into_owned());
    let (said, logged) = (read(stdout)?, read(stderr)?);
    let ending = Ending::of(status);
    let words = match (ending, status) {
        (Ending::Passed, _) => String::new(),
        (_, None) => format!("no answer in {}", humantime::format_duration(patience)),
        (_, Some(status)) => said
            .lines()
            .next()
            .map_or_else(|| status.to_string(), str::to_owned),
    };
    let words: String = words.chars().take(DETAIL_CHARS).collect();
    let output = format!("{said}{logged}");
    let is_the_bug = |bug: &Bug| bug.signatures().any(|(it, _)| ending.shows(it, &output));
    Ok(match ending {
        Ending::Passed => (Verdict::Passes, words),
        Ending::MissingApi => (Verdict::NotTestable, format!("lacks the API: {words}")),
        _ if bug.is_none_or(is_the_bug) => (Verdict::Buggy, words),
        _ => (
            Verdict::NotTestable,
            format!("fails in another way: {words}"),
        ),
    })
}

/// `None` if the child had to be killed.
fn wait(mut child: Child, patience: Duration) -> Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < patience {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(POLL);
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}
