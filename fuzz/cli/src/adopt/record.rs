// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the last `adopt` brought into a checkout, by the SHA-1 of each file.
//!
//! It tells a file that nobody has touched since, which may be updated or deleted, from one that
//! maintainers have edited, added or deleted.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha1_smol::Sha1;

use crate::sources::{Source, Sources};

/// In the format of `sha1sum`. It is committed, so that it serves every clone.
pub const RECORD: &str = "fuzz/adopted.sha1";

pub struct Record(BTreeMap<PathBuf, String>);

impl Record {
    pub fn of(sources: &Sources) -> Self {
        let hashes = sources
            .iter()
            .map(|(name, source)| (name.clone(), hash(source)));
        Self(hashes.collect())
    }

    /// Empty if the checkout has none.
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(RECORD);
        if !path.exists() {
            return Ok(Self(BTreeMap::new()));
        }
        let cannot_read = || format!("cannot read {}", path.display());
        let text = fs::read_to_string(&path).with_context(cannot_read)?;
        let entries = text.lines().zip(1..).map(|(line, number)| {
            let entry = line.split_once("  ");
            let (hash, name) =
                entry.with_context(|| format!("line {number} is no hash and name"))?;
            Ok((name.into(), hash.to_owned()))
        });
        Ok(Self(
            entries.collect::<Result<_>>().with_context(cannot_read)?,
        ))
    }

    pub fn lists(&self, name: &Path) -> bool {
        self.0.contains_key(name)
    }

    /// Whether the file is as `adopt` brought it.
    pub fn matches(&self, name: &Path, file: &Source) -> bool {
        self.0.get(name) == Some(&hash(file))
    }

    pub fn to_source(&self) -> Source {
        let lines = self
            .0
            .iter()
            .map(|(name, hash)| format!("{hash}  {}\n", name.display()));
        Source::text(lines.collect::<String>())
    }
}

fn hash(source: &Source) -> String {
    Sha1::from(&source.bytes).hexdigest()
}
