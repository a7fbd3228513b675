// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Turns the argument of `--baseline` into a target.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use lance_fuzz_model::bug::Status;

use crate::scratch::Scratch;
use crate::suite::Suite;
use crate::target::{self, Target};
use crate::{files, home};

const PROGRAM: &str = "dataset_ops";
/// The one folder in an archive.
const TOP: &str = "lance-fuzz";

type Found = (Target, Option<BTreeMap<String, Status>>);

pub fn locate(name: &str, is_wheel: bool) -> Result<Found> {
    let path = Path::new(name);
    let is_archive = ["tar", "gz", "tgz"].map(|end| files::has_extension(path, end));
    if path.is_file() && is_archive.contains(&true) {
        let scratch = Scratch::create()?;
        unpack(path, scratch.path())?;
        let folder = folder_of_build(scratch.path());
        let (mut target, statuses) = in_folder(&folder.context("it holds no dataset_ops")?)?;
        target.scratch = Arc::new(scratch);
        Ok((target, statuses))
    } else if path.is_file() {
        Ok((Target::program(path)?, None))
    } else if let Some(folder) = folder_of_build(path) {
        in_folder(&folder)
    } else if is_wheel {
        Ok((Target::wheel(name)?, None))
    } else {
        let program = target::locate::of_git_ref(name)?;
        in_folder(program.parent().context("no build was made")?)
    }
}

fn folder_of_build(folder: &Path) -> Option<PathBuf> {
    let mut folders = [folder.to_owned(), folder.join(TOP)].into_iter();
    folders.find(|folder| folder.join(PROGRAM).is_file())
}

fn in_folder(folder: &Path) -> Result<Found> {
    let crashes = folder.join(home::CRASHES);
    let suite = crashes.is_dir().then(|| Suite::load(Some(&crashes)));
    let statuses = suite.transpose()?.map(|suite| {
        let entries = suite.entries.into_iter();
        entries
            .map(|entry| (entry.name, entry.bug.status))
            .collect()
    });
    Ok((Target::program(&folder.join(PROGRAM))?, statuses))
}

fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    let mut tar = Command::new("tar");
    // tar would take a relative name with a colon for a host's.
    tar.arg("-xf").arg(std::path::absolute(archive)?);
    let output = tar
        .arg("-C")
        .arg(folder)
        .output()
        .context("cannot run tar")?;
    let words = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", words.trim_end());
    Ok(())
}
