// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The file of [`REACHED_VAR`], which switches planted bugs on and says which were reached.

use std::os::unix::fs::FileExt;

use lance_fuzz_protocol::planted::{REACHED_VAR, SLOTS};
use tempfile::NamedTempFile;

use crate::prelude::*;

pub struct Switches(NamedTempFile);

impl Switches {
    /// Also gives the target that obeys them.
    pub fn of(target: &Target) -> Result<(Self, Target)> {
        let file = NamedTempFile::new_in(target.scratch.path())?;
        let target = target.clone().with_env(REACHED_VAR, file.path());
        Ok((Self(file), target))
    }

    /// Turns these on and all others off, and forgets which were reached.
    pub fn set(&self, bugs: &[usize]) -> Result<()> {
        let mut slots = [0; 2 * SLOTS];
        bugs.iter().for_each(|bug| slots[SLOTS + bug] = 1);
        Ok(self.0.as_file().write_all_at(&slots, 0)?)
    }

    pub fn reached(&self) -> Result<Vec<usize>> {
        let mut slots = [0; SLOTS];
        self.0.as_file().read_exact_at(&mut slots, 0)?;
        Ok(slots.iter().positions(|slot| *slot > 0).collect())
    }
}
