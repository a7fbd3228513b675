// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The findings that known bugs muted. Any of them may be another bug that only looks alike.

use crate::out::{self, Out};
use crate::prelude::*;

/// How many hits on each bug stay in the output folder.
const SAMPLES_PER_BUG: usize = 2;

/// A long run has thousands, so a case is read only when its turn comes.
#[derive(Debug, Clone)]
pub struct Hit {
    pub bug: String,
    kind: Kind,
    pub path: PathBuf,
    /// Its index in the worklist, if it came as an artifact.
    pub item: Option<usize>,
}

impl Hit {
    pub fn new(bug: String, kind: Kind, path: PathBuf, item: Option<usize>) -> Self {
        Self {
            bug,
            kind,
            path,
            item,
        }
    }
}

/// The hits that a campaign has left, ordered by bug.
pub fn all_of(out: &Out) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    for folder in files::entries_if_any(&out.join(out::SAMPLES))? {
        let bug = folder.file_name().unwrap_or_default().display().to_string();
        for path in files::ron_files(&folder)? {
            let finding: Finding = files::read_json(&path.with_extension("json"))?;
            hits.push(Hit::new(bug.clone(), finding.kind, path, None));
        }
    }
    Ok(hits)
}

/// Removes the files of all but a few hits on each bug.
pub fn keep_a_few(hits: &[Hit]) -> Result<()> {
    let by_bug = hits.chunk_by(|a, b| a.bug == b.bug);
    for hit in by_bug.flat_map(|hits| hits.iter().skip(SAMPLES_PER_BUG)) {
        fs_err::remove_file(&hit.path)?;
        fs_err::remove_file(hit.path.with_extension("json"))?;
    }
    Ok(())
}

/// Gives out wrong results first, since their few symptoms mute the most. Bugs take turns, so that
/// a common one cannot use up the time of the rare ones.
#[derive(Default)]
pub struct Queue {
    waiting: BTreeMap<(bool, usize, String), Hit>,
    turns: BTreeMap<String, usize>,
    /// How many of its hits have been checked.
    pub checked: usize,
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

    pub fn unchecked(&self) -> usize {
        self.turns.values().sum::<usize>() - self.checked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_results_come_first_and_bugs_take_turns() {
        let (mut queue, wrong) = (Queue::default(), Kind::WrongResult);
        for (bug, kind) in [("a", Kind::Panic), ("b", wrong), ("b", wrong), ("c", wrong)] {
            queue.push(Hit::new(bug.to_owned(), kind, PathBuf::new(), None));
        }
        let order = std::iter::from_fn(|| queue.pop()).map(|hit| hit.bug);
        assert_eq!(order.collect::<String>(), "bcba");
    }
}
