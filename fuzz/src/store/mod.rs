// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Where a case's dataset lives. Everything in it is gone when the case ends.

mod external;
mod layer;
mod open;
pub mod s3;
pub mod scheduler;
pub mod script;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use lance::dataset::WriteParams;
use lance::session::Session;
use lance_fuzz_model::base::settings::{Settings, Storage};
use lance_fuzz_model::state::history::Place;
use lance_fuzz_protocol::TABLE_DIR;
use lance_io::object_store::ObjectStoreParams;
use lance_table::io::commit::CommitHandler;
use lance_table::io::commit::external_manifest::ExternalManifestCommitHandler;
use tempfile::TempDir;

use self::external::{ExternalStore, Records};
use self::layer::Layer;
use self::scheduler::Client;
use self::script::AGE;
use crate::process::lock;

/// Lance's default budgets are gibibytes, and it sizes its tables by them up front.
pub const CACHE_BYTES: usize = 16 << 20;

#[derive(Clone, Default)]
pub struct Store {
    pub uri: String,
    pub params: ObjectStoreParams,
    /// A dataset in a folder does not use it: Lance reaches local files directly.
    pub layer: Layer,
    external: Option<Records>,
    folder: Option<PathBuf>,
    /// Removes the folder, unless the caller gave it.
    temporary: Option<Arc<TempDir>>,
    blobs: Arc<OnceLock<TempDir>>,
}

impl Store {
    pub fn new(settings: &Settings) -> io::Result<Self> {
        let mut store = Self::default();
        match settings.storage {
            Storage::Memory => store.uri = "memory://fuzz/table".to_owned(),
            Storage::S3 => {
                store.uri = s3::new_uri(settings.s3_prefix);
                store.params.storage_options_accessor = Some(s3::options(settings.s3_prefix)?);
            }
            Storage::Path | Storage::FileUri => {
                let folder = TempDir::with_prefix("lance-fuzz-")?;
                store = Self::in_folder(settings.storage, folder.path())?;
                store.temporary = Some(folder.into());
                return Ok(store);
            }
        }
        store.external = settings.external_manifest_store.then(Records::default);
        Ok(store.through(Layer::default()))
    }

    fn through(mut self, layer: Layer) -> Self {
        self.params.object_store_wrapper = Some(Arc::new(layer.clone()));
        Self { layer, ..self }
    }

    /// A copy of a store in memory.
    pub fn fork(&self) -> Self {
        let copy = |records: &Records| Mutex::new(lock(records).clone()).into();
        let external = self.external.as_ref().map(copy);
        Self {
            external,
            ..self.clone()
        }
        .through(self.layer.fork())
    }

    /// The same store, whose requests are this client's.
    pub fn for_client(&self, client: Client) -> Self {
        self.clone().through(self.layer.for_client(client))
    }

    /// `None` for Lance's default.
    pub fn commit_handler(&self) -> Option<Arc<dyn CommitHandler>> {
        let (records, layer) = (self.external.clone()?, self.layer.clone());
        let external_manifest_store = Arc::new(ExternalStore { records, layer });
        Some(Arc::new(ExternalManifestCommitHandler {
            external_manifest_store,
        }))
    }

    /// Whoever drops a table must also remove it from the external manifest store.
    pub fn forget_table(&self) {
        self.external
            .iter()
            .for_each(|records| lock(records).clear());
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
            commit_handler: self.commit_handler(),
            ..WriteParams::default()
        }
    }

    /// Makes every file that exists now seem older by [`AGE`].
    pub fn age(&self) -> io::Result<()> {
        self.layer.script().age();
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
