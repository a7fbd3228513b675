// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The build before a change, against which a finding is a regression or is not.
//!
//! Lance has hundreds of live bugs, so a finding alone says nothing about a change. A case that
//! passes on the baseline and fails on the build under test does.

mod compare;

use std::sync::Arc;

pub use self::compare::{Commits, Comparison, OnBaseline, Signal, is_milder};
use crate::prelude::*;
use crate::scratch::Scratch;
use crate::suite::Entry;
use crate::target::locate::{self, PROGRAM};
use crate::{process, wheel};

pub struct Baseline {
    pub target: Target,
    /// The suite that came with it, if one did.
    suite: Option<Suite>,
}

impl Baseline {
    /// With `is_wheel`, a name that is no path is a pylance release, and otherwise a git ref.
    pub fn prepare(name: &str, is_wheel: bool) -> Result<Self> {
        let cannot_use = || format!("cannot use the baseline {name}");
        let Self { target, suite } = Self::locate(name, is_wheel).with_context(cannot_use)?;
        let target = target.without_sabotage().identified();
        let target = target.with_context(cannot_use)?;
        note(format!("Baseline: {}", render("build.txt", &target.build)?));
        Ok(Self { target, suite })
    }

    fn locate(name: &str, is_wheel: bool) -> Result<Self> {
        let path = Path::new(name);
        let is_archive = ["tar", "gz", "tgz"].map(|end| files::has_extension(path, end));
        let target = match folder_of_build(path) {
            Some(folder) => return Self::in_folder(&folder),
            None if path.is_file() && is_archive.contains(&true) => return Self::unpack(path),
            None if path.is_file() => Target::at(path)?,
            None if is_wheel => wheel::target(name)?,
            None => return Self::in_folder(&locate::of_git_ref(name)?.with_file_name("")),
        };
        let suite = None;
        Ok(Self { target, suite })
    }

    fn in_folder(folder: &Path) -> Result<Self> {
        let crashes = Some(folder.join(home::CRASHES)).filter(|crashes| crashes.is_dir());
        let suite = crashes.map(|crashes| Suite::load(Some(&crashes)));
        let (suite, target) = (suite.transpose()?, Target::at(&folder.join(PROGRAM))?);
        Ok(Self { target, suite })
    }

    fn unpack(archive: &Path) -> Result<Self> {
        let (scratch, mut tar) = (Scratch::create()?, Command::new("tar"));
        // tar would take a relative name with a colon for that of a remote host.
        tar.arg("-xf").arg(std::path::absolute(archive)?);
        process::output(tar.arg("-C").arg(scratch.path()))?;
        let folder = folder_of_build(scratch.path()).context("it holds no dataset_ops")?;
        let mut baseline = Self::in_folder(&folder)?;
        baseline.target.scratch = Arc::new(scratch);
        Ok(baseline)
    }

    /// Whether the two builds differ in Lance alone. If not, an op or a check that only one of
    /// them has would pass for a change in Lance.
    pub fn has_fuzzer_of(&self, target: &Target) -> bool {
        let (old, new) = (&self.target.build, &target.build);
        new.fuzzer.is_some() && old.fuzzer == new.fuzzer && old.sanitizer == new.sanitizer
    }

    /// Whether the change under test filed this bug, or gave it its status.
    pub fn predates(&self, entry: &Entry) -> bool {
        let old = self.suite.as_ref().map(|suite| suite.named(&entry.name));
        old.is_some_and(|old| old.is_none_or(|old| old.bug.status != entry.bug.status))
    }
}

/// An archive has all its files in one folder, `lance-fuzz`.
fn folder_of_build(folder: &Path) -> Option<PathBuf> {
    let mut folders = [folder.to_owned(), folder.join("lance-fuzz")].into_iter();
    folders.find(|folder| folder.join(PROGRAM).is_file())
}
