// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! PLACEHOLDER

use super::Binder;
use crate::op::Op;
use crate::op::metadata::*;

impl Binder<'_> {
    pub(super) fn set_metadata(&mut self, _: SetMetadata) -> Option<Op> {
        None
    }

    pub(super) fn upgrade(&mut self, _: Upgrade) -> Option<Op> {
        None
    }
}
