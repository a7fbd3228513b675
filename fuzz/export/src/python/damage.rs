// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Damaged files. The script damages a copy of the table's folder.

use super::prelude::*;
use crate::layout::bytes;

impl ToPython for Damage {
    fn code(&self, step: &Context) -> Code {
        if step.model.history.branch().is_some() {
            return refuse("a copy of a branch or a clone would read the files of the original");
        }
        let edits = self.edits.iter().map(|edit| {
            let changed = match edit {
                Edit::Flip(_, mask) => {
                    format!("file[:at] + bytes([file[at] ^ {mask}]) + file[at + 1 :]")
                }
                Edit::Set(_, new) => format!(
                    "(file[:at] + {} + file[at + {} :])[: len(file)]",
                    bytes(new),
                    new.len()
                ),
                Edit::Truncate(_) => "file[:at]".to_owned(),
                Edit::Behead(_) => "file[at:]".to_owned(),
            };
            format!("({}, lambda file, at: {changed})", edit.position())
        });
        let filters = texts(&step.probing_filters()?);
        let (folder, nth) = (text(&self.files.marker()[1..]), self.nth_name.to_string());
        Ok(call!(
            "read_damaged",
            "ds",
            folder,
            nth,
            list(edits),
            filters
        ))
    }
}
