// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! A read by another route, through the driver's own function for it.

use crate::rust::prelude::*;

impl ToRust for ScanVia {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("rows_per_part");
        let (filter, part) = (
            optional(step.filter()?.as_deref().map(text)),
            self.part(&step.before),
        );
        let right = answer::filtered(step, &[])?;
        let expected = match right.rows.is_empty() {
            true => "Vec::<String>::new()".to_owned(),
            false => format!("rows(&{})", literal(&right.schema, &right.rows)?),
        };
        Ok(lines![
            format!(
                "let batches = {}(&dataset, {filter}, {part}).await?;",
                self.route.function()
            ),
            format!("let expected = {expected};"),
            "assert_eq!(sorted(batches.iter().flat_map(rows).collect()), sorted(expected));",
        ])
    }
}
