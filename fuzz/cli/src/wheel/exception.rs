// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a Python exception says about Lance.

use lance_fuzz_export::python::interactive::Assertion;
use lance_fuzz_model::expect::refusal::ErrorKind::{self, *};
use lance_fuzz_model::expect::refusal::Refusal;
use serde::Deserialize;

/// As `executor.py` names them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// One of our assertions failed.
    Wrong,
    /// From Lance's Rust code.
    Error,
    /// By a check in pylance's Python code, so Lance itself never saw the request.
    Rejected,
    LacksApi,
    /// Our code is at fault.
    Broken,
}

#[derive(Debug, Deserialize)]
pub struct Exception {
    pub ending: Ending,
    /// The name of its class.
    pub exception: String,
    pub message: String,
    /// The innermost line of our code.
    pub line: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    operands: Vec<Vec<String>>,
}

/// pylance has few classes of exception, but Lance's text names the variant (`lance-core/src/error.rs`).
const KINDS: [(&str, ErrorKind); 22] = [
    ("Invalid user input: ", InvalidInput),
    ("Not supported: ", NotSupported),
    ("Append with different schema: ", SchemaMismatch),
    ("Unprocessable: ", Unprocessable),
    ("Query Execution error: ", Execution),
    ("LanceError(Arrow): ", Arrow),
    ("LanceError(Index): ", Index),
    ("LanceError(Schema): ", Schema),
    ("Lance index not found: ", IndexNotFound),
    ("Ref conflict error: ", RefConflict),
    ("Ref not found error: ", RefNotFound),
    ("Ref is invalid: ", InvalidRef),
    ("Version not found error: ", VersionNotFound),
    ("Dataset at path ", DatasetNotFound),
    ("Dataset already exists: ", DatasetAlreadyExists),
    ("Not found: ", NotFound),
    ("Cleanup error: ", Cleanup),
    ("Retryable commit conflict ", RetryableCommitConflict),
    ("Incompatible transaction: ", IncompatibleTransaction),
    ("Too many concurrent writers. ", TooMuchWriteContention),
    ("' not found.", FieldNotFound),
    ("Writer fenced ", Fenced),
];

impl Exception {
    pub fn assertion(self) -> Assertion {
        Assertion {
            test: self.test,
            message: self.message,
            operands: self.operands,
        }
    }

    /// The variant of Lance's error, which is the innermost that the text names.
    pub fn kind(&self) -> ErrorKind {
        let found = |(words, kind): &(&str, _)| Some((self.message.find(words)?, *kind));
        let innermost = KINDS.iter().filter_map(found).max_by_key(|(at, _)| *at);
        innermost.map_or_else(|| self.kind_by_class(), |(_, kind)| kind)
    }

    /// For some calls pylance passes on only the words of an error, in a class that stands for its variant.
    fn kind_by_class(&self) -> ErrorKind {
        match self.exception.as_str() {
            "ValueError" => InvalidInput,
            "KeyError" => IndexNotFound,
            _ => External,
        }
    }

    /// The text does not tell which of the variants in it only wrap another, so any of them counts.
    pub fn is(&self, refusal: &Refusal) -> bool {
        let named = KINDS
            .iter()
            .filter(|(words, _)| self.message.contains(words));
        let mut kinds = named.map(|(_, kind)| *kind).chain([self.kind()]);
        kinds.any(|kind| refusal.accepts(kind, &self.message))
    }

    /// From pyarrow's validation of what Lance has returned.
    pub fn is_invalid_array(&self) -> bool {
        self.line.starts_with("table.validate(")
    }

    /// A full disk, a quota, or no file handles left.
    pub fn is_the_machines(&self) -> bool {
        let codes = [
            libc::ENOSPC,
            libc::EDQUOT,
            libc::EFBIG,
            libc::EMFILE,
            libc::ENFILE,
        ];
        let spellings = |code| {
            [
                format!("(os error {code})"),
                format!("Os {{ code: {code},"),
                format!("[Errno {code}]"),
            ]
        };
        let mut spellings = codes.into_iter().flat_map(spellings);
        spellings.any(|words| self.message.contains(&words))
    }
}
