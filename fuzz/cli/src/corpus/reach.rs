// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Follows the ledger that workers share, to count what they have reached.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lance_fuzz_model::feedback::Ledger;
use tempfile::TempDir;

use crate::target::Target;

pub struct Reach {
    pub ledger: Ledger,
    path: PathBuf,
    file: File,
    unread: Vec<u8>,
    _folder: TempDir,
}

impl Reach {
    pub fn new(target: &Target) -> Result<Self> {
        let folder = target.scratch.subfolder()?;
        let path = folder.path().join("ledger");
        Ok(Self {
            ledger: Ledger::default(),
            file: File::create_new(&path).context("cannot write a temporary file")?,
            path,
            unread: Vec::new(),
            _folder: folder,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn catch_up(&mut self) -> Result<()> {
        let read = self.file.read_to_end(&mut self.unread);
        read.context("cannot read the list of edges")?;
        self.ledger.absorb(&mut self.unread);
        Ok(())
    }
}
