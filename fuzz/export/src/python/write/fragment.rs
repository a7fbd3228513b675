// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment.
//!
//! pylance has neither `write_columns` nor `write_overlay`. Its users write the file themselves,
//! which gives the same commit, but none of those writers' checks and conversions.

use lance_fuzz_model::base::types::PRIMARY_KEY;

use super::{data, reader, writing};
use crate::python::prelude::*;
use crate::python::refs::root;

pub const COMMIT_OPERATION: &str =
    "ds = lance.LanceDataset.commit(ds, operation, read_version=ds.version)";

const UPDATE: &str = r#"Update(updated_fragments=updated, fields_modified=fields,
    update_mode="rewrite_columns", updated_fragment_offsets=offsets)"#;

pub fn each_fragment(body: &str) -> String {
    block("for fragment in ds.get_fragments()", body)
}

fn committing(operation: &str) -> String {
    format!("operation = LanceOperation.{operation}\n{COMMIT_OPERATION}")
}

/// Binds `lookup`, runs the body on each fragment that the op writes to, and commits.
fn patch(step: &Context, op: &Patch, set_up: &str, body: String, operation: &str) -> Code {
    step.options
        .handled("all_fragments data_storage_version malformed");
    let lookup = answer::lookup(&step.before, op)?;
    let skip = "if not look_up(fragment, lookup):\n    continue";
    Ok(lines![
        format!("lookup = {}", arrow::table(&lookup.schema, &lookup.rows)?),
        set_up,
        each_fragment(&lines![only_if(!op.all_fragments, skip), body]),
        committing(operation),
    ])
}

/// The fields that the op writes.
fn written(step: &Step, op: &Patch) -> Result<Vec<Field>> {
    Ok(op.lookup(&step.before)?.fields.split_off(1))
}

/// A call that writes the table as a data file, where Lance's own writer would do no more.
fn data_file(step: &Step, op: &Patch, table: &str) -> Code {
    let is_converted = |ty: &Type| matches!(ty.class(), Class::Json | Class::Blob);
    let converts = |field: &Field| field.ty.any(&is_converted);
    if written(step, op)?.iter().any(converts) || op.malformed.is_some() || step.must_be_refused() {
        return refuse("pylance has no writer of columns that checks and converts them");
    }
    let (root, version) = (root(step), op.data_storage_version);
    let version = version.unwrap_or(step.before.version);
    Ok(format!("data_file(ds, {root}, {table}, \"{version}\")"))
}

impl ToPython for WriteColumns {
    fn code(&self, step: &Context) -> Code {
        let file = data_file(step, self, "patched(fragment, lookup)")?;
        let group = "LanceOperation.DataReplacementGroup(fragment.fragment_id, file)";
        let body = format!("file = {file}\ngroups.append({group})");
        patch(step, self, "groups = []", body, "DataReplacement(groups)")
    }
}

impl ToPython for UpdateColumns {
    fn code(&self, step: &Context) -> Code {
        let (fields, wide) = (written(step, self)?, Some(Malformed::WideBlob));
        let narrow = &fields[usize::from(self.malformed == wide)..];
        if narrow.iter().any(|field| field.ty == Type::Blob) {
            return refuse("pylance gives every blob a position and a size");
        }
        let arguments = pieces![reader("lookup", self.source_batch_size), text(&self.on)];
        let request = call!("fragment.update_columns", arguments, "with_offsets=True");
        let results = "new, fields, offsets[fragment.fragment_id]";
        let body = format!("{results} = {request}\nupdated.append(new)");
        patch(step, self, "updated, offsets = [], {}", body, UPDATE)
    }
}

impl ToPython for Overlay {
    fn code(&self, step: &Context) -> Code {
        let is_checked = |field: &Field| field.is_marked(PRIMARY_KEY) || has_nullable_struct(field);
        if written(step, self)?.iter().any(is_checked) {
            return refuse("pylance has no write_overlay, which checks the fields");
        }
        let file = data_file(step, self, "values")?;
        let body = lines![
            "found = look_up(fragment, lookup)",
            "values = lookup.remove_column(0).take(list(found.values()))",
            format!("overlay = LanceOperation.DataOverlayFile({file}, list(found))"),
            "groups.append(LanceOperation.DataOverlayGroup(fragment.fragment_id, [overlay]))",
        ];
        Ok(lines![
            "os.environ[\"LANCE_ENABLE_UNSTABLE_DATA_OVERLAY_FILES\"] = \"1\"",
            patch(step, self, "groups = []", body, "DataOverlay(groups)")?,
        ])
    }
}

impl ToPython for FragmentAppend {
    fn code(&self, step: &Context) -> Code {
        let is_one = self.max_rows_per_file.is_none();
        if self.columns != step.before.names() || (is_one && self.files != <_>::default()) {
            return refuse("pylance gives FragmentCreateBuilder no field ids or writer options");
        }
        let request = if is_one {
            let version = self.data_storage_version.unwrap_or(step.before.version);
            step.options.set_file_version(version);
            let arguments = pieces![format!("{}, data", root(step)), step.options.keywords()?];
            let fragment = call!("lance.LanceFragment.create", arguments);
            lines![data(step)?, format!("fragments = [{fragment}]")]
        } else {
            writing(step, "fragments = write_fragments", &["data, ds"])?
        };
        Ok(lines![request, committing("Append(fragments)")])
    }
}

impl ToPython for FragmentDelete {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("by_offset");
        let (filter, by_offset) = (step.filter()?.unwrap_or_default(), boolean(self.by_offset));
        Ok(lines![
            format!("predicate = {}", text(&filter)),
            format!("updated, gone = delete_in_fragments(ds, predicate, by_offset={by_offset})"),
            committing("Delete(updated, gone, predicate)")
        ])
    }
}
