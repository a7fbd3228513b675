// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The output folder of `coverage`, and the report's forms for people.
//!
//! The pages are our own, since `llvm-cov show` counts a closure's lines twice, and puts published
//! crates in hidden folders, which a workflow's artifact leaves out.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use minijinja::value::ViaDeserialize;
use minijinja::{Environment, context};
use serde::Serialize;

use super::functions::functions;
use super::lcov;
use super::report::{Lines, Report};
use super::source::Source;
use crate::files;
use crate::report::render;

pub const JSON: &str = "coverage.json";
pub const INDEX: &str = "index.html";
const SUMMARY: &str = "summary.md";
const LCOV: &str = "lcov.info";
/// A page for each source file.
const FILES: &str = "files";

const TEMPLATES: [(&str, &str); 6] = [
    (
        "coverage/terminal.txt",
        include_str!("../../templates/coverage/terminal.txt"),
    ),
    (
        "coverage/summary.md",
        include_str!("../../templates/coverage/summary.md"),
    ),
    (
        "coverage/words.txt",
        include_str!("../../templates/coverage/words.txt"),
    ),
    (
        "coverage/base.html",
        include_str!("../../templates/coverage/base.html"),
    ),
    (
        "coverage/index.html",
        include_str!("../../templates/coverage/index.html"),
    ),
    (
        "coverage/file.html",
        include_str!("../../templates/coverage/file.html"),
    ),
];

/// The report in `folder`, if there is one. Fails if a new one would replace files of the user's.
pub fn last_report(folder: &Path) -> Result<Option<Report>> {
    let shown = folder.display();
    if folder.join(JSON).exists() {
        let report = files::read_json(&folder.join(JSON));
        let hint = || format!("the {JSON} in {shown} is not ours: choose another --out");
        return report.with_context(hint).map(Some);
    }
    for name in [INDEX, SUMMARY, LCOV, FILES] {
        let is_free = !folder.join(name).exists();
        ensure!(
            is_free,
            "the {name} in {shown} is not ours: choose another --out"
        );
    }
    Ok(None)
}

/// Deletes the pages that `last` has for its source files, and no other file in their folder.
pub fn remove_file_pages(folder: &Path, last: &Report) -> Result<()> {
    for file in &last.files {
        let page = folder.join(FILES).join(page_name(&file.name));
        if page.is_file() {
            fs::remove_file(&page).with_context(|| format!("cannot remove {}", page.display()))?;
        }
    }
    Ok(())
}

/// Writes every form into `folder`, and returns the one for the terminal.
pub fn write(folder: &Path, report: &Report, sources: &[Source], top: usize) -> Result<String> {
    // First, since it marks the others as ours.
    files::write(&folder.join(JSON), serde_json::to_vec_pretty(report)?)?;
    files::write(&folder.join(LCOV), lcov::write(sources)?)?;
    let environment = environment()?;
    let index = folder.join(INDEX);
    let whole = context! { report, top, index => index.to_string_lossy() };
    let render = |name: &str, context| {
        let template = environment.get_template(&format!("coverage/{name}"))?;
        template.render(context)
    };
    files::write(&folder.join(SUMMARY), render(SUMMARY, whole.clone())?)?;
    files::write(&index, render(INDEX, whole.clone())?)?;
    let pages = folder.join(FILES);
    for source in sources {
        let (lines, stretches) = (Lines::of(source), stretches(source));
        let page = render(
            "file.html",
            context! { name => source.name, lines, stretches },
        )?;
        files::write(&pages.join(page_name(&source.name)), page)?;
    }
    Ok(render("terminal.txt", whole)?)
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = render::environment()?;
    environment.add_filter("page", page_name);
    environment.add_filter("dark", |lines: ViaDeserialize<Lines>| lines.dark());
    environment.add_filter("percent", |lines: ViaDeserialize<Lines>| percent(*lines));
    environment.add_filter("right", |text: &str, width: usize| {
        format!("{text:>width$}")
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

/// Rounded down, so that a target is never met by rounding.
fn percent(lines: Lines) -> String {
    let tenths = u64::from(lines.covered) * 1000 / u64::from(lines.total.max(1));
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// Plain enough for a link.
fn page_name(file: &str) -> String {
    let spell = |byte: u8| match byte {
        b'/' => "+".to_owned(),
        b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("~{byte:02x}"),
    };
    file.bytes().map(spell).chain([".html".into()]).collect()
}

/// Lines in a row that share a colour, as three columns of text.
#[derive(Default, Serialize)]
struct Stretch {
    first: usize,
    state: &'static str,
    numbers: String,
    counts: String,
    code: String,
}

/// Each function starts a new one, for links to land on.
fn stretches(source: &Source) -> Vec<Stretch> {
    let starts: BTreeSet<_> = functions(source).iter().map(|it| it.line).collect();
    let mut stretches = Vec::<Stretch>::new();
    for (code, number) in source.text.lines().zip(1..) {
        let (state, count) = match source.counts.get(&number) {
            None => ("plain", String::new()),
            Some(0) => ("dark", "0".to_owned()),
            Some(count) => ("covered", count.to_string()),
        };
        let mut stretch = stretches
            .pop_if(|it| it.state == state && !starts.contains(&number))
            .unwrap_or_else(|| Stretch {
                first: number,
                state,
                ..Stretch::default()
            });
        stretch.numbers.extend([&number.to_string(), "\n"]);
        stretch.counts.extend([&count, "\n"]);
        stretch.code.extend([code, "\n"]);
        stretches.push(stretch);
    }
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_up() {
        let shares = [(4999, 10_000), (1, 2), (0, 0)];
        let shares = shares.map(|(covered, total)| percent(Lines { covered, total }));
        assert_eq!(shares, ["49.9%", "50.0%", "0.0%"]);
    }

    #[test]
    fn a_page_name_needs_no_escaping() {
        assert_eq!(page_name("a/b+\"#.rs"), "a+b~2b~22~23.rs.html");
    }
}
