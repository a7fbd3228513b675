// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Damaged files. Lance may then answer anything or refuse, but never panic, hang or fill the memory.

use crate::ops::commit::Folder;
use crate::ops::prelude::*;
use crate::ops::read::{Count, Scan, Take};
use crate::ops::refs::probes;

const FOLDERS: [Folder; 9] = {
    use Folder::*;
    [
        Manifests, Manifests, Data, Data, Data, Deletions, Indices, Indices, Indices,
    ]
};
/// Lengths and counts that are off by a little, and by a lot.
const PATTERNS: [&[u8]; 8] = [
    &[0],
    &[1],
    &[0x7f],
    &[0xff],
    &[0; 4],
    &[0xff; 4],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0xff; 8],
];

/// Damages files in a copy of the store, and reads all that it can of that copy with a new handle.
#[options]
pub struct Damage {
    /// Every file in this folder is damaged alike, since their names differ from run to run.
    #[field(required, hole)]
    pub files: Folder,
    /// Under `Indices`, only the files with the nth of the distinct names, which wrap round.
    #[field(operand, draw = |u: &mut Unstructured<'_>| u.int_in_range(0..=3))]
    pub nth_name: u8,
    #[field(required, draw = edits)]
    pub edits: Vec<Edit>,
}

/// A change to a file. A position wraps round at its length, so -1 is its last byte.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    /// Flips the bits of the mask, in the byte at the position.
    Flip(i32, u8),
    /// Writes over the bytes from the position on.
    Set(i32, Vec<u8>),
    /// Keeps only the bytes before the position. 0 empties the file.
    Truncate(i32),
    /// Keeps only the bytes from the position on.
    Behead(i32),
}

/// What an edit does, wherever it does it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Harm {
    Changed,
    Shortened,
}

fn edits(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Edit>> {
    let count = *u.choose(&[1, 1, 1, 2, 3])?;
    let mut edit = || {
        // Footers and metadata are at the end.
        let at = match u.int_in_range(0..=9)? {
            0 => 0,
            1..=2 => u.int_in_range(-48..=-1)?,
            3..=4 => u.int_in_range(-600..=-1)?,
            _ => u.int_in_range(0..=9_999)?,
        };
        Ok(match u.int_in_range(0..=11)? {
            0 => Edit::Truncate(at),
            1 => Edit::Behead(at),
            2..=6 => Edit::Set(at, u.choose(&PATTERNS)?.to_vec()),
            _ => Edit::Flip(at, 1 << u.int_in_range(0..=7)?),
        })
    };
    (0..count).map(|_| edit()).collect()
}

impl Edit {
    pub fn position(&self) -> i32 {
        let (Self::Flip(at, _) | Self::Set(at, _) | Self::Truncate(at) | Self::Behead(at)) = self;
        *at
    }

    pub fn apply(&self, file: &mut Vec<u8>) {
        let Some(at) = i64::from(self.position()).checked_rem_euclid(file.len() as i64) else {
            return;
        };
        let at = at as usize;
        match self {
            Self::Flip(_, mask) => file[at] ^= mask,
            Self::Set(_, bytes) => file[at..]
                .iter_mut()
                .zip(bytes)
                .for_each(|(old, new)| *old = *new),
            Self::Truncate(_) => file.truncate(at),
            Self::Behead(_) => drop(file.drain(..at)),
        }
    }
}

impl Damage {
    /// The reads of the damaged copy.
    pub fn reads(model: &Model) -> Vec<Op> {
        let take = Take {
            offsets: vec![0, 1],
            ..Take::default()
        };
        let mut reads = vec![Scan::default().into(), Count::default().into(), take.into()];
        reads.retain(|read| model.expect(read).is_ok());
        reads.extend(probes(model, &model.table));
        reads
    }
}

impl Operation for Damage {
    const PROPERTIES: Properties = Properties::query(0, None).without_faults();

    fn bind(self, binder: &mut Binder<'_>) -> Op {
        let has_indices = !binder.model.table.indices.is_empty();
        let folders = FOLDERS
            .into_iter()
            .filter(|files| *files != Folder::Indices || has_indices);
        Self {
            files: one_of(binder.rng, &folders.collect_vec()),
            ..self
        }
        .into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        ensure!(
            FOLDERS.contains(&self.files),
            "the files are Manifests, Data, Deletions or Indices"
        );
        ensure!(
            model.settings.storage == Storage::Memory,
            "only the store in memory can be copied"
        );
        ensure!(
            model.history.checked_out().is_none(),
            "the latest version is read"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (folder, edits) = (&self.files.in_path()[1..], self.edits.iter().format(", "));
        Ok(format!(
            "DAMAGE the files under {folder}/ by {edits:?}, then read everything"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Damaged(self.files), true);
        for edit in &self.edits {
            let is_in_place = matches!(edit, Edit::Flip(..) | Edit::Set(..));
            facts.note(
                Fact::DamagedBy(if is_in_place {
                    Harm::Changed
                } else {
                    Harm::Shortened
                }),
                true,
            );
        }
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, edits = thinned(&self.edits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case(Edit::Flip(-1, 1), &[1, 2, 2])]
    #[case(Edit::Set(4, vec![7, 8, 9]), &[1, 7, 8])]
    #[case(Edit::Truncate(0), &[])]
    #[case(Edit::Behead(-1), &[3])]
    fn a_position_wraps_round(#[case] edit: Edit, #[case] expected: &[u8]) {
        let mut file = vec![1, 2, 3];
        edit.apply(&mut file);
        assert_eq!(file, expected);
    }
}
