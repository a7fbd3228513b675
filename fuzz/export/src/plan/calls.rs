// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer asserts of each call on a namespace.

use crate::prelude::*;

pub struct PlannedCall<'a> {
    pub number: usize,
    pub call: &'a Call,
    /// What the later calls assume of it.
    pub succeeds: bool,
    /// Why it may not end in the other way. If it may, that ends the reproducer, which then passes.
    pub because: Option<&'static str>,
    /// The listing afterwards.
    pub lines: Vec<String>,
}

pub fn plan(op: &Namespace) -> Vec<PlannedCall<'_>> {
    let mut contents = Contents::default();
    let planned = op.calls.iter().enumerate().map(|(number, call)| {
        let allowed = op.allowed(&contents, number);
        let (succeeds, because) = match allowed.success {
            Err(reason) => (false, Some(reason)),
            Ok(_) if matches!(call, Call::RenameTable(..)) => (false, None),
            Ok(next) => {
                contents = next;
                (true, (!allowed.may_refuse).then_some("the call is valid"))
            }
        };
        PlannedCall {
            number,
            call,
            succeeds,
            because,
            lines: contents.lines(),
        }
    });
    planned.collect()
}
