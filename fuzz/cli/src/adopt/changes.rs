// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What putting the sources into a checkout would do, worked out in full before anything is written.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, access};
use serde::Serialize;
use strum::Display;

use super::record::{RECORD, Record};
use super::{LOCK, PINNED};
use crate::bug_list::{self, List};
use crate::console::note;
use crate::home::{CRASHES, SEEDS};
use crate::sources::{self, Source, Sources};
use crate::suite::Suite;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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

impl Action {
    pub fn is_write(self) -> bool {
        !matches!(self, Self::Keep | Self::Skip)
    }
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
        let path = path.into();
        Self {
            action,
            path,
            source,
        }
    }
}

/// Leaves out the files that are already as they should be. With `is_own`, the sources are the
/// checkout's own files, which must not be recorded as ours.
pub fn plan(mut sources: Sources, root: &Path, is_own: bool) -> Result<Vec<Change>> {
    let page = in_fuzz(bug_list::PAGE);
    for name in sources
        .keys()
        .map(PathBuf::as_path)
        .chain([Path::new(RECORD)])
    {
        ensure_plain(root, name)?;
    }
    let (old, new) = (Record::read(root)?, Record::of(&sources));
    let mut changes = theirs_alone(&sources, root, &old)?;
    let shipped_page = sources.remove(&page);
    for (name, source) in sources {
        let action = action(root, &name, &source, &old)?;
        changes.extend(action.map(|action| Change::new(action, name, Some(source))));
    }
    if let Some(shipped) = shipped_page {
        let is_ours = bug_list::is_generated(&root.join(&page));
        match list_of_bugs(&changes, root, shipped) {
            Ok(list) => changes.extend(generated(root, &page, list, is_ours)?),
            Err(error) => note(format!(
                "warning: {} is left as it is: {error:#}",
                page.display()
            )),
        }
    }
    changes.extend(lock(root));
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    // Last, so that a run that was cut short is finished by the next.
    if !is_own {
        changes.extend(generated(root, Path::new(RECORD), new.to_source(), true)?);
    }
    for change in changes.iter().filter(|change| change.action.is_write()) {
        ensure_writable(&root.join(&change.path))?;
    }
    Ok(changes)
}

pub fn apply(changes: &[Change], root: &Path) -> Result<()> {
    for change in changes.iter().filter(|change| change.action.is_write()) {
        let path = root.join(&change.path);
        match &change.source {
            Some(source) => source.write(&path)?,
            None if change.action == Action::Delete => fs::remove_file(&path)
                .with_context(|| format!("cannot remove {}", path.display()))?,
            None => {}
        }
    }
    Ok(())
}

fn in_fuzz(name: &str) -> PathBuf {
    Path::new("fuzz").join(name)
}

fn action(root: &Path, name: &Path, source: &Source, old: &Record) -> Result<Option<Action>> {
    let (path, is_crash) = (root.join(name), name.starts_with(in_fuzz(CRASHES)));
    if !path.exists() {
        let was_deleted = old.lists(name) && (is_crash || name.starts_with(in_fuzz(SEEDS)));
        return Ok(Some(if was_deleted {
            Action::Skip
        } else {
            Action::Create
        }));
    }
    Ok(match Source::read(&path)? {
        theirs if theirs == *source => None,
        theirs if old.matches(name, &theirs) => Some(Action::Update),
        _ if is_crash => Some(Action::Keep),
        _ => Some(Action::Replace),
    })
}

fn theirs_alone(sources: &Sources, root: &Path, old: &Record) -> Result<Vec<Change>> {
    let fuzz = root.join("fuzz");
    if !fuzz.exists() {
        return Ok(Vec::new());
    }
    let mut changes = Vec::new();
    for (name, path) in sources::listing::files(&fuzz)? {
        if sources.contains_key(&name) || name == Path::new(LOCK) || name == Path::new(RECORD) {
            continue;
        }
        let is_ours =
            old.lists(&name) && !path.is_symlink() && old.matches(&name, &Source::read(&path)?);
        let action = if is_ours {
            Action::Delete
        } else {
            Action::Keep
        };
        changes.push(Change::new(action, name, None));
    }
    Ok(changes)
}

fn generated(root: &Path, name: &Path, source: Source, is_ours: bool) -> Result<Option<Change>> {
    let path = root.join(name);
    let action = match path.exists() {
        false => Action::Create,
        true if Source::read(&path)? == source => return Ok(None),
        true if is_ours => Action::Update,
        true => Action::Replace,
    };
    Ok(Some(Change::new(action, name, Some(source))))
}

/// The page for the crash files that the checkout will have.
fn list_of_bugs(changes: &[Change], root: &Path, shipped: Source) -> Result<Source> {
    let suite = in_fuzz(CRASHES);
    let changes = changes
        .iter()
        .filter(|change| change.path.starts_with(&suite));
    if changes.clone().all(|change| change.action.is_write()) {
        return Ok(shipped);
    }
    let copy = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut files = sources::of_checkout(&root.join("fuzz"))?;
    for change in changes.filter(|change| change.action.is_write()) {
        files.remove(&change.path);
        if let Some(source) = &change.source {
            source.write(&copy.path().join(&change.path))?;
        }
    }
    for (name, file) in files.iter().filter(|(name, _)| name.starts_with(&suite)) {
        file.write(&copy.path().join(name))?;
    }
    let list = List::of(&Suite::load(Some(&copy.path().join(suite)))?);
    Ok(Source::text(list.markdown()?))
}

/// A lock file that is there before any adoption is somebody else's, and each build would replace it.
fn lock(root: &Path) -> Option<Change> {
    let action = match root.join(LOCK).symlink_metadata() {
        Err(_) => Action::Create,
        Ok(_) if root.join(PINNED).exists() => return None,
        Ok(_) => Action::Replace,
    };
    Some(Change::new(action, LOCK, None))
}

/// A write through a link could land outside the checkout, and one of the wrong kind would fail
/// with half of the files written.
fn ensure_plain(root: &Path, name: &Path) -> Result<()> {
    for part in name.ancestors().filter(|it| *it != Path::new("")) {
        let path = root.join(part);
        let Ok(found) = path.symlink_metadata() else {
            continue;
        };
        let (is_right, kind) = match part == name {
            true => (found.is_file(), "file"),
            false => (found.is_dir(), "folder"),
        };
        ensure!(
            is_right,
            "{} is in the way, since it is not a plain {kind}",
            path.display()
        );
    }
    Ok(())
}

fn ensure_writable(path: &Path) -> Result<()> {
    if let Some(folder) = path.ancestors().skip(1).find(|it| it.exists()) {
        let is_writable = access(folder, Access::WRITE_OK).is_ok();
        ensure!(is_writable, "cannot write in {}", folder.display());
    }
    Ok(())
}
