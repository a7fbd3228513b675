// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Row lineage: which op created each row, and which last changed it.

use std::collections::VecDeque;

use crate::base::prelude::*;
use crate::base::rows::Shared;

/// Counts the ops of a case that commit, on whichever branch. One may make several of Lance's
/// versions, or none.
pub type CommitNumber = u32;

/// Stands for an op's own number until its effect is applied.
pub const PENDING: CommitNumber = CommitNumber::MAX;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowLineage {
    pub born: CommitNumber,
    /// Tells the rows of one commit apart.
    pub nth: u32,
    /// The last op that set any of the row's cells.
    pub written: CommitNumber,
    /// The last op that Lance may count as a change of the row. It is never before `written`.
    pub perhaps_written: CommitNumber,
}

impl RowLineage {
    pub const NEW: Self = Self {
        born: PENDING,
        nth: 0,
        written: PENDING,
        perhaps_written: PENDING,
    };

    /// The same for as long as the row lives, and never another row's.
    pub fn identity(self) -> (CommitNumber, u32) {
        (self.born, self.nth)
    }

    pub fn write(&mut self) {
        (self.written, self.perhaps_written) = (PENDING, PENDING);
    }

    pub fn perhaps_write(&mut self) {
        self.perhaps_written = PENDING;
    }
}

/// Replaces [`PENDING`] with the op's number, and numbers the new rows.
pub fn stamp(all: &mut Shared<RowLineage>, commit: CommitNumber) {
    // An op appends parts, or joins them all to change a row. So the earlier parts stay shared.
    let mut changed = all.take_last_parts(|row| row.perhaps_written == PENDING);
    for (nth, row) in (0..).zip(changed.iter_mut().filter(|row| row.born == PENDING)) {
        row.nth = nth;
    }
    for row in &mut changed {
        for number in [&mut row.born, &mut row.written, &mut row.perhaps_written] {
            *number = commit.min(*number);
        }
    }
    all.append(changed);
}

/// The lineage of the rows, in the order of `reordered`. Equal rows keep their order.
pub fn follow<'a>(
    rows: impl Iterator<Item = (&'a Row, &'a RowLineage)>,
    reordered: &'a [Row],
) -> Shared<RowLineage> {
    let mut by_value = BTreeMap::<&Row, VecDeque<RowLineage>>::new();
    for (row, lineage) in rows {
        by_value.entry(row).or_default().push_back(*lineage);
    }
    let next = |row| by_value.get_mut(row)?.pop_front();
    reordered.iter().filter_map(next).collect()
}
