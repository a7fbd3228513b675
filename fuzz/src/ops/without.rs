// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What every step asks of four areas, answered for a build that lacks one. None of that area's
//! ops has run then, so it has no state to keep up or to check.

#[cfg(not(feature = "commit"))]
pub mod commit {
    use lance_fuzz_model::op::Op;
    use lance_fuzz_model::op::commit::{Stage, Staging};
    use lance_fuzz_model::types::Name;

    use crate::areas;
    use crate::trial::{Failure, Trial};

    pub enum Waiting {}

    pub fn stage(_: &mut Trial, _: &Op, _: Name, _: Staging) -> Result<(), Failure> {
        Err(areas::refusal(&Op::Stage(Stage::default())).into())
    }
}

#[cfg(not(feature = "history"))]
pub mod history {
    use lance::Dataset;
    use lance_fuzz_model::expect::Model;
    use lance_fuzz_model::finding::Mismatch;
    use lance_fuzz_model::op::Op;

    use crate::trial::Trial;
    pub use crate::verify::reopened as reopen;

    pub type Trail = ();

    pub fn handle_for(trial: &Trial, _: &Op) -> Option<Dataset> {
        trial.dataset.clone()
    }

    pub fn settle(_: &mut Trial, _: &Model) -> Result<(), Mismatch> {
        Ok(())
    }

    pub fn inherit(_: &mut Trial, _: u64) {}

    pub fn check_automatic(_: &mut Trial) -> Result<(), Mismatch> {
        Ok(())
    }
}

#[cfg(not(feature = "mem_wal"))]
pub mod mem_wal {
    use lance_fuzz_model::finding::Mismatch;
    use lance_fuzz_model::op::Op;

    use crate::areas;
    use crate::trial::Trial;

    pub type Writers = ();

    pub fn verify(_: &mut Trial, _: &Op) -> Result<(), Mismatch> {
        Ok(())
    }

    pub fn is_intact(_: &mut Trial, _: &Op) -> bool {
        true
    }

    pub fn recover(_: &mut Trial, op: &Op, _: bool) -> Result<bool, Mismatch> {
        Err(areas::refusal(op))
    }
}

#[cfg(not(feature = "metadata"))]
pub mod metadata {
    use lance::Dataset;
    use lance_fuzz_model::finding::Mismatch;
    use lance_fuzz_model::table::Table;

    use crate::sabotage::Sabotage;

    pub fn verify(_: Sabotage, _: &Dataset, _: &mut Table) -> Result<(), Mismatch> {
        Ok(())
    }
}
