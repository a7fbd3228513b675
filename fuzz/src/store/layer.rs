// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An object store in memory that asks a [`Script`] what to do with each request.

use std::fmt;
use std::future::ready;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lance_fuzz_model::ops::commit::Request;
use lance_io::object_store::WrappingObjectStore;
use object_store::list::PaginatedListStore;
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, ObjectStoreExt, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

use super::script::{Response, Script};
use crate::process::lock;

#[derive(Debug, Clone, Default)]
pub struct Layer {
    files: Arc<InMemory>,
    script: Arc<Mutex<Script>>,
}

impl Layer {
    pub fn script(&self) -> MutexGuard<'_, Script> {
        lock(&self.script)
    }

    async fn serve<T>(
        &self,
        request: Request,
        path: &Path,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let response = self.script().judge(request, path);
        match response {
            Response::Serve => work.await,
            Response::Fail(error) => Err(error),
            Response::ServeThenFail(error) => work.await.and(Err(error)),
        }
    }

    async fn store<T>(&self, path: &Path, work: impl Future<Output = Result<T>>) -> Result<T> {
        let noted = async { work.await.inspect(|_| self.script().stored(path)) };
        self.serve(Request::Put, path, noted).await
    }
}

/// Each `memory://` that Lance opens is new and empty. This puts the case's one store in its place.
impl WrappingObjectStore for Layer {
    fn wrap(&self, prefix: &str, given: Arc<dyn ObjectStore>) -> Arc<dyn ObjectStore> {
        // External blobs are local files.
        match prefix.starts_with("file") {
            true => given,
            false => Arc::new(self.clone()),
        }
    }

    fn wrap_paginated(
        &self,
        _: &str,
        _: Arc<dyn PaginatedListStore>,
    ) -> Option<Arc<dyn PaginatedListStore>> {
        None
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files.fmt(f)
    }
}

#[async_trait]
impl ObjectStore for Layer {
    async fn put_opts(
        &self,
        path: &Path,
        payload: PutPayload,
        options: PutOptions,
    ) -> Result<PutResult> {
        self.store(path, self.files.put_opts(path, payload, options))
            .await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        self.store(path, self.files.put_multipart_opts(path, options))
            .await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.store(to, self.files.copy_opts(from, to, options))
            .await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let work = self.files.get_opts(path, options);
        let mut result = self.serve(Request::Get, path, work).await?;
        let shown = self.script().show(result.meta);
        result.meta = shown.ok_or_else(|| Error::NotFound {
            path: path.to_string(),
            source: "it has not been put yet".into(),
        })?;
        Ok(result)
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, Result<Path>>,
    ) -> BoxStream<'static, Result<Path>> {
        let layer = self.clone();
        let delete = move |path: Path| {
            let layer = layer.clone();
            async move {
                let work = layer.files.delete(&path);
                layer.serve(Request::Delete, &path, work).await?;
                Ok(path)
            }
        };
        paths.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let path = prefix.cloned().unwrap_or_default();
        let response = self.script().judge(Request::List, &path);
        let layer = self.clone();
        let files = self.files.list(prefix);
        let files = files.try_filter_map(move |meta| ready(Ok(layer.script().show(meta))));
        match response {
            Response::Serve => files.boxed(),
            Response::Fail(error) => stream::iter([Err(error)]).boxed(),
            Response::ServeThenFail(error) => {
                files.take(1).chain(stream::iter([Err(error)])).boxed()
            }
        }
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let path = prefix.cloned().unwrap_or_default();
        let work = self.files.list_with_delimiter(prefix);
        let mut result = self.serve(Request::List, &path, work).await?;
        let objects = std::mem::take(&mut result.objects).into_iter();
        let shown = objects.filter_map(|meta| self.script().show(meta));
        result.objects = shown.collect();
        Ok(result)
    }
}
