// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Data for writes of blobs and of columns, and the rewrite that reclusters a table.

use super::*;

fn blobs(cells: &[Option<&[u8]>]) -> lance::Result<ArrayRef> {
    let mut builder = BlobArrayBuilder::new(cells.len());
    for cell in cells {
        match cell {
            Some(bytes) => builder.push_bytes(bytes)?,
            None => builder.push_null()?,
        }
    }
    builder.finish()
}

fn external_blobs(folder: &str, cells: &[Option<&[u8]>]) -> lance::Result<ArrayRef> {
    let mut builder = BlobArrayBuilder::new(cells.len());
    for cell in cells {
        let Some(bytes) = cell else {
            builder.push_null()?;
            continue;
        };
        let file = format!("{folder}/{}", std::fs::read_dir(folder)?.count());
        std::fs::write(&file, bytes)?;
        builder.push_uri(format!("file://{file}"))?;
    }
    builder.finish()
}

/// The dataset's schema with only the columns of these names, which keep their ids.
fn own_fields(dataset: &Dataset, names: &[&str]) -> lance_core::datatypes::Schema {
    let (all, mut schema) = (&dataset.schema().fields, dataset.schema().clone());
    let own = |name: &&str| all.iter().find(|field| field.name == *name).unwrap();
    schema.fields = names.iter().map(own).cloned().collect();
    schema
}

/// Where among the known keys each key is.
fn positions_in(keys: &ArrayRef, known: &ArrayRef) -> UInt64Array {
    let find = |row| (0..known.len()).find(|at| *known.slice(*at, 1) == *keys.slice(row, 1));
    (0..keys.len()).map(|row| Some(find(row)? as u64)).collect()
}

/// The address of each row whose key is in the lookup's first column, and where it is there.
fn look_up(live: &RecordBatch, lookup: &RecordBatch) -> Vec<(u64, usize)> {
    let found = positions_in(&live[lookup.schema().field(0).name()], lookup.column(0));
    let addresses = live["_rowaddr"].as_primitive::<UInt64Type>().values();
    let pair = |(address, at): (&u64, Option<u64>)| Some((*address, at? as usize));
    addresses.iter().zip(&found).filter_map(pair).collect()
}

/// A value for each physical row: the lookup's, else the old one. A deleted row gets the first's.
fn patched(
    live: &RecordBatch,
    old: &[ArrayRef],
    lookup: &RecordBatch,
    length: usize,
) -> lance::Result<RecordBatch> {
    let addresses = live["_rowaddr"].as_primitive::<UInt64Type>().values();
    let mut sources = BTreeMap::new();
    for (row, address) in addresses.iter().enumerate() {
        sources.insert(*address as u32, (0, row));
    }
    for (address, at) in look_up(live, lookup) {
        sources.insert(address as u32, (1, at));
    }
    let first = sources.values().next().unwrap();
    let pick = |offset| *sources.get(&offset).unwrap_or(first);
    let picks: Vec<_> = (0..length as u32).map(pick).collect();
    let (mut new, mut columns) = (lookup.clone(), Vec::new());
    new.remove_column(0);
    for (old, new) in old.iter().zip(new.columns()) {
        columns.push(interleave(&[&cast(old, new.data_type())?, new], &picks)?);
    }
    Ok(RecordBatch::try_new(new.schema(), columns)?)
}

/// The rows that were found in the lookup, with an address in place of each key.
fn addressed(lookup: &RecordBatch, found: &[(u64, usize)]) -> lance::Result<RecordBatch> {
    let positions: UInt64Array = found.iter().map(|(_, at)| *at as u64).collect();
    let addresses: UInt64Array = found.iter().map(|(address, _)| *address).collect();
    let (schema, mut columns, _) = take_record_batch(lookup, &positions)?.into_parts();
    let mut fields = schema.fields().to_vec();
    fields[0] = Arc::new(Field::new("_rowaddr", DataType::UInt64, true));
    columns[0] = Arc::new(addresses);
    Ok(RecordBatch::try_new(Schema::new(fields).into(), columns)?)
}

/// Gives the blobs of the second column their two optional fields.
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
    let wide = columns[1].data_type().clone();
    fields[1] = schema.field(1).clone().with_data_type(wide).into();
    Ok(RecordBatch::try_new(Schema::new(fields).into(), columns)?)
}

fn slices(batch: &RecordBatch, size: usize) -> Vec<RecordBatch> {
    let slice = |start| batch.slice(start, size.min(batch.num_rows() - start));
    let starts = (0..batch.num_rows().max(1)).step_by(size);
    starts.map(slice).collect()
}

