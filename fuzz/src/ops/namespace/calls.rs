// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Calls on a directory namespace.

use arrow::array::{ArrayRef, AsArray, Int32Array};
use arrow::datatypes::Int32Type;
use arrow::ipc::writer::StreamWriter;
use lance::dataset::builder::DatasetBuilder;
use lance_fuzz_model::ops::namespace::{Call, Contents, Namespace};
use lance_namespace::LanceNamespace;
use lance_namespace::models::*;
use lance_namespace_impls::DirectoryNamespaceBuilder;
use tempfile::TempDir;

use crate::prelude::*;
use crate::store::cold_session;

/// A request with this id, and all else at its default.
macro_rules! about {
    ($request:ident, $id:expr) => {
        $request {
            id: Some($id.clone()),
            ..Default::default()
        }
    };
}

pub fn calls(harness: &mut Harness, op: &Namespace) -> Result<()> {
    let folder = TempDir::with_prefix("lance-fuzz-").map_err(Mismatch::harness)?;
    let builder = DirectoryNamespaceBuilder::new(folder.path().display().to_string())
        .manifest_enabled(op.manifest_enabled)
        .dir_listing_enabled(op.dir_listing_enabled)
        .session(cold_session());
    let namespace = harness.call(Box::pin(builder.build()))?;
    let mut contents = Contents::default();
    for (number, call) in op.calls.iter().enumerate() {
        let (allowed, place) = (
            op.allowed(&contents, number),
            format!("call {number}, {}", call.method()),
        );
        match (
            harness.call(make(&namespace, number, call)),
            allowed.success,
        ) {
            (Ok(()), Ok(next)) => contents = next,
            (Ok(()), Err(reason)) => {
                let symptom = Symptom::Accepted(reason.to_owned());
                return Err(
                    Mismatch::new(Check::ExpectedError, symptom, reason, "success")
                        .at(place)
                        .into(),
                );
            }
            (Err(Failure::Lance(..)), _) if allowed.may_refuse => {}
            (failure, _) => failure.must_succeed(Check::Success).at(&place)?,
        }
        let listed = harness
            .call(list(&namespace))
            .must_succeed(Check::Namespace);
        listed
            .and_then(|lines| contents.check(&harness.sabotage.indices(lines)))
            .at(place)?;
    }
    Ok(())
}

async fn make(namespace: &dyn LanceNamespace, number: usize, call: &Call) -> lance::Result<()> {
    match call {
        Call::CreateNamespace(id) => namespace
            .create_namespace(about!(CreateNamespaceRequest, id))
            .await
            .map(drop),
        Call::DropNamespace(id) => namespace
            .drop_namespace(about!(DropNamespaceRequest, id))
            .await
            .map(drop),
        Call::CreateTable(id) => {
            let column: ArrayRef = Arc::new(Int32Array::from(vec![number as i32]));
            let batch = RecordBatch::try_from_iter([("n", column)])?;
            let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
            writer.write(&batch)?;
            namespace
                .create_table(about!(CreateTableRequest, id), writer.into_inner()?.into())
                .await
                .map(drop)
        }
        Call::DropTable(id) => namespace
            .drop_table(about!(DropTableRequest, id))
            .await
            .map(drop),
        Call::RenameTable(id, name) => {
            let request = RenameTableRequest {
                new_table_name: name.clone(),
                ..about!(RenameTableRequest, id)
            };
            namespace.rename_table(request).await.map(drop)
        }
    }
}

/// As [`Contents::lines`], from the root down.
async fn list(namespace: &dyn LanceNamespace) -> lance::Result<Vec<String>> {
    let (mut lines, mut pending) = (Vec::new(), vec![Vec::new()]);
    while let Some(parent) = pending.pop() {
        let child = |name: String| [&parent[..], &[name]].concat();
        let children = namespace
            .list_namespaces(about!(ListNamespacesRequest, parent))
            .await?;
        for id in children.namespaces.into_iter().map(child) {
            lines.push(format!("{}/", id.join("/")));
            pending.push(id);
        }
        let tables = namespace
            .list_tables(about!(ListTablesRequest, parent))
            .await?;
        for id in tables.tables.into_iter().map(child) {
            let described = namespace
                .describe_table(about!(DescribeTableRequest, id))
                .await?;
            let builder = DatasetBuilder::from_uri(described.location.unwrap_or_default());
            let table = Box::pin(builder.with_session(cold_session()).load()).await?;
            let batch = table.scan().try_into_batch().await?;
            let rows = batch.column(0).as_primitive::<Int32Type>().values().iter();
            lines.extend(rows.map(|row| format!("{} = {row}", id.join("/"))));
        }
    }
    Ok(lines)
}
