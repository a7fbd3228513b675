// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Metadata updates and migrations in words.

use itertools::Itertools;

use crate::op::metadata::{Holder, SetMetadata, Upgrade};

pub fn set_metadata(op: &SetMetadata) -> String {
    let entries = op.entries.iter().map(|(key, value)| match value {
        Some(value) => format!("{key:?} = {value:?}"),
        None => format!("no {key:?}"),
    });
    let verb = if op.replace { "REPLACE" } else { "UPDATE" };
    let field = match &op.of {
        Holder::Field(name) => format!(" of {name}"),
        _ => String::new(),
    };
    format!("{verb} the {}{field}: {{{}}}", op.of, entries.format(", "))
}

pub fn upgrade(op: &Upgrade) -> String {
    format!("MIGRATE to {}", op.to)
}
