// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a test of a directory namespace needs.

use super::*;

/// A table with this one number, as an IPC stream.
fn one_row(number: i32) -> lance::Result<Vec<u8>> {
    let batch =
        RecordBatch::try_from_iter([("n", Arc::new(Int32Array::from(vec![number])) as ArrayRef)])?;
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    stream.write(&batch)?;
    Ok(stream.into_inner()?)
}

/// A line for each namespace, and for each table with its row.
async fn list_namespace(namespace: &impl LanceNamespace) -> lance::Result<Vec<String>> {
    let (mut lines, mut ids) = (Vec::new(), vec![Vec::new()]);
    while let Some(id) = ids.pop() {
        let request = ListTablesRequest {
            id: Some(id.clone()),
            ..Default::default()
        };
        for name in namespace.list_tables(request).await?.tables {
            let id = [id.clone(), vec![name]].concat();
            let request = DescribeTableRequest {
                id: Some(id.clone()),
                ..Default::default()
            };
            let table =
                Dataset::open(&namespace.describe_table(request).await?.location.unwrap()).await?;
            let row = rows(&table.scan().try_into_batch().await?).concat();
            lines.push(format!("{} = {row}", id.join("/")));
        }
        lines.extend(id.first().map(|_| format!("{}/", id.join("/"))));
        let request = ListNamespacesRequest {
            id: Some(id.clone()),
            ..Default::default()
        };
        let names = namespace.list_namespaces(request).await?.namespaces;
        ids.extend(
            names
                .into_iter()
                .map(|name| [id.clone(), vec![name]].concat()),
        );
    }
    Ok(sorted(lines))
}
