// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Deadlines and interrupts.
//!
//! A signal only sets a flag. Every wait polls a [`Deadline`], so the stack unwinds in order, and
//! each child process and temporary folder is cleaned up by its owner.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::prelude::*;

/// How long a wait lasts before it checks its deadline again.
pub const POLL: Duration = Duration::from_millis(50);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch_signals() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn ensure_not_interrupted() -> Result<()> {
    ensure!(!is_interrupted(), Stopped);
    Ok(())
}

/// The error of work that a deadline or a signal has ended.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Stopped;

/// Turns [`Stopped`] into `None`, for a caller that can use a partial result.
pub fn unless_stopped<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Stopped>() => Ok(None),
        other => other.map(Some),
    }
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
        self.0.map_or(Duration::MAX, |end| end - Instant::now())
    }

    pub fn has_passed(self) -> bool {
        is_interrupted() || self.left().is_zero()
    }
}
