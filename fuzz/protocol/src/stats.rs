// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a target counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Adds these fields of the second struct to those of the first.
macro_rules! add {
    ($sum:ident, $more:ident, $($field:ident),+) => { $($sum.$field += $more.$field;)+ };
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpCounts {
    pub executed: u64,
    /// Refused by Lance, as the model allows.
    pub refused: u64,
    /// Not run, since Lance refused an earlier op that this one needs.
    pub skipped: u64,
    /// Staged, and then refused since another writer had committed.
    pub conflicts: u64,
    /// Staged, and then committed though another writer had committed.
    pub rebases: u64,
    /// Injected faults that fired.
    pub faults: u64,
    /// To the store in memory, by the op itself and not by the checks that follow it.
    pub requests: Requests,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requests {
    /// How many ops made these.
    pub ops: u64,
    pub puts: u64,
    pub gets: u64,
    pub lists: u64,
    pub deletes: u64,
}

impl Requests {
    pub fn add(&mut self, other: &Self) {
        add!(self, other, ops, puts, gets, lists, deletes);
    }
}

/// What the steps of one kind cost, with their checks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub ops: u64,
    pub cpu_seconds: f64,
    /// The part of it that was spent during calls to Lance.
    pub lance_cpu_seconds: f64,
}

impl Cost {
    pub fn add(&mut self, other: &Self) {
        add!(self, other, ops, cpu_seconds, lance_cpu_seconds);
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    pub cases: u64,
    /// Ops whose outcome was compared with the model, refused ones included.
    pub ops_checked: u64,
    /// CPU time of the whole process.
    pub cpu_seconds: f64,
    /// Wall time inside calls to Lance.
    pub lance_seconds: f64,
    /// CPU time of the whole process during those calls.
    pub lance_cpu_seconds: f64,
    /// The most of any one process.
    pub peak_resident_mib: u64,
    /// Further runs of a case, to tell its new edges from noise. `cases` counts them too.
    pub reruns: u64,
    /// Cases that were judged new.
    pub kept: u64,
    /// How often a case started again, without a write that had met a known bug.
    pub restarts: u64,
    pub cut_short_by_known: u64,
    /// The same, by the stem of the bug's file.
    pub cut_short_by: BTreeMap<String, u64>,
    /// Cases not run, since they match the trigger of an open abort, hang or memory bug.
    pub skipped_for_known: u64,
    pub harness_faults: u64,
    /// Keyed `family.op`.
    pub ops: BTreeMap<String, OpCounts>,
    /// Keyed by the stem of the bug's file.
    pub known_hits: BTreeMap<String, u64>,
    /// Queries that were free to use an index, on a table that had one.
    pub index_queries: u64,
    /// How many of their plans did, keyed by the kind of index.
    pub index_uses: BTreeMap<String, u64>,
    /// Ops that Lance carried out, counted under each of their trigger facts.
    pub forms: BTreeMap<String, u64>,
    /// Keyed `family.op`.
    pub costs: BTreeMap<String, Cost>,
    /// The cases that reached each function of an aim, by its position.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aim_cases: Vec<u64>,
}

impl Stats {
    pub fn add(&mut self, other: &Self) {
        add!(self, other, cases, ops_checked, reruns, restarts, kept);
        add!(self, other, cpu_seconds, lance_seconds, lance_cpu_seconds);
        add!(self, other, cut_short_by_known, skipped_for_known);
        add!(self, other, harness_faults, index_queries);
        self.peak_resident_mib = self.peak_resident_mib.max(other.peak_resident_mib);
        for (op, counts) in &other.ops {
            let sum = self.ops.entry(op.clone()).or_default();
            add!(sum, counts, executed, refused, skipped);
            add!(sum, counts, conflicts, rebases, faults);
            sum.requests.add(&counts.requests);
        }
        self.aim_cases
            .resize(self.aim_cases.len().max(other.aim_cases.len()), 0);
        for (sum, cases) in self.aim_cases.iter_mut().zip(&other.aim_cases) {
            *sum += cases;
        }
        for (op, cost) in &other.costs {
            self.costs.entry(op.clone()).or_default().add(cost);
        }
        for (sums, more) in [
            (&mut self.cut_short_by, &other.cut_short_by),
            (&mut self.known_hits, &other.known_hits),
            (&mut self.index_uses, &other.index_uses),
            (&mut self.forms, &other.forms),
        ] {
            for (key, count) in more {
                *sums.entry(key.clone()).or_default() += count;
            }
        }
    }
}
