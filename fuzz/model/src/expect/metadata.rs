// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Config and metadata updates, and the two migrations. None changes a row.

use super::{Expectation, Misfit, fits, refusal};
use crate::op::metadata::{Feature, Holder, LINEAGE_CONFIG, SetMetadata, Upgrade};
use crate::op::schema::Owner;
use crate::table::Table;
use crate::types::{Class, Name, PACKED, PRIMARY_KEY, check_metadata};

/// Lance acts on keys of its own, so a case sets only those whose effect the model knows.
fn check_entry(of: &Holder, key: &str, value: Option<&str>) -> Result<(), Misfit> {
    fits!(!key.is_empty(), "a key is not empty");
    let is_known = match of {
        Holder::Config => LINEAGE_CONFIG
            .iter()
            .any(|(it, values)| *it == key && value.is_none_or(|it| values.contains(&it))),
        Holder::Field(_) if key == PRIMARY_KEY => matches!(value, None | Some("true" | "false")),
        Holder::Field(_) => key.starts_with("lance-encoding:") && key != PACKED,
        Holder::Table | Holder::Schema => false,
    };
    fits!(
        is_known || !key.starts_with("lance"),
        "the model does not know what {key:?} does with this value in the {of}"
    );
    check_metadata(&[(key.to_owned(), value.unwrap_or_default().to_owned())].into())
}

pub fn set_metadata(table: &Table, op: &SetMetadata) -> Result<Expectation, Misfit> {
    for (key, value) in &op.entries {
        check_entry(&op.of, key, value.as_deref())?;
    }
    let mut next = table.clone();
    op.apply(match &op.of {
        Holder::Config => &mut next.config,
        Holder::Table => &mut next.table_meta,
        Holder::Schema => &mut next.meta,
        Holder::Field(name) => return of_field(table, op, name),
    });
    Ok(Expectation::becomes(next))
}

fn of_field(table: &Table, op: &SetMetadata, name: &Name) -> Result<Expectation, Misfit> {
    let (field, owner) = (table.field(name)?, Owner::of(&table.schema, name)?);
    let is_spelled = matches!(field.ty.class(), Class::Json | Class::Blob);
    fits!(
        !(op.replace && (is_spelled || field.meta.contains_key(PACKED))),
        "the metadata of {name} says how its files are read, so it cannot be replaced"
    );
    let mut next = table.clone();
    let fields = owner.fields_in(&mut next.schema).iter_mut();
    (fields.filter(|it| it.name == field.name)).for_each(|it| op.apply(&mut it.meta));

    let (old_key, new_key) = (table.primary_key(), next.primary_key());
    let names_key = op.entries.contains_key(PRIMARY_KEY);
    let is_declared = old_key.is_empty() && !new_key.is_empty();
    let is_required = field.required && owner.ancestors.iter().all(|it| it.required);
    fits!(
        !is_declared || field.ty.is_comparable(),
        "a primary key has a flat type"
    );
    let is_changed = !old_key.is_empty() && (names_key || old_key != new_key);
    Ok(Expectation::becomes(next)
        .must_refuse(is_declared && !is_required, refusal::KEY_UNSOUND)
        .must_refuse(
            names_key && old_key.is_empty() && !is_declared,
            refusal::KEY_NOT_TRUE,
        )
        .must_refuse(is_changed, refusal::KEY_IS_SET))
}

pub fn upgrade(table: &Table, op: &Upgrade) -> Result<Expectation, Misfit> {
    let mut next = table.clone();
    Ok(match op.to {
        Feature::StableRowIds if !table.has_stable_row_ids => {
            next.has_stable_row_ids = true;
            // The record of deferred remaps goes, since there is no index to need it.
            next.has_deferred_remap = false;
            Expectation::becomes(next).must_refuse(
                table.has_mem_wal || !table.indices.is_empty(),
                refusal::UPGRADE_INDEXED,
            )
        }
        Feature::NonReusableFieldIds if !table.has_fixed_field_ids => {
            next.has_fixed_field_ids = true;
            Expectation::becomes(next)
        }
        _ => Expectation::unchanged(),
    })
}
