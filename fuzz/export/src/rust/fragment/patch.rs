// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Column writes: replacements, joins and overlays.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::fragment::{Flaw, Patch};
use lance_fuzz_model::types::{Name, Type};

use super::{each_fragment, own_fields, transaction};
use crate::layout::{group, indent};
use crate::plan::Step;
use crate::rust::{arrow, blob, lance_api, text};

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[
    ("look_up", LOOK_UP),
    ("patched", PATCHED),
    ("addressed", ADDRESSED),
    ("with_wide_blob", WITH_WIDE_BLOB),
    ("slices", SLICES),
];

const LOOK_UP: &str = r#"/// The address of each row whose key is in the lookup's first column, and where it is there.
fn look_up(live: &RecordBatch, lookup: &RecordBatch) -> Vec<(u64, usize)> {
    let (keys, known) = (&live[lookup.schema().field(0).name()], lookup.column(0));
    let find = |row| (0..known.len()).find(|at| *known.slice(*at, 1) == *keys.slice(row, 1));
    let addresses = live["_rowaddr"].as_primitive::<UInt64Type>().values().iter();
    addresses.enumerate().filter_map(|(row, it)| Some((*it, find(row)?))).collect()
}"#;

const PATCHED: &str = r#"/// A value for each physical row: the lookup's, else the old one. A deleted row gets the first's.
fn patched(
    live: &RecordBatch,
    old: &[ArrayRef],
    lookup: &RecordBatch,
    length: usize,
) -> lance::Result<RecordBatch> {
    let addresses = live["_rowaddr"].as_primitive::<UInt64Type>().values().iter();
    let kept = addresses.enumerate().map(|(row, it)| (*it as u32, (0, row)));
    let mut sources: BTreeMap<_, _> = kept.collect();
    sources.extend(look_up(live, lookup).into_iter().map(|(it, at)| (it as u32, (1, at))));
    let first = sources.values().next().unwrap();
    let picks: Vec<_> = (0..length as u32).map(|it| *sources.get(&it).unwrap_or(first)).collect();
    let mut new = lookup.clone();
    new.remove_column(0);
    let mut columns = Vec::new();
    for (old, new) in old.iter().zip(new.columns()) {
        columns.push(interleave(&[&cast(old, new.data_type())?, new], &picks)?);
    }
    Ok(RecordBatch::try_new(new.schema(), columns)?)
}"#;

const ADDRESSED: &str = r#"/// The rows that were found in the lookup, with an address in place of each key.
fn addressed(lookup: &RecordBatch, found: &[(u64, usize)]) -> lance::Result<RecordBatch> {
    let positions: UInt64Array = found.iter().map(|it| it.1 as u64).collect();
    let (schema, mut columns, _) = take_record_batch(lookup, &positions)?.into_parts();
    let mut fields = schema.fields().to_vec();
    fields[0] = Arc::new(Field::new("_rowaddr", DataType::UInt64, true));
    columns[0] = Arc::new(UInt64Array::from_iter_values(found.iter().map(|it| it.0)));
    Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
}"#;

const WITH_WIDE_BLOB: &str = r#"/// Gives the blobs of the second column their two optional fields.
fn with_wide_blob(lookup: RecordBatch) -> lance::Result<RecordBatch> {
    let (schema, mut columns, length) = lookup.into_parts();
    let (inner, mut arrays, nulls) = columns[1].as_struct().clone().into_parts();
    let mut inner = inner.to_vec();
    for name in ["position", "size"] {
        inner.push(Field::new(name, DataType::UInt64, true).into());
        arrays.push(new_null_array(&DataType::UInt64, length));
    }
    columns[1] = Arc::new(StructArray::new(inner.into(), arrays, nulls));
    let mut fields = schema.fields().to_vec();
    fields[1] = schema.field(1).clone().with_data_type(columns[1].data_type().clone()).into();
    Ok(RecordBatch::try_new(Schema::new(fields).into(), columns)?)
}"#;

const SLICES: &str = "fn slices(batch: &RecordBatch, size: usize) -> Vec<RecordBatch> {
    let slice = |start| batch.slice(start, size.min(batch.num_rows() - start));
    (0..batch.num_rows().max(1)).step_by(size).map(slice).collect()
}";

const UPDATE: &str = "Update {
    removed_fragment_ids: vec![],
    updated_fragments,
    new_fragments: vec![],
    fields_modified: modified.into_iter().collect(),
    compacted_sstables: vec![],<no_dir_id>
    fields_for_preserving_frag_bitmap: vec![],
    update_mode: Some(UpdateMode::RewriteColumns),
    inserted_rows_filter: None,
    updated_fragment_offsets: Some(UpdatedFragmentOffsets(offsets)),
}";

fn lookup(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let lookup = op.lookup(&step.before)?;
    let rows = lookup.rows.iter().map(|row| op.staged(row)).collect_vec();
    let batch = arrow::batch(&lookup.fields, &rows)?;
    Ok(match op.flaw {
        Some(Flaw::WideBlob) => format!("let lookup = with_wide_blob({batch})?;"),
        _ => format!("let lookup = {batch};"),
    })
}

