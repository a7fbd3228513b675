// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment. Each binds `operation`, and commits nothing.
//!
//! pylance has neither `write_columns` nor `write_overlay`. Its users write the file themselves,
//! which gives the same commit, but none of those writers' checks and conversions.

use itertools::Itertools;
use lance_fuzz_model::expect::{Misfit, has_nullable_struct};
use lance_fuzz_model::op::fragment::{Flaw, FragmentAddColumn, FragmentDelete, Patch};
use lance_fuzz_model::op::write::Append;
use lance_fuzz_model::types::{Class, Field, PRIMARY_KEY, Type};

use super::{arrow, history, keyword, schema, text, write};
use crate::layout::{call, indent};
use crate::plan::{Outcome, Step};

pub const IMPORTS: &[(&str, &str)] = &[
    ("uuid4", "from uuid import uuid4"),
    ("LanceOperation", "from lance import LanceOperation"),
    ("LanceFileWriter", "from lance.file import LanceFileWriter"),
    ("DataFile", "from lance.fragment import DataFile"),
    (
        "write_fragments",
        "from lance.fragment import write_fragments",
    ),
    ("LanceSchema", "from lance.schema import LanceSchema"),
];

/// Definitions that go before the test, each if its first name occurs there.
pub const HELPERS: &[(&str, &str)] = &[
    ("look_up", LOOK_UP),
    ("patched", PATCHED),
    ("data_file", DATA_FILE),
];

const LOOK_UP: &str = r#"def look_up(fragment, lookup):
    """Where in the lookup each row's key is, by the row's offset."""
    live = fragment.to_table(with_row_address=True)
    found = pc.index_in(live[lookup.column_names[0]], lookup.column(0)).to_pylist()
    offsets = [address % 2**32 for address in live["_rowaddr"].to_pylist()]
    return {offset: at for offset, at in zip(offsets, found) if at is not None}"#;

const PATCHED: &str = r#"def patched(fragment, lookup):
    """Each physical row, from the lookup or as it was. A deleted one is as the first."""
    live, new = fragment.to_table(with_row_address=True), lookup.remove_column(0)
    picks = {it % 2**32: row for row, it in enumerate(live["_rowaddr"].to_pylist())}
    picks.update({it: len(live) + at for it, at in look_up(fragment, lookup).items()})
    both = pa.concat_tables([live.select(new.column_names).cast(new.schema), new])
    first = picks[min(picks)]
    return both.take([picks.get(it, first) for it in range(fragment.physical_rows)])"#;

const DATA_FILE: &str = r#"def data_file(ds, root, table, version):
    name = uuid4().hex + ".lance"
    with LanceFileWriter(f"{root}/data/{name}", version=version) as writer:
        writer.write_batch(table)
    return DataFile.create(ds, name)"#;

fn lookup(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let lookup = op.lookup(&step.before)?;
    let rows = lookup.rows.iter().map(|row| op.staged(row)).collect_vec();
    Ok(format!("lookup = {}", arrow::table(&lookup.fields, &rows)?))
}

fn each_fragment(body: &str) -> String {
    format!("for fragment in ds.get_fragments():\n{}", indent(body))
}

fn each_target(op: &Patch, body: &str) -> String {
    each_fragment(&match op.everywhere {
        true => body.to_owned(),
        false => format!("if not look_up(fragment, lookup):\n    continue\n{body}"),
    })
}

/// A call that writes the table as a data file, where `writer` would do no more than that.
fn data_file(step: &Step, op: &Patch, writer: &str, table: &str) -> Result<String, Misfit> {
    let mut columns = op.lookup(&step.before)?.fields.into_iter().skip(1);
    let is_converted = columns.any(|it| {
        it.ty
            .any(&|ty| matches!(ty.class(), Class::Json | Class::Blob))
    });
    if is_converted || op.flaw.is_some() || matches!(step.outcome, Outcome::MustBeRefused(_)) {
        return Err(Misfit(format!(
            "pylance has no {writer}, which checks and converts what is staged"
        )));
    }
    let version = op.version.unwrap_or(step.before.version);
    let root = history::root(step);
    Ok(format!("data_file(ds, {root}, {table}, \"{version}\")"))
}

pub fn write_columns(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let body = format!(
        "file = {}\ngroups.append(LanceOperation.DataReplacementGroup(fragment.fragment_id, file))",
        data_file(step, op, "write_columns", "patched(fragment, lookup)")?
    );
    Ok(format!(
        "{}\ngroups = []\n{}\noperation = LanceOperation.DataReplacement(groups)",
        lookup(step, op)?,
        each_target(op, &body)
    ))
}

