// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::expect::Model;
use crate::mark::Tick;
use crate::op::Op;
use crate::table::Table;
use crate::types::Name;

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub tags: BTreeMap<Name, Arc<Table>>,
}

impl History {
    /// The branch or clone that ops run on, if it is not the main one.
    pub fn line(&self) -> Option<&Name> {
        None
    }

    /// Whether no cleanup can have removed this version, a later one, or files staged since.
    pub fn protects(&self, _tick: Tick) -> bool {
        true
    }

    /// Takes note of a new latest version.
    pub fn committed(&mut self, _table: &Arc<Table>) {}
}

/// Ends a visit, unless the op is a query.
pub fn settle(_model: &mut Model, _op: &Op) {}
