// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The findings that known bugs muted. Any of them may be another bug that only looks alike.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use lance_fuzz_model::finding::{Finding, Kind};

use crate::files;
use crate::out::{self, Out};

/// How many hits on each bug stay in the output folder.
const SAMPLES_PER_BUG: usize = 2;

/// A long run has thousands, so a case is read only when its turn comes.
#[derive(Debug, Clone)]
pub struct Hit {
    pub bug: String,
    pub kind: Kind,
    pub path: PathBuf,
    /// Its place on the board, if it came as an artifact.
    pub item: Option<usize>,
}

impl Hit {
    /// The hits that a campaign has left.
    pub fn all_of(out: &Out) -> Result<Vec<Self>> {
        let mut hits = Vec::new();
        for folder in files::entries_if_any(&out.join(out::SAMPLES))? {
            for path in cases_in(&folder)? {
                let finding: Finding = files::read_json(&path.with_extension("json"))?;
                hits.push(Self {
                    bug: folder.file_name().unwrap_or_default().display().to_string(),
                    kind: finding.kind,
                    path,
                    item: None,
                });
            }
        }
        Ok(hits)
    }
}

pub fn cases_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::entries(folder)?;
    paths.retain(|path| files::has_extension(path, "ron"));
    Ok(paths)
}

/// Removes the files of all but a few hits on each bug.
pub fn thin_out(hits: &[Hit]) -> Result<()> {
    let mut seen = BTreeMap::<_, usize>::new();
    for hit in hits {
        let count = seen.entry(&hit.bug).or_default();
        *count += 1;
        if *count > SAMPLES_PER_BUG {
            fs::remove_file(&hit.path)?;
            fs::remove_file(hit.path.with_extension("json"))?;
        }
    }
    Ok(())
}

/// Gives out wrong results first, since their few symptoms mute the most. Bugs take turns, so that
/// a common one cannot use up the time of the rare ones.
#[derive(Default)]
pub struct Queue {
    waiting: BTreeMap<(bool, usize, String), Hit>,
    turns: BTreeMap<String, usize>,
}

impl Queue {
    pub fn push(&mut self, hit: Hit) {
        let turn = self.turns.entry(hit.bug.clone()).or_default();
        *turn += 1;
        let key = (hit.kind != Kind::WrongResult, *turn, hit.bug.clone());
        self.waiting.insert(key, hit);
    }

    pub fn pop(&mut self) -> Option<Hit> {
        self.waiting.pop_first().map(|(_, hit)| hit)
    }

    /// How many hits it was ever given.
    pub fn total(&self) -> usize {
        self.turns.values().sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_results_come_first_and_bugs_take_turns() {
        let mut queue = Queue::default();
        for (bug, kind) in [
            ("a", Kind::Panic),
            ("b", Kind::WrongResult),
            ("b", Kind::WrongResult),
            ("c", Kind::WrongResult),
        ] {
            queue.push(Hit {
                bug: bug.to_owned(),
                kind,
                path: PathBuf::new(),
                item: None,
            });
        }
        let order = std::iter::from_fn(|| queue.pop()).map(|hit| hit.bug);
        assert_eq!(order.collect::<String>(), "bcba");
    }
}
