// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The pass that gives columns and fields plain names.

use itertools::Itertools;

use crate::expect::Model;
use crate::op::Op;
use crate::types::{Field, Name};
use crate::{Case, text};

/// Every op spells a name as one string, or as a part of a dotted one. So the text is edited,
/// which reaches each op of every family. A value with the same spelling changes too, harmlessly.
fn renamed(case: &Case, old: &Name, new: &Name) -> Option<Case> {
    let spelled = text::quoted(old);
    let old = &spelled[1..spelled.len() - 1];
    let mut edited = case.to_text();
    for (before, after) in ['"', '.'].into_iter().cartesian_product(['"', '.']) {
        edited = edited.replace(
            &format!("{before}{old}{after}"),
            &format!("{before}{new}{after}"),
        );
    }
    text::parse(edited.as_bytes()).ok()
}

/// The case with the column's own name wherever it had the dotted name of this field.
pub fn unnested(case: &Case, column: &Name, field: &Name) -> Option<Case> {
    let [old, new] = [&column.child(field), column].map(|name| text::quoted(name));
    let [old_start, new_start] = [&old, &new].map(|it| format!("{}.", it.trim_end_matches('"')));
    let edited = case
        .to_text()
        .replace(&old, &new)
        .replace(&old_start, &new_start);
    text::parse(edited.as_bytes()).ok()
}

pub fn with_plain_names(case: &Case) -> Vec<Case> {
    let tables = Model::tables(case);
    let fields = tables
        .iter()
        .flat_map(|it| &it.schema)
        .flat_map(Field::tree);
    let names = fields.map(|it| &it.name).sorted().dedup().collect_vec();
    let mut plain = (1..).map(|number| Name(format!("c{number}")));
    let fresh = plain.find(|it| !names.contains(&it)).unwrap_or_default();
    let odd = names.iter().filter(|name| !name.is_plain());
    // With the old name throughout, a rename does nothing, and another pass can remove it.
    let undone = case.ops.iter().filter_map(|op| match op {
        Op::AlterColumn(op) => renamed(case, op.rename.as_ref()?, &op.name.parts().last()?.into()),
        _ => None,
    });
    let plainer = odd.filter_map(|name| renamed(case, name, &fresh));
    plainer.chain(undone).collect()
}
