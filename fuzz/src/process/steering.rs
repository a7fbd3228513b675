// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Gives a case's features to the ledger, and keeps that in step with the other workers'.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use lance_fuzz_model::generate::feedback;
use lance_fuzz_model::generate::feedback::{Feature, Ledger, Novelty};

#[derive(Default)]
pub struct Steering {
    ledger: Ledger,
    /// One handle to append and one to read, since an append moves a handle's position.
    shared: Option<(File, File)>,
    unread: Vec<u8>,
}

impl Steering {
    pub fn sharing(path: &Path) -> Self {
        let writer = File::options().create(true).append(true).open(path);
        let shared = writer.and_then(|file| Ok((file, File::open(path)?)));
        Self {
            shared: Some(or_give_up(shared)),
            ..Self::default()
        }
    }

    /// Whether a case with these features, at least `least` of them new, belongs in the corpus.
    /// `rerun` gives those of another run, if one can be had.
    pub fn judge(
        &mut self,
        features: &[Feature],
        least: usize,
        rerun: impl FnMut() -> Option<Vec<Feature>>,
    ) -> bool {
        if let Some((_, reader)) = &mut self.shared {
            or_give_up(reader.read_to_end(&mut self.unread));
            self.ledger.absorb(&mut self.unread);
        }
        let new = self.ledger.uncredited(features);
        let verdict = match feedback::novelty(&new, least) {
            Novelty::None => None,
            Novelty::Sure => Some(true),
            Novelty::Doubtful => feedback::confirm(&new, rerun),
        };
        self.enter(&new, verdict.is_some());
        verdict == Some(true)
    }

    pub fn enter(&mut self, features: &[Feature], is_credited: bool) {
        let records = self.ledger.enter(features, is_credited);
        if let Some((writer, _)) = &mut self.shared {
            or_give_up(writer.write_all(&records));
        }
    }
}

fn or_give_up<T>(result: io::Result<T>) -> T {
    super::or_give_up("cannot use the list of edges", result)
}
