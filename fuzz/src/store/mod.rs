// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where a case's dataset lives. Everything in it is gone when the case ends.

mod layer;
mod lines;
pub mod script;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use lance::Dataset;
use lance::dataset::WriteParams;
use lance::session::Session;
use lance_fuzz_model::case::Storage;
use lance_fuzz_model::handover::TABLE_DIR;
use lance_fuzz_model::history::Place;
use lance_io::object_store::ObjectStoreParams;
use tempfile::TempDir;

use self::layer::Layer;

/// Lance's default budgets are gibibytes, and it sizes its tables by them up front.
pub const CACHE_BYTES: usize = 16 << 20;

pub struct Store {
    pub uri: String,
    pub params: ObjectStoreParams,
    /// Lance reaches local files without it.
    pub memory: Layer,
    folder: Option<PathBuf>,
    /// Removes the folder, unless that was handed over.
    _temporary: Option<TempDir>,
    /// The line that is opened.
    place: Mutex<Place>,
    blobs: OnceLock<TempDir>,
}

impl Store {
    pub fn new(storage: Storage) -> std::io::Result<Self> {
        let mut params = ObjectStoreParams::default();
        let memory = Layer::default();
        if storage == Storage::Memory {
            params.object_store_wrapper = Some(Arc::new(memory.clone()));
            let uri = "memory://fuzz/table".to_owned();
            return Ok(Self {
                uri,
                params,
                memory,
                folder: None,
                _temporary: None,
                place: Mutex::default(),
                blobs: OnceLock::new(),
            });
        }
        let folder = TempDir::with_prefix("lance-fuzz-")?;
        let store = Self::in_folder(storage, folder.path())?;
        Ok(Self {
            _temporary: Some(folder),
            ..store
        })
    }

    /// The folder may hold the dataset already, and stays when the case ends.
    pub fn in_folder(storage: Storage, folder: &Path) -> std::io::Result<Self> {
        let path = std::path::absolute(folder.join(TABLE_DIR))?;
        let uri = match storage {
            Storage::FileUri => file_uri(&path)?,
            _ => path.display().to_string(),
        };
        Ok(Self {
            uri,
            params: ObjectStoreParams::default(),
            memory: Layer::default(),
            folder: Some(folder.to_owned()),
            _temporary: None,
            place: Mutex::default(),
            blobs: OnceLock::new(),
        })
    }

    /// Where external blobs are put.
    pub fn blob_folder(&self) -> std::io::Result<&Path> {
        if let Some(folder) = self.blobs.get() {
            return Ok(folder.path());
        }
        let folder = TempDir::with_prefix("lance-fuzz-blobs-")?;
        Ok(self.blobs.get_or_init(|| folder).path())
    }

    /// For the write that creates the table.
    pub fn write_params(&self) -> WriteParams {
        WriteParams {
            store_params: Some(self.params.clone()),
            session: Some(empty_session(CACHE_BYTES)),
            ..WriteParams::default()
        }
    }

    /// A handle that shares no cache with any other.
    pub async fn open(&self) -> lance::Result<Dataset> {
        self.open_with_caches(CACHE_BYTES).await
    }
}

pub fn file_uri(path: &Path) -> std::io::Result<String> {
    let uri = url::Url::from_file_path(std::path::absolute(path)?);
    uri.map(String::from)
        .map_err(|()| std::io::Error::other(format!("{} has no URI", path.display())))
}

pub fn empty_session(bytes: usize) -> Arc<Session> {
    Arc::new(Session::new(bytes, bytes, Arc::default()))
}
