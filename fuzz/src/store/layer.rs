// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An object store that asks a [`Script`] what to do with each request, and in a race, waits for
//! its client's turn.

use std::fmt;
use std::future::Ready;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use futures::future::OptionFuture;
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

use super::scheduler::Client;
use super::script::{Response, Script};
use crate::process::lock;

#[derive(Debug, Clone, Default)]
pub struct Layer {
    memory: Arc<InMemory>,
    /// Serves the requests in place of `memory`.
    s3: Option<Arc<dyn ObjectStore>>,
    script: Arc<Mutex<Script>>,
    client: Option<Client>,
}

impl Layer {
    pub fn script(&self) -> MutexGuard<'_, Script> {
        lock(&self.script)
    }

    /// A copy of the files in memory and of the script, which later changes do not reach.
    pub fn fork(&self) -> Self {
        Self {
            memory: self.memory.fork().into(),
            script: Mutex::new(self.script().clone()).into(),
            ..Self::default()
        }
    }

    /// The same store, whose requests are this client's.
    pub fn for_client(&self, client: Client) -> Self {
        Self {
            client: Some(client),
            ..self.clone()
        }
    }

    fn files(&self) -> &dyn ObjectStore {
        self.s3.as_deref().unwrap_or(&*self.memory)
    }

    pub(super) async fn serve<T>(
        &self,
        request: Request,
        path: &Path,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.serve_or_resend(request, path, work, None::<Ready<_>>)
            .await
    }

    async fn serve_or_resend<T>(
        &self,
        request: Request,
        path: &Path,
        work: impl Future<Output = Result<T>>,
        again: Option<impl Future<Output = Result<T>>>,
    ) -> Result<T> {
        let _turn = OptionFuture::from(self.client.as_ref().map(Client::turn)).await;
        let response = self.script().judge(request, path);
        match (response, again) {
            (Response::ServeTwice, Some(again)) => {
                work.await?;
                again.await
            }
            (Response::Serve | Response::ServeTwice, _) => work.await,
            (Response::Fail(error), _) => Err(error),
            (Response::ServeThenFail(error), _) => work.await.and(Err(error)),
        }
    }

    /// `work` may be called twice.
    async fn store<T, F: Future<Output = Result<T>>>(
        &self,
        path: &Path,
        work: impl Fn() -> F,
    ) -> Result<T> {
        let noted = async { work().await.inspect(|_| self.script().stored(path)) };
        self.serve_or_resend(Request::Put, path, noted, Some(async { work().await }))
            .await
    }
}

/// Each `memory://` that Lance opens is new and empty. This puts the case's one store in its place.
impl WrappingObjectStore for Layer {
    fn wrap(&self, prefix: &str, given: Arc<dyn ObjectStore>) -> Arc<dyn ObjectStore> {
        // External blobs are local files.
        if prefix.starts_with("file") {
            return given;
        }
        let s3 = prefix.starts_with("s3").then_some(given);
        Arc::new(Self { s3, ..self.clone() })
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
        fmt::Display::fmt(self.files(), f)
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
        self.store(path, || {
            self.files()
                .put_opts(path, payload.clone(), options.clone())
        })
        .await
    }

    async fn put_multipart_opts(
        &self,
        path: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        self.store(path, || {
            self.files().put_multipart_opts(path, options.clone())
        })
        .await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.store(to, || self.files().copy_opts(from, to, options.clone()))
            .await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let work = self.files().get_opts(path, options);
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
                let work = layer.files().delete(&path);
                layer.serve(Request::Delete, &path, work).await?;
                Ok(path)
            }
        };
        paths.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let (layer, prefix) = (self.clone(), prefix.cloned());
        let listing = async move {
            let _turn = OptionFuture::from(layer.client.as_ref().map(Client::turn)).await;
            let response = layer
                .script()
                .judge(Request::List, &prefix.clone().unwrap_or_default());
            let mut listed: Vec<_> = layer.files().list(prefix.as_ref()).collect().await;
            let show = |meta: Result<_>| meta.map(|meta| layer.script().show(meta)).transpose();
            listed = listed.into_iter().filter_map(show).collect();
            match response {
                Response::Serve | Response::ServeTwice => {}
                Response::Fail(error) => listed = vec![Err(error)],
                Response::ServeThenFail(error) => {
                    listed.truncate(1);
                    listed.push(Err(error));
                }
            }
            stream::iter(listed)
        };
        stream::once(listing).flatten().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let path = prefix.cloned().unwrap_or_default();
        let work = self.files().list_with_delimiter(prefix);
        let mut result = self.serve(Request::List, &path, work).await?;
        let objects = std::mem::take(&mut result.objects).into_iter();
        let shown = objects.filter_map(|meta| self.script().show(meta));
        result.objects = shown.collect();
        Ok(result)
    }
}
