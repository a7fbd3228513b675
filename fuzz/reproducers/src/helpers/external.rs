// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An external manifest store for one table.

use super::*;

#[derive(Debug, Default)]
struct Records(Mutex<BTreeMap<u64, String>>);

#[async_trait::async_trait]
impl ExternalManifestStore for Records {
    async fn get(&self, uri: &str, version: u64) -> lance::Result<String> {
        let path = self.0.lock().unwrap().get(&version).cloned();
        path.ok_or_else(|| Error::not_found(uri))
    }

    async fn get_latest_version(&self, _: &str) -> lance::Result<Option<(u64, String)>> {
        Ok(self.0.lock().unwrap().clone().pop_last())
    }

    async fn put_if_not_exists(
        &self,
        _: &str,
        version: u64,
        path: &str,
        _: u64,
        _: Option<String>,
    ) -> lance::Result<()> {
        let mut records = self.0.lock().unwrap();
        let is_ours = *records.entry(version).or_insert_with(|| path.into()) == path;
        is_ours
            .then_some(())
            .ok_or_else(|| Error::io("the version exists"))
    }

    async fn put_if_exists(
        &self,
        _: &str,
        version: u64,
        path: &str,
        _: u64,
        _: Option<String>,
    ) -> lance::Result<()> {
        self.0.lock().unwrap().insert(version, path.into());
        Ok(())
    }
}

fn external_handler() -> Arc<dyn CommitHandler> {
    let external_manifest_store = Arc::new(Records::default());
    Arc::new(ExternalManifestCommitHandler {
        external_manifest_store,
    })
}
