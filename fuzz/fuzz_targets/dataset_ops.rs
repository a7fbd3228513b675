// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Applies ops to a dataset and to the model, and compares the two.

#![no_main]

lance_fuzz::target!(None);
