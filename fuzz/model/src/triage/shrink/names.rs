// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Gives columns, fields and indices plain names.

use crate::base::prelude::*;
use crate::format::case::Case;
use crate::format::text;
use crate::ops::Op;

/// Every op spells a name as one string, or as a part of a dotted one. So the text is edited,
/// which reaches each op of every family. A value with the same spelling changes too, harmlessly.
fn renamed(case: &Case, old: &Name, new: &Name) -> Option<Case> {
    let spelled = ron_text(old, 0);
    let old = &spelled[1..spelled.len() - 1];
    let mut edited = case.to_text();
    for (before, after) in ['"', '.'].into_iter().cartesian_product(['"', '.']) {
        let [old, new] = [old, &new.to_string()].map(|name| format!("{before}{name}{after}"));
        edited = edited.replace(&old, &new);
    }
    text::parse(edited.as_bytes(), case.settings.release).ok()
}

/// The case with the column's own name wherever it had the dotted name of this field.
pub fn unnested(case: &Case, column: &Name, field: &Name) -> Option<Case> {
    let [old, new] = [&column.child(field), column].map(|name| ron_text(name, 0));
    let start = |name: &str| format!("{}.", name.trim_end_matches('"'));
    let edited = (case.to_text().replace(&old, &new)).replace(&start(&old), &start(&new));
    text::parse(edited.as_bytes(), case.settings.release).ok()
}

pub fn with_plain_names(case: &Case) -> Vec<Case> {
    let tables = case.tables();
    let fields = tables.iter().flat_map(|table| &table.schema);
    let names = BTreeSet::from_iter(fields.flat_map(Field::tree).map(|field| &field.name));
    let mut plain = (1..).map(|number| Name(format!("c{number}")));
    let fresh = plain.find(|name| !names.contains(name)).unwrap_or_default();
    let odd = names.iter().filter(|name| !name.is_plain());
    // With the old name throughout, a rename does nothing, and another pass can remove it.
    let undone = case.ops.iter().filter_map(|op| match op {
        Op::AlterColumn(op) => renamed(case, op.rename.as_ref()?, &op.path.parts().last()?.into()),
        _ => None,
    });
    let simpler = odd.filter_map(|name| renamed(case, name, &fresh));
    simpler.chain(undone).collect()
}

/// The case with its plain names as `c1`, `c2` and so on, and `i1` for indices, in the order in
/// which they appear.
pub fn numbered(case: &Case) -> Option<Case> {
    let tables = case.tables();
    let fields = tables
        .iter()
        .flat_map(|table| &table.schema)
        .flat_map(Field::tree);
    let columns = fields
        .map(|field| &field.name)
        .filter(|name| name.is_plain())
        .unique_by(|name| &name.0);
    let indices = tables
        .iter()
        .flat_map(|table| &table.indices)
        .map(|index| &index.name)
        .unique_by(|name| &name.0);
    let columns = (1..)
        .zip(columns)
        .map(|(number, name)| (name.clone(), format!("c{number}")));
    let indices = (1..)
        .zip(indices)
        .map(|(number, name)| (name.clone(), format!("i{number}")));
    // A new name may still be in use, so each goes by way of a third.
    let third = |new: &str| Name(format!("to_be_{new}"));
    let names = columns.chain(indices).collect_vec();
    let away = names.iter().map(|(old, new)| (old.clone(), third(new)));
    let back = names.iter().map(|(_, new)| (third(new), Name(new.clone())));
    away.chain(back)
        .try_fold(case.clone(), |case, (old, new)| renamed(&case, &old, &new))
}
