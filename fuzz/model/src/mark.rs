// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The model's time, and what it knows of a row besides its cells.

use std::collections::{BTreeMap, VecDeque};

use crate::rows::Shared;
use crate::value::Row;

/// Counts the ops of a case that commit, on whichever branch. One may make several of Lance's
/// versions, or none.
pub type Tick = u32;

/// Stands for an op's own tick until its effect is applied.
pub const PENDING: Tick = Tick::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub born: Tick,
    /// Tells the rows of one tick apart.
    pub nth: u32,
    /// The last op that set any of the row's cells.
    pub written: Tick,
    /// The last op that Lance may count as a change of the row. It is never before `written`.
    pub perhaps_written: Tick,
}

impl Mark {
    pub const NEW: Self = Self {
        born: PENDING,
        nth: 0,
        written: PENDING,
        perhaps_written: PENDING,
    };

    /// The same for as long as the row lives, and never another row's.
    pub fn identity(self) -> (Tick, u32) {
        (self.born, self.nth)
    }

    pub fn write(&mut self) {
        (self.written, self.perhaps_written) = (PENDING, PENDING);
    }

    pub fn perhaps_write(&mut self) {
        self.perhaps_written = PENDING;
    }
}

/// Replaces [`PENDING`] with the tick, and numbers the new rows.
pub fn stamp(all: &mut Shared<Mark>, tick: Tick) {
    // An op appends parts, or joins them all to change a mark. So the earlier ones stay shared.
    let mut marks = all.take_last_parts(|mark| mark.perhaps_written == PENDING);
    for (nth, mark) in (0..).zip(marks.iter_mut().filter(|it| it.born == PENDING)) {
        mark.nth = nth;
    }
    for mark in &mut marks {
        for time in [&mut mark.born, &mut mark.written, &mut mark.perhaps_written] {
            *time = tick.min(*time);
        }
    }
    all.append(marks);
}

/// The marks of some rows, in the order that the same rows have in `reordered`. Equal rows keep theirs.
pub fn follow<'a>(
    marked: impl Iterator<Item = (&'a Row, &'a Mark)>,
    reordered: &'a [Row],
) -> Shared<Mark> {
    let mut by_value = BTreeMap::<&Row, VecDeque<Mark>>::new();
    for (row, mark) in marked {
        by_value.entry(row).or_default().push_back(*mark);
    }
    let marks = reordered
        .iter()
        .map(|row| by_value.get_mut(row)?.pop_front());
    marks.flatten().collect()
}
