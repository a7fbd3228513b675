// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Binds blob columns and their reads.

use super::Binder;
use crate::case::FileVersion;
use crate::op::Op;
use crate::op::blob::TakeBlobs;
use crate::op::data::External;
use crate::swarm::one_of;
use crate::types::{Class, Field, Type};

/// With the pool's sizes of 0 to 3 bytes and 300, these reach every storage class.
const THRESHOLDS: [(&str, &[&str]); 3] = [
    (
        "lance-encoding:blob-inline-size-threshold",
        &["0", "1", "2"],
    ),
    (
        "lance-encoding:blob-dedicated-size-threshold",
        &["2", "100"],
    ),
    (
        "lance-encoding:blob-pack-file-size-threshold",
        &["1", "4", "400"],
    ),
];

impl Binder<'_> {
    pub(super) fn blob_column(&mut self, name: &str) -> Field {
        if self.version() < FileVersion::V2_2 || self.chance(0.15) {
            return Field::new(name, Type::LegacyBlob);
        }
        let mut field = Field::new(name, Type::Blob);
        for (key, values) in THRESHOLDS {
            if self.chance(0.6) {
                field
                    .meta
                    .insert(key.to_owned(), one_of(self.rng, values).to_owned());
            }
        }
        field
    }

    pub(super) fn external(&mut self, fields: &[Field]) -> Option<External> {
        let mode = one_of(self.rng, &[External::Reference, External::Ingest]);
        (fields.iter().any(|it| it.ty == Type::Blob) && self.chance(0.3)).then_some(mode)
    }

    pub(super) fn take_blobs(&mut self, op: TakeBlobs) -> Op {
        let table = self.table();
        match self.column(&table.schema, |it| it.ty.class() == Class::Blob) {
            Some(field) => Op::TakeBlobs(TakeBlobs {
                column: field.name,
                ..op
            }),
            None => Op::Scan(self.plain_scan(None)),
        }
    }
}
