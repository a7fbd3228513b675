// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Records a panic on any thread, in place of libfuzzer-sys's hook, which aborts.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::symptom::{Site, Symptom};

use super::{say, watchdog};

/// Only the first: the others are mostly its echoes in tasks that waited for it.
static FIRST: Mutex<Option<Mismatch>> = Mutex::new(None);

fn first() -> MutexGuard<'static, Option<Mismatch>> {
    FIRST.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic
            .payload_as_str()
            .unwrap_or("a panic without a message");
        let (file, line) = panic
            .location()
            .map_or(("", 0), |at| (at.file(), at.line()));
        if !watchdog::is_watching() {
            say(format_args!(
                "panic outside a case, at {file}:{line}: {message}"
            ));
        }
        let site = Site::new(file, message);
        let place = format!("{}:{line}", site.file);
        // Cargo gives only this workspace's files by relative paths.
        let is_own = ["src/", "model/", "decode/"]
            .iter()
            .any(|it| file.starts_with(it));
        let mismatch = match is_own && !file.ends_with("sabotage.rs") {
            true => Mismatch::harness(message),
            false => Mismatch::new(Check::NoPanic, Symptom::Panic(site), "no panic", message),
        };
        first().get_or_insert(mismatch.at(place));
    }));
}

pub fn is_pending() -> bool {
    first().is_some()
}

pub fn take() -> Option<Mismatch> {
    first().take()
}
