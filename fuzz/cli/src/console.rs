// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The only writer to stdout and stderr.
//!
//! Cases and Lance's errors hold arbitrary text. So all text for a person is escaped first, and can
//! neither control a terminal nor issue a GitHub Actions workflow command.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Instant;

use indicatif::ProgressBar;
use parking_lot::Mutex;

use crate::prelude::*;

/// How often progress is logged when stderr is not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// The value of `--json`.
pub static IS_JSON: OnceLock<bool> = OnceLock::new();

/// The levels of GitHub's annotations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Notice,
    Warning,
    Error,
}

/// Prints a command's result: `value` under `--json`, else `text`.
pub fn print(value: impl Serialize, text: &str) -> Result<()> {
    match IS_JSON.get() {
        Some(true) => to_stdout(&serde_json::to_string_pretty(&value)?),
        _ => to_stdout(&escape(text.trim_end(), is_in_actions())),
    }
}

/// Like [`print`], with the text that `template` makes of `value`.
pub fn print_with(template: &str, value: impl Serialize) -> Result<()> {
    print(&value, &render(template, &value)?)
}

/// Tells the user something on stderr. A closed stderr is no reason to stop a campaign.
pub fn note(text: impl Display) {
    let text = escape(text.to_string().trim_end(), is_in_actions());
    writeln!(io::stderr(), "{text}").ok();
}

/// Under GitHub Actions, attaches a message to a file of the pull request.
pub fn annotate(level: Level, file: &Path, title: &str, message: &str) -> Result<()> {
    let line = annotation(level, &file.to_string_lossy(), title, message);
    match IS_JSON.get() {
        _ if !is_in_actions() => Ok(()),
        Some(true) => Ok(writeln!(io::stderr(), "{line}")?),
        _ => to_stdout(&line),
    }
}

/// Under GitHub Actions, adds Markdown to the page of the run.
pub fn add_to_step_summary(markdown: &str) -> Result<()> {
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| is_in_actions()) {
        let file = fs_err::File::options().create(true).append(true).open(path);
        file?.write_all(markdown.as_bytes())?;
    }
    Ok(())
}

fn to_stdout(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to stdout"),
    }
}

fn is_in_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Escapes control characters, other than line feeds and tabs.
pub fn visible(text: &str) -> String {
    let escape = |letter: char| match letter.is_control() && !matches!(letter, '\n' | '\t') {
        true => letter.escape_unicode().to_string(),
        false => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

fn escape(text: &str, is_in_actions: bool) -> String {
    let text = visible(text);
    if !is_in_actions {
        return text;
    }
    let quote = |line: &str| match line.trim_start().starts_with("::") {
        true => format!("| {line}"),
        false => line.to_owned(),
    };
    text.lines().map(quote).join("\n").replace("##[", "## [")
}

fn annotation(level: Level, file: &str, title: &str, message: &str) -> String {
    let data = |text: &str| visible(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let (file, title) = (property(file), property(title));
    format!("::{level} file={file},title={title}::{}", data(message))
}

/// Such as `1 case` or `3 cases`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A line that is redrawn on a terminal, and logged now and then elsewhere.
pub struct Progress {
    bar: ProgressBar,
    logged: Mutex<Instant>,
}

impl Progress {
    pub fn start() -> Self {
        Self {
            bar: ProgressBar::new_spinner(),
            logged: Mutex::new(Instant::now()),
        }
    }

    pub fn show(&self, line: String) {
        let mut logged = self.logged.lock();
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
            self.bar.tick();
        } else if logged.elapsed() >= LOG_INTERVAL {
            *logged = Instant::now();
            note(line);
        }
    }

    /// Counts one more of `total` cases as done.
    pub fn count_case(&self, total: usize) {
        self.bar.inc(1);
        self.show(format!("{} of {total} cases", self.bar.position()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_control_a_terminal_or_a_runner() {
        let text = "a\x1b[2J\n  ::error::b\nc ##[error]d";
        let expected = "a\\u{1b}[2J\n|   ::error::b\nc ## [error]d";
        assert_eq!(escape(text, true), expected);
    }

    #[test]
    fn an_annotation_is_one_line() {
        let line = annotation(Level::Error, "a,b.ron", "x::y", "50%\n::stop");
        let expected = "::error file=a%2Cb.ron,title=x%3A%3Ay::50%25%0A::stop";
        assert_eq!(line, expected);
    }
}
