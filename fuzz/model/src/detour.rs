// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Changes a case so that it goes round the step at which it met a known bug.

use std::ops::RangeInclusive;

use crate::Case;
use crate::op::Op;
use crate::op::write::Fill;
use crate::shrink::without_misfits;

/// The step, and the prefix that would otherwise act on the next one.
fn with_prefix(ops: &[Op], step: usize) -> RangeInclusive<usize> {
    let has_prefix = step > 0 && ops[step - 1].is_prefix();
    step - usize::from(has_prefix)..=step
}

/// The case without the step or, if `is_thorough`, without any op of its kind from there on.
/// No op runs without the first, so that one loses only its rows.
pub fn around(case: &Case, step: usize, is_thorough: bool) -> Option<Case> {
    let mut rest = case.clone();
    let kind = case.ops.get(step)?.kind();
    if let Op::Create(fill) = &mut rest.ops[step] {
        *fill = Fill {
            schema: fill.schema.clone(),
            meta: fill.meta.clone(),
            ..Fill::default()
        };
    } else {
        let end = if is_thorough {
            case.ops.len()
        } else {
            step + 1
        };
        for at in (step..end).rev().filter(|at| case.ops[*at].kind() == kind) {
            rest.ops.drain(with_prefix(&case.ops, at));
        }
    }
    (rest != *case).then(|| without_misfits(rest))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::text;

    const EMPTY: &str = r#"Create(schema: [(name: "a", type: Int32)]),"#;
    const CREATE: &str = r#"Create(schema: [(name: "a", type: Int32)], rows: [[1]]),"#;
    const STAGE: &str = r#"Stage(name: "s"),"#;
    const DELETE: &str = r#"Delete(filter: Eq("a", 1)),"#;
    const COMMIT: &str = r#"Commit(name: "s"),"#;
    const COUNT: &str = "Count(),";

    fn case(ops: &[&str]) -> Case {
        text::parse(format!("Case(format: 1, ops: [{}])", ops.concat()).as_bytes()).unwrap()
    }

    #[rstest]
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
