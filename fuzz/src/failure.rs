// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Why a request to Lance gave no result.

use std::error::Error;
use std::fmt::Display;

use lance_fuzz_model::base::errors::{ErrorKind, InvalidOp};
use lance_fuzz_model::base::mismatch::{Check, Mismatch};
use lance_fuzz_model::ops::outcome;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// What a check returns. Any error from Lance has become a finding by then.
pub type Verdict<T = ()> = Result<T, Mismatch>;

pub enum Failure {
    /// An error from Lance, which the model may allow.
    Lance(ErrorKind, String),
    Found(Mismatch),
}

pub trait MustSucceed<T> {
    /// For a request that Lance may not refuse: its error is a finding of this check.
    fn must_succeed(self, check: Check) -> Verdict<T>;
}

impl<T> MustSucceed<T> for Result<T> {
    fn must_succeed(self, check: Check) -> Verdict<T> {
        self.map_err(|failure| match failure {
            Failure::Lance(_, message) => outcome::unexpected_error(check, &message),
            Failure::Found(mismatch) => mismatch,
        })
    }
}

pub trait Locate {
    /// Says where a mismatch was found. Lance's error stays as it is, since the model may allow it.
    fn at(self, place: impl Display) -> Self;
}

impl<T> Locate for Verdict<T> {
    fn at(self, place: impl Display) -> Self {
        self.map_err(|found| found.at(place))
    }
}

impl<T> Locate for Result<T> {
    fn at(self, place: impl Display) -> Self {
        match self {
            Err(Failure::Found(mismatch)) => Err(mismatch.at(place).into()),
            other => other,
        }
    }
}

impl From<Mismatch> for Failure {
    fn from(mismatch: Mismatch) -> Self {
        Self::Found(mismatch)
    }
}

/// The model has accepted the op by the time the driver sees it.
impl From<InvalidOp> for Failure {
    fn from(invalid: InvalidOp) -> Self {
        Self::Found(Mismatch::harness(invalid))
    }
}

impl From<lance::Error> for Failure {
    fn from(error: lance::Error) -> Self {
        (&error).into()
    }
}

impl From<&lance::Error> for Failure {
    fn from(error: &lance::Error) -> Self {
        let message = error.to_string();
        match is_out_of_resources(&message) {
            true => Self::Found(Mismatch::harness(message)),
            false => Self::Lance(kind_of(error), message),
        }
    }
}

/// A full disk, a quota, or no file handles left: the machine's fault, and not Lance's.
fn is_out_of_resources(message: &str) -> bool {
    use libc::{EDQUOT, EFBIG, EMFILE, ENFILE, ENOSPC};
    [ENOSPC, EDQUOT, EFBIG, EMFILE, ENFILE].iter().any(|code| {
        message.contains(&format!("(os error {code})"))
            || message.contains(&format!("Os {{ code: {code},"))
    })
}

/// One of Lance's errors that passes through a DataFusion stream comes out as `External`.
fn unwrapped(error: &lance::Error) -> &lance::Error {
    let source = error.external_source();
    let inner = source.and_then(|source| first_of_lance(source.as_ref()));
    inner.map_or(error, unwrapped)
}

/// The error itself, or the first of its causes, that is one of Lance's.
pub fn first_of_lance<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a lance::Error> {
    let mut causes = std::iter::successors(Some(error), |cause| (*cause).source());
    causes.find_map(|cause| cause.downcast_ref())
}

/// Goes by the name of the variant, past any `Shared` around it. A `match` would stop the whole
/// driver from compiling on a Lance that lacks one of them.
fn kind_of(error: &lance::Error) -> ErrorKind {
    let debug = format!("{:?}", unwrapped(error));
    let inner = debug.trim_start_matches("Shared { source: ");
    let variant = inner.split([' ', '(']).next();
    serde_json::from_value(variant.into()).unwrap_or(ErrorKind::Other)
}
