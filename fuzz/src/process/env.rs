// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Sets the environment variables of the process, before Lance first reads them.

use std::sync::OnceLock;

use lance_fuzz_model::base::env::{Env, KNOWN};

use super::give_up;

/// Lance sizes its pools by the machine unless told, and a case must do the same everywhere.
/// Backtraces in errors would cost more than the ops that make them.
const ENVIRONMENT: [(&str, &str); 3] = [
    ("LANCE_CPU_THREADS", "2"),
    ("RAYON_NUM_THREADS", "1"),
    ("RUST_LIB_BACKTRACE", "0"),
];

static ENTERED: OnceLock<Env> = OnceLock::new();

/// Sets what is the same for every case.
pub fn reset() {
    // A case holds all its settings, and one from the user's shell would change its verdict.
    for (name, _) in std::env::vars_os() {
        let bytes = name.as_encoded_bytes();
        if bytes.starts_with(b"LANCE_") && !bytes.starts_with(b"LANCE_FUZZ_") {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::remove_var(name) };
        }
    }
    for (name, value) in ENVIRONMENT {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Sets a case's own variables. The first call decides, since Lance reads most of them only once.
pub fn enter(env: &Env) {
    let entered = ENTERED.get_or_init(|| {
        for (name, _) in KNOWN {
            if let Some(value) = env.get(name) {
                // SAFETY: Lance has not run yet, and the watchdog reads variables under std's lock.
                unsafe { std::env::set_var(name, value) };
            }
        }
        env.clone()
    });
    if entered != env {
        give_up("cases with a different `env` need a process each: use `fuzz/lance-fuzz replay`");
    }
}
