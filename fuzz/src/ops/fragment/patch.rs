// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Column writes: replacements, joins and overlays.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch, StructArray, new_null_array};
use arrow::datatypes::{DataType, Field as ArrowField, Schema as ArrowSchema};
use lance::Dataset;
use lance::dataset::fragment::FileFragment;
use lance::dataset::transaction::{
    DataOverlayGroup, DataReplacementGroup, Operation, UpdatedFragmentOffsets,
};
use lance_core::ROW_ADDR;
use lance_core::datatypes::Schema;
use lance_fuzz_model::finding::{Check, Mismatch};
use lance_fuzz_model::op::fragment::{Flaw, Lookup, Patch, Via};
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::{Field, Type};
use lance_fuzz_model::value::{Row, Value};

use crate::columnar::{decode, encode};
use crate::lance_api::fragment::{column_update, data_replacement};
use crate::ops::{read, write};
use crate::trial::{Failure, Trial};

/// A fragment's live rows, by their offsets in it.
type Rows = BTreeMap<u32, Row>;

struct Writer<'a> {
    op: &'a Patch,
    lookup: Lookup,
    /// Names the columns to write.
    schema: Schema,
}

pub fn stage(trial: &mut Trial, op: &Patch, via: Via) -> super::Staged {
    let dataset = &trial.handle()?;
    let writer = Writer::new(dataset, op, op.lookup(&trial.model.table)?);
    let mut rows = rows_by_fragment(trial, dataset)?;
    let is_written =
        |rows: &Rows| op.everywhere || rows.values().any(|row| writer.lookup.find(row).is_some());
    let targets = dataset.get_fragments().into_iter().filter_map(|fragment| {
        let rows = rows.remove(&fragment.id()).filter(is_written)?;
        Some((fragment, rows))
    });
    let operation = match via {
        Via::Replacement => {
            let groups = targets.map(|(fragment, rows)| writer.replace(trial, &fragment, &rows));
            data_replacement(groups.collect::<Result<_, _>>()?)
        }
        Via::Join => writer.join(trial, targets.map(|it| it.0).collect())?,
        Via::Overlay => {
            let groups = targets.map(|(fragment, rows)| writer.overlay(trial, &fragment, &rows));
            let groups = groups.filter_map(Result::transpose);
            let groups = groups.collect::<Result<_, _>>()?;
            Operation::DataOverlay { groups }
        }
    };
    Ok(super::on_version_of(dataset, operation))
}

fn rows_by_fragment(trial: &mut Trial, dataset: &Dataset) -> Result<HashMap<usize, Rows>, Failure> {
    let mut scanner = trial.scanner_of(dataset);
    let batches = read::batches(trial, scanner.with_row_address());
    let batches = batches.map_err(|it| it.in_check(Check::Rows))?;
    let mut fragments = HashMap::<_, Rows>::new();
    for mut row in decode::answer(Check::Rows, batches[0].schema().fields(), &batches)?.rows {
        let Some(Value::Int(address)) = row.pop() else {
            return Err(Mismatch::harness("a row has no address").into());
        };
        let rows = fragments.entry((address >> 32) as usize).or_default();
        rows.insert(address as u32, row);
    }
    Ok(fragments)
}

/// The blobs are in the column after the key.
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
    Ok(RecordBatch::try_new(
        ArrowSchema::new(fields).into(),
        columns,
    )?)
}

impl<'a> Writer<'a> {
    fn new(dataset: &Dataset, op: &'a Patch, lookup: Lookup) -> Self {
        let mut schema = super::columns(dataset, &op.columns);
        match &op.flaw {
            Some(Flaw::NullableSchema) => schema.fields[0].nullable = true,
            Some(Flaw::Metadata(meta)) => {
                schema.fields[0].metadata = meta.clone().into_iter().collect();
            }
            _ => {}
        }
        Self { op, lookup, schema }
    }

    /// Slices of one batch, of which there is at least one.
    fn batches(&self, fields: &[Field], rows: &[Row]) -> Result<Vec<RecordBatch>, Mismatch> {
        let mut whole = encode::batches(fields, rows, None)?.remove(0);
        if self.op.flaw == Some(Flaw::WideBlob) {
            whole = with_wide_blob(whole).map_err(Mismatch::harness)?;
        }
        let size = self.op.batch_rows.map_or(usize::MAX, |size| size as usize);
        let starts = (0..rows.len().max(1)).step_by(size);
        let slice = |start| whole.slice(start, size.min(rows.len() - start));
        Ok(starts.map(slice).collect())
    }

    /// A deleted row gets the values of the first live one.
    fn replace(
        &self,
        trial: &mut Trial,
        fragment: &FileFragment,
        rows: &Rows,
    ) -> Result<DataReplacementGroup, Failure> {
        let physical = trial.call(fragment.physical_rows())? as u32;
        let length = match self.op.flaw {
            Some(Flaw::Short) => physical - 1,
            Some(Flaw::Long) => physical + 1,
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
        let data = futures::stream::iter(batches.into_iter().map(Ok));
        match self.op.version.map(|it| write::file_version(it).resolve()) {
            Some(own) => trial.call(fragment.write_column_with_version(data, &self.schema, own)),
            None => trial.call(fragment.write_columns(data, &self.schema)),
        }
    }

    fn join(&self, trial: &mut Trial, targets: Vec<FileFragment>) -> Result<Operation, Failure> {
        let rows: Vec<_> = (self.lookup.rows.iter().map(|it| self.op.staged(it))).collect();
        let (batches, on) = (self.batches(&self.lookup.fields, &rows)?, &self.op.on);
        let (mut updated_fragments, mut offsets) = (Vec::new(), HashMap::new());
        let mut modified = BTreeSet::new();
        for mut fragment in targets {
            let lookup = write::reader(batches.clone());
            let result = trial.call(fragment.update_columns_with_offsets(lookup, on, on))?;
            offsets.insert(result.fragment.id, result.matched_offsets);
            modified.extend(result.fields_modified);
            updated_fragments.push(result.fragment);
        }
        let (modified, offsets) = (Vec::from_iter(modified), UpdatedFragmentOffsets(offsets));
        Ok(column_update(updated_fragments, modified, offsets))
    }

    fn overlay(
        &self,
        trial: &mut Trial,
        fragment: &FileFragment,
        rows: &Rows,
    ) -> Result<Option<DataOverlayGroup>, Failure> {
        let physical = trial.call(fragment.physical_rows())? as u32;
        let found = rows.iter().map(|(at, row)| (*at, self.lookup.find(row)));
        let mut found: Vec<_> = found.filter_map(|(at, it)| Some((at, it?))).collect();
        match self.op.flaw {
            Some(Flaw::Long) => found.push((physical, found[0].1)),
            Some(Flaw::Falling) => found.reverse(),
            _ => {}
        }
        let batches = self.overlay_batches(fragment.id(), &found)?;
        trial.call(async {
            let mut writer = fragment.write_overlay(&self.schema).await?;
            for batch in &batches {
                writer.write_batch(batch).await?;
            }
            Ok(writer.finish().await?)
        })
    }

    /// The lookup's rows with an address in place of each key: whole, or column after column.
    fn overlay_batches(
        &self,
        fragment: usize,
        found: &[(u32, &Row)],
    ) -> Result<Vec<RecordBatch>, Mismatch> {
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
