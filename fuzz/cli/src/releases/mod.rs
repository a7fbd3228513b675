// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Runs a case across releases: an older pylance writes its first part, our Lance reads that and
//! goes on, and the older one reads the result.

mod control;
pub mod course;
pub mod crossing;
pub mod older;
mod portable;
pub mod report;
