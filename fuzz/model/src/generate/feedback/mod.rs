// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Decides which cases the corpus keeps.
//!
//! A feature is an edge of Lance or a [state](states) of the model. Lance's threads make a few
//! edges come and go between runs of one case, so a few new edges count only if further runs
//! reach one of them too.

pub mod states;

use std::collections::BTreeSet;

/// A state's slot, or [`states::SLOTS`] plus the number of an edge.
pub type Feature = u32;

/// Scheduling alone hardly ever gives a case this many new edges.
const SURE_EDGES: usize = 100;

/// On a busy machine, noise often comes twice.
const CONFIRMATIONS: usize = 2;

/// Set in a record whose feature is credited, and not only reached.
const CREDITED: u32 = 1 << 31;

pub fn of_edge(edge: usize) -> Feature {
    states::SLOTS + edge as Feature
}

/// The features of a run, from its states and the edges of each of its steps.
pub fn sorted(states: &BTreeSet<Feature>, edges: &[Vec<usize>]) -> Vec<Feature> {
    let edges = edges.iter().flatten().map(|edge| of_edge(*edge));
    let mut features = Vec::from_iter(states.iter().copied().chain(edges));
    // It merges the runs that are in order already.
    features.sort();
    features
}

/// The edges that a run has taken so far, as a bit for each counter.
#[derive(Default)]
pub struct Taken(Vec<u64>);

impl Taken {
    /// Adds the edges whose counters are not zero, and returns those that are new, in rising order.
    /// This runs after every step, and most of millions of counters are zero.
    pub fn add(&mut self, counters: &[u8]) -> Vec<usize> {
        let (blocks, rest) = counters.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        self.0.resize(blocks.len() + 1, 0);
        let mut edges = Vec::new();
        let mut add = |nth: usize, block: &[u8; 64]| {
            let words = block
                .as_chunks()
                .0
                .iter()
                .map(|word| u64::from_le_bytes(*word));
            if words.clone().fold(0, |any, word| any | word) == 0 {
                return;
            }
            let set = words
                .rev()
                .fold(0, |set, word| set << 8 | nonzero_bytes(word));
            let mut new = set & !self.0[nth];
            self.0[nth] |= set;
            while new != 0 {
                edges.push(nth * 64 + new.trailing_zeros() as usize);
                new &= new - 1;
            }
        };
        for (nth, block) in blocks.iter().enumerate() {
            add(nth, block);
        }
        add(blocks.len(), &last);
        edges
    }
}

