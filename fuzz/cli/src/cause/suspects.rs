// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The functions of Lance to look at, and how far two lists of them agree.

use super::spectrum::Weighted;
use crate::prelude::*;
use crate::target::lines::Lines;

/// Reports show fewer. The rest help to tell causes apart.
const MAX_SUSPECTS: usize = 20;
/// A function's score is the root of the sum of this power of its lines' suspicions. So its few
/// most suspect lines count, and its length does not.
const POWER: i32 = 8;
/// These run because something has failed, or are derived.
const BYSTANDERS: [&str; 5] = [
    "::fmt",
    "::clone",
    "::drop",
    "::default",
    "::deep_size_of_children",
];
const ERRORS_FILE: &str = "lance-core/src/error.rs";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspect {
    pub function: String,
    pub file: String,
    /// Its most suspect line.
    pub line: u32,
    score: f64,
}

impl Suspect {
    fn is(&self, other: &Self) -> bool {
        self.function == other.function && self.file == other.file
    }
}

/// The best first. Their scores are a vector of length 1.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Suspects(pub Vec<Suspect>);

impl Suspects {
    pub fn of(lines: &Lines, weighted: &Weighted) -> Self {
        let by_function = weighted.chunk_by(|a, b| lines.places[a.0].0 == lines.places[b.0].0);
        let suspect = |own: &[(usize, f64)]| {
            let (best, _) = own.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let (function, line) = lines.places[*best];
            let function = &lines.functions[function];
            let is_bystander = function.file == ERRORS_FILE
                || BYSTANDERS.iter().any(|name| function.name.ends_with(name));
            let score = own
                .iter()
                .map(|(_, weight)| weight.powi(POWER))
                .sum::<f64>()
                .sqrt();
            (!is_bystander).then(|| Suspect {
                function: function.name.clone(),
                file: function.file.clone(),
                line,
                score,
            })
        };
        Self::best_of(by_function.filter_map(suspect).collect())
    }

    fn best_of(mut all: Vec<Suspect>) -> Self {
        all.sort_by(|a, b| b.score.total_cmp(&a.score));
        all.truncate(MAX_SUSPECTS);
        let length = all
            .iter()
            .map(|suspect| suspect.score.powi(2))
            .sum::<f64>()
            .sqrt();
        all.iter_mut().for_each(|suspect| suspect.score /= length);
        Self(all)
    }

    /// For several failures of one cause. A function that all of them suspect comes first.
    pub fn pooled<'a>(lists: impl Iterator<Item = &'a Self>) -> Self {
        let mut all: Vec<Suspect> = Vec::new();
        for suspect in lists.flat_map(|list| &list.0) {
            match all.iter_mut().find(|other| other.is(suspect)) {
                Some(same) => same.score += suspect.score,
                None => all.push(suspect.clone()),
            }
        }
        Self::best_of(all)
    }

    /// From 0, with no function in common, to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let pairs = self.0.iter().cartesian_product(&other.0);
        pairs
            .filter(|(a, b)| a.is(b))
            .map(|(a, b)| a.score * b.score)
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suspects(scores: &[(&str, f64)]) -> Suspects {
        let suspect = |(function, score): &(&str, f64)| Suspect {
            function: (*function).to_owned(),
            file: "lance/src/lib.rs".to_owned(),
            line: 1,
            score: *score,
        };
        Suspects::best_of(scores.iter().map(suspect).collect())
    }

    #[test]
    fn what_two_failures_share_is_their_likeness_and_their_first_suspect() {
        let scan = suspects(&[("scan", 4.0), ("write", 3.0)]);
        let take = suspects(&[("take", 4.0), ("write", 3.0)]);
        assert!((scan.likeness(&take) - 0.36).abs() < 1e-9);
        assert_eq!(scan.likeness(&Suspects::default()), 0.0);
        assert_eq!(Suspects::pooled([scan, take].iter()).0[0].function, "write");
    }
}
