// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The only writer to stdout and stderr.
//!
//! Cases and Lance's errors hold arbitrary text, so all that is meant for a person is made inert
//! first: it can neither drive a terminal nor issue a GitHub Actions workflow command.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use strum::Display;

/// How often progress is logged when stderr is not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Notice,
    Warning,
    Error,
}

#[derive(Debug, Clone, Copy)]
pub struct Console {
    pub is_json: bool,
}

impl Console {
    /// Prints a command's result: `value` under `--json`, else `text`.
    pub fn result(self, value: &impl Serialize, text: &str) -> Result<()> {
        match self.is_json {
            true => to_stdout(&serde_json::to_string_pretty(value)?),
            false => to_stdout(&inert(text.trim_end(), is_in_actions())),
        }
    }

    /// Under GitHub Actions, pins a message to a file of the pull request.
    pub fn annotate(self, level: Level, file: &Path, title: &str, message: &str) -> Result<()> {
        if !is_in_actions() {
            return Ok(());
        }
        let line = annotation(level, &file.to_string_lossy(), title, message);
        match self.is_json {
            true => writeln!(io::stderr(), "{line}").context("cannot write to stderr"),
            false => to_stdout(&line),
        }
    }
}

/// Under GitHub Actions, adds Markdown to the page of the run.
pub fn add_to_step_summary(markdown: &str) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| is_in_actions()) else {
        return Ok(());
    };
    let file = File::options().create(true).append(true).open(path);
    let written = file.and_then(|mut file| file.write_all(markdown.as_bytes()));
    written.context("cannot write to GITHUB_STEP_SUMMARY")
}

fn to_stdout(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

/// Tells the user something on stderr. A closed stderr is no reason to stop a campaign.
pub fn note(text: impl Display) {
    let text = inert(text.to_string().trim_end(), is_in_actions());
    writeln!(io::stderr(), "{text}").ok();
}

fn is_in_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Spells out control characters, other than line feeds and tabs.
pub fn visible(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() && !matches!(letter, '\n' | '\t') {
            true => plain.extend(letter.escape_unicode()),
            false => plain.push(letter),
        }
    }
    plain
}

fn inert(text: &str, is_in_actions: bool) -> String {
    let text = visible(text);
    if !is_in_actions {
        return text;
    }
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => format!("| {line}"),
        false => line.to_owned(),
    };
    let lines: Vec<_> = text.split('\n').map(defuse).collect();
    lines.join("\n").replace("##[", "## [")
}

fn annotation(level: Level, file: &str, title: &str, message: &str) -> String {
    let data = |text: &str| visible(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let (file, title) = (property(file), property(title));
    format!("::{level} file={file},title={title}::{}", data(message))
}

/// One word of a shell command.
pub fn shell_word(word: &str) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "_-./@%,+:".contains(letter);
    match !word.is_empty() && word.chars().all(is_safe) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Such as `1 case` or `3 cases`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A line that is redrawn on a terminal, and logged now and then elsewhere.
pub struct Progress {
    bar: Option<ProgressBar>,
    logged: Instant,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").ok();
        let style = style.filter(|_| io::stderr().is_terminal());
        Self {
            bar: style.map(|style| ProgressBar::new_spinner().with_style(style)),
            logged: Instant::now(),
        }
    }

    pub fn show(&mut self, line: String) {
        if let Some(bar) = &self.bar {
            bar.set_message(line);
            bar.tick();
        } else if self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            note(line);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use rstest::rstest;

    use super::*;

    #[test]
    fn text_cannot_drive_a_terminal_or_a_runner() {
        let text = "a\x1b[2J\n  ::error::b\nc ##[error]d";
        let expected = "a\\u{1b}[2J\n|   ::error::b\nc ## [error]d";
        assert_eq!(inert(text, true), expected);
    }

    #[test]
    fn an_annotation_is_one_line() {
        let line = annotation(Level::Error, "a,b.ron", "x::y", "50%\n::stop");
        assert_eq!(
            line,
            "::error file=a%2Cb.ron,title=x%3A%3Ay::50%25%0A::stop"
        );
    }

    #[rstest]
    fn a_shell_reads_back_the_word(#[values("a.ron", "", "it's $(echo x) `y`\n*")] word: &str) {
        let script = format!("printf '<%s>' {}", shell_word(word));
        let output = Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(output.stdout, format!("<{word}>").as_bytes());
    }
}
