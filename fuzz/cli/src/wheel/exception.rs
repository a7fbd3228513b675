// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a Python exception says about Lance.

use lance_fuzz_export::python::interactive::Assertion;
use lance_fuzz_model::base::errors::ErrorKind::*;
use lance_fuzz_model::base::errors::{ErrorKind, ExpectedError};
use serde::Deserialize;

use crate::pylance::Ending;

#[derive(Debug, Deserialize)]
pub struct Exception {
    pub ending: Ending,
    pub class: String,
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
        let found = |(text, kind): &(&str, _)| Some((self.message.find(text)?, *kind));
        let named = KINDS.iter().filter_map(found);
        match (
            named.max_by_key(|(position, _)| *position),
            self.class.as_str(),
        ) {
            (Some((_, kind)), _) => kind,
            // For some calls pylance passes on only the message, in a class that stands for the variant.
            (_, "ValueError") => InvalidInput,
            (_, "KeyError") => IndexNotFound,
            _ => External,
        }
    }

    /// The text does not tell which of the variants in it only wrap another, so any of them counts.
    pub fn is(&self, refusal: &ExpectedError) -> bool {
        let named = (KINDS.iter()).filter(|(text, _)| self.message.contains(text));
        let mut kinds = named.map(|(_, kind)| *kind).chain([self.kind()]);
        kinds.any(|kind| refusal.accepts(kind, &self.message))
    }

    /// From pyarrow's validation of what Lance has returned.
    pub fn is_invalid_array(&self) -> bool {
        self.line.starts_with("table.validate(")
    }

    /// A full disk, a quota, or no file handles left.
    pub fn is_out_of_resources(&self) -> bool {
        use libc::{EDQUOT, EFBIG, EMFILE, ENFILE, ENOSPC};
        [ENOSPC, EDQUOT, EFBIG, EMFILE, ENFILE].iter().any(|code| {
            self.message.contains(&format!("(os error {code})"))
                || self.message.contains(&format!("Os {{ code: {code},"))
                || self.message.contains(&format!("[Errno {code}]"))
        })
    }
}
