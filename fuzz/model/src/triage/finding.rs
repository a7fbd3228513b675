// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What went wrong in a case, as a value that can be compared, stored and printed.

use crate::base::mismatch::{Check, Mismatch};
use crate::base::prelude::*;
use crate::base::severity::Severity;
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
    #[serde(default)]
    pub severity: Severity,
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
    /// The column whose cell or declaration differs.
    #[serde(default)]
    pub column: Option<Name>,
    /// Whether the query was right with indices off, and failed with them on. `None` from a wheel, which
    /// has other checks, and from a process that died.
    #[serde(default)]
    pub used_index: Option<bool>,
    /// It trips a debug assertion or an overflow check.
    #[serde(default)]
    pub needs_debug_build: bool,
    /// For a wrong read, what `explain_plan` gives.
    #[serde(default)]
    pub plan: Option<String>,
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
        let plan = self.plan.clone().unwrap_or_default();
        let lines = [
            (step.as_str(), &self.call),
            ("where:", &self.detail),
            ("expected:", &self.expected),
            ("actual:", &self.actual),
            ("plan:", &plan),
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
            severity: self.severity,
            detail: self.detail.into(),
            expected: self.expected.into(),
            actual,
            clean_error: self.clean_error,
            column: self.column.map(|name| *name),
            used_index: None,
            needs_debug_build: self.needs_debug_build,
            plan: None,
        }
    }
}
