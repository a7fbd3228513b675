// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a reproducer asserts of each call on a namespace.

use crate::prelude::*;

pub struct PlannedCall<'a> {
    pub number: usize,
    pub call: &'a Call,
    /// What the later calls assume of it.
    pub succeeds: bool,
    /// Why it may not end in the other way. If it may, the reproducer ends with `other_lines`.
    pub because: Option<&'static str>,
    /// The listing afterwards.
    pub lines: Vec<String>,
    /// The listing if it ends in the other way.
    pub other_lines: Vec<String>,
}

pub fn plan(op: &Namespace) -> Vec<PlannedCall<'_>> {
    let mut contents = Contents::default();
    let planned = op.calls.iter().enumerate().map(|(number, call)| {
        let allowed = op.allowed(&contents, number);
        let mut other_lines = contents.lines();
        let (succeeds, because) = match allowed.success {
            Err(reason) => (false, Some(reason)),
            Ok(next) if matches!(call, Call::RenameTable(..)) => {
                other_lines = next.lines();
                (false, None)
            }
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
            other_lines,
        }
    });
    planned.collect()
}
