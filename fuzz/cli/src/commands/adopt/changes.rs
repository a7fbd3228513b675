// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What putting the sources into a checkout would do, worked out in full before anything is written.

use rustix::fs::{Access, access};

use super::{LOCK, PINNED};
use crate::bug_list::{self, PAGE};
use crate::files::sha1;
use crate::home::SEEDS;
use crate::prelude::*;
use crate::sources::{self, Source, Sources};

/// What the last `adopt` brought, in the format of `sha1sum`. It tells a file that nobody has touched
/// since from one that maintainers have edited, added or deleted. It is committed, for every clone.
pub const RECORD: &str = "fuzz/adopted.sha1";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    /// A file that is as the last `adopt` left it, or that is generated.
    Update,
    /// A file that is as the last `adopt` left it, and that the sources no longer have.
    Delete,
    /// Only when the user asks for it.
    Replace,
    /// A file that only the checkout has, or a crash file that was edited there. Those record what
    /// maintainers found and fixed, so not even `--force` touches them.
    Keep,
    /// A crash file or a seed that was deleted or renamed in the checkout. It does not come back.
    Skip,
}

#[derive(Serialize)]
pub struct Change {
    pub action: Action,
    /// From the checkout's root.
    pub path: PathBuf,
    /// What is written. `scripts/seed-lock` makes the lock file.
    #[serde(skip)]
    source: Option<Source>,
}

impl Change {
    fn new(action: Action, path: impl Into<PathBuf>, source: Option<Source>) -> Self {
        Self {
            action,
            path: path.into(),
            source,
        }
    }

    fn is_write(&self) -> bool {
        !matches!(self.action, Action::Keep | Action::Skip)
    }

    pub fn apply(&self, root: &Path) -> Result<()> {
        match &self.source {
            _ if self.action == Action::Delete => Ok(fs_err::remove_file(root.join(&self.path))?),
            Some(source) if self.is_write() => source.write(&root.join(&self.path)),
            _ => Ok(()),
        }
    }
}

/// Leaves out the files that are already as they should be. With `is_own`, the sources are the
/// checkout's own files, which must not be recorded as ours.
pub fn plan(mut sources: Sources, root: &Path, is_own: bool) -> Result<Vec<Change>> {
    let [crashes, seeds, page] = ["crashes", SEEDS, PAGE].map(|name| Path::new("fuzz").join(name));
    let line =
        |(name, file): (&PathBuf, &Source)| format!("{}  {}\n", sha1(&file.bytes), name.display());
    let record = Source::new(sources.iter().map(line).join(""), false);
    sources.extend((!is_own).then(|| (RECORD.into(), record)));
    sources
        .keys()
        .try_for_each(|name| ensure_plain(root, name))?;
    let recorded =
        read_record(&root.join(RECORD)).with_context(|| format!("cannot read {RECORD}"))?;
    let is_unedited = |name: &Path| {
        let bytes = std::fs::read(root.join(name));
        bytes.is_ok_and(|bytes| recorded.get(name) == Some(&sha1(&bytes)))
    };
    let mut changes = Vec::new();
    let fuzz = Some(root.join("fuzz")).filter(|fuzz| fuzz.exists());
    for (name, path) in fuzz.map_or(Ok(Vec::new()), |fuzz| sources::listing::files(&fuzz))? {
        let action = match name.to_str() {
            _ if sources.contains_key(&name) => continue,
            Some(LOCK | RECORD) => continue,
            _ if is_unedited(&name) && !path.is_symlink() => Action::Delete,
            _ => Action::Keep,
        };
        changes.push(Change::new(action, name, None));
    }
    for (name, source) in sources {
        let (path, is_crash) = (root.join(&name), name.starts_with(&crashes));
        let is_case = is_crash || name.starts_with(&seeds);
        let action = match path.exists().then(|| Source::read(&path)).transpose()? {
            None if is_case && recorded.contains_key(&name) => Action::Skip,
            None => Action::Create,
            Some(theirs) if theirs == source => continue,
            // That page is made again from the crash files that the checkout ends up with.
            _ if name == page && bug_list::is_generated(&path) => continue,
            _ if is_unedited(&name) || name == Path::new(RECORD) => Action::Update,
            _ if is_crash => Action::Keep,
            _ => Action::Replace,
        };
        changes.push(Change::new(action, name, Some(source)));
    }
    if root.join(LOCK).symlink_metadata().is_err() {
        changes.push(Change::new(Action::Create, LOCK, None));
    } else if !root.join(PINNED).exists() {
        // A lock file from before any adoption is somebody else's, and each build would replace it.
        changes.push(Change::new(Action::Replace, LOCK, None));
    }
    // The record comes last, so that a run that was cut short is finished by the next.
    changes.sort_by_key(|change| (change.path == Path::new(RECORD), change.path.clone()));
    for change in changes.iter().filter(|change| change.is_write()) {
        let path = root.join(&change.path);
        let folder = path.ancestors().skip(1).find(|folder| folder.exists());
        let folder = folder.unwrap_or(root);
        access(folder, Access::WRITE_OK)
            .context(format!("cannot write in {}", folder.display()))?;
    }
    Ok(changes)
}

/// The SHA-1 of each file by its name. Empty if there is no record.
fn read_record(path: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let text = path.exists().then(|| fs_err::read_to_string(path));
    let text = text.transpose()?.unwrap_or_default();
    let entries = text.lines().map(|line| {
        let (hash, name) = line.split_once("  ").context("a line has no name")?;
        Ok((name.into(), hash.to_owned()))
    });
    entries.collect()
}

/// A write through a link could land outside the checkout, and one of the wrong kind would fail
/// with half of the files written.
fn ensure_plain(root: &Path, name: &Path) -> Result<()> {
    for part in name.ancestors().filter(|part| *part != Path::new("")) {
        let path = root.join(part);
        if let Ok(found) = path.symlink_metadata() {
            let is_plain = found.is_file() && part == name || found.is_dir() && part != name;
            ensure!(is_plain, "{} is in the way", path.display());
        }
    }
    Ok(())
}
