// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! How a failure becomes a crash file: its `bug` section, its title, its name and its text.

use lance_fuzz_model::format::bug::{Bug, Builds, Origin, Signature, Status, Witness};
use lance_fuzz_model::format::pylance::Verdicts;

use crate::prelude::*;

const MAX_NAME_CHARS: usize = 60;
const TITLE_OPS: usize = 4;
/// Of an expected or an actual result. A replay gives the whole.
const MAX_RESULT_CHARS: usize = 240;

impl Failure {
    /// The `bug` section for a shrunk failure.
    pub fn to_bug(&self) -> Bug {
        let Signature {
            symptom, trigger, ..
        } = self.signature();
        let [expected, actual] = [&self.finding.expected, &self.finding.actual].map(|text| {
            let line = text.lines().next().unwrap_or_default();
            line.chars().take(MAX_RESULT_CHARS).collect()
        });
        Bug {
            title: self.title(),
            status: Status::Open,
            origin: Origin::Fuzzer,
            pylance: Verdicts::default(),
            severity: Some(self.finding.severity),
            rate: self.rounded_rate(),
            builds: self.finding.needs_debug_build.then_some(Builds::Debug),
            upstream: None,
            note: String::new(),
            expected,
            actual,
            symptom,
            trigger,
            also: Vec::new(),
        }
    }

    /// The `old` section, with all that comes from its own case taken from this failure.
    pub fn renewing(&self, old: Bug) -> Bug {
        let Bug {
            severity,
            expected,
            actual,
            symptom,
            trigger,
            builds,
            ..
        } = self.to_bug();
        let builds = old
            .builds
            .or(builds)
            .filter(|_| old.pylance.span().is_none());
        Bug {
            severity,
            builds,
            expected,
            actual,
            symptom,
            trigger,
            ..old
        }
    }

    /// Records this failure as another way in which the bug shows, unless the bug explains it.
    pub fn add_to(&self, bug: &mut Bug) {
        if !bug.explains_case(&self.case, &self.finding) {
            let Case { settings, ops, .. } = self.case.clone();
            let case = Some(Witness {
                rate: self.rounded_rate(),
                settings,
                ops,
            });
            bug.severity = Some(bug.severity().max(self.finding.severity));
            bug.also.push(Signature {
                case,
                ..bug.signature_for(&self.case, &self.finding)
            });
        }
    }

    fn rounded_rate(&self) -> f64 {
        ((self.rate() * 100.0).round() / 100.0).max(0.01)
    }

    pub fn signature(&self) -> Signature {
        Signature::of(&self.case, &self.finding)
    }

    /// The last few ops up to the failing one, then the symptom.
    pub fn title(&self) -> String {
        let ops = self.case.ops.iter().take(self.finding.step + 1);
        let name = |op: &Op| match op {
            Op::CreateIndex(index) => format!("{} ({:?})", op.kind(), index.kind),
            _ => op.kind().to_string(),
        };
        let kinds = ops.map(name).dedup().collect_vec();
        // Every case starts by creating the table, so that op is named only if it is the only one.
        let kinds = kinds.iter().skip(usize::from(kinds.len() > 1));
        let kinds = kinds.tail(TITLE_OPS).join(", ");
        format!("{kinds}: {}", self.finding.symptom)
    }
}

/// What a bug takes that users of a release seldom have.
pub fn needs(bug: &Bug) -> Vec<String> {
    let unstable = bug
        .unstable_features()
        .into_iter()
        .map(|name| format!("{name} (unstable)"));
    let debug = (bug.builds == Some(Builds::Debug)).then(|| "a debug build".to_owned());
    unstable.chain(debug).collect()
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
