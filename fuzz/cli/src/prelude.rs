// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The names that most of the command uses.

pub use std::collections::BTreeMap;
pub use std::path::{Path, PathBuf};
pub use std::process::{Command, ExitCode};
pub use std::time::Duration;

pub use anyhow::{Context, Result, bail, ensure};
pub use itertools::Itertools;
pub use lance_fuzz_model::Case;
pub use lance_fuzz_model::base::symptom::{Kind, Symptom};
pub use lance_fuzz_model::ops::Op;
pub use lance_fuzz_model::triage::finding::Finding;
pub use minijinja::context;
pub use serde::{Deserialize, Serialize};

pub use crate::clock::Deadline;
pub use crate::console::note;
pub use crate::reduce::Failure;
pub use crate::suite::Suite;
pub use crate::target::Target;
pub use crate::templates::render;
pub use crate::triage::Artifact;
#[allow(clippy::redundant_pub_crate)] // Private modules cannot be `pub` here.
pub(crate) use crate::{clock, console, files, home};
