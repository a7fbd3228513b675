// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An index cache that works as a persistent one does: each hit is decoded anew from bytes.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Mutex;

use async_trait::async_trait;
use lance::session::Session;
use lance_core::cache::{CacheBackend, CacheCodec, CacheEntry, InternalCacheKey};

use crate::prelude::*;
use crate::process::lock;
use crate::store::CACHE_BYTES;

pub fn serialize_cache(harness: &mut Harness) -> Result<()> {
    let cache = Arc::new(ByteCache {
        entries: Mutex::default(),
        mixes_up: harness.sabotage == Sabotage::MixUpCache,
    });
    let session = Session::with_index_cache_backend(cache, CACHE_BYTES, Arc::default());
    harness.dataset = Some(harness.open_again(session.into())?);
    Ok(())
}

#[derive(Debug, Clone)]
enum Stored {
    /// With the name of their type.
    Bytes(&'static str, Vec<u8>),
    /// An entry that Lance has no codec for.
    Whole(CacheEntry),
}

/// Nothing is evicted: it lives only until the case's next handle.
#[derive(Debug)]
struct ByteCache {
    entries: Mutex<HashMap<InternalCacheKey, Stored>>,
    /// A sabotage: any bytes of the right type are taken for the entry.
    mixes_up: bool,
}

impl ByteCache {
    fn find(&self, key: &InternalCacheKey, codec: Option<CacheCodec>) -> Option<Stored> {
        let (entries, name) = (lock(&self.entries), codec.map(|codec| codec.type_id()));
        let has_type =
            |stored: &&Stored| matches!(stored, Stored::Bytes(own, _) if Some(*own) == name);
        let other = self.mixes_up.then(|| entries.values().find(has_type));
        other.flatten().or_else(|| entries.get(key)).cloned()
    }
}

#[async_trait]
impl CacheBackend for ByteCache {
    async fn get(&self, key: &InternalCacheKey, codec: Option<CacheCodec>) -> Option<CacheEntry> {
        match self.find(key, codec)? {
            Stored::Bytes(_, bytes) => codec?.deserialize(&bytes.into()).hit(),
            Stored::Whole(entry) => Some(entry),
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
        let stored = match codec.filter(|codec| codec.serialize(&entry, &mut bytes).is_ok()) {
            Some(codec) => Stored::Bytes(codec.type_id(), bytes),
            None => Stored::Whole(entry),
        };
        lock(&self.entries).insert(*key, stored);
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
        lock(&self.entries).clear();
    }

    async fn num_entries(&self) -> usize {
        lock(&self.entries).len()
    }

    async fn size_bytes(&self) -> usize {
        let size = |stored: &Stored| match stored {
            Stored::Bytes(_, bytes) => bytes.len(),
            Stored::Whole(_) => 0,
        };
        lock(&self.entries).values().map(size).sum()
    }
}
