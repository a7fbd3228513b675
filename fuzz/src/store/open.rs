// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! New handles on the case's datasets.

use lance::dataset::builder::DatasetBuilder;
use lance::session::Session;

use super::cold_session;
use crate::prelude::*;

impl Harness {
    /// Opens a version of the current branch, or its latest, with empty caches.
    pub fn open(&mut self, version: Option<u64>) -> Result<Dataset> {
        let place = self.model.history.place();
        let uri = self.store.uri_of(&place);
        self.load(&uri, place.branch.as_deref(), version, cold_session())
    }

    /// Opens the current handle's version again, with the caches of this session.
    pub fn open_again(&mut self, session: Arc<Session>) -> Result<Dataset> {
        let uri = self.store.uri_of(&self.model.history.place());
        let branch = self.handle()?.manifest().branch.clone();
        self.load(&uri, branch.as_deref(), Some(self.version()), session)
    }

    pub fn load(
        &mut self,
        uri: &str,
        branch: Option<&str>,
        version: Option<u64>,
        session: Arc<Session>,
    ) -> Result<Dataset> {
        let (params, handler) = (self.store.params.clone(), self.store.commit_handler());
        self.call(async {
            let builder = DatasetBuilder::from_uri(uri).with_store_params(params);
            let builder = handler
                .into_iter()
                .fold(builder, DatasetBuilder::with_commit_handler);
            let builder = match (branch, version) {
                (Some(branch), version) => builder.with_branch(branch, version),
                (None, Some(version)) => builder.with_version(version),
                (None, None) => builder,
            };
            Box::pin(builder.with_session(session).load()).await
        })
    }

    /// Another version of the handle's branch, which shares the handle's caches.
    pub fn check_out(&mut self, handle: &Dataset, version: u64) -> Result<Dataset> {
        self.call(handle.checkout_version(version))
    }

    /// Moves the current handle to the latest version.
    pub fn check_out_latest(&mut self) -> Result<()> {
        self.change(async |dataset| dataset.checkout_latest().await)
    }
}
