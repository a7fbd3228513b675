// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of metadata updates and migrations.

use super::Summary;
use crate::op::metadata::{Holder, SetMetadata, Upgrade};

impl Summary {
    pub(super) fn set_metadata(&mut self, op: &SetMetadata) {
        self.note(&format!("sets {}", op.of), true);
        self.note("replaces the map", op.replace);
        self.note("removes a key", op.entries.values().any(Option::is_none));
        for key in op.entries.keys().filter(|it| it.starts_with("lance")) {
            self.note(&format!("sets {key}"), true);
        }
        if let Holder::Field(name) = &op.of {
            self.on(name, ["gets metadata"]);
        }
    }

    pub(super) fn upgrade(&mut self, op: &Upgrade) {
        self.note(&format!("to {}", op.to), true);
    }
}
