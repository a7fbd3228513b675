// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Cases that are nearly a given one. What the failing ones execute, and the passing ones do not,
//! points to the cause.

use crate::base::prelude::*;
use crate::format::case::Case;
use crate::generate::Generator;
use crate::generate::mutate::mutate;
use crate::ops::bind::NoSource;
use crate::triage::shrink::neighbours;

/// Of each of the two kinds.
const COUNT: usize = 40;
const MOST_MORE_OPS: usize = 4;
const MOST_MORE_ROWS: usize = 100;

/// The simpler cases that the shrinker would try, which pass if the case is shrunk. Then mutants,
/// of which some fail by another way.
pub fn variants(case: &Case) -> impl Iterator<Item = Case> {
    let is_other = |other: &Case| {
        !other.ops.is_empty() && (other.ops != case.ops || other.settings != case.settings)
    };
    let simpler = neighbours(case)
        .filter(is_other)
        .unique_by(Case::digest)
        .take(COUNT);
    let mutants = (0..COUNT as u64).map(|seed| {
        let mut mutant = mutate(
            case,
            &mut Generator::new(seed, None, &NoSource, case.settings.release),
        );
        mutant.settings.env.clone_from(&case.settings.env);
        mutant
    });
    let is_small = |mutant: &Case| {
        (1..=case.ops.len() + MOST_MORE_OPS).contains(&mutant.ops.len())
            && mutant.row_count() <= case.row_count() + MOST_MORE_ROWS
    };
    simpler.chain(mutants.filter(is_small))
}
