// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A column that is too large to be written out.

use super::*;

/// `cells` are a kind and a size in bytes. Each byte or item in row `id` is `97 + id % 26`.
fn large_batch((kind, bytes): (&str, usize), ids: Vec<i32>) -> RecordBatch {
    let letters = || ids.iter().map(|id| 97 + (id % 26) as u8);
    let binary = || BinaryArray::from_iter_values(letters().map(|letter| vec![letter; bytes]));
    let cells: ArrayRef = match kind {
        "Binary" => Arc::new(binary()),
        "Utf8" => cast(&binary(), &DataType::Utf8).unwrap(),
        "List" => {
            let lists = letters().map(|letter| Some(vec![Some(letter.into()); bytes / 4]));
            Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))
        }
        _ => {
            let vectors = letters().map(|letter| Some(vec![Some(letter.into()); bytes / 4]));
            Arc::new(
                FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(
                    vectors,
                    bytes as i32 / 4,
                ),
            )
        }
    };
    RecordBatch::try_from_iter([
        ("id", Arc::new(Int32Array::from(ids)) as _),
        ("cell", cells),
    ])
    .unwrap()
}

fn large_source(
    cells: (&'static str, usize),
    count: i32,
    step: i32,
) -> Box<dyn RecordBatchReader + Send> {
    let starts = (0..count).step_by(step as usize);
    let batches = starts.map(move |start| {
        Ok(large_batch(
            cells,
            (start..count.min(start + step)).collect(),
        ))
    });
    Box::new(RecordBatchIterator::new(
        batches,
        large_batch(cells, Vec::new()).schema(),
    ))
}

async fn assert_large_column(
    dataset: &Dataset,
    cells: (&str, usize),
    count: i32,
) -> lance::Result<()> {
    let ids_of = |batch: RecordBatch| {
        let ids = batch["id"].as_primitive::<Int32Type>().values().to_vec();
        for (at, id) in ids.iter().enumerate() {
            assert!(
                *batch["cell"].slice(at, 1) == *large_batch(cells, vec![*id])["cell"],
                "row {id}"
            );
        }
        ids
    };
    let stream = dataset.scan().try_into_stream().await?;
    let mut ids = stream.map_ok(ids_of).try_concat().await?;
    ids.sort();
    assert!(ids.into_iter().eq(0..count), "an id is missing or repeated");
    ids_of(
        dataset
            .take(&[count as u64 - 1, 0], dataset.schema().clone())
            .await?,
    );
    Ok(())
}
