// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Spoils the lists of tags, branches, versions and files.

use lance_fuzz_model::check::history::{Numbers, Paths, Refs};

use super::Sabotage;

impl Sabotage {
    pub fn refs(self, mut refs: Refs) -> Refs {
        if self == Self::LoseRef && refs.tags.pop_last().is_none() {
            refs.branches.pop_last();
        }
        refs
    }

    pub fn versions(self, mut listed: Numbers, before: &Numbers) -> Numbers {
        match self {
            Self::LoseVersion => _ = listed.pop_first(),
            Self::KeepVersion => listed.extend(before),
            _ => {}
        }
        listed
    }

    /// What a dry run has removed.
    pub fn dry_run(self, gone: Paths, before: &Paths) -> Paths {
        match self {
            Self::WetRun => before.clone(),
            _ => gone,
        }
    }

    /// What a cleanup has removed.
    pub fn files_gone(self, gone: Paths, before: &Paths) -> Paths {
        match self {
            Self::KeepFiles => Paths::new(),
            Self::SweepFiles => before.clone(),
            _ => gone,
        }
    }
}
