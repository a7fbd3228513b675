// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Column writes: replacements, joins and overlays.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use arrow::array::{Array, AsArray, StructArray, new_null_array};
use arrow::datatypes::{DataType, Field as ArrowField, Schema as ArrowSchema};
use lance::dataset::fragment::FileFragment;
use lance::dataset::transaction::{
    DataOverlayGroup, DataReplacementGroup, Operation, UpdatedFragmentOffsets,
};
use lance_core::ROW_ADDR;
use lance_core::datatypes::Schema;
use lance_fuzz_model::ops::write::{Lookup, Malformed, Patch, Via};

use crate::lance_api::fragment::{column_update, data_replacement};
use crate::ops::{read, write};
use crate::prelude::*;

/// A fragment's live rows, by their offsets in it.
type Rows = BTreeMap<u32, Row>;

struct Writer<'a> {
    op: &'a Patch,
    lookup: Lookup,
    /// Names the columns to write.
    schema: Schema,
}

pub fn operation(harness: &mut Harness, op: &Patch, via: Via) -> Result<Operation> {
    let dataset = &harness.handle()?;
    let writer = Writer::new(dataset, op, op.lookup(&harness.model.table)?);
    let mut rows = rows_by_fragment(harness)?;
    let is_written = |rows: &Rows| {
        op.all_fragments || rows.values().any(|row| writer.lookup.find(row).is_some())
    };
    let targets = dataset.get_fragments().into_iter().filter_map(|fragment| {
        let rows = rows.remove(&fragment.id()).filter(is_written)?;
        Some((fragment, rows))
    });
    Ok(match via {
        Via::Replacement => {
            let groups = targets.map(|(fragment, rows)| writer.replace(harness, &fragment, &rows));
            data_replacement(groups.collect::<Result<_, _>>()?)
        }
        Via::Join => writer.join(harness, targets.map(|(fragment, _)| fragment).collect())?,
        Via::Overlay => {
            let groups = targets.map(|(fragment, rows)| writer.overlay(harness, &fragment, &rows));
            let groups = groups.filter_map(Result::transpose);
            let groups = groups.collect::<Result<_, _>>()?;
            Operation::DataOverlay { groups }
        }
    })
}

fn rows_by_fragment(harness: &mut Harness) -> Result<HashMap<usize, Rows>> {
    let mut scanner = harness.scanner()?;
    let batches = read::batches(harness, scanner.with_row_address());
    let batches = batches.must_succeed(Check::Rows)?;
    let mut fragments = HashMap::<_, Rows>::new();
    for mut row in decode::answer(Check::Rows, &batches)?.rows {
        let Some(Value::Int(address)) = row.pop() else {
            return Err(Mismatch::harness("a row has no address").into());
        };
        let rows = fragments.entry((address >> 32) as usize).or_default();
        rows.insert(address as u32, row);
    }
    Ok(fragments)
}

/// Adds two fields that Lance also accepts in a blob. The blobs are in the column after the key.
fn with_wide_blob(lookup: RecordBatch) -> lance::Result<RecordBatch> {
    let (schema, mut columns, rows) = lookup.into_parts();
    let (inner, mut arrays, nulls) = columns[1].as_struct().clone().into_parts();
    let mut inner = inner.to_vec();
    for name in ["position", "size"] {
        inner.push(ArrowField::new(name, DataType::UInt64, true).into());
        arrays.push(new_null_array(&DataType::UInt64, rows));
    }
    columns[1] = Arc::new(StructArray::try_new(inner.into(), arrays, nulls)?);
    let (mut fields, wide) = (schema.fields().to_vec(), columns[1].data_type().clone());
    fields[1] = schema.field(1).clone().with_data_type(wide).into();
    let schema = ArrowSchema::new(fields);
    Ok(RecordBatch::try_new(schema.into(), columns)?)
}

impl<'a> Writer<'a> {
    fn new(dataset: &Dataset, op: &'a Patch, lookup: Lookup) -> Self {
        let mut schema = super::columns(dataset, &op.columns);
        match &op.malformed {
            Some(Malformed::NullableSchema) => schema.fields[0].nullable = true,
            Some(Malformed::Metadata(metadata)) => {
                schema.fields[0].metadata = metadata.clone().into_iter().collect();
            }
            _ => {}
        }
        Self { op, lookup, schema }
    }

