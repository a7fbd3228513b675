// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The cases that a merge chooses among, and which of their files it may delete.

use std::collections::{BTreeSet, HashSet};

use lance_fuzz_model::format::text;

use crate::prelude::*;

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
}

/// One input for each content, smallest first, and the number of files that this build cannot read.
pub fn gather(sources: &[PathBuf], into: &Path) -> Result<(Vec<Input>, usize)> {
    let into = into.canonicalize().ok();
    let corpus = into.as_deref().map(files::cases_under).transpose()?;
    let mut paths = BTreeSet::from_iter(corpus.unwrap_or_default());
    // A source may lie inside the corpus, or link to its files.
    let mut in_sources = HashSet::new();
    for source in sources {
        let source = fs_err::canonicalize(source)?;
        let found = files::cases_under(&source)?;
        if !into.as_ref().is_some_and(|into| into.starts_with(&source)) {
            in_sources.extend(found.iter().filter_map(|path| path.canonicalize().ok()));
        }
        paths.extend(found);
    }
    let (mut distinct, mut unreadable) = (BTreeMap::<_, Input>::new(), 0);
    for path in paths {
        // The target would take a case that it cannot parse for one that reaches nothing.
        let bytes = match files::read_case(&path).and_then(|_| files::read_bounded(&path)) {
            Ok(bytes) if bytes.is_empty() => continue,
            Ok(bytes) => bytes,
            Err(error) => {
                note(format!("warning: left as it is: {error:#}"));
                unreadable += 1;
                continue;
            }
        };
        let (name, is_in_source) = (files::sha1(&bytes), in_sources.contains(&path));
        let is_as_written = path.ends_with(&name) && !path.is_symlink() && !text::is_raw(&bytes);
        let place = match into.as_deref().filter(|into| path.starts_with(into)) {
            None => Place::Source,
            Some(into) if path.parent() != Some(into) && is_in_source => Place::Source,
            Some(into) if path.parent() != Some(into) || is_in_source => Place::Foreign,
            Some(_) if is_as_written => Place::Entry,
            Some(_) => Place::Foreign,
        };
        let key = (bytes.len(), name);
        if distinct.get(&key).is_none_or(|other| place < other.place) {
            distinct.insert(key, Input { path, place });
        }
    }
    Ok((distinct.into_values().collect(), unreadable))
}

impl Input {
    pub fn copy_into(&self, corpus: &Path) -> Result<()> {
        let bytes = files::read_bounded(&self.path)?;
        let mut name = files::sha1(&bytes);
        // Another file can have the name only if it was edited or damaged, and then it stays.
        while corpus.join(&name).symlink_metadata().is_ok() {
            name.push_str("-1");
        }
        files::write(&corpus.join(name), bytes)
    }
}
