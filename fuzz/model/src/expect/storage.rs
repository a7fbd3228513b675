// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What each file version cannot store, and which options a writer may refuse.

use std::collections::BTreeSet;

use super::refusal::{self, Refusal};
use crate::case::FileVersion;
use crate::release;
use crate::source::child_cells;
use crate::table::Table;
use crate::types::{Class, Field, PACKED, Type};
use crate::value::Value;

pub const STRUCTURE: &str = "lance-encoding:structural-encoding";

/// Encoding options whose values Lance documents no range for.
fn is_degenerate(key: &str, value: &str) -> bool {
    let is_extreme = value.parse::<f64>().is_ok_and(|it| it <= 1.0 || it >= 1e6);
    key.starts_with("lance-encoding:") && is_extreme
}

/// The refusals that a write may meet for the column's declaration, whatever its values.
pub fn column_limits(column: &Field, version: FileVersion) -> Vec<Refusal> {
    let has = |test: &dyn Fn(&Type) -> bool| column.ty.any(&test);
    let has_fixed = |test: &dyn Fn(&Type) -> bool| {
        has(&|ty| matches!(ty, Type::FixedSizeList(item, _) if test(item)))
    };
    let fields = column.tree();
    let mut options = fields.iter().flat_map(|it| &it.meta);
    let asks_for = |layout: &str| {
        let mut asked = fields.iter().filter_map(|it| it.meta.get(STRUCTURE));
        asked.any(|it| it == layout)
    };
    let is_early = version < FileVersion::V2_2;
    let limits = [
        (
            is_early && has(&|ty| ty.class() == Class::Map),
            refusal::NO_ENCODING,
        ),
        (
            is_early && has_fixed(&|item| item.class() == Class::Struct),
            refusal::NO_ENCODING,
        ),
        (
            version == FileVersion::V2_0 && has_fixed(&|item| item.class() == Class::Struct),
            refusal::PACKED_LAYOUT,
        ),
        (
            has_fixed(&|item| !is_fixed_item(item)),
            refusal::NO_ENCODING,
        ),
        (
            has_fixed(&|item| !is_fixed_item(item)),
            refusal::FIXED_LIST_ITEM,
        ),
        (
            fields.iter().any(|it| it.is_marked(PACKED)),
            refusal::PACKED_LAYOUT,
        ),
        (
            fields.iter().any(|it| it.is_marked(PACKED)),
            refusal::NO_ENCODING,
        ),
        (
            version < FileVersion::V2_3 && asks_for("sparse"),
            refusal::NO_SPARSE,
        ),
        (
            version > FileVersion::V2_0 && asks_for("fullzip") && has_odd_bits(&column.ty),
            refusal::UNALIGNED_ZIP,
        ),
        (
            options.any(|(key, value)| is_degenerate(key, value)),
            refusal::BAD_OPTION,
        ),
        (is_early && column.ty == Type::Blob, refusal::EARLY_BLOB),
        (
            !is_early && column.ty == Type::LegacyBlob,
            refusal::MIXED_BLOBS,
        ),
    ];
    limits
        .into_iter()
        .filter_map(|(applies, refusal)| applies.then_some(refusal))
        .collect()
}

/// Whether a fixed-size list of booleans ends inside a byte. Lance widens only a lone boolean.
fn has_odd_bits(ty: &Type) -> bool {
    let (mut leaf, mut items) = (ty, 1);
    while let Type::FixedSizeList(item, size) = leaf {
        (leaf, items) = (item, items * usize::from(*size));
    }
    match leaf {
        Type::Boolean => *ty != Type::Boolean && !items.is_multiple_of(8),
        _ => leaf.children().into_iter().any(has_odd_bits),
    }
}

/// Whether Lance's docs give a fixed-size list this item type.
fn is_fixed_item(item: &Type) -> bool {
    match item {
        Type::FixedSizeList(inner, _) => inner.class() != Class::Struct && is_fixed_item(inner),
        Type::FixedSizeBinary(_) | Type::Struct(_) => true,
        _ => matches!(
            item.class(),
            Class::Boolean | Class::Integer | Class::Float | Class::Decimal | Class::Temporal
        ),
    }
}

/// The refusals that any write may meet if it has to put these rows into data files. A table can
/// come to hold such rows without storing them, in a column that no data file has.
pub fn limits(table: &Table, version: FileVersion) -> Vec<Refusal> {
    let mut limits: Vec<_> = table
        .schema
        .iter()
        .flat_map(|it| column_limits(it, version))
        .collect();
    // A later file has perhaps made a legacy blob column a new one.
    let is_promoted = table.has_mixed_versions && table.has_blobs();
    limits.extend((is_promoted && version < FileVersion::V2_2).then_some(refusal::EARLY_BLOB));
    if version == FileVersion::V2_0 {
        let has_null_struct = table.any_cell(|field, cell| field.ty.has_null_struct(cell));
        limits.extend(has_null_struct.then_some(refusal::NULL_STRUCT));
        limits.extend(has_dictionary_over(table, true).then_some(refusal::FULL_DICTIONARY));
    }
    if release::has_refusals_of_15() && has_dictionary_over(table, true) {
        limits.push(refusal::MERGED_DICTIONARY);
    }
    limits
}

/// Whether a dictionary has more distinct values in the whole table than its keys can number.
pub fn has_dictionary_over(table: &Table, counts_null: bool) -> bool {
    let mut columns = table
        .schema
        .iter()
        .filter(|it| it.ty.any(&|ty| ty.class() == Class::Dictionary));
    columns.any(|it| overfull(&it.ty, table.cells(&it.name).collect(), counts_null).is_some())
}

/// The first dictionary in the type whose keys cannot number its distinct values, and how many.
pub fn overfull<'a>(
    ty: &'a Type,
    cells: Vec<&Value>,
    counts_null: bool,
) -> Option<(&'a Type, usize)> {
    if let Type::Dictionary(keys, _) = ty {
        let entries: BTreeSet<_> = cells
            .into_iter()
            .filter(|it| counts_null || !it.is_null())
            .collect();
        return (entries.len() as i128 - 1 > *keys.range()?.end()).then_some((ty, entries.len()));
    }
    let mut children = ty.children().into_iter().enumerate();
    children.find_map(|(at, child)| {
        overfull(
            child,
            child_cells(ty, at, cells.iter().copied()),
            counts_null,
        )
    })
}
