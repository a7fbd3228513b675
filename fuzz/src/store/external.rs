// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An external manifest store in memory. Its requests wait and fail as those for files do.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use lance::{Error, Result};
use lance_fuzz_model::ops::commit::Request;
use lance_table::io::commit::external_manifest::ExternalManifestStore;

use super::layer::Layer;
use crate::process::lock;

/// The path of each version's manifest. A case has one table here.
pub type Records = Arc<Mutex<BTreeMap<u64, String>>>;

#[derive(Debug)]
pub struct ExternalStore {
    pub records: Records,
    pub layer: Layer,
}

impl ExternalStore {
    async fn request<T>(
        &self,
        request: Request,
        work: impl FnOnce(&mut BTreeMap<u64, String>) -> T,
    ) -> Result<T> {
        let work = async { Ok(work(&mut lock(&self.records))) };
        Ok(self
            .layer
            .serve(request, &"external/_versions".into(), work)
            .await?)
    }

    async fn put_if(&self, exists: bool, version: u64, path: &str) -> Result<()> {
        let put = |records: &mut BTreeMap<_, _>| {
            (records.contains_key(&version) == exists)
                .then(|| drop(records.insert(version, path.to_owned())))
        };
        let failed = || Error::io(format!("the condition on version {version} does not hold"));
        self.request(Request::Put, put).await?.ok_or_else(failed)
    }
}

#[async_trait]
impl ExternalManifestStore for ExternalStore {
    async fn get(&self, uri: &str, version: u64) -> Result<String> {
        let path = self.request(Request::Get, |records| records.get(&version).cloned());
        path.await?
            .ok_or_else(|| Error::not_found(format!("{uri}@{version}")))
    }

    async fn get_latest_version(&self, _: &str) -> Result<Option<(u64, String)>> {
        let latest = |records: &mut BTreeMap<u64, String>| {
            records
                .last_key_value()
                .map(|(version, path)| (*version, path.clone()))
        };
        self.request(Request::Get, latest).await
    }

    async fn put_if_not_exists(
        &self,
        _: &str,
        version: u64,
        path: &str,
        _: u64,
        _: Option<String>,
    ) -> Result<()> {
        self.put_if(false, version, path).await
    }

    async fn put_if_exists(
        &self,
        _: &str,
        version: u64,
        path: &str,
        _: u64,
        _: Option<String>,
    ) -> Result<()> {
        self.put_if(true, version, path).await
    }
}