pub fn update_columns(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let narrow = 1 + usize::from(op.flaw == Some(Flaw::WideBlob));
    let fields = op.lookup(&step.before)?.fields;
    if fields[narrow..].iter().any(|it| it.ty == Type::Blob) {
        return Err(Misfit(
            "pylance gives every blob a position and a size".to_owned(),
        ));
    }
    let source = match op.batch_rows {
        Some(size) => format!("lookup.to_reader({size})"),
        None => "lookup".to_owned(),
    };
    let arguments = [source, text(&op.on), "with_offsets=True".to_owned()];
    let body = format!(
        "new, fields, offsets[fragment.fragment_id] = {}\nupdated.append(new)",
        call("fragment.update_columns", arguments)
    );
    Ok(format!(
        "{}\nupdated, offsets = [], {{}}\n{}\noperation = LanceOperation.Update(
    updated_fragments=updated,
    fields_modified=fields,
    update_mode=\"rewrite_columns\",
    updated_fragment_offsets=offsets,
)",
        lookup(step, op)?,
        each_target(op, &body)
    ))
}

pub fn overlay(step: &Step, op: &Patch) -> Result<String, Misfit> {
    let columns = op.lookup(&step.before)?.fields;
    let is_checked = |it: &Field| it.is_marked(PRIMARY_KEY) || has_nullable_struct(it);
    if op.sparse || columns[1..].iter().any(is_checked) {
        return Err(Misfit(
            "pylance has no write_overlay, which covers columns apart and checks their fields"
                .to_owned(),
        ));
    }
    let body = format!(
        "found = look_up(fragment, lookup)
values = lookup.remove_column(0).take(list(found.values()))
overlay = LanceOperation.DataOverlayFile({}, list(found))
groups.append(LanceOperation.DataOverlayGroup(fragment.fragment_id, [overlay]))",
        data_file(step, op, "write_overlay", "values")?
    );
    Ok(format!(
        "os.environ[\"LANCE_ENABLE_UNSTABLE_DATA_OVERLAY_FILES\"] = \"1\"\n\
         {}\ngroups = []\n{}\noperation = LanceOperation.DataOverlay(groups)",
        lookup(step, op)?,
        each_target(op, &body)
    ))
}

pub fn fragment_append(step: &Step, op: &Append) -> Result<String, Misfit> {
    if op.columns != step.before.names() || (op.file_rows.is_none() && op.files != <_>::default()) {
        return Err(Misfit(
            "pylance gives FragmentCreateBuilder neither field ids nor writer options".to_owned(),
        ));
    }
    let version = write::version(op.version.or(Some(step.before.version)));
    let arguments = [format!("{}, data", history::root(step))]
        .into_iter()
        .chain(version);
    let fragment = call("lance.LanceFragment.create", arguments);
    let request = match op.file_rows {
        None => format!("fragments = [{fragment}]"),
        Some(_) => {
            let arguments = ["data, ds".to_owned()].into_iter();
            let options = write::options(op.file_rows, &op.files).chain(write::version(op.version));
            call("fragments = write_fragments", arguments.chain(options))
        }
    };
    let request = write::with_data(step, &request)?;
    Ok(format!(
        "{request}\noperation = LanceOperation.Append(fragments)"
    ))
}

pub fn fragment_delete(step: &Step, op: &FragmentDelete) -> Result<String, Misfit> {
    let request = match op.by_offset {
        true => {
            "found = fragment.to_table(columns=[], filter=predicate, with_row_address=True)
if not found:
    continue
rest = fragment.delete_rows(it % 2**32 for it in found[\"_rowaddr\"].to_pylist())"
        }
        false => "rest = fragment.delete(predicate)",
    };
    let body = format!(
        "{request}
if rest is None:
    gone.append(fragment.fragment_id)
elif rest.num_deletions > fragment.num_deletions:
    updated.append(rest)"
    );
    Ok(format!(
        "predicate = {}\nupdated, gone = [], []\n{}\n\
         operation = LanceOperation.Delete(updated, gone, predicate)",
        text(&step.filter()?.unwrap_or_default()),
        each_fragment(&body)
    ))
}

pub fn fragment_add_column(step: &Step, op: &FragmentAddColumn) -> Result<String, Misfit> {
    if op.sql.is_none() {
        return Err(Misfit(
            "pylance adds no all-NULL column to a fragment".to_owned(),
        ));
    }
    let arguments = [schema::definition(step, &op.whole())?].into_iter();
    let request = call(
        "new, schema = fragment.merge_columns",
        arguments.chain(keyword("batch_size", op.batch_rows)),
    );
    let renumbering = match op.renumbered {
        true => {
            "# Arrow keeps no field ids.\nschema = LanceSchema.from_pyarrow(schema.to_pyarrow())\n"
        }
        false => "",
    };
    Ok(format!(
        "fragments = []\n{}\n{renumbering}operation = LanceOperation.Merge(fragments, schema)",
        each_fragment(&format!("{request}\nfragments.append(new)"))
    ))
}
