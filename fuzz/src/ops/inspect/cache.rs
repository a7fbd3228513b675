// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An index cache as a persistent one works: each hit is decoded anew from bytes.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use lance_core::cache::{CacheBackend, CacheCodec, CacheEntry, InternalCacheKey};

#[derive(Debug, Clone)]
enum Held {
    /// With the name of their type.
    Bytes(&'static str, Vec<u8>),
    /// An entry that Lance has no codec for.
    Whole(CacheEntry),
}

/// Nothing is evicted: it lives only until the case's next handle.
#[derive(Debug)]
pub struct ByteCache {
    entries: Mutex<HashMap<InternalCacheKey, Held>>,
    /// A sabotage: any bytes of the right type are taken for the entry.
    mixes_up: bool,
}

impl ByteCache {
    pub fn new(mixes_up: bool) -> Self {
        let entries = Mutex::default();
        Self { entries, mixes_up }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<InternalCacheKey, Held>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, key: &InternalCacheKey, codec: Option<CacheCodec>) -> Option<Held> {
        let (entries, name) = (self.entries(), codec.map(|it| it.type_id()));
        let is_alike = |it: &&Held| matches!(it, Held::Bytes(own, _) if Some(*own) == name);
        let other = self.mixes_up.then(|| entries.values().find(is_alike));
        other.flatten().or_else(|| entries.get(key)).cloned()
    }
}

#[async_trait]
impl CacheBackend for ByteCache {
    async fn get(&self, key: &InternalCacheKey, codec: Option<CacheCodec>) -> Option<CacheEntry> {
        match self.find(key, codec)? {
            Held::Bytes(_, bytes) => codec?.deserialize(&bytes.into()).hit(),
            Held::Whole(entry) => Some(entry),
        }
    }

    async fn insert(
        &self,
        key: &InternalCacheKey,
        entry: CacheEntry,
        _: usize,
        codec: Option<CacheCodec>,
    ) {
        let mut bytes = Vec::new();
        let held = match codec.filter(|it| it.serialize(&entry, &mut bytes).is_ok()) {
            Some(codec) => Held::Bytes(codec.type_id(), bytes),
            None => Held::Whole(entry),
        };
        self.entries().insert(*key, held);
    }

    async fn get_or_insert<'a>(
        &self,
        key: &InternalCacheKey,
        loader: Pin<Box<dyn Future<Output = lance::Result<(CacheEntry, usize)>> + Send + 'a>>,
        codec: Option<CacheCodec>,
    ) -> lance::Result<(CacheEntry, bool)> {
        if let Some(entry) = self.get(key, codec).await {
            return Ok((entry, true));
        }
        let (entry, size) = loader.await?;
        self.insert(key, entry.clone(), size, codec).await;
        // So that even the first query goes through the codec.
        Ok((self.get(key, codec).await.unwrap_or(entry), false))
    }

    async fn clear(&self) {
        self.entries().clear();
    }

    async fn num_entries(&self) -> usize {
        self.entries().len()
    }

    async fn size_bytes(&self) -> usize {
        let size = |held: &Held| match held {
            Held::Bytes(_, bytes) => bytes.len(),
            Held::Whole(_) => 0,
        };
        self.entries().values().map(size).sum()
    }
}
