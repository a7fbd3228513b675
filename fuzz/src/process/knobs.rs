// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Gives the process its one set of knobs, before Lance first reads them.

use std::sync::OnceLock;

use lance_fuzz_model::knobs::{KNOWN, Knobs};

use super::give_up;

static ENTERED: OnceLock<Knobs> = OnceLock::new();

/// The first call decides. A knob in the user's environment would make a case mean something else.
pub fn enter(knobs: &Knobs) {
    let entered = ENTERED.get_or_init(|| {
        for (name, _) in KNOWN {
            if let Some(value) = knobs.get(name) {
                // SAFETY: Lance has not run yet, and the watchdog reads the environment through std's lock.
                unsafe { std::env::set_var(name, value) };
            }
        }
        knobs.clone()
    });
    if entered != knobs {
        give_up("cases with different knobs need a process each: use `fuzz/lance-fuzz replay`");
    }
}
