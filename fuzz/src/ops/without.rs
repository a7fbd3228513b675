// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Stand-ins for what every step asks of three cargo features, in a build that lacks one. None of
//! that feature's ops has run then, so it has no state to keep or to check.

#[cfg(not(feature = "staging"))]
pub mod staging {
    use lance_fuzz_model::ops::commit::{Stage, Staging};

    use crate::prelude::*;

    pub enum Waiting {}

    pub fn stage(_: &mut Harness, _: &Op, _: Name, _: Staging) -> Result<()> {
        Err(crate::areas::lacks_op(&Stage::default().into()).into())
    }
}

#[cfg(not(feature = "refs"))]
pub mod refs {
    use crate::prelude::*;
    pub use crate::verify::reopened as reopen;

    #[derive(Clone, Default)]
    pub struct State;

    pub fn handle_for(harness: &Harness, _: &Op) -> Option<Dataset> {
        harness.dataset.clone()
    }

    pub fn settle(_: &mut Harness, _: &Model) -> Verdict {
        Ok(())
    }

    pub fn inherit(_: &mut Harness, _: u64) {}

    pub fn forget_table(_: &mut Harness) {}

    pub fn audit_kept(_: &mut Harness) -> Verdict {
        Ok(())
    }

    pub fn check_auto_cleanup(_: &mut Harness) -> Verdict {
        Ok(())
    }
}

#[cfg(not(feature = "mem_wal"))]
pub mod mem_wal {
    use crate::prelude::*;

    pub type Writers = ();

    pub fn verify(_: &mut Harness, _: &Op) -> Verdict {
        Ok(())
    }

    pub fn is_intact(_: &mut Harness, _: &Op) -> bool {
        true
    }

    pub fn recover(_: &mut Harness, op: &Op, _: bool) -> Verdict<bool> {
        Err(crate::areas::lacks_op(op))
    }
}
