// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The names that Lance allows (`check_valid_tag` and `check_valid_branch` in `refs.rs`).

use crate::expect::{Misfit, fits};
use crate::history::MAIN;
use crate::limits::MAX_NAME_BYTES;
use crate::types::Name;

/// What tags and branches have in common. Only a branch has several parts.
fn is_ref_name<'a>(name: &Name, mut parts: impl Iterator<Item = &'a str>) -> Result<bool, Misfit> {
    fits!(
        (1..=MAX_NAME_BYTES).contains(&name.len()),
        "a name has 1 to {MAX_NAME_BYTES} bytes"
    );
    let is_letter = |it: char| it.is_alphanumeric() || "._-".contains(it);
    let is_spelled = parts.all(|part| !part.is_empty() && part.chars().all(is_letter));
    Ok(is_spelled && !name.contains("..") && !name.ends_with(".lock"))
}

pub fn is_tag_name(name: &Name) -> Result<bool, Misfit> {
    Ok(is_ref_name(name, [&**name].into_iter())? && name.trim_matches('.') == &**name)
}

pub fn is_branch_name(name: &Name) -> Result<bool, Misfit> {
    Ok(is_ref_name(name, name.split('/'))? && **name != *MAIN)
}

/// Whether a later part of the name is, in any letter case, a folder that each branch has.
pub fn names_reserved_folder(name: &Name) -> bool {
    const FOLDERS: [&str; 6] = [
        "data",
        "_deletions",
        "_indices",
        "_mem_wal",
        "_transactions",
        "_versions",
    ];
    let mut parts = name.split('/').skip(1);
    parts.any(|part| {
        FOLDERS
            .iter()
            .any(|folder| part.eq_ignore_ascii_case(folder))
    })
}

/// It becomes a folder's name.
pub fn check_clone_name(name: &Name) -> Result<(), Misfit> {
    name.check()?;
    fits!(
        name.chars().all(|it| it.is_ascii_alphanumeric()),
        "a clone's name has only ASCII letters and digits"
    );
    Ok(())
}
