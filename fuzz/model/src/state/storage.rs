// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What each file version cannot store, and which options a writer may refuse.

use std::iter::zip;

use crate::base::arrow::child_cells;
use crate::base::prelude::*;
use crate::state::table::Table;

expected_errors! {
    /// The 2.0 format has no validity for structs, and its writer says so (`lance-file`).
    NULL_STRUCT: [InvalidInput], "struct", "file version 2.0 cannot store a NULL struct";
    /// The 2.0 format stores NULL as one more entry of the dictionary, which then needs a spare key
    /// (`lance-encoding/src/array_encoding/physical/dictionary.rs`).
    FULL_DICTIONARY: [InvalidInput], "dictionary indices",
        "file version 2.0 needs a spare dictionary key for NULL";
    /// From 15 on, in `lance-encoding/src/encodings/logical/primitive/structural_encoder.rs`.
    MERGED_DICTIONARY: [InvalidInput], "merged dictionary needs",
        "the batches of a page may have more values than the dictionary has keys";
    /// Each version's field encoder names the types that it lacks (`lance-file/src/versions`).
    NO_ENCODING: [NotSupported], "", "the file version has no encoding for the column";
    /// `LogicalType` has no name for a fixed-size list of lists (`lance-core/src/datatypes.rs`).
    FIXED_LIST_ITEM: [Schema], "unsupported data type", "a fixed-size list cannot have such items";
    /// The name of a dictionary's type cannot hold another with a colon, in the same file.
    DICTIONARY_VALUES: [Schema], "cannot encode dictionary type",
        "a dictionary cannot have values of a type with parameters";
    /// `lance-encoding/src/encodings/physical/packed.rs`, and its twin for 2.0.
    PACKED_LAYOUT: [InvalidInput], "packed", "a packed struct takes only some fields and values";
    /// `LanceBuffer::zip_into_one`, by which 2.0 packs a struct.
    PACKED_BITS: [InvalidInput], "full-byte buffers", "file version 2.0 packs only whole bytes";
    /// `lance-encoding/src/encodings/logical/primitive/structural_encoder.rs`.
    NO_SPARSE: [InvalidInput], "sparse", "the sparse layout needs file version 2.3";
    /// `serialize_full_zip_fixed`, in the same file.
    UNALIGNED_ZIP: [InvalidInput], "byte aligned", "the full-zip layout takes only whole bytes";
    /// `FileWriterOptions::validate`, and the parsers of `lance-encoding:` options.
    BAD_OPTION: [InvalidInput], "", "an option is out of its range";
    /// `lance/src/dataset/write.rs`, for both.
    EARLY_BLOB: [InvalidInput], "blob", "a blob column needs file version 2.2";
    MIXED_BLOBS: [InvalidInput, NotSupported], "blob",
        "a legacy blob column needs a file version before 2.2";
}

pub const STRUCTURE: &str = "lance-encoding:structural-encoding";

/// A size or a divisor of at most 1, a share of 0 or over 1, and anything huge.
fn is_degenerate(key: &str, value: &str) -> bool {
    let is_extreme = |number: f64| match key.strip_prefix("lance-encoding:") {
        Some("rle-threshold" | "dict-size-ratio") => number <= 0.0 || number > 1.0,
        Some(_) => number <= 1.0 || number >= 1e6,
        None => false,
    };
    value.parse().is_ok_and(is_extreme)
}

/// Whether Lance's name for the type is one word (`LogicalType` in `lance-core/src/datatypes.rs`).
fn has_plain_name(ty: &Type) -> bool {
    !matches!(ty.class(), Class::Decimal | Class::Temporal)
        && !matches!(ty, Type::FixedSizeBinary(_))
}

