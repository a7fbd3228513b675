// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Renders a summary for people.
//!
//! Cases and Lance's errors hold arbitrary text, so every value is escaped for the template's
//! language unless a filter has already made it safe.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use lance_fuzz_model::protocol::Requests;
use minijinja::value::ViaDeserialize;
use minijinja::{Environment, UndefinedBehavior, Value, context, escape_formatter};
use serde::Serialize;

use super::form::Form;
use super::plot::Plot;
use super::{Reported, State, Summary, verdict};
use crate::baseline::Signal;
use crate::bench::figures::Figures;
use crate::console::visible;

/// GitHub refuses a step summary above 1 MiB, and an issue above 65,536 characters.
const BLOCK_CHARS: usize = 6000;

const TEMPLATES: [(&str, &str); 11] = [
    ("gate.md", include_str!("../../templates/gate.md")),
    ("bugs.md", include_str!("../../templates/bugs.md")),
    ("bench.txt", include_str!("../../templates/bench.txt")),
    ("report.html", include_str!("../../templates/report.html")),
    ("summary.md", include_str!("../../templates/summary.md")),
    ("finding.md", include_str!("../../templates/finding.md")),
    ("form.md", include_str!("../../templates/form.md")),
    (
        "reproducers.md",
        include_str!("../../templates/reproducers.md"),
    ),
    ("issue.md", include_str!("../../templates/issue.md")),
    ("terminal.txt", include_str!("../../templates/terminal.txt")),
    ("words.txt", include_str!("../../templates/words.txt")),
];

pub fn html(summary: &Summary) -> Result<String> {
    let plot = Plot::of(&summary.fuzzing.edges_over_time);
    let issues = forms(summary)
        .into_iter()
        .map(|(file, it)| Ok((file, form(&it)?)));
    let issues: BTreeMap<_, _> = issues.collect::<Result<_>>()?;
    let sections = sections(summary);
    let is_green = matches!(verdict::is_red(summary), Ok(false));
    render(
        "report.html",
        context! { run => summary, sections, plot, issues, is_green },
    )
}

pub fn markdown(summary: &Summary) -> Result<String> {
    render(
        "summary.md",
        context! { run => summary, sections => sections(summary), forms => forms(summary) },
    )
}

#[derive(Serialize)]
struct Section<'a> {
    heading: &'static str,
    /// Stands before each title in the terminal.
    label: &'static str,
    bugs: Vec<&'a Reported>,
}

/// The findings in the order in which they are read. Backlog that was listed before is left out.
fn sections(summary: &Summary) -> Vec<Section<'_>> {
    let new = match summary.baseline {
        Some(_) => ("New backlog", "BACKLOG"),
        None => ("New findings", "NEW"),
    };
    let titles = [
        ("Regressions", "REGRESSION"),
        new,
        ("Changed behaviour", "CHANGED"),
        ("Harness faults, which are not Lance bugs", "HARNESS FAULT"),
        ("Not confirmed", "UNCONFIRMED"),
    ];
    let mut sections = titles.map(|(heading, label)| Section {
        heading,
        label,
        bugs: Vec::new(),
    });
    let [regressions, backlog, changed, faults, unconfirmed] = &mut sections;
    for bug in summary.findings.iter().chain(&summary.faults) {
        match bug.signal {
            Signal::Regression => regressions.bugs.push(bug),
            Signal::Changed => changed.bugs.push(bug),
            Signal::Harness => faults.bugs.push(bug),
            Signal::Backlog if bug.state != State::Confirmed => unconfirmed.bugs.push(bug),
            Signal::Backlog => backlog.bugs.extend(bug.is_new.then_some(bug)),
        }
    }
    let sections = sections.into_iter();
    sections
        .filter(|section| !section.bugs.is_empty())
        .collect()
}

/// The confirmed bugs, by file. A case that cannot be read back must not cost the run its report.
fn forms(summary: &Summary) -> BTreeMap<&str, Form> {
    let confirmed = summary
        .findings
        .iter()
        .filter(|bug| bug.state == State::Confirmed)
        .filter(|bug| bug.is_new || bug.signal == Signal::Regression);
    let build = &summary.fuzzing.build;
    confirmed
        .filter_map(|bug| Some((&*bug.file, Form::of_reported(bug, build).ok()?)))
        .collect()
}

