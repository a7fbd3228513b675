// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Puts the imports and helpers that some code needs before it. They come from the Python files here.

use super::prelude::*;
use crate::helpers;

const SOURCE: &str = include_str!("helpers.py");
const OWN_TABLES: &str = include_str!("own_tables.py");

/// The groups of imports, each with those whose name is wanted.
pub fn imports(is_wanted: impl Fn(&str) -> bool) -> String {
    let is_needed = |line: &&str| {
        let is_import = line.starts_with("import ") || line.starts_with("from ");
        is_import && line.rsplit(' ').next().is_some_and(&is_wanted)
    };
    let groups = SOURCE.split("\n\n");
    let groups = groups.map(|group| group.lines().filter(is_needed).join("\n"));
    pieces![groups.collect_vec()].join("\n\n")
}

pub fn definitions() -> Vec<String> {
    let items = [SOURCE, OWN_TABLES].map(|file| file.trim_end().split("\n\n\n").skip(1));
    items.into_iter().flatten().map(str::to_owned).collect()
}

pub fn has_times(table: &Table) -> bool {
    let mut fields = table.schema.iter();
    fields.any(|field| field.ty.any(&|ty| ty.class() == Class::Temporal))
}

/// The definitions, with the simplest `rows` that serves the plan.
fn definitions_for(plan: &Plan) -> Vec<String> {
    let readings = plan.steps.iter().flat_map(|step| &step.audit.readings);
    let tables = plan.steps.iter().map(|step| &step.after);
    let tables = tables.chain(readings.map(|reading| &reading.table));
    let mut tables = tables.flat_map(|table| table.ancestry());
    let mut items = definitions();
    let needs_times = tables.any(|table| has_times(table));
    items.retain(|item| !needs_times || helpers::name(item) != "rows");
    for item in &mut items {
        if needs_times {
            *item = item.replace("def rows_with_times", "def rows");
        }
        if !plan.validates_arrays {
            *item = item.replace("    table.validate(full=True)\n", "");
        }
    }
    items
}

/// A module that ends with these blocks of code.
pub fn around(plan: &Plan, blocks: Vec<String>) -> String {
    let env = plan.settings.env.iter();
    let mut env = env.map(|(name, value)| format!("os.environ[{}] = {}", text(name), text(value)));
    let helpers = helpers::used(&definitions_for(plan), &blocks.join("\n"));
    let code = pieces![env.join("\n"), helpers, blocks].join("\n\n\n");
    let about = plan.title.iter().chain(&plan.upstream);
    let about = about.map(|line| escape(line)).join("\n\n");
    let end = only_if(plan.upstream.is_some(), "\n");
    let docstring = format!("\"\"\"{about}{end}\"\"\"\n\n");
    let docstring = only_if(plan.title.is_some(), docstring);
    let words = words(&code);
    let imports = imports(|name| words.contains(name));
    format!("{docstring}{imports}\n\n\n{code}\n")
}
