// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Records a panic on any thread, in place of libfuzzer-sys's hook, which aborts.

use std::sync::Mutex;

use super::{debug, lock, say, watchdog};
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
        debug::print_stack(panic);
        let site = Site::new(file, message);
        let place = format!("{}:{line}", site.file);
        // Cargo gives only this workspace's files by relative paths.
        let own_folders = ["src/", "model/", "decode/"];
        let is_own = own_folders.iter().any(|folder| file.starts_with(folder));
        let mut mismatch = match is_own && !file.ends_with("sabotage.rs") {
            true => Mismatch::harness(message),
            false => Mismatch::new(Check::NoPanic, Symptom::Panic(site), "no panic", message),
        };
        mismatch.needs_debug_build = is_debug_check(message, file, line);
        lock(&FIRST).get_or_insert(mismatch.at(place));
    }));
}

/// A debug assertion panics as any other does, so it is known only where its source is at hand.
fn is_debug_check(message: &str, file: &str, line: u32) -> bool {
    let source = std::fs::read_to_string(file).unwrap_or_default();
    let source = source.lines().nth((line as usize).saturating_sub(1));
    let overflows = [
        "add",
        "subtract",
        "multiply",
        "negate",
        "shift left",
        "shift right",
    ];
    overflows
        .iter()
        .any(|verb| message == format!("attempt to {verb} with overflow"))
        || source.is_some_and(|source| source.contains("debug_assert"))
}

pub fn is_pending() -> bool {
    lock(&FIRST).is_some()
}

pub fn take() -> Option<Mismatch> {
    lock(&FIRST).take()
}
