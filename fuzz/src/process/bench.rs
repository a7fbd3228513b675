// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The worker of `bench`: runs a fixed list of cases as a campaign would, and exits.

use std::fs;
use std::path::{Path, PathBuf};

use lance_fuzz_model::protocol::Workload;

use super::fuzz::{Input, fuzz};
use super::{counters, give_up, leave, mutation};

pub fn run(cases: &Workload) -> ! {
    let run = |bytes: &[u8]| {
        counters::clear();
        fuzz(Input::of(bytes));
    };
    match cases {
        Workload::Generated(count) => {
            for seed in 0..*count {
                run(mutation::generator(seed).case().to_text().as_bytes());
            }
        }
        Workload::Listed(list) => {
            let files: Vec<PathBuf> = serde_json::from_slice(&read(list))
                .unwrap_or_else(|error| give_up(format_args!("{}: {error}", list.display())));
            files.iter().for_each(|file| run(&read(file)));
        }
    }
    leave(0)
}

fn read(file: &Path) -> Vec<u8> {
    fs::read(file).unwrap_or_else(|error| give_up(format_args!("{}: {error}", file.display())))
}
