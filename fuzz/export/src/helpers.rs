// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Picks the top-level items of a helper file that a reproducer uses.

use crate::prelude::*;

/// The name that an item of Python or Rust defines, or the type that an `impl` is for.
pub fn name(item: &str) -> &str {
    let head = item.lines().find(|line| !line.starts_with(['/', '#']));
    let head = head.and_then(|line| line.split(['(', '<', '{', '=']).next());
    let name = head.and_then(|head| head.split_whitespace().last());
    name.unwrap_or("no name")
}

/// The items whose names occur in the code, or in another item that is used. They keep their order.
pub fn used(items: &[String], code: &str) -> Vec<String> {
    let mut names = words(code);
    loop {
        let used = items.iter().filter(|item| names.contains(name(item)));
        let used = used.cloned().collect_vec();
        let inner = words(&used.join("\n"));
        if inner.is_subset(&names) {
            return used;
        }
        names.extend(inner);
    }
}
