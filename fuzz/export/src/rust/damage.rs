// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Damaged files. The test damages the table itself, and puts the files back afterwards.

use super::prelude::*;
use super::refs;
use crate::layout::bytes;

impl ToRust for Damage {
    const USAGE: Usage = Usage::SHARED.by_uri();

    fn code(&self, step: &Context) -> Code {
        let edits = self.edits.iter().map(|edit| {
            let change = match edit {
                Edit::Flip(_, mask) => format!("file[at] ^= {mask}"),
                Edit::Set(_, new) => format!(
                    "file[at..].iter_mut().zip({}).for_each(|(old, new)| *old = *new)",
                    bytes(new)
                ),
                Edit::Truncate(_) => "file.truncate(at)".to_owned(),
                Edit::Behead(_) => "drop(file.drain(..at))".to_owned(),
            };
            format!("({}, |file, at| {change})", edit.position())
        });
        let (folder, nth) = (text(self.files.marker()), self.nth_name);
        let filters = texts(&step.probing_filters()?);
        Ok(lines![
            format!("let edits: &[Edit] = &{};", list(edits)),
            format!("let whole = damage(&dataset, {folder}, {nth}, edits).await?;"),
            format!(
                "read_damaged({}, &{}).await;",
                refs::same_version(step),
                filters
            ),
            "put_files(&dataset, whole).await?;",
        ])
    }
}
