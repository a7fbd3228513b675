// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What putting the sources into a checkout would do, worked out in full before anything is written.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rustix::fs::{Access, access};
use serde::Serialize;
use strum::Display;

use super::LOCK;
use crate::home::CRASHES;
use crate::sources::{self, Source, Sources};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Create,
    /// Only when the user asks for it.
    Replace,
    /// A file that only the checkout has, or a crash file that differs there. Those record what
    /// maintainers found and fixed, so not even `--force` touches them.
    Keep,
}

#[derive(Serialize)]
pub struct Change {
    pub action: Action,
    /// From the checkout's root.
    pub path: PathBuf,
}

/// Leaves out the files that are already as they should be.
pub fn plan(sources: &Sources, root: &Path) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for (name, source) in sources {
        ensure_plain(root, name)?;
        let path = root.join(name);
        let action = match path.exists() {
            false => Action::Create,
            true if Source::read(&path)? == *source => continue,
            true if name.starts_with(Path::new("fuzz").join(CRASHES)) => Action::Keep,
            true => Action::Replace,
        };
        if action != Action::Keep {
            ensure_writable(&path)?;
        }
        let path = name.clone();
        changes.push(Change { action, path });
    }
    changes.extend(theirs_alone(sources, root)?);
    Ok(changes)
}

pub fn apply(changes: &[Change], sources: &Sources, root: &Path) -> Result<()> {
    let mut writes = changes.iter().filter(|it| it.action != Action::Keep);
    writes.try_for_each(|Change { path, .. }| sources[path].write(&root.join(path)))
}

fn theirs_alone(sources: &Sources, root: &Path) -> Result<Vec<Change>> {
    let fuzz = root.join("fuzz");
    if !fuzz.exists() {
        return Ok(Vec::new());
    }
    let names = sources::listing::files(&fuzz)?.into_iter().map(|it| it.0);
    let names = names.filter(|name| !sources.contains_key(name) && name != Path::new(LOCK));
    let action = Action::Keep;
    Ok(names.map(|path| Change { action, path }).collect())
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
