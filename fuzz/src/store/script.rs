// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the store in memory does to each request: count it, fail it, hide a file or age one.

use chrono::{DateTime, TimeDelta, Utc};
use lance_fuzz_model::ops::commit::{Fault, FaultEffect, Folder, Request};
use lance_fuzz_protocol::Requests;
use object_store::path::Path;
use object_store::{Error, ObjectMeta};

/// More than the seven days for which a cleanup spares files that no manifest names.
pub(super) const AGE: TimeDelta = TimeDelta::days(8);

#[derive(Debug, Clone, Default)]
pub struct Script {
    fault: Option<Fault>,
    traffic: Traffic,
    /// In the order that they were put.
    manifests: Vec<Path>,
    /// The manifests from this one on seem not to exist, until another is put.
    hidden_from: Option<usize>,
    aged_at: Vec<DateTime<Utc>>,
    /// Over the whole case.
    faults_fired: u32,
}

/// What happened in the store during one op.
#[derive(Debug, Clone, Default)]
pub struct Traffic {
    pub has_fired: bool,
    pub requests: Requests,
    /// The first file that was put or deleted, but for those of a MemWAL, which writes at any time.
    pub written: Option<Path>,
}

pub enum Response {
    Serve,
    Fail(Error),
    ServeThenFail(Error),
    ServeTwice,
}

fn is_in(folder: Folder, path: &Path) -> bool {
    path.as_ref().contains(folder.marker())
}

/// Lance sleeps before it lists again, unless the error is of this one kind.
fn error(request: Request) -> Error {
    let source = "an injected fault".into();
    match request {
        Request::List => Error::NotSupported { source },
        _ => Error::Generic {
            store: "memory",
            source,
        },
    }
}

impl Script {
    pub fn begin(&mut self, fault: Option<Fault>) {
        self.end();
        self.fault = fault;
    }

    /// From now on, the store fails no request and hides no file.
    pub fn disarm(&mut self) {
        (self.fault, self.hidden_from) = (None, None);
    }

    pub fn end(&mut self) -> Traffic {
        self.disarm();
        std::mem::take(&mut self.traffic)
    }

    /// Whether the fault of the op that runs now has struck.
    pub fn has_fired(&self) -> bool {
        self.traffic.has_fired
    }

    pub fn manifest_count(&self) -> usize {
        self.manifests.len()
    }

    pub fn hide_manifests(&mut self, from: usize) {
        self.hidden_from = Some(from);
    }

    pub fn faults_fired(&self) -> u32 {
        self.faults_fired
    }

    /// Puts another fault, or none, in the place of the one that is armed.
    pub fn swap_fault(&mut self, fault: Option<Fault>) -> Option<Fault> {
        std::mem::replace(&mut self.fault, fault)
    }

    /// Every file that exists now seems eight days older.
    pub fn age(&mut self) {
        self.aged_at.push(Utc::now());
    }

    /// The file as the store shows it, if it does.
    pub(super) fn show(&self, mut meta: ObjectMeta) -> Option<ObjectMeta> {
        let modified = meta.last_modified;
        let times = self.aged_at.iter().filter(|time| modified <= **time);
        meta.last_modified -= AGE * times.count() as i32;
        let hidden = &self.manifests[self.hidden_from.unwrap_or(self.manifests.len())..];
        (!hidden.contains(&meta.location)).then_some(meta)
    }

    pub(super) fn stored(&mut self, path: &Path) {
        if is_in(Folder::Manifests, path) {
            self.manifests.push(path.clone());
        }
    }

    pub(super) fn judge(&mut self, request: Request, path: &Path) -> Response {
        *match request {
            Request::Put => &mut self.traffic.requests.puts,
            Request::Get | Request::Any => &mut self.traffic.requests.gets,
            Request::List => &mut self.traffic.requests.lists,
            Request::Delete => &mut self.traffic.requests.deletes,
        } += 1;
        if request.writes() && !is_in(Folder::MemWal, path) {
            self.traffic.written.get_or_insert_with(|| path.clone());
        }
        if request == Request::Put && is_in(Folder::Manifests, path) {
            self.hidden_from = None;
        }
        match self.strikes(request, path) {
            None => Response::Serve,
            Some(FaultEffect::LoseReply) => Response::ServeThenFail(error(request)),
            Some(FaultEffect::Resend) => Response::ServeTwice,
            Some(_) => Response::Fail(error(request)),
        }
    }

    fn strikes(&mut self, request: Request, path: &Path) -> Option<FaultEffect> {
        let fault = self.fault.as_mut()?;
        let is_aimed_at = (fault.effect != FaultEffect::Resend || request == Request::Put)
            && fault.request.includes(request)
            && is_in(fault.files, path);
        let strikes = match (self.traffic.has_fired, fault.effect) {
            (false, _) if is_aimed_at && fault.after > 0 => {
                fault.after -= 1;
                false
            }
            (false, _) | (true, FaultEffect::Outage) => is_aimed_at,
            (true, FaultEffect::Crash) => request.writes(),
            (true, FaultEffect::Fail | FaultEffect::LoseReply | FaultEffect::Resend) => false,
        };
        self.traffic.has_fired |= strikes;
        self.faults_fired += u32::from(strikes);
        strikes.then_some(fault.effect)
    }
}
