// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The two ways in which an op can be turned down: by the model, or by Lance.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Why an op makes no sense at its step, such as a filter on a column that is not there.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidOp(pub String);

/// An [`InvalidOp`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::base::errors::InvalidOp(format!($($message)+)) };
}
pub(crate) use invalid;

/// Returns an [`InvalidOp`] with the message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::base::errors::invalid!($($message)+));
        }
    };
}
pub(crate) use ensure;

/// The variant of Lance's error, inside any errors that wrap it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    InvalidInput,
    NotSupported,
    SchemaMismatch,
    Unprocessable,
    Execution,
    /// An error of another library, passed on as it was.
    External,
    Arrow,
    Index,
    Schema,
    IndexNotFound,
    RefConflict,
    RefNotFound,
    InvalidRef,
    VersionNotFound,
    DatasetNotFound,
    DatasetAlreadyExists,
    NotFound,
    Cleanup,
    RetryableCommitConflict,
    IncompatibleTransaction,
    TooMuchWriteContention,
    FieldNotFound,
    Fenced,
    IO,
    /// Lance asks for a bug report with it, so no op may be refused so.
    Internal,
    Other,
}

/// An error with which Lance may refuse an op.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ExpectedError {
    pub reason: &'static str,
    pub kinds: &'static [ErrorKind],
    /// The message has this, in any letter case, so that another error of the kind cannot pass.
    pub word: &'static str,
}

impl ExpectedError {
    pub fn accepts(&self, kind: ErrorKind, message: &str) -> bool {
        self.kinds.contains(&kind) && message.to_lowercase().contains(self.word)
    }
}

impl fmt::Display for ExpectedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.kinds.iter().format(" or ");
        write!(f, "{kinds:?}, since {}", self.reason)
    }
}

/// Declares [`ExpectedError`]s, each as `NAME: [kinds], "word", "reason";`. The comment on each
/// cites the place where Lance states the rule.
macro_rules! expected_errors {
    ($($(#[$doc:meta])* $name:ident: [$($kind:ident),+], $word:expr, $reason:expr;)+) => {$(
        $(#[$doc])*
        pub const $name: $crate::base::errors::ExpectedError = $crate::base::errors::ExpectedError {
            reason: $reason,
            kinds: &[$($crate::base::errors::ErrorKind::$kind),+],
            word: $word,
        };
    )+};
}
pub(crate) use expected_errors;
