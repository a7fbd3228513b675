// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A wrapper around an object store that fails requests, hides versions and back-dates files.

use super::*;

pub type Key = object_store::path::Path;

type Stored<T> = object_store::Result<T>;

type Streamed<T> = BoxStream<'static, Stored<T>>;

#[derive(Debug, Default)]
struct Script {
    /// The request, a part of its path, how many such requests succeed first, and the effect.
    fault: Option<(&'static str, &'static str, u32, &'static str)>,
    has_fired: bool,
    /// Manifests that sort before this one, and so are newer, are not listed until one is put.
    newest: Option<Key>,
}

/// The turns that are left, each a client and a number of its requests. The first is under way.
pub type Schedule = Arc<tokio::sync::watch::Sender<Vec<(u8, u32)>>>;

#[derive(Debug, Clone, Default)]
pub struct FaultyStore {
    script: Arc<Mutex<Script>>,
    /// In a race, gives each request its turn.
    pub client: Option<(Schedule, u8)>,
    advanced_at: Arc<Mutex<Option<chrono::DateTime<chrono::Utc>>>>,
}

#[allow(dead_code)]
impl FaultyStore {
    fn arm(&self, request: &'static str, folder: &'static str, after: u32, effect: &'static str) {
        self.script.lock().unwrap().fault = Some((request, folder, after, effect));
    }

    /// Says whether the fault has fired.
    fn disarm(&self) -> bool {
        std::mem::take(&mut *self.script.lock().unwrap()).has_fired
    }

    /// The files that exist now are listed as eight days older.
    fn advance_clock(&self) {
        *self.advanced_at.lock().unwrap() = Some(chrono::Utc::now());
    }

    fn hide_versions_after(&self, dataset: &Dataset) {
        self.script.lock().unwrap().newest = Some(dataset.manifest_location().path.clone());
    }

    fn effect_on(&self, request: &str, key: &Key) -> Option<&'static str> {
        let script = &mut *self.script.lock().unwrap();
        script
            .newest
            .take_if(|_| request == "put" && key.as_ref().contains("/_versions"));
        let (wanted, folder, after, effect) = script.fault.as_mut()?;
        let is_match = [request, "any"].contains(wanted) && key.as_ref().contains(*folder);
        let fires = match (script.has_fired, *effect) {
            (false, _) if is_match && *after > 0 => {
                *after -= 1;
                false
            }
            (false, _) | (true, "Outage") => is_match,
            (true, effect) => effect == "Crash" && matches!(request, "put" | "delete"),
        };
        script.has_fired |= fires;
        fires.then_some(*effect)
    }

    async fn serve<T>(
        &self,
        request: &str,
        key: &Key,
        work: impl Future<Output = Stored<T>>,
    ) -> Stored<T> {
        let (store, source) = ("test", "an injected fault".into());
        let error = match request {
            "list" => object_store::Error::NotSupported { source },
            _ => object_store::Error::Generic { store, source },
        };
        if let Some((schedule, client)) = &self.client {
            let mut turns = schedule.subscribe();
            let is_ours =
                |turns: &Vec<(u8, u32)>| turns.first().is_none_or(|(own, _)| own == client);
            // A client may wait for a cache entry that another is loading.
            let _ = tokio::time::timeout(Duration::from_secs(1), turns.wait_for(is_ours)).await;
            let result = work.await;
            schedule.send_modify(|turns| {
                if let Some((_, requests)) = turns.first_mut() {
                    *requests -= 1;
                }
                turns.retain(|(_, requests)| *requests > 0);
            });
            return result;
        }
        match self.effect_on(request, key) {
            None | Some("Resend") => work.await,
            Some("LoseReply") => work.await.and(Err(error)),
            Some(_) => Err(error),
        }
    }
}

impl WrappingObjectStore for FaultyStore {
    fn wrap(&self, prefix: &str, inner: Arc<dyn ObjectStore>) -> Arc<dyn ObjectStore> {
        let faults = self.clone();
        if prefix.starts_with("file") {
            inner
        } else {
            Arc::new(Wrapped { faults, inner })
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

#[derive(Debug, Clone)]
struct Wrapped {
    faults: FaultyStore,
    inner: Arc<dyn ObjectStore>,
}

impl std::fmt::Display for Wrapped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.inner)
    }
}

#[async_trait::async_trait]
impl ObjectStore for Wrapped {
    async fn put_opts(&self, key: &Key, data: PutPayload, how: PutOptions) -> Stored<PutResult> {
        let has_fired = || self.faults.script.lock().unwrap().has_fired;
        let (had_fired, work) = (
            has_fired(),
            self.inner.put_opts(key, data.clone(), how.clone()),
        );
        let result = self.faults.serve("put", key, work).await?;
        let fault = self.faults.script.lock().unwrap().fault;
        match fault.is_some_and(|(.., effect)| effect == "Resend") && has_fired() && !had_fired {
            true => self.inner.put_opts(key, data, how).await,
            false => Ok(result),
        }
    }

    async fn put_multipart_opts(
        &self,
        key: &Key,
        options: PutMultipartOptions,
    ) -> Stored<Box<dyn MultipartUpload>> {
        let work = self.inner.put_multipart_opts(key, options);
        self.faults.serve("put", key, work).await
    }

    async fn copy_opts(&self, from: &Key, to: &Key, options: CopyOptions) -> Stored<()> {
        let work = self.inner.copy_opts(from, to, options);
        self.faults.serve("put", to, work).await
    }

    async fn get_opts(&self, key: &Key, options: GetOptions) -> Stored<GetResult> {
        let work = self.inner.get_opts(key, options);
        self.faults.serve("get", key, work).await
    }

    fn delete_stream(&self, keys: Streamed<Key>) -> Streamed<Key> {
        let this = self.clone();
        let delete = move |key: Key| {
            let this = this.clone();
            async move {
                let work = this.inner.delete(&key);
                this.faults.serve("delete", &key, work).await?;
                Ok(key)
            }
        };
        keys.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Key>) -> Streamed<ObjectMeta> {
        let (this, prefix) = (self.clone(), prefix.cloned().unwrap_or_default());
        let listed = async move {
            // A store in memory lists at the call, which must wait for its turn.
            let work = async { this.inner.list(Some(&prefix)).try_collect::<Vec<_>>().await };
            let mut files = this.faults.serve("list", &prefix, work).await?;
            if let Some(newest) = &this.faults.script.lock().unwrap().newest {
                let is_hidden = |key: &Key| key.as_ref().contains("/_versions") && key < newest;
                files.retain(|file| !is_hidden(&file.location));
            }
            let advanced_at = *this.faults.advanced_at.lock().unwrap();
            let is_older = |file: &&mut ObjectMeta| Some(file.last_modified) <= advanced_at;
            for file in files.iter_mut().filter(is_older) {
                file.last_modified -= chrono::TimeDelta::days(8);
            }
            Stored::Ok(futures::stream::iter(files).map(Ok))
        };
        futures::stream::once(listed).try_flatten().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Key>) -> Stored<ListResult> {
        let key = prefix.cloned().unwrap_or_default();
        let work = self.inner.list_with_delimiter(prefix);
        self.faults.serve("list", &key, work).await
    }
}