    /// Slices of one batch, of which there is at least one.
    fn batches(&self, fields: &[Field], rows: &[Row]) -> Verdict<Vec<RecordBatch>> {
        let mut whole = encode::batches(fields, rows, None)?.remove(0);
        if self.op.malformed == Some(Malformed::WideBlob) {
            whole = with_wide_blob(whole).map_err(Mismatch::harness)?;
        }
        let size = size_or(self.op.source_batch_size, usize::MAX);
        let starts = (0..rows.len().max(1)).step_by(size);
        let slice = |start| whole.slice(start, size.min(rows.len() - start));
        Ok(starts.map(slice).collect())
    }

    /// A deleted row gets the values of the first live one.
    fn replace(
        &self,
        harness: &mut Harness,
        fragment: &FileFragment,
        rows: &Rows,
    ) -> Result<DataReplacementGroup> {
        let physical = harness.call(fragment.physical_rows())? as u32;
        let length = match self.op.malformed {
            Some(Malformed::Short) => physical - 1,
            Some(Malformed::Long) => physical + 1,
            _ => physical,
        };
        let values = |offset| {
            let old = rows.get(&offset).or(rows.values().next())?;
            let new = self.lookup.find(old).cloned();
            let row = new.unwrap_or_else(|| pick(old, &self.lookup.positions));
            Some(self.op.staged(&row).split_off(1))
        };
        let values: Vec<_> = (0..length).filter_map(values).collect();
        let batches = self.batches(&self.lookup.fields[1..], &values)?;
        if self.op.in_parts {
            let names = Vec::from_iter(self.op.columns.iter().map(|name| &**name));
            return harness.call(super::parts::write_in_parts(fragment, &names, batches));
        }
        let data = futures::stream::iter(batches.into_iter().map(Ok));
        let version = self.op.data_storage_version.map(write::file_version);
        match version.map(|version| version.resolve()) {
            Some(own) => harness.call(fragment.write_column_with_version(data, &self.schema, own)),
            None => harness.call(fragment.write_columns(data, &self.schema)),
        }
    }

    fn join(&self, harness: &mut Harness, targets: Vec<FileFragment>) -> Result<Operation> {
        let rows: Vec<_> = (self.lookup.rows.iter().map(|row| self.op.staged(row))).collect();
        let (batches, on) = (self.batches(&self.lookup.fields, &rows)?, &self.op.on);
        let (mut updated_fragments, mut offsets) = (Vec::new(), HashMap::new());
        let mut modified = BTreeSet::new();
        for mut fragment in targets {
            let lookup = write::reader(batches.clone());
            let result = harness.call(fragment.update_columns_with_offsets(lookup, on, on))?;
            offsets.insert(result.fragment.id, result.matched_offsets);
            modified.extend(result.fields_modified);
            updated_fragments.push(result.fragment);
        }
        let (modified, offsets) = (Vec::from_iter(modified), UpdatedFragmentOffsets(offsets));
        Ok(column_update(updated_fragments, modified, offsets))
    }

    fn overlay(
        &self,
        harness: &mut Harness,
        fragment: &FileFragment,
        rows: &Rows,
    ) -> Result<Option<DataOverlayGroup>> {
        let physical = harness.call(fragment.physical_rows())? as u32;
        let found = rows.iter().map(|(at, row)| (*at, self.lookup.find(row)));
        let mut found: Vec<_> = found.filter_map(|(at, found)| Some((at, found?))).collect();
        match self.op.malformed {
            Some(Malformed::Long) => {
                let (_, first) = found[0];
                found.push((physical, first));
            }
            Some(Malformed::Falling) => found.reverse(),
            _ => {}
        }
        let batches = self.overlay_batches(fragment.id(), &found)?;
        harness.call(async {
            let mut writer = fragment.write_overlay(&self.schema).await?;
            for batch in &batches {
                writer.write_batch(batch).await?;
            }
            Ok(writer.finish().await?)
        })
    }

    /// The lookup's rows with an address in place of each key: whole, or column after column.
    fn overlay_batches(&self, fragment: usize, found: &[(u32, &Row)]) -> Verdict<Vec<RecordBatch>> {
        let mut fields = self.lookup.fields.clone();
        fields[0] = Field::new(ROW_ADDR, Type::UInt64);
        let addressed = found.iter().map(|(offset, row)| {
            let mut row = self.op.staged(row);
            row[0] = Value::Int((fragment as i128) << 32 | i128::from(*offset));
            row
        });
        let rows: Vec<_> = addressed.collect();
        if !self.op.sparse {
            return self.batches(&fields, &rows);
        }
        let mut batches = Vec::new();
        for at in 1..fields.len() {
            let covered = rows.iter().filter(|row| self.op.writes(&row[at]));
            let covered: Vec<_> = covered.map(|row| pick(row, &[0, at])).collect();
            batches.extend(self.batches(&pick(&fields, &[0, at]), &covered)?);
        }
        Ok(batches)
    }
}
