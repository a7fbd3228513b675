// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Changes a case so that it avoids the step at which it met a known bug.

use std::ops::RangeInclusive;

use crate::format::case::Case;
use crate::ops::Op;
use crate::ops::write::{Create, Fill};

/// The step, and the prefix that would otherwise act on the next one.
fn with_prefix(ops: &[Op], step: usize) -> RangeInclusive<usize> {
    let has_prefix = step > 0 && ops[step - 1].is_prefix();
    step - usize::from(has_prefix)..=step
}

/// The case without the step or, if `is_thorough`, without any op of its kind from there on.
/// No op runs without `Create`, so that op loses only its rows and options.
pub fn around(case: &Case, step: usize, is_thorough: bool) -> Option<Case> {
    let mut rest = case.clone();
    let kind = case.ops.get(step)?.kind();
    if let Op::Create(Create(fill)) = &mut rest.ops[step] {
        *fill = Fill {
            schema: fill.schema.clone(),
            metadata: fill.metadata.clone(),
            ..Fill::default()
        };
    } else {
        let is_dropped = |at: &usize| *at == step || (is_thorough && case.ops[*at].kind() == kind);
        for at in (step..case.ops.len()).rev().filter(is_dropped) {
            rest.ops.drain(with_prefix(&case.ops, at));
        }
    }
    (rest != *case).then(|| rest.without_invalid_ops())
}

#[cfg(test)]
mod tests {

    use super::*;

    const EMPTY: &str = r#"Create(schema: [(name: "a", type: Int32)]),"#;
    const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32)], rows: [[1]]),"#;
    const STAGE: &str = r#"Stage(name: "s"),"#;
    const DELETE: &str = r#"Delete(filter: Eq("a", 1)),"#;
    const COMMIT: &str = r#"Commit(name: "s"),"#;
    const COUNT: &str = "Count(),";

    fn case(ops: &[&str]) -> Case {
        let text = format!("Case(format: 2, ops: [{}])", ops.concat());
        text.parse().unwrap()
    }

    #[rstest::rstest]
    #[case(0, false, &[EMPTY, STAGE, DELETE, COUNT, COMMIT, DELETE])]
    #[case(2, false, &[CREATE, COUNT, DELETE])]
    #[case(2, true, &[CREATE, COUNT])]
    #[case(5, true, &[CREATE, STAGE, DELETE, COUNT, COMMIT])]
    fn what_needed_the_step_goes_too(
        #[case] step: usize,
        #[case] is_thorough: bool,
        #[case] rest: &[&str],
    ) {
        let whole = case(&[CREATE, STAGE, DELETE, COUNT, COMMIT, DELETE]);
        assert_eq!(around(&whole, step, is_thorough), Some(case(rest)));
    }

    #[test]
    fn there_is_no_way_round_an_empty_table_or_the_closing_step() {
        assert_eq!(around(&case(&[EMPTY]), 0, false), None);
        assert_eq!(around(&case(&[CREATE]), 1, false), None);
    }
}
