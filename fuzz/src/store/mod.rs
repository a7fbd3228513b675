// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where a case's dataset lives. Everything in it is gone when the case ends.

mod layer;
mod open;
pub mod script;

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lance::dataset::WriteParams;
use lance::session::Session;
use lance_fuzz_model::base::settings::Storage;
use lance_fuzz_model::state::history::Place;
use lance_fuzz_protocol::TABLE_DIR;
use lance_io::object_store::ObjectStoreParams;
use tempfile::TempDir;

use self::layer::Layer;
use self::script::AGE;

/// Lance's default budgets are gibibytes, and it sizes its tables by them up front.
pub const CACHE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Store {
    pub uri: String,
    pub params: ObjectStoreParams,
    /// Only a dataset in memory uses it: Lance reaches local files directly.
    pub memory: Layer,
    folder: Option<PathBuf>,
    /// Removes the folder, unless the caller gave it.
    temporary: Option<TempDir>,
    blobs: OnceCell<TempDir>,
}

impl Store {
    pub fn new(storage: Storage) -> io::Result<Self> {
        let mut store = Self::default();
        if storage == Storage::Memory {
            store.uri = "memory://fuzz/table".to_owned();
            store.params.object_store_wrapper = Some(Arc::new(store.memory.clone()));
        } else {
            let folder = TempDir::with_prefix("lance-fuzz-")?;
            store = Self::in_folder(storage, folder.path())?;
            store.temporary = Some(folder);
        }
        Ok(store)
    }

    /// The folder may hold the dataset already, and stays when the case ends.
    pub fn in_folder(storage: Storage, folder: &Path) -> io::Result<Self> {
        let path = std::path::absolute(folder.join(TABLE_DIR))?;
        let uri = match storage {
            Storage::FileUri => file_uri(&path)?,
            _ => path.display().to_string(),
        };
        Ok(Self {
            uri,
            folder: Some(folder.to_owned()),
            ..Self::default()
        })
    }

    /// The URI of the case's first dataset, or of a clone.
    pub fn uri_of(&self, place: &Place) -> String {
        format!("{}{}", self.uri, place.folder())
    }

    /// Where external blobs are put.
    pub fn blob_folder(&self) -> io::Result<&Path> {
        if let Some(folder) = self.blobs.get() {
            return Ok(folder.path());
        }
        let folder = TempDir::with_prefix("lance-fuzz-blobs-")?;
        Ok(self.blobs.get_or_init(|| folder).path())
    }

    /// For a write that has no handle to take the store from.
    pub fn write_params(&self) -> WriteParams {
        WriteParams {
            store_params: Some(self.params.clone()),
            session: Some(cold_session()),
            ..WriteParams::default()
        }
    }

    /// Makes every file that exists now seem older by [`AGE`].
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

pub fn file_uri(path: &Path) -> io::Result<String> {
    let uri = url::Url::from_file_path(std::path::absolute(path)?).map(String::from);
    uri.map_err(|()| io::Error::other(format!("{} has no URI", path.display())))
}

/// A session with two empty caches, each of this size.
pub fn empty_session(bytes: usize) -> Arc<Session> {
    Arc::new(Session::new(bytes, bytes, Arc::default()))
}

pub fn cold_session() -> Arc<Session> {
    empty_session(CACHE_BYTES)
}
