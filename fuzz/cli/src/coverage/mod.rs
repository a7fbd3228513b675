// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Line coverage of Lance, from LLVM's counters to the reports.
//!
//! Every figure is a count of source lines, each taken once however many closures or instances of
//! a generic function share it.

mod functions;
pub mod lcov;
pub mod llvm;
pub mod pages;
pub mod report;
mod source;
