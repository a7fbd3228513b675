// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Lance's listings of files and transactions.

mod calls;

use lance_fuzz_model::ops::refs::check::same;

use crate::prelude::*;

pub fn list_files(harness: &mut Harness) -> Result<()> {
    let dataset = Arc::new(harness.handle()?);
    for (what, expected, actual) in harness.call(Box::pin(calls::listings(&dataset)))? {
        same(
            Check::Listing,
            what,
            expected,
            harness.sabotage.indices(actual),
        )?;
    }
    Ok(())
}