/// A bit for each of the word's eight bytes.
fn nonzero_bytes(word: u64) -> u64 {
    const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
    let high_bits = (((word & LOW) + LOW) | word) & !LOW;
    (high_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Novelty {
    None,
    /// A few new edges, which may be noise.
    Doubtful,
    Sure,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    #[default]
    Unknown,
    /// Only cases that were not kept have reached it.
    Reached,
    /// A kept case has it, or it was noise. It makes no case new.
    Credited,
}

/// What a campaign knows of each feature. Its workers share the changes as records.
#[derive(Debug, Default)]
pub struct Ledger {
    standings: Vec<Standing>,
    /// How many of each were reached, by any case.
    pub edges: usize,
    pub states: usize,
}

impl Ledger {
    /// The features that would make a case new.
    pub fn uncredited(&self, features: &[Feature]) -> Vec<Feature> {
        let is_new = |at: &Feature| self.standings.get(*at as usize) != Some(&Standing::Credited);
        features.iter().copied().filter(is_new).collect()
    }

    /// The edges that any case has reached.
    pub fn reached_edges(&self) -> impl Iterator<Item = usize> {
        let edges = self
            .standings
            .iter()
            .skip(states::SLOTS as usize)
            .enumerate();
        edges.filter_map(|(edge, standing)| (*standing != Standing::Unknown).then_some(edge))
    }

    /// Returns the records that tell another ledger the same.
    pub fn enter(&mut self, features: &[Feature], is_credited: bool) -> Vec<u8> {
        let flag = if is_credited { CREDITED } else { 0 };
        let records = features.iter().map(|feature| feature | flag);
        let changes = records.filter(|record| self.apply(*record));
        changes.flat_map(u32::to_le_bytes).collect()
    }

    /// Takes in the whole records, and leaves any part of one.
    pub fn absorb(&mut self, records: &mut Vec<u8>) {
        let (whole, rest) = records.as_chunks();
        for record in whole {
            self.apply(u32::from_le_bytes(*record));
        }
        *records = rest.to_vec();
    }

    fn apply(&mut self, record: u32) -> bool {
        let (feature, new) = match record & CREDITED {
            0 => (record, Standing::Reached),
            _ => (record - CREDITED, Standing::Credited),
        };
        let at = feature as usize;
        let length = self.standings.len().max(at + 1);
        self.standings.resize(length, Standing::Unknown);
        let old = self.standings[at];
        self.standings[at] = old.max(new);
        let count = match feature < states::SLOTS {
            true => &mut self.states,
            false => &mut self.edges,
        };
        *count += usize::from(old == Standing::Unknown);
        new > old
    }
}

/// How new a case is whose run reached these uncredited features. It needs `least` of them.
pub fn novelty(new: &[Feature], least: usize) -> Novelty {
    match new.len() {
        count if count < least.max(1) => Novelty::None,
        count if count >= SURE_EDGES => Novelty::Sure,
        _ if new.iter().any(|feature| *feature < states::SLOTS) => Novelty::Sure,
        _ => Novelty::Doubtful,
    }
}

/// Whether one of the new edges is in every further run. The features of a run are sorted.
/// `None` if the case could not be run again at all.
pub fn confirm(new: &[Feature], rerun: impl FnMut() -> Option<Vec<Feature>>) -> Option<bool> {
    let (mut steady, mut verdict) = (new.to_vec(), None);
    for features in std::iter::from_fn(rerun).take(CONFIRMATIONS) {
        steady.retain(|feature| features.binary_search(feature).is_ok());
        if steady.is_empty() {
            return Some(false);
        }
        verdict = Some(true);
    }
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(numbers: std::ops::Range<usize>) -> Vec<Feature> {
        numbers.map(of_edge).collect()
    }

    #[test]
    fn a_state_or_many_edges_are_new_and_a_few_edges_need_more_runs() {
        assert_eq!(novelty(&[], 0), Novelty::None);
        assert_eq!(novelty(&[7], 1), Novelty::Sure);
        assert_eq!(novelty(&[7], 2), Novelty::None);
        assert_eq!(novelty(&edges(0..SURE_EDGES), 1), Novelty::Sure);
        assert_eq!(novelty(&edges(1..SURE_EDGES), 1), Novelty::Doubtful);
        let confirmed = |runs: &[std::ops::Range<usize>]| {
            let mut runs = runs.iter().cloned().map(edges);
            confirm(&edges(4..6), || runs.next())
        };
        assert_eq!(confirmed(&[5..9, 0..6, 0..0]), Some(true));
        assert_eq!(confirmed(&[5..9, 0..5]), Some(false));
        assert_eq!(confirmed(&[]), None);
    }

    #[test]
    fn each_counter_that_is_set_is_an_edge_once() {
        let (mut counters, mut taken) = ([0; 200], Taken::default());
        (counters[0], counters[64], counters[199]) = (1, 255, 3);
        assert_eq!(taken.add(&counters), [0, 64, 199]);
        counters[60..76].fill(128);
        assert_eq!(taken.add(&counters), Vec::from_iter((60..64).chain(65..76)));
    }

    #[test]
    fn only_credit_makes_a_feature_old() {
        let mut ledger = Ledger::default();
        ledger.enter(&edges(0..4), false);
        ledger.enter(&edges(2..6), true);
        assert!(ledger.enter(&edges(0..6), false).is_empty());
        assert_eq!(ledger.uncredited(&edges(0..6)), edges(0..2));
        assert_eq!((ledger.edges, ledger.states), (6, 0));
    }

    #[test]
    fn records_carry_a_ledger_over_in_any_pieces() {
        let (mut ledger, mut other) = (Ledger::default(), Ledger::default());
        let mut records = ledger.enter(&[3, of_edge(0), of_edge(9)], false);
        records.extend(ledger.enter(&[of_edge(9)], true));
        let mut unread = Vec::new();
        for piece in records.chunks(3) {
            unread.extend(piece);
            other.absorb(&mut unread);
        }
        assert_eq!(other.standings, ledger.standings);
        assert_eq!((other.edges, other.states), (2, 1));
    }
}
