// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The worker of `bench`: runs a fixed list of cases as a campaign would, and exits.

use std::fs;
use std::path::{Path, PathBuf};

use lance_fuzz_model::base::limits::MAX_FILE_BYTES;
use lance_fuzz_protocol::Workload;

use super::fuzz::{Input, fuzz};
use super::{counters, leave, mutation, or_give_up};

pub fn run(cases: &Workload) -> ! {
    let run = |bytes: &[u8]| {
        counters::clear();
        fuzz(Input::of(bytes));
    };
    match cases {
        Workload::Generated(count) => {
            let mut bytes = vec![0; MAX_FILE_BYTES];
            for seed in 0..*count {
                let size = mutation::emit(mutation::generator(seed).case(), &mut bytes);
                run(&bytes[..size]);
            }
        }
        Workload::Listed(list) => {
            let files: Vec<PathBuf> =
                or_give_up(list.display(), serde_json::from_slice(&read(list)));
            files.iter().for_each(|file| run(&read(file)));
        }
    }
    leave(0)
}

fn read(file: &Path) -> Vec<u8> {
    or_give_up(file.display(), fs::read(file))
}
