// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The cases that a merge chooses among, and which of their files it may delete.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lance_fuzz_model::text;

use super::{entry_name, list};
use crate::console::note;
use crate::files;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In the corpus, as the fuzzer writes an entry: a text case that is named by its hash.
    Entry,
    /// In the corpus, but somebody else may have put it there. It is never deleted.
    Foreign,
    /// In a source only. It is copied if it is kept.
    Source,
}

pub struct Input {
    pub path: PathBuf,
    pub place: Place,
    name: String,
}

pub struct Inputs {
    /// One for each content, smallest first.
    pub cases: Vec<Input>,
    /// How many files are left as they are, since this build cannot read them.
    pub unreadable: usize,
}

impl Inputs {
    pub fn gather(sources: &[PathBuf], into: &Path) -> Result<Self> {
        let into = match into.exists() {
            true => Some(real(into)?),
            false => None,
        };
        // A source may lie inside the corpus, or link to its files.
        let (mut paths, mut in_sources) = (list(&into)?, HashSet::new());
        for source in sources {
            let source = real(source)?;
            let found = list([&source])?;
            if !into.as_ref().is_some_and(|into| into.starts_with(&source)) {
                in_sources.extend(found.iter().filter_map(|path| path.canonicalize().ok()));
            }
            paths.extend(found);
        }
        paths.sort();
        paths.dedup();

        let (mut distinct, mut unreadable) = (BTreeMap::<_, Input>::new(), 0);
        for path in paths {
            let bytes = match read(&path) {
                Ok(bytes) if bytes.is_empty() => continue,
                Ok(bytes) => bytes,
                Err(error) => {
                    note(format!("warning: left as it is: {error:#}"));
                    unreadable += 1;
                    continue;
                }
            };
            let name = entry_name(&bytes);
            let is_in_source = in_sources.contains(&path);
            let is_as_written =
                path.ends_with(&name) && !path.is_symlink() && !text::is_raw(&bytes);
            let place = match into.as_deref().filter(|into| path.starts_with(into)) {
                None => Place::Source,
                Some(into) if path.parent() != Some(into) && is_in_source => Place::Source,
                Some(into) if path.parent() != Some(into) || is_in_source => Place::Foreign,
                Some(_) if is_as_written => Place::Entry,
                Some(_) => Place::Foreign,
            };
            let key = (bytes.len(), name.clone());
            if distinct.get(&key).is_none_or(|twin| place < twin.place) {
                distinct.insert(key, Input { path, place, name });
            }
        }
        let cases = distinct.into_values().collect();
        Ok(Self { cases, unreadable })
    }
}

impl Input {
    pub fn copy_into(&self, corpus: &Path) -> Result<()> {
        // Another file can have the name only if it was edited or damaged, and then it stays.
        let mut names = (0..).map(|nth| match nth {
            0 => corpus.join(&self.name),
            _ => corpus.join(format!("{}-{nth}", self.name)),
        });
        let free = names.find(|path| path.symlink_metadata().is_err());
        files::write(
            &free.context("no name is free")?,
            files::read_bounded(&self.path)?,
        )
    }

    pub fn remove(&self) -> Result<()> {
        let cannot_remove = || format!("cannot remove {}", self.path.display());
        fs::remove_file(&self.path).with_context(cannot_remove)
    }
}

fn real(folder: &Path) -> Result<PathBuf> {
    let cannot_read = || format!("cannot read the folder {}", folder.display());
    folder.canonicalize().with_context(cannot_read)
}

/// The target takes a case that it cannot parse for one that reaches nothing.
fn read(path: &Path) -> Result<Vec<u8>> {
    files::read_case(path)?;
    files::read_bounded(path)
}
