// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! When to stop: at a time, or when the user asks.
//!
//! A signal only sets a flag. Every wait polls a [`Deadline`], so the stack unwinds in order, and
//! children and temporary folders go with their owners.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// How long a wait lasts before it looks at its deadline again.
pub const POLL: Duration = Duration::from_millis(50);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch_signals() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, INTERRUPTED.clone()).context("cannot catch signals")?;
    }
    Ok(())
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// For commands whose partial result is worth nothing.
pub fn ensure_not_interrupted() -> Result<()> {
    ensure!(!is_interrupted(), "interrupted; nothing was changed");
    Ok(())
}

#[derive(Debug, Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    /// Passes only on a signal.
    pub const NEVER: Self = Self(None);

    pub fn after(time: Duration) -> Self {
        Self(Instant::now().checked_add(time))
    }

    /// This deadline, or `time` from now if that is sooner.
    pub fn within(self, time: Duration) -> Self {
        Self::after(self.left().min(time))
    }

    pub fn left(self) -> Duration {
        let until = |end: Instant| end.saturating_duration_since(Instant::now());
        self.0.map_or(Duration::MAX, until)
    }

    pub fn has_passed(self) -> bool {
        is_interrupted() || self.left().is_zero()
    }
}
