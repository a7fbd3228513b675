// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How a failure becomes a crash file: its `bug` section, its title, its name and its text.

use lance_fuzz_model::format::bug::{Bug, Origin, Signature, Status};
use lance_fuzz_model::format::pylance::Verdicts;

use crate::prelude::*;

const MAX_NAME_CHARS: usize = 60;
const TITLE_OPS: usize = 4;

impl Failure {
    /// The `bug` section for a shrunk failure.
    pub fn to_bug(&self) -> Bug {
        let Signature { symptom, trigger } = self.signature();
        Bug {
            title: self.title(),
            status: Status::Open,
            origin: Origin::Fuzzer,
            pylance: Verdicts::default(),
            rate: ((self.rate() * 100.0).round() / 100.0).max(0.01),
            builds: None,
            upstream: None,
            note: String::new(),
            symptom,
            trigger,
            also: Vec::new(),
        }
    }

    pub fn signature(&self) -> Signature {
        Signature::of(&self.case, &self.finding)
    }

    /// The last few ops up to the failing one, then the symptom.
    pub fn title(&self) -> String {
        let ops = self.case.ops.iter().take(self.finding.step + 1);
        let kinds = ops.map(|op| op.kind()).dedup().collect_vec();
        // Every case starts by creating the table, so that op is named only if it is the only one.
        let kinds = kinds.iter().skip(usize::from(kinds.len() > 1));
        let kinds = kinds.tail(TITLE_OPS).join(", ");
        format!("{kinds}: {}", self.finding.symptom)
    }
}

/// `open` or `fixed` for a crash file, else `unfiled`.
pub fn status(case: &Case) -> String {
    let status = case.bug.as_ref().map(|bug| bug.status.to_string());
    status.unwrap_or("unfiled".into())
}

/// A file stem made of a title's words.
pub fn slug(title: &str) -> String {
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut slug = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if slug.len() + word.len() >= MAX_NAME_CHARS {
            break;
        }
        slug.extend((!slug.is_empty()).then_some('-'));
        slug.push_str(&word.to_ascii_lowercase());
    }
    if slug.is_empty() { "bug".into() } else { slug }
}

/// The text of a crash file. The comment lines of the `old` file that it replaces move to its top.
pub fn text(case: &Case, bug: Bug, old: Option<&Path>) -> Result<String> {
    let old = String::from_utf8(old.map_or(Ok(Vec::new()), files::read_bounded)?)?;
    let lines = old.trim_start_matches('\u{feff}').lines().map(str::trim);
    let comments = lines.filter(|line| line.starts_with("//"));
    let mut case = case.clone();
    case.bug = Some(bug);
    let text = comments.chain([case.to_text().as_str()]).join("\n");
    // One unreadable file would stop the gate and every campaign.
    files::parse_text(&text).context("the crash file would not be valid")?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slug_is_a_plain_file_name() {
        let slugs = ["write.delete: Missing row", "../../x y", "???"].map(super::slug);
        assert_eq!(slugs, ["write-delete-missing-row", "x-y", "bug"]);
    }
}
