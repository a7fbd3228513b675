// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a campaign is asked to do.

use std::hash::{BuildHasher, RandomState};

use lance_fuzz_model::ops::Family;
use lance_fuzz_protocol::Task;

use crate::aim::Aim;
use crate::prelude::*;

pub struct Plan<'a> {
    pub time: Duration,
    /// It ends early once so many have run.
    pub cases: Option<u64>,
    pub seed: u64,
    pub jobs: usize,
    pub focus: Option<Family>,
    pub is_on_s3: bool,
    pub task: Task,
    pub aim: Option<&'a Aim<'a>>,
    /// The cases to start from, the best first.
    pub entries: Vec<PathBuf>,
    /// The folder that gets new ones.
    pub corpus: PathBuf,
}

impl Plan<'_> {
    /// With a random seed and a worker for each job, from no cases.
    pub fn new(task: Task, time: Duration, corpus: PathBuf) -> Self {
        Self {
            time,
            cases: None,
            // Small enough to type, and to survive a JSON reader that has only doubles.
            seed: RandomState::new().hash_one(()) >> 32,
            jobs: rayon::current_num_threads(),
            focus: None,
            is_on_s3: false,
            task,
            aim: None,
            entries: Vec::new(),
            corpus,
        }
    }
}
