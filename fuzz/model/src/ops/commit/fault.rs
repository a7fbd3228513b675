// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The op that makes a request to the store fail.

use strum::{Display, EnumIter, IntoEnumIterator};

use super::{Prefix, with_prefix};
use crate::ops::prelude::*;

/// Makes one of the next op's requests to the store fail.
#[options]
#[derive(Copy)]
pub struct Fault {
    /// The kind of request that fails.
    #[field(operand)]
    pub request: Request,
    /// Only requests for files in this folder count.
    // A case may leave it out. It is `required` so that the shrinker never resets it to `Any`.
    #[field(required)]
    #[serde(default, skip_serializing_if = "crate::base::options::is_default")]
    pub files: Folder,
    /// How many such requests succeed first.
    #[field(operand, draw = among(&[0, 0, 0, 0, 1, 1, 2, 3, 5]))]
    pub after: u32,
    /// How the request fails, and whether later ones do.
    #[field(operand)]
    pub effect: FaultEffect,
    /// Each such request fails in turn, from `after` on, in a copy of the store and on a new handle
    /// whose own requests count too. Then the op runs with no fault.
    #[field(hole)]
    pub sweep: bool,
}

/// The most requests of one sweep. A larger `after` reaches the others.
pub const MOST_SWEPT: u32 = 48;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case")]
#[derive(Arbitrary, Serialize, Deserialize)]
pub enum Request {
    /// A put or a copy.
    #[default]
    Put,
    /// A get or a head.
    Get,
    List,
    Delete,
    /// A request of any kind.
    Any,
}

impl Request {
    pub fn includes(self, other: Self) -> bool {
        self == other || self == Self::Any
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Put | Self::Delete)
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Arbitrary,
    Serialize,
    Deserialize,
    EnumIter,
)]
pub enum Folder {
    #[default]
    Any,
    Manifests,
    Transactions,
    Data,
    Deletions,
    Indices,
    Refs,
    MemWal,
}

impl Folder {
    /// What the path of every such file contains, in any release.
    pub fn marker(self) -> &'static str {
        match self {
            // From Lance 15 on, an id comes first in this folder's name.
            Self::MemWal => "_mem_wal",
            _ => self.in_path(),
        }
    }

    /// The folder as descriptions and triggers name it.
    pub fn in_path(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::Manifests => "/_versions",
            Self::Transactions => "/_transactions",
            Self::Data => "/data",
            Self::Deletions => "/_deletions",
            Self::Indices => "/_indices",
            Self::Refs => "/_refs",
            Self::MemWal => "/_mem_wal",
        }
    }
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Arbitrary, Serialize, Deserialize,
)]
pub enum FaultEffect {
    /// The one request fails.
    #[default]
    Fail,
    /// It is carried out, and yet reported as failed.
    LoseReply,
    /// It fails, and so do all such requests after it.
    Outage,
    /// It fails, and nothing is put or deleted after it.
    Crash,
    /// A put is carried out and then sent again, as by an HTTP client that has lost the reply.
    Resend,
}

impl Operation for Fault {
    const PROPERTIES: Properties = Properties::write(0, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (storage, table) = (model.settings.storage, &model.table);
        ensure!(
            !storage.is_local(),
            "only the store in memory, or S3, can fail"
        );
        let can_be_copied = storage == Storage::Memory
            && !table.has_mem_wal
            && model.wal.shards.is_empty()
            && model.concurrency.staged.is_empty()
            && table.rows.len() <= super::race::MOST_ROWS;
        ensure!(
            !self.sweep || can_be_copied,
            "a sweep needs a small table in memory, with no MemWAL and no staged op"
        );
        Ok(with_prefix(model, Prefix::Fault(*self)))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let place = match self.files {
            Folder::Any => String::new(),
            files => format!(" under {}/", files.in_path().trim_start_matches('/')),
        };
        let effect = match self.effect {
            FaultEffect::Fail => "fails",
            FaultEffect::LoseReply => "is carried out, but reported as failed",
            FaultEffect::Outage => "fails, as do all such requests after it",
            FaultEffect::Crash => "fails, and nothing is written after it",
            FaultEffect::Resend => "is sent twice",
        };
        let (request, number) = (self.request, u64::from(self.after) + 1);
        Ok(format!(
            "FAULT in the next step: {request} number {number}{place} {effect}"
        ))
    }

    fn facts(&self, _: &Table, _: &mut StepFacts) {}

    fn simplify(&self, _: &Table) -> Vec<Op> {
        let mut simpler = Vec::new();
        if self.sweep {
            let plain = Self {
                sweep: false,
                ..*self
            };
            return [
                vary!(plain, after = (self.after..).take(MOST_SWEPT as usize)),
                vary!(self, effect = [FaultEffect::Fail]),
            ]
            .concat();
        }
        if self.request == Request::Any {
            for request in [Request::Put, Request::Get, Request::List, Request::Delete] {
                let narrow = Self { request, ..*self };
                simpler.append(&mut vary!(narrow, after = 0..=self.after.min(8)));
            }
        }
        // A folder says more than a count of requests, and holds in a reproducer with other caches.
        if self.files == Folder::Any {
            for files in Folder::iter().filter(|files| *files != Folder::Any) {
                let placed = Self { files, ..*self };
                simpler.append(&mut vary!(placed, after = 0..=self.after.min(2)));
            }
        }
        simpler.append(&mut vary!(self, after = [self.after.saturating_sub(1)]));
        simpler
    }
}
