// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Draws bulk writes, which cross the thresholds that Lance has no knob for.

use std::collections::BTreeMap;

use super::Binder;
use super::values::KEY_COLUMN;
use crate::op::data::{Bulk, Pattern};
use crate::op::index::IndexKind;
use crate::swarm::one_of;
use crate::types::{Class, Field};

/// Just past: Int8 keys and a posting block; UInt8 keys; a bit-packing block; a miniblock chunk
/// and a BTree page; a bitmap of deletions; a scan batch and a zone; inline scheduling.
const SIZES: [u32; 20] = [
    128, 129, 130, 140, 150, 200, 256, 257, 270, 300, 400, 600, 1025, 1030, 1100, 2050, 4100, 5600,
    8200, 16_400,
];
/// Every later step reads the whole table, so one large write a case is enough.
const MOST_ROWS_BEFORE: usize = 600;

/// A size that splits a large table into as few parts as it splits a small one.
pub fn scaled(size: Option<u32>, rows: u32) -> Option<u32> {
    size.map(|size| size.saturating_mul(rows.div_ceil(16).max(1)))
}

impl Binder<'_> {
    pub(super) fn bulk(&mut self, fields: &[Field], literal_rows: usize) -> Option<Bulk> {
        let has_room = literal_rows > 0 && self.model.table.rows.len() <= MOST_ROWS_BEFORE;
        // A text search prunes only once a term has several blocks of postings.
        let (share, sizes) = match self.swarm.chain {
            Some(IndexKind::Inverted) => (0.4, &SIZES[5..13]),
            _ => (0.08, &SIZES[..]),
        };
        if !(has_room && self.swarm.has("bulk", share) && self.chance(0.5)) {
            return None;
        }
        let rows = one_of(self.rng, sizes);
        let mut patterns = BTreeMap::new();
        for field in fields {
            patterns.extend(self.pattern(field, rows).map(|it| (field.name.clone(), it)));
        }
        if patterns.get(&KEY_COLUMN.into()) == Some(&Pattern::Rising) {
            self.last_key += i128::from(rows);
        }
        Some(Bulk { rows, patterns })
    }

    fn pattern(&mut self, field: &Field, rows: u32) -> Option<Pattern> {
        if &*field.name == KEY_COLUMN || (field.ty.class() == Class::Dictionary && self.chance(0.5))
        {
            return Some(Pattern::Rising);
        }
        let length = one_of(self.rng, &[2, 7, 64, 256, rows / 2, rows - 1]);
        let sparse = self.may_be_null(field).then_some(Pattern::Sparse(length));
        let choices = [
            None,
            None,
            Some(Pattern::Constant),
            Some(Pattern::Runs(length)),
            Some(Pattern::Rising),
            sparse,
        ];
        // Each blob may be a file of its own.
        match field.ty.class() == Class::Blob && rows > 200 {
            true => self
                .may_be_null(field)
                .then_some(Pattern::Sparse(rows / 16)),
            false => one_of(self.rng, &choices),
        }
    }
}
