// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! libFuzzer's mutator, on whole ops. A worker chooses for itself which case to change.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use lance_fuzz_model::base::limits::MAX_ROWS;
use lance_fuzz_model::generate::{Generator, mutate};
use lance_fuzz_model::ops::bind::ValueSource;
use lance_fuzz_model::{Case, generate};
use lance_fuzz_protocol::{Stats, Task};

use super::guide::GUIDE;
use super::lock;
use super::mode::{mode, stamped};
use crate::areas;
use crate::build_info::release;

#[cfg(feature = "datagen")]
const VALUES: &dyn ValueSource = &crate::datagen::Datagen;
#[cfg(not(feature = "datagen"))]
const VALUES: &dyn ValueSource = &lance_fuzz_model::ops::bind::NoSource;

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static LAST: Mutex<Option<(String, Case)>> = Mutex::new(None);

/// Whether libFuzzer has asked for a mutation. Until then, it is replaying the corpus.
pub fn has_begun() -> bool {
    HAS_BEGUN.load(Ordering::Relaxed)
}

pub fn generator(seed: u32) -> Generator<'static> {
    Generator::new(seed.into(), mode().focus, VALUES, release())
}

/// Returns the number of bytes written, which is 0 if not even one op has room.
pub fn emit(case: Case, out: &mut [u8]) -> usize {
    let mut case = stamped(areas::strip(case, &mut Stats::default()));
    let text = mutate::text_within(&mut case, out.len()).unwrap_or_default();
    out[..text.len()].copy_from_slice(text.as_bytes());
    let size = text.len();
    // Only parsing holds a large case to the limits of the format.
    *lock(&LAST) = (case.row_count() <= MAX_ROWS).then_some((text, case));
    size
}

/// The case that was just written as these bytes. To parse them would run the model once more.
pub fn last_made(bytes: &[u8]) -> Option<Case> {
    let last = lock(&LAST)
        .take()
        .filter(|(text, _)| text.as_bytes() == bytes);
    last.map(|(_, case)| case)
}

pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    HAS_BEGUN.store(true, Ordering::Relaxed);
    if mode().task == Task::Repeat {
        return size;
    }
    let mut generator = generator(seed);
    let case = match (&mode().task, &mode().around) {
        (Task::Around { is_kept, .. }, Some(case)) => {
            generator.imitate(case, case.ops.len().saturating_sub(1));
            match is_kept {
                true => mutate::continued(case, &mut generator),
                false => mutate::neighbour(case, &mut generator),
            }
        }
        (Task::Mutate, _) if let Ok(case) = generate::decode(&data[..size], release()) => {
            mutate::mutate(&case, &mut generator)
        }
        (Task::Guided, _) => lock(&GUIDE).search.next(&mut generator),
        _ => generator.case(),
    };
    emit(case, &mut data[..max_size])
}
