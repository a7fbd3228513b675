// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Seeded randomness.

use std::hash::Hasher;

use rand::seq::IndexedRandom;
use rand::{Rng as _, SeedableRng};

/// The generator behind every choice. No stored case depends on its output.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

pub fn rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

pub fn weighted<T: Copy>(rng: &mut Rng, items: &[(T, u32)]) -> Option<T> {
    let total: u32 = items.iter().map(|(_, weight)| weight).sum();
    let mut left = rng.random_range(0..total.max(1));
    items.iter().find_map(|(item, weight)| {
        let is_hit = left < *weight;
        left = left.saturating_sub(*weight);
        is_hit.then_some(*item)
    })
}

/// One of the items, of which there is at least one.
pub fn one_of<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items.choose(rng).expect("there are items").clone()
}

/// FNV-1a: file names must not change with the standard library's hasher.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}
