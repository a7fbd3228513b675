// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The functions of Lance that differ from a git ref.

use std::ops::RangeInclusive;

use lance_fuzz_model::base::symptom::lance_file;

use crate::home::Home;
use crate::prelude::*;
use crate::{functions, process};

pub struct Change {
    pub function: String,
    /// From the crate's name on.
    pub file: String,
    pub span: RangeInclusive<usize>,
    pub lines: Vec<usize>,
}

#[derive(Default)]
pub struct Changes(pub Vec<Change>);

impl Changes {
    /// Compares the working tree with the commit at which it left `name`.
    pub fn since(name: &str) -> Result<Self> {
        let inside = match Home::find() {
            Ok(Home::Checkout(fuzz)) => fuzz,
            _ => ".".into(),
        };
        let git = |folder: &Path, args: &[&str]| {
            process::output(
                Command::new("git")
                    .arg("--literal-pathspecs")
                    .arg("-C")
                    .arg(folder)
                    .args(args),
            )
        };
        let root = PathBuf::from(git(&inside, &["rev-parse", "--show-toplevel"])?.trim_end());
        let base = git(&root, &["merge-base", "--end-of-options", name, "HEAD"])?;
        let diff = [
            "diff",
            "--no-ext-diff",
            "--no-color",
            "--no-renames",
            "--diff-filter=d",
            base.trim_end(),
        ];
        let edited = git(&root, &[&diff[..], &["--name-only", "-z"]].concat())?;
        let added = git(&root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut changes = Vec::new();
        for (path, is_new) in [(&edited, false), (&added, true)]
            .into_iter()
            .flat_map(|(list, is_new)| list.split('\0').map(move |path| (path, is_new)))
        {
            let is_test = path
                .split(['/', '.'])
                .any(|part| part == "tests" || part == "test");
            let Some(file) = lance_file(path).filter(|_| path.ends_with(".rs") && !is_test) else {
                continue;
            };
            let hunks = match is_new {
                true => vec![1..=usize::MAX],
                false => hunks(&git(
                    &root,
                    &[
                        &diff[..],
                        &["--unified=0", "--inter-hunk-context=0", "--", path],
                    ]
                    .concat(),
                )?),
            };
            let spans = functions::of(&fs_err::read_to_string(root.join(path))?);
            for (function, span) in spans.with_context(|| format!("cannot parse {path}"))? {
                let lines = span
                    .clone()
                    .filter(|line| hunks.iter().any(|hunk| hunk.contains(line)))
                    .collect_vec();
                if !lines.is_empty() {
                    changes.push(Change {
                        function,
                        file: file.clone(),
                        span,
                        lines,
                    });
                }
            }
        }
        Ok(Self(changes))
    }
}

/// The new lines of each hunk. For one that only removes lines, the line before those.
fn hunks(diff: &str) -> Vec<RangeInclusive<usize>> {
    let hunk = |line: &str| {
        let new = line
            .strip_prefix("@@ ")?
            .split(' ')
            .nth(1)?
            .strip_prefix('+')?;
        let (start, count) = new.split_once(',').unwrap_or((new, "1"));
        let (start, count): (usize, usize) = (start.parse().ok()?, count.parse().ok()?);
        Some(start..=start + count.max(1) - 1)
    };
    diff.lines().filter_map(hunk).collect()
}
