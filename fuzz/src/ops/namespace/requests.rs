// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Sends a namespace any request that is written as JSON. Reproducers get this code too.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, FixedSizeListArray, Int32Array, RecordBatch, RecordBatchIterator, StringArray,
};
use arrow::datatypes::Float32Type;
use arrow::ipc::reader::FileReaderBuilder;
use arrow::ipc::writer::StreamWriter;
use arrow::util::display::array_value_to_string;
use lance::Dataset;
use lance::dataset::{WriteMode, WriteParams};
use lance_namespace::LanceNamespace;
use lance_namespace_impls::ConnectBuilder;
use serde_json::{from_value, json, to_value};

pub async fn connect_to(
    root: &str,
    properties: &[(&str, &str)],
) -> lance::Result<Arc<dyn LanceNamespace>> {
    let mut builder = ConnectBuilder::new("dir").property("root", root);
    for (key, value) in properties {
        builder = builder.property(*key, *value);
    }
    builder.connect().await
}

pub async fn send_request(
    namespace: &Arc<dyn LanceNamespace>,
    method: &str,
    request: serde_json::Value,
    sent: &[(i32, &str)],
) -> lance::Result<serde_json::Value> {
    let batch = numbers_and_texts(sent)?;
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    stream.write(&batch)?;
    let data = stream.into_inner()?.into();
    macro_rules! reply {
        ($($name:ident $(with $data:ident)?),+) => {
            match method {
                $(stringify!($name) => to_value(namespace.$name(from_value(request)? $(, $data)?).await?)?,)+
                "query_table" => lines_of_file(&namespace.query_table(from_value(request)?).await?)?,
                _ => append_by_handle(namespace.clone(), from_value(request["id"].clone())?, batch).await?,
            }
        };
    }
    Ok(reply! {
        create_table with data, insert_into_table with data, merge_insert_into_table with data,
        alter_table_add_columns, alter_table_alter_columns, alter_table_drop_columns,
        alter_transaction, analyze_table_query_plan, batch_delete_table_versions, count_table_rows,
        create_namespace, create_table_branch, create_table_index, create_table_scalar_index,
        create_table_tag, declare_table, delete_from_table, delete_table_branch, delete_table_tag,
        deregister_table, describe_namespace, describe_table, describe_table_index_stats,
        describe_table_version, describe_transaction, drop_table_index, explain_table_query_plan,
        get_table_stats, get_table_tag_version, list_table_branches, list_table_indices,
        list_table_tags, list_table_versions, list_tables, namespace_exists, register_table,
        restore_table, table_exists, update_table, update_table_schema_metadata, update_table_tag
    })
}

pub fn numbers_and_texts(sent: &[(i32, &str)]) -> lance::Result<RecordBatch> {
    let vectors = sent.iter().map(|(n, _)| Some([Some(*n as f32), Some(0.0)]));
    let columns: [ArrayRef; 3] = [
        Arc::new(Int32Array::from_iter_values(sent.iter().map(|row| row.0))),
        Arc::new(StringArray::from_iter_values(sent.iter().map(|row| row.1))),
        Arc::new(FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(vectors, 2)),
    ];
    let columns = ["n", "s", "v"].into_iter().zip(columns);
    let nullable = columns.map(|(name, column)| (name, column, true));
    Ok(RecordBatch::try_from_iter_with_nullable(nullable)?)
}

async fn append_by_handle(
    namespace: Arc<dyn LanceNamespace>,
    id: Vec<String>,
    batch: RecordBatch,
) -> lance::Result<serde_json::Value> {
    let params = WriteParams {
        mode: WriteMode::Append,
        ..WriteParams::default()
    };
    let reader = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    let written = Dataset::write_into_namespace(reader, namespace, id, Some(params));
    Ok(json!({ "version": Box::pin(written).await?.version().version }))
}

/// Each row of an IPC file as text, less its vector and its score.
fn lines_of_file(bytes: &[u8]) -> lance::Result<serde_json::Value> {
    let mut lines = Vec::new();
    for batch in ipc_batches(bytes)? {
        let columns = ["n", "s", "e", "f"].map(|name| batch.column_by_name(name));
        for row in 0..batch.num_rows() {
            let cells = columns
                .iter()
                .flatten()
                .map(|column| array_value_to_string(column, row));
            lines.push(cells.collect::<Result<Vec<_>, _>>()?.join(","));
        }
    }
    Ok(lines.into())
}

pub fn ipc_batches(bytes: &[u8]) -> lance::Result<Vec<RecordBatch>> {
    let reader = FileReaderBuilder::new().build(std::io::Cursor::new(bytes))?;
    Ok(reader.collect::<Result<_, _>>()?)
}

/// Whether the reply has all that `part` has. The items of a list may come in any order.
pub fn has_part(reply: &serde_json::Value, part: &serde_json::Value) -> bool {
    if let Some(entries) = part.as_object() {
        return !reply.is_null()
            && entries
                .iter()
                .all(|(key, part)| has_part(&reply[key], part));
    }
    match (reply.as_array(), part.as_array()) {
        (Some(items), Some(parts)) => {
            let is_there = |part| items.iter().any(|item| has_part(item, part));
            items.len() == parts.len() && parts.iter().all(is_there)
        }
        _ => reply == part,
    }
}
