// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Directory namespaces: their tree of names, and the requests on one table.

mod calls;
mod script;
mod table;

pub use self::calls::*;
pub use self::script::Exchange;
pub use self::table::*;
