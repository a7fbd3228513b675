// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Opens any line of the case, and ages its files.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use lance::Dataset;
use lance::dataset::builder::DatasetBuilder;
use lance::session::Session;
use lance_fuzz_model::history::Place;

use super::script::AGE;
use super::{Store, empty_session};

impl Store {
    /// From now on, [`Store::open`] opens this line.
    pub fn follow(&self, place: Place) {
        *self.place.lock().unwrap_or_else(PoisonError::into_inner) = place;
    }

    fn place(&self) -> Place {
        let place = self.place.lock().unwrap_or_else(PoisonError::into_inner);
        place.clone()
    }

    /// The URI of the line's dataset.
    pub fn uri_of(&self, place: &Place) -> String {
        format!("{}{}", self.uri, place.folder())
    }

    /// The latest version of the current line.
    pub async fn open_with_caches(&self, bytes: usize) -> lance::Result<Dataset> {
        let place = self.place();
        let (uri, branch) = (self.uri_of(&place), place.branch.as_deref());
        self.load(&uri, branch, None, empty_session(bytes)).await
    }

    /// The version that a handle on the current dataset has, with none of its caches.
    pub async fn open_again(&self, handle: &Dataset, bytes: usize) -> lance::Result<Dataset> {
        self.open_in(handle, empty_session(bytes)).await
    }

    pub async fn open_in(&self, handle: &Dataset, session: Arc<Session>) -> lance::Result<Dataset> {
        let (uri, manifest) = (self.uri_of(&self.place()), handle.manifest());
        let (branch, version) = (manifest.branch.as_deref(), Some(manifest.version));
        self.load(&uri, branch, version, session).await
    }

    pub async fn load(
        &self,
        uri: &str,
        branch: Option<&str>,
        version: Option<u64>,
        session: Arc<Session>,
    ) -> lance::Result<Dataset> {
        let builder = DatasetBuilder::from_uri(uri).with_store_params(self.params.clone());
        let builder = match (branch, version) {
            (Some(branch), version) => builder.with_branch(branch, version),
            (None, Some(version)) => builder.with_version(version),
            (None, None) => builder,
        };
        Box::pin(builder.with_session(session).load()).await
    }

    pub fn age(&self) -> io::Result<()> {
        self.memory.script().age();
        self.folder.as_deref().map_or(Ok(()), back_date)
    }
}

fn back_date(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| back_date(&entry?.path()));
    }
    let age = Duration::from_secs(AGE.num_seconds().unsigned_abs());
    match File::open(path) {
        Ok(file) => file.set_modified(file.metadata()?.modified()? - age),
        // A MemWAL writer may have moved its temporary file.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