fn digest(fragment: &Fragment) -> FragmentDigest {
    let physical_rows = fragment.physical_rows.unwrap() as u64;
    FragmentDigest {
        id: fragment.id,
        physical_rows,
        num_deleted_rows: physical_rows - fragment.num_rows().unwrap() as u64,
    }
}

/// Deals the rows of all but the first fragments out to new ones, and commits that with a row map.
async fn recluster(
    dataset: &Dataset,
    parts: usize,
    skip: usize,
    block: u32,
) -> lance::Result<Dataset> {
    let (dataset, version) = (Arc::new(dataset.clone()), dataset.version().version);
    let commit = |operation| {
        CommitBuilder::new(dataset.clone()).execute(Transaction::new(version, operation, None))
    };
    let (mut old_fragments, mut layout) = (Vec::new(), Vec::new());
    for source in &dataset.get_fragments()[skip % dataset.count_fragments()..] {
        old_fragments.push(source.metadata().clone());
        let deleted = source.get_deletion_vector().await?;
        let deleted = deleted.map(|offsets| offsets.iter().collect());
        layout.push(SourceRows {
            physical_rows: digest(source.metadata()).physical_rows,
            deleted,
        });
    }
    let mut scanner = dataset.scan();
    scanner.with_fragments(old_fragments.clone());
    let batches: Vec<RecordBatch> = scanner.try_into_stream().await?.try_collect().await?;
    let count = batches.iter().map(RecordBatch::num_rows).sum();
    let parts = parts.min(count);
    let labels: Vec<_> = (0..count).map(|at| (at % parts) as u16).collect();

    let params = WriteParams {
        mode: WriteMode::Append,
        ..Default::default()
    };
    let mut new_fragments = Vec::new();
    for part in 0..parts as u16 {
        let (mut is_own, mut own) = (labels.iter().map(|label| Some(*label == part)), Vec::new());
        for batch in &batches {
            let mask: BooleanArray = is_own.by_ref().take(batch.num_rows()).collect();
            own.push(filter_record_batch(batch, &mask)?);
        }
        let builder = InsertBuilder::new(dataset.clone()).with_params(&params);
        let staged = builder.execute_uncommitted(own).await?;
        let Operation::Append { fragments } = staged.operation else {
            unreachable!()
        };
        new_fragments.extend(fragments);
    }
    let num_fragments = parts as u32;
    let reserved = commit(Operation::ReserveFragments { num_fragments }).await?;
    for (back, fragment) in new_fragments.iter_mut().rev().enumerate() {
        fragment.id = reserved.manifest().max_fragment_id().unwrap() - back as u64;
    }

    let map_id = Uuid::new_v4().to_string();
    let folder = dataset.branch_location().path.join("_fri").join(&*map_id);
    let store = dataset.object_store(None).await?;
    let files = LanceIndexStore::new(store, folder, Arc::new(LanceCache::no_cache()));
    let file = files.new_index_file(MAPPING_FILE, RowMapWriter::schema());
    let mut map = RowMapWriter::try_new_with_block_rows(file.await?, layout, num_fragments, block)?;
    map.append_labels(&labels).await?;
    let map_size_bytes = map.finish().await?.0.size_bytes;
    let transition = Transition {
        sources: old_fragments.iter().map(digest).collect(),
        destinations: new_fragments.iter().map(digest).collect(),
        mapping: Some(Mapping::StablePartition(StablePartition {
            map_id,
            map_size_bytes,
            base_id: None,
        })),
    };
    let frag_reuse_index = Some(frag_reuse_entry_appending(&dataset, vec![transition]).await?);
    let groups = vec![RewriteGroup {
        old_fragments,
        new_fragments,
    }];
    commit(Operation::Rewrite {
        groups,
        rewritten_indices: Vec::new(),
        frag_reuse_index,
    })
    .await
}

/// The batch with the columns at these positions as `Utf8View` or `BinaryView`.
fn with_views(batch: RecordBatch, positions: &[usize]) -> lance::Result<RecordBatch> {
    let (schema, mut columns, _) = batch.into_parts();
    let mut fields = schema.fields().to_vec();
    for &at in positions {
        let is_text = *fields[at].data_type() == DataType::Utf8;
        columns[at] = cast(
            &columns[at],
            if is_text {
                &DataType::Utf8View
            } else {
                &DataType::BinaryView
            },
        )?;
        Arc::make_mut(&mut fields[at]).set_data_type(columns[at].data_type().clone());
    }
    Ok(RecordBatch::try_new(
        Schema::new_with_metadata(fields, schema.metadata().clone()).into(),
        columns,
    )?)
}