/// The errors that a write may meet for the column's declaration, whatever its values.
pub fn column_limits(column: &Field, version: FileVersion) -> Vec<ExpectedError> {
    let has_fixed = |test: fn(&Type) -> bool| {
        (column.ty).any(&|ty| matches!(ty, Type::FixedSizeList(item, _) if test(item)))
    };
    let has_map = column.ty.any(&|ty| ty.class() == Class::Map);
    let has_fixed_structs = has_fixed(|item| item.class() == Class::Struct);
    let has_boolean = column.ty.any(&|ty| *ty == Type::Boolean);
    let has_odd_items = has_fixed(|item| !is_fixed_item(item));
    let fields = column.tree();
    let is_packed = fields.iter().any(|field| field.is_marked(PACKED));
    let options = || fields.iter().flat_map(|field| &field.metadata);
    let asks_for = |layout| options().any(|(key, value)| key == STRUCTURE && value == layout);
    let is_unaligned = asks_for("fullzip") && has_odd_bits(&column.ty);
    let has_bad_option = options().any(|(key, value)| is_degenerate(key, value));
    let (is_oldest, is_early) = (version == FileVersion::V2_0, version < FileVersion::V2_2);
    let limits = [
        (is_early && has_map, NO_ENCODING),
        (is_early && has_fixed_structs, NO_ENCODING),
        (is_oldest && has_fixed_structs, PACKED_LAYOUT),
        (
            column
                .ty
                .any(&|ty| matches!(ty, Type::Dictionary(_, values) if !has_plain_name(values))),
            DICTIONARY_VALUES,
        ),
        (has_odd_items, NO_ENCODING),
        (has_odd_items, FIXED_LIST_ITEM),
        (is_packed, PACKED_LAYOUT),
        (is_packed, NO_ENCODING),
        (
            is_oldest && (is_packed || has_fixed_structs) && has_boolean,
            PACKED_BITS,
        ),
        (version < FileVersion::V2_3 && asks_for("sparse"), NO_SPARSE),
        (!is_oldest && is_unaligned, UNALIGNED_ZIP),
        (has_bad_option, BAD_OPTION),
        (
            is_early && column.ty.any(&|ty| *ty == Type::Blob),
            EARLY_BLOB,
        ),
        (!is_early && column.ty == Type::LegacyBlob, MIXED_BLOBS),
    ];
    let met = limits.into_iter().filter(|(applies, _)| *applies);
    met.map(|(_, error)| error).collect()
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
    use Class::*;
    match item {
        Type::FixedSizeList(inner, _) => inner.class() != Class::Struct && is_fixed_item(inner),
        Type::FixedSizeBinary(_) | Type::Struct(_) => true,
        _ => matches!(item.class(), Boolean | Integer | Float | Decimal | Temporal),
    }
}

/// The errors that any write may meet if it has to put these rows into data files. A table can
/// come to hold such rows without storing them, in a column that no data file has.
pub fn limits(table: &Table, version: FileVersion) -> Vec<ExpectedError> {
    let of_column = |field| column_limits(field, version);
    let mut limits = table.schema.iter().flat_map(of_column).collect_vec();
    // A later file has perhaps made a legacy blob column a new one.
    let is_promoted = table.has_mixed_versions && table.has_blobs();
    limits.extend((is_promoted && version < FileVersion::V2_2).then_some(EARLY_BLOB));
    if version == FileVersion::V2_0 {
        let in_row =
            |row| zip(&table.schema, row).any(|(field, cell)| field.ty.has_null_struct(cell));
        // A new blob is a struct, and the writer may meet its NULL before it meets its type.
        let has_new_blob = is_promoted || limits.contains(&EARLY_BLOB);
        let has_null_struct = has_new_blob || table.rows.iter().any(in_row);
        limits.extend(has_null_struct.then_some(NULL_STRUCT));
        limits.extend(has_dictionary_over(table, true).then_some(FULL_DICTIONARY));
    }
    if table.release.has_errors_of_15() && has_dictionary_over(table, true) {
        limits.push(MERGED_DICTIONARY);
    }
    limits
}

/// Whether a dictionary has more distinct values in the whole table than its keys can number.
pub fn has_dictionary_over(table: &Table, counts_null: bool) -> bool {
    table.schema.iter().any(|Field { name, ty, .. }| {
        ty.any(&|ty| ty.class() == Class::Dictionary)
            && overfull(ty, table.cells(name).collect(), counts_null).is_some()
    })
}

/// The first dictionary in the type whose keys cannot number its distinct values, and how many.
pub fn overfull<'a>(
    ty: &'a Type,
    cells: Vec<&Value>,
    counts_null: bool,
) -> Option<(&'a Type, usize)> {
    if let Type::Dictionary(keys, _) = ty {
        let mut entries = BTreeSet::from_iter(cells);
        entries.retain(|cell| counts_null || !cell.is_null());
        return (entries.len() as i128 - 1 > *keys.range()?.end()).then_some((ty, entries.len()));
    }
    let mut children = ty.children().into_iter().enumerate();
    children.find_map(|(at, child)| {
        let cells = child_cells(ty, at, cells.iter().copied());
        overfull(child, cells, counts_null)
    })
}
