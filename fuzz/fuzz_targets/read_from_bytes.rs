// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Damages the files of valid datasets, and reads them.

#![no_main]

lance_fuzz::target!(Some(lance_fuzz::Family::Damage));
