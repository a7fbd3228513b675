// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Records a panic on any thread, in place of libfuzzer-sys's hook, which aborts.

use std::sync::Mutex;

use super::{lock, say, watchdog};
use crate::prelude::*;

/// Only the first: the others are mostly in tasks that waited for its thread.
static FIRST: Mutex<Option<Mismatch>> = Mutex::new(None);

pub fn install_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let (message, location) = (panic.payload_as_str(), panic.location());
        let message = message.unwrap_or("a panic without a message");
        let (file, line) = location.map_or(("", 0), |at| (at.file(), at.line()));
        if !watchdog::is_watching() {
            say(format!("panic outside a case, at {file}:{line}: {message}"));
        }
        let site = Site::new(file, message);
        let place = format!("{}:{line}", site.file);
        // Cargo gives only this workspace's files by relative paths.
        let own_folders = ["src/", "model/", "decode/"];
        let is_own = own_folders.iter().any(|folder| file.starts_with(folder));
        let mismatch = match is_own && !file.ends_with("sabotage.rs") {
            true => Mismatch::harness(message),
            false => Mismatch::new(Check::NoPanic, Symptom::Panic(site), "no panic", message),
        };
        lock(&FIRST).get_or_insert(mismatch.at(place));
    }));
}

pub fn is_pending() -> bool {
    lock(&FIRST).is_some()
}

pub fn take() -> Option<Mismatch> {
    lock(&FIRST).take()
}
