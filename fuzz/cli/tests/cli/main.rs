// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Tests the command as a user runs it, against the real target that `LANCE_FUZZ_TARGET` names.
//!
//! Bugs are planted by sabotage, so that no test rests on a Lance bug staying unfixed.

mod actions;
mod adopt;
mod aim;
mod baseline;
mod bench;
mod bisect;
mod bugs;
mod building;
mod campaign;
mod cause;
mod coverage;
mod cross_version;
mod debug;
mod export;
mod filing;
mod installed;
mod issues;
mod launcher;
mod merge;
mod monorepo;
mod nightly;
mod page;
mod project;
mod pull_request;
mod replay;
mod reproducers;
mod safety;
mod sandbox;
mod score;
mod side_jobs;
mod stores;
mod toy;
mod triage;
mod verdicts;
mod wheel;