fn schema(op: &Patch) -> String {
    let flaw = match op.flaw {
        Some(Flaw::NullableSchema) => "\nschema.fields[0].nullable = true;",
        Some(Flaw::Metadata(_)) => {
            "\nschema.fields[0].metadata = lookup.schema().field(1).metadata().clone();"
        }
        _ => "",
    };
    format!("{}{flaw}", own_fields(&op.columns))
}

/// Binds `live` to the fragment's rows, and passes over a fragment that has none of the keys.
fn read(step: &Step, op: &Patch) -> String {
    let blobs = match step.before.has_blobs() {
        true => blob::AS_BYTES,
        false => "",
    };
    let skip = match op.everywhere {
        true => "",
        false => "\nif look_up(&live, &lookup).is_empty() {\n    continue;\n}",
    };
    format!("let live = fragment.scan(){blobs}.with_row_address().try_into_batch().await?;{skip}")
}

fn batches(op: &Patch, batch: &str) -> String {
    match op.batch_rows {
        Some(size) => format!("slices(&{batch}, {size})"),
        None => format!("[{batch}.clone()]"),
    }
}

pub fn write_columns(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let old = |name: &Name| {
        let column = format!("live[{}]", text(name));
        Ok::<_, Misfit>(match step.before.field(name)?.ty {
            Type::Blob => format!("blobs(&Vec::from_iter({column}.as_binary::<i64>()))?"),
            _ => format!("{column}.clone()"),
        })
    };
    let old: Vec<_> = op.columns.iter().map(old).try_collect()?;
    let change = match op.flaw {
        Some(Flaw::Short) => " - 1",
        Some(Flaw::Long) => " + 1",
        _ => "",
    };
    let request = match op.version {
        Some(it) => {
            format!("write_column_with_version(data, &schema, LanceFileVersion::{it:?}.resolve())")
        }
        None => "write_columns(data, &schema)".to_owned(),
    };
    let body = format!(
        "{}\n{}\n\
         let values = patched(&live, &old, &lookup, fragment.physical_rows().await?{change})?;\n\
         let data = futures::stream::iter({}.into_iter().map(Ok));\n\
         replacements.push(fragment.{request}.await?);",
        read(step, op),
        group("let old = [", old, "];"),
        batches(op, "values")
    );
    Ok(format!(
        "{}\n{}\nlet mut replacements = Vec::new();\n{}\n{}",
        lookup(step, op)?,
        schema(op),
        each_fragment(&body),
        transaction(&lance_api::fill(
            "DataReplacement { replacements<data_change> }"
        ))
    ))
}

pub fn update_columns(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let choice = (!op.everywhere).then(|| format!("{}\n", read(step, op)));
    let body = format!(
        "{}let batches = {}.into_iter().map(Ok);\n\
         let reader = RecordBatchIterator::new(batches, lookup.schema());\n\
         let result = fragment.clone().update_columns_with_offsets(reader, {on}, {on}).await?;\n\
         offsets.insert(result.fragment.id, result.matched_offsets);\n\
         modified.extend(result.fields_modified);\n\
         updated_fragments.push(result.fragment);",
        choice.unwrap_or_default(),
        batches(op, "lookup"),
        on = text(&op.on)
    );
    Ok(format!(
        "{}\nlet (mut updated_fragments, mut offsets) = (Vec::new(), HashMap::new());\n\
         let mut modified = BTreeSet::new();\n{}\n{}",
        lookup(step, op)?,
        each_fragment(&body),
        transaction(&lance_api::fill(UPDATE))
    ))
}

pub fn overlay(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let found = match op.flaw {
        Some(Flaw::Long) => {
            "let mut found = look_up(&live, &lookup);\n\
             let end = (fragment.id() << 32) + fragment.physical_rows().await?;\n\
             found.push((end as u64, found[0].1));"
        }
        Some(Flaw::Falling) => "let mut found = look_up(&live, &lookup);\nfound.reverse();",
        _ => "let found = look_up(&live, &lookup);",
    };
    let mut writes = format!(
        "for batch in {} {{\n    writer.write_batch(&batch).await?;\n}}",
        batches(op, "values")
    );
    if op.sparse {
        let column = "let values = values.project(&[0, column])?;\n\
            let values = filter_record_batch(&values, &is_not_null(values.column(1))?)?;";
        let body = indent(&format!("{column}\n{writes}"));
        writes = format!("for column in 1..values.num_columns() {{\n{body}\n}}");
    }
    let body = format!(
        "{}\n{found}\nlet values = addressed(&lookup, &found)?;\n\
         let mut writer = fragment.write_overlay(&schema).await?;\n{writes}\n\
         groups.extend(writer.finish().await?);",
        read(step, op)
    );
    Ok(format!(
        "{}\n{}\nlet mut groups = Vec::new();\n{}\n{}",
        lookup(step, op)?,
        schema(op),
        each_fragment(&body),
        transaction("DataOverlay { groups }")
    ))
}