pub fn form(form: &Form) -> Result<String> {
    render("form.md", context! { form })
}

pub fn terminal(summary: &Summary, report: &Path) -> Result<String> {
    let report = report.to_string_lossy();
    render(
        "terminal.txt",
        context! { run => summary, sections => sections(summary), report },
    )
}

pub fn bench(figures: &Figures) -> Result<String> {
    render("bench.txt", context! { bench => figures })
}

pub fn issue(summary: &Summary, bug: &Reported, run_url: Option<&str>) -> Result<String> {
    let form = Form::of_reported(bug, &summary.fuzzing.build)?;
    render("issue.md", context! { form, bug, run_url })
}

/// Puts, gets, lists and deletes for one op.
fn means(requests: &Requests) -> Vec<String> {
    let sums = [
        requests.puts,
        requests.gets,
        requests.lists,
        requests.deletes,
    ];
    let mean = |sum| format!("{:.1}", sum as f64 / requests.ops.max(1) as f64);
    sums.map(mean).into()
}

pub fn render(name: &str, context: Value) -> Result<String> {
    Ok(environment()?.get_template(name)?.render(context)?)
}

/// The templates, with their filters and escaping.
pub fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if !value.is_safe() && state.name().ends_with(".md") => {
            Ok(output.write_str(&escape_markdown(text))?)
        }
        Some(text) if !value.is_safe() => escape_formatter(output, state, &visible(text).into()),
        _ => escape_formatter(output, state, value),
    });
    environment.add_filter("block", |text: &str| {
        Value::from_safe_string(code_block(text))
    });
    environment.add_filter("program", |code: &str, language: &str| {
        let (fence, code) = (fence(code, 3), code.trim_end());
        Value::from_safe_string(format!("{fence}{language}\n{code}\n{fence}"))
    });
    environment.add_filter("code", |text: &str| {
        Value::from_safe_string(code_span(text))
    });
    environment.add_filter("url", |url: &str| Value::from_safe_string(link_target(url)));
    environment.add_filter("number", |number: u64| {
        Value::from_safe_string(thousands(number))
    });
    environment.add_filter("means", |requests: ViaDeserialize<Requests>| {
        means(&requests)
    });
    environment.add_filter("duration", |seconds: f64| {
        humantime::format_duration(Duration::from_secs(seconds.round() as u64)).to_string()
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for letter in visible(text).replace('\n', " ").chars() {
        escaped.extend(r"\`*_[]<>|&~!#$@".contains(letter).then_some('\\'));
        escaped.push(letter);
    }
    escaped
}

/// What may stand between the parentheses of a link, in a table too.
fn link_target(url: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/?#=%+&".contains(&byte);
    let spell = |byte: u8| match is_plain(byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    url.bytes().map(spell).collect()
}

/// More backticks in a row than `text` has anywhere.
fn fence(text: &str, least: usize) -> String {
    let runs = text.split(|letter| letter != '`').map(str::len);
    "`".repeat(least.max(runs.max().unwrap_or(0) + 1))
}

/// Inline code, in which GitHub makes no links and no mentions. Not for table cells.
fn code_span(text: &str) -> String {
    let text = visible(text).replace('\n', " ");
    let fence = fence(&text, 1);
    format!("{fence} {text} {fence}")
}

fn code_block(text: &str) -> String {
    let mut text = visible(text.trim_end());
    if let Some((end, _)) = text.char_indices().nth(BLOCK_CHARS) {
        text.truncate(end);
        text.push_str("\n[cut short: the run's files have the rest]");
    }
    let fence = fence(&text, 3);
    format!("{fence}text\n{text}\n{fence}")
}

fn thousands(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_place_in_markdown() {
        assert_eq!(escape_markdown("a|<b>\n[c](d)"), r"a\|\<b\> \[c\](d)");
        assert_eq!(code_span("a`\nb"), "`` a` b ``");
        assert_eq!(code_block("```\n# a"), "````text\n```\n# a\n````");
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!(
            [7, 1_000, 12_034_005].map(thousands),
            ["7", "1,000", "12,034,005"]
        );
    }
}
