// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Searches for near duplicates against brute force.

pub mod pairs;
pub mod similar;
