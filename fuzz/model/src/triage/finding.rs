// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What went wrong in a case, as a value that can be compared, stored and printed.

use crate::base::mismatch::{Check, Mismatch};
use crate::base::prelude::*;
use crate::base::symptom::with_short_paths;
use crate::format::case::Case;
use crate::format::describe;

/// A target that cannot run a case answers with a harness fault that starts with one of these.
pub const LACKS_AREA: &str = "This build lacks";
pub const PYTHON_CANNOT_SAY: &str = "Python cannot say";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub symptom: Symptom,
    pub check: Check,
    /// Index into the case's ops. One past the last op is the closing reopen and validation.
    pub step: usize,
    /// The step as SQL or as a call.
    pub call: String,
    /// Where the difference is: the first differing cell, or the request's variant.
    pub detail: String,
    pub expected: String,
    pub actual: String,
    /// Set if Lance [refused the request](crate::ops::outcome::is_deliberate) with this kind of
    /// error, and left the table as it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clean_error: Option<ErrorKind>,
}

impl Finding {
    /// Whether the target had no means to run the case, which is then neither passed nor failed.
    pub fn is_unsupported(&self) -> bool {
        let starts = [LACKS_AREA, PYTHON_CANNOT_SAY];
        self.kind == Kind::HarnessFault && starts.iter().any(|start| self.actual.starts_with(start))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} (check: {})", self.symptom, self.check)?;
        let step = format!("step {}:", self.step + 1);
        let lines = [
            (step.as_str(), &self.call),
            ("where:", &self.detail),
            ("expected:", &self.expected),
            ("actual:", &self.actual),
        ];
        for (label, text) in lines.iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(f, "  {label:<9} {}", text.replace('\n', "\n            "))?;
        }
        Ok(())
    }
}

impl Mismatch {
    pub fn in_step(self, case: &Case, step: usize) -> Finding {
        let actual = match self.symptom.site() {
            Some(_) => with_short_paths(&self.actual),
            None => self.actual.into(),
        };
        Finding {
            kind: self.symptom.kind(),
            symptom: self.symptom,
            check: self.check,
            step,
            call: describe::step(case, step),
            detail: self.detail,
            expected: self.expected.into(),
            actual,
            clean_error: self.clean_error,
        }
    }
}
