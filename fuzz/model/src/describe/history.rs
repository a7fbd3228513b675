// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Ops on versions in words.

use itertools::Itertools;

use super::{flag, options};
use crate::op::history::{
    At, AutoCleanup, Branch, Cleanup, CloneTable, DropBranch, Migrate, Restore, Select, Tag,
};

pub const AGE: &str = "make every stored file eight days older";

fn back(commits: u32) -> String {
    match commits {
        0 => "the latest version".to_owned(),
        1 => "the version 1 commit back".to_owned(),
        _ => format!("the version {commits} commits back"),
    }
}

pub fn version(at: &At) -> String {
    match at {
        At::Latest => "this version".to_owned(),
        At::Back(commits) => back(*commits),
        At::Tag(name) => format!("the version tagged {name}"),
        At::Line(name, commits) => format!("{} on {name}", back(*commits)),
    }
}

fn going_on(switch: bool) -> &'static str {
    if switch { ", and go on there" } else { "" }
}

pub fn tag(op: &Tag) -> String {
    match op.update {
        true => format!("MOVE TAG {} to {}", op.name, version(&op.at)),
        false => format!("TAG {} as {}", version(&op.at), op.name),
    }
}

pub fn restore(op: &Restore) -> String {
    format!("RESTORE {}", version(&op.at()))
}

pub fn branch(op: &Branch) -> String {
    let (from, then) = (version(&op.from), going_on(op.switch));
    format!("CREATE BRANCH {} from {from}{then}", op.name)
}

pub fn drop_branch(op: &DropBranch) -> String {
    format!(
        "DROP BRANCH {}{}",
        op.name,
        options([flag("force", op.force)])
    )
}

pub fn clone_table(op: &CloneTable) -> String {
    let depth = if op.deep { "DEEP" } else { "SHALLOW" };
    let (from, then) = (version(&op.from), going_on(op.switch));
    format!("{depth} CLONE {from} as {}{then}", op.name)
}

pub fn cleanup(op: &Cleanup) -> String {
    let selected = match &op.select {
        Select::All => "every old version".to_owned(),
        Select::Before(commits) => format!("what has a lower number than {}", back(*commits)),
        Select::OlderThan(commits) => format!("what is older than {}", back(*commits)),
        Select::Only(commits) => commits.iter().copied().map(back).join(" and "),
        Select::Retain(count) => format!("all but the last {count} of the versions"),
    };
    let options = options([
        flag("delete_unverified", op.unverified),
        flag("error_if_tagged_old_versions = false", op.skip_tagged),
        flag("clean_referenced_branches", op.cascade),
        flag("opened with a slash after the URI", op.respelled),
    ]);
    format!("CLEAN UP {selected}{options}")
}

pub fn auto_cleanup(op: &AutoCleanup) -> String {
    let entries = op.entries();
    let set = entries.map(|(key, value)| Some(format!("{key} = {}", value?)));
    match options(set) {
        none if none.is_empty() => "UNSET automatic cleanup".to_owned(),
        some => format!("SET automatic cleanup{some}"),
    }
}

pub fn migrate(op: &Migrate) -> String {
    format!(
        "OVERWRITE with the same rows, in file version {}",
        op.version
    )
}
