// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The features that are on for one case. The generator draws them.

use crate::base::random::{Rng, fingerprint, rng, weighted};
use crate::ops::Family;
use crate::ops::prelude::*;

/// An area whose ops are drawn in planned sequences, since one alone shows little.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter)]
pub enum Theme {
    History,
    Lineage,
    Columns,
    Concurrency,
    Faults,
    MemWal,
    Remaps,
    Races,
    Recreation,
    Size,
    Damage,
    Namespaces,
}

#[derive(Debug, Clone)]
pub struct Swarm {
    pub(crate) ops: Vec<(OpKind, u32)>,
    pub(crate) classes: Vec<(Class, u32)>,
    pub index_kinds: Vec<IndexKind>,
    /// The case builds an index of this kind early, then writes, maintains and queries in turn.
    pub chain: Option<IndexKind>,
    /// Much of the case is sequences of ops from this area.
    pub theme: Option<Theme>,
    /// The chance that a cell is NULL.
    pub null_rate: f64,
    /// The chance that a cell comes from the driver's value source.
    pub foreign_rate: f64,
    /// The chance that a request is made invalid on purpose.
    pub bad_request_rate: f64,
    /// The most rows in one write.
    pub most_rows: usize,
    pub focus: Option<Family>,
    /// Decides [`Self::has`].
    pub(crate) seed: u64,
}

impl Swarm {
    /// Whether the named feature is on for this case, as it is for this share of all cases.
    pub fn has(&self, feature: &str, share: f64) -> bool {
        rng(self.seed ^ fingerprint(feature.as_bytes())).random_bool(share)
    }

    pub fn allows(&self, kind: OpKind) -> bool {
        (self.ops.iter()).any(|(op, weight)| *op == kind && *weight > 0)
    }

    pub fn class(&self, rng: &mut Rng) -> Class {
        weighted(rng, &self.classes).unwrap_or(Class::Integer)
    }
}
