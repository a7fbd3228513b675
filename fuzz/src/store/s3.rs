// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reaches the S3 server that the command has started. Only a port can be named, and the key and the
//! region are always given, so that Lance asks no other host for them.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use lance_fuzz_model::base::settings::S3Prefix;
use lance_fuzz_protocol::S3_BUCKET;
use lance_io::object_store::{StorageOptionsAccessor, StorageOptionsProvider};

use crate::process::lock;

static PORT: Mutex<Option<u16>> = Mutex::new(None);

pub fn use_port(port: Option<u16>) {
    *lock(&PORT) = port;
}

/// The URI of a table that no other case has.
pub fn new_uri(prefix: S3Prefix) -> String {
    format!("s3://{S3_BUCKET}/{}/{prefix}/table", uuid::Uuid::new_v4())
}

/// Gives the same keys anew each time, as a namespace vends ones that soon expire.
#[derive(Debug)]
struct Vendor(HashMap<String, String>);

#[async_trait]
impl StorageOptionsProvider for Vendor {
    async fn fetch_storage_options(&self) -> lance::Result<Option<HashMap<String, String>>> {
        let (mut options, soon) = (self.0.clone(), chrono::Utc::now().timestamp_millis() + 1000);
        options.insert("expires_at_millis".to_owned(), soon.to_string());
        Ok(Some(options))
    }

    fn provider_id(&self) -> String {
        "lance-fuzz".to_owned()
    }
}

/// Under an odd prefix, the keys come from a provider.
pub fn options(prefix: S3Prefix) -> io::Result<Arc<StorageOptionsAccessor>> {
    let missing = || {
        io::Error::other("a case on S3 needs the command's server: use `fuzz/lance-fuzz replay`")
    };
    let port = lock(&PORT).ok_or_else(missing)?;
    let options = [
        ("aws_endpoint", &*format!("http://127.0.0.1:{port}")),
        ("allow_http", "true"),
        ("aws_region", "us-east-1"),
        ("aws_access_key_id", S3_BUCKET),
        ("aws_secret_access_key", S3_BUCKET),
    ]
    .map(|(key, value)| (key.to_owned(), value.to_owned()));
    let options = HashMap::from(options);
    Ok(Arc::new(match prefix {
        S3Prefix::Plain => StorageOptionsAccessor::with_static_options(options),
        _ => StorageOptionsAccessor::with_initial_and_provider(
            options.clone(),
            Arc::new(Vendor(options)),
        ),
    }))
}
