// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! libFuzzer's mutator and crossover, on whole ops.

use std::sync::atomic::{AtomicBool, Ordering};

use lance_fuzz_model::generate::{Generator, mutate};
use lance_fuzz_model::ops::bind::ValueSource;
use lance_fuzz_model::{Case, generate};
use lance_fuzz_protocol::{Stats, Task};

use super::mode::{mode, stamped};
use crate::areas;
use crate::build_info::release;

#[cfg(feature = "datagen")]
const VALUES: &dyn ValueSource = &crate::datagen::Datagen;
#[cfg(not(feature = "datagen"))]
const VALUES: &dyn ValueSource = &lance_fuzz_model::ops::bind::NoSource;

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// Whether libFuzzer has asked for a mutation. Until then, it is replaying the corpus.
pub fn has_begun() -> bool {
    HAS_BEGUN.load(Ordering::Relaxed)
}

pub fn generator(seed: u32) -> Generator<'static> {
    Generator::new(seed.into(), mode().focus, VALUES, release())
}

/// The case to change, or none if this mutation is to be a new case.
fn parent(bytes: &[u8], seed: u32) -> Option<Case> {
    match mode().task {
        Task::Guided { fresh_percent } if seed % 100 >= fresh_percent.into() => {
            generate::decode(bytes, release()).ok()
        }
        _ => None,
    }
}

/// Returns the number of bytes written, which is 0 if not even one op has room.
fn emit(case: Case, out: &mut [u8]) -> usize {
    let case = areas::strip(case, &mut Stats::default());
    let text = mutate::text_within(stamped(case), out.len()).unwrap_or_default();
    out[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    HAS_BEGUN.store(true, Ordering::Relaxed);
    if mode().task == Task::Repeat {
        return size;
    }
    let mut generator = generator(seed);
    let case = match parent(&data[..size], seed) {
        Some(case) => mutate::mutate(&case, &mut generator),
        None => generator.case(),
    };
    emit(case, &mut data[..max_size])
}

pub fn cross(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    HAS_BEGUN.store(true, Ordering::Relaxed);
    if mode().task == Task::Repeat {
        return 0;
    }
    let mut generator = generator(seed);
    let case = match parent(first, seed).zip(parent(second, seed)) {
        Some((first, second)) => mutate::cross(&first, &second, &mut generator),
        None => generator.case(),
    };
    emit(case, out)
}
