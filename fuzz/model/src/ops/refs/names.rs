// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The names that Lance allows (`check_valid_tag` and `check_valid_branch` in `refs.rs`).

use crate::ops::prelude::*;
use crate::state::history::{History, MAIN};

/// Lance allows these, for tags and for branches.
const ODD_NAMES: [&str; 6] = ["v1.0", "a-b_c", "größe", "7", "data", "x.json"];

const BAD_NAMES: [&str; 5] = ["a b", "a..b", "a.lock", "a//b", "/a"];

/// What follows a slash in a branch's name. Some are also folders of the branch before it.
const LAST_PARTS: [&str; 6] = ["x", "x", "y", "x/y", "data", "_indices"];

/// The folders that each branch has.
const FOLDERS: &str = "data _deletions _indices _mem_wal _transactions _versions";

/// The rules that tags and branches have in common.
fn is_ref_name(name: &Name) -> Result<bool, InvalidOp> {
    let is_short = (1..=MAX_NAME_BYTES).contains(&name.len());
    ensure!(is_short, "a name has 1 to {MAX_NAME_BYTES} bytes");
    let is_letter = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    let is_part = |part: &str| !part.is_empty() && part.chars().all(is_letter);
    Ok(name.split('/').all(is_part) && !name.contains("..") && !name.ends_with(".lock"))
}

pub fn is_tag_name(name: &Name) -> Result<bool, InvalidOp> {
    Ok(is_ref_name(name)? && !name.contains('/') && name.trim_matches('.') == &**name)
}

pub fn is_branch_name(name: &Name) -> Result<bool, InvalidOp> {
    Ok(is_ref_name(name)? && **name != *MAIN)
}

/// Whether a later part of the name is, in any letter case, a folder that each branch has.
pub fn names_reserved_folder(name: &Name) -> bool {
    let mut pairs = (name.split('/').skip(1)).cartesian_product(FOLDERS.split(' '));
    pairs.any(|(part, folder)| part.eq_ignore_ascii_case(folder))
}

/// A clone's name becomes that of its folder.
pub fn check_clone_name(name: &Name) -> Result<(), InvalidOp> {
    name.check()?;
    ensure!(
        name.chars().all(|letter| letter.is_ascii_alphanumeric()),
        "a clone's name has only ASCII letters and digits"
    );
    Ok(())
}

impl Binder<'_> {
    pub(crate) fn history(&self) -> &History {
        &self.model.history
    }

    fn ref_name(&mut self, prefix: &str, is_taken: fn(&History, &Name) -> bool) -> Name {
        let odd = Name::from(one_of(self.rng, &ODD_NAMES));
        match self.swarm.has("odd refs", 0.25) && !is_taken(self.history(), &odd) {
            true => odd,
            false => unused_name(prefix, |name| is_taken(self.history(), name)),
        }
    }

    pub(crate) fn new_tag(&mut self) -> Name {
        self.ref_name("t", |history, name| history.tag(name).is_some())
    }

    pub(crate) fn old_tag(&mut self) -> Option<Name> {
        let tags = self.model.history.tags();
        tags.choose(self.rng).map(|(name, _)| name.clone())
    }

    pub(crate) fn new_branch(&mut self) -> Name {
        let is_taken = |history: &History, name: &Name| history.all_branches().contains_key(name);
        let plain = self.ref_name("b", is_taken);
        if !(self.swarm.has("nested branches", 0.2) && self.chance(0.6)) {
            return plain;
        }
        let first = self.old_branch().unwrap_or_else(|| plain.clone());
        let nested = Name(format!("{}/{}", first.0, one_of(self.rng, &LAST_PARTS)));
        let is_free = !is_taken(self.history(), &nested);
        if is_free { nested } else { plain }
    }

    pub(crate) fn old_branch(&mut self) -> Option<Name> {
        let branches = self.model.history.branches();
        branches.choose(self.rng).map(|(name, _)| name.clone())
    }

    /// A name that is in use, or that is not allowed.
    pub(crate) fn bad_name(&mut self, taken: Option<Name>) -> Name {
        let taken = taken.filter(|_| self.chance(0.5));
        taken.unwrap_or_else(|| one_of(self.rng, &BAD_NAMES).into())
    }
}

impl StepFacts {
    pub(crate) fn ref_name(&mut self, name: &Name) {
        let mut later_parts = name.split('/').skip(1);
        let is_folder = later_parts.any(|part| part == "data" || part.starts_with('_'));
        self.note(Fact::NestedName, name.contains('/'));
        self.note(Fact::NamedAsFolder, is_folder);
        self.note(Fact::DottedName, name.contains('.'));
        self.note(Fact::NonAsciiName, !name.is_ascii());
    }
}
