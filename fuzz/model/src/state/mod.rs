// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the model remembers: the table, its indices, its history and its MemWAL.

pub mod history;
pub mod index;
pub mod lineage;
pub mod storage;
pub mod table;
pub mod wal;
