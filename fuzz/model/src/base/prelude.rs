// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What nearly every file of the model needs.

pub use std::collections::{BTreeMap, BTreeSet};
pub use std::fmt;
pub use std::sync::Arc;

pub use arbitrary::{Arbitrary, Unstructured};
pub use itertools::Itertools;
pub use rand::Rng as _;
pub use serde::{Deserialize, Serialize};
pub use strum::{Display, EnumIter};

pub use super::errors::{ErrorKind, ExpectedError, InvalidOp};
pub(crate) use super::errors::{ensure, expected_errors, invalid};
pub use super::limits::*;
pub(crate) use super::options::two_way;
pub use super::options::{Options, RON, is_default, options, ron_text};
pub use super::random::{fingerprint, one_of};
pub(crate) use super::regexes;
pub use super::release::Major;
pub use super::schema::{locate, paths, pick, resolve};
pub use super::settings::{FileVersion, Settings, Storage};
pub use super::symptom::{Kind, Symptom};
pub use super::types::geometry::Bounds;
pub use super::types::{Class, Field, Metadata, Name, PACKED, PRIMARY_KEY, Type, Unit, Zone};
pub use super::value::{Row, Value};
