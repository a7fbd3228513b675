// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment. Each binds `transaction`, and commits nothing.

mod patch;

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::fragment::{FragmentAddColumn, FragmentDelete};
use lance_fuzz_model::op::write::Append;
use lance_fuzz_model::types::Name;

pub use self::patch::{HELPERS, overlay, update_columns, write_columns};
use super::{schema, text, write};
use crate::layout::{group, indent};
use crate::plan::Step;

pub const IMPORTS: &[(&str, &str)] = &[
    ("std::collections", "BTreeMap"),
    ("arrow::array", "as_binary=AsArray as_struct=AsArray"),
    (
        "arrow::compute",
        "filter_record_batch interleave is_not_null take_record_batch",
    ),
    ("lance::dataset::fragment::write", "FragmentCreateBuilder"),
    (
        "lance::dataset::transaction",
        "Operation Transaction UpdateMode UpdatedFragmentOffsets",
    ),
];

fn transaction(operation: &str) -> String {
    format!(
        "let operation = Operation::{operation};\n\
         let transaction = Transaction::new(dataset.version().version, operation, None);"
    )
}

/// Binds `schema` to the dataset's own fields of these names, with their ids.
fn own_fields(names: &[Name]) -> String {
    format!(
        "let mut schema = dataset.schema().clone();\n\
         let field = |name: &str| schema.fields.iter().find(|it| it.name == name).unwrap().clone();\n\
         schema.fields = {};",
        group("[", names.iter().map(|it| text(it)), "].map(field).into()")
    )
}

fn each_fragment(body: &str) -> String {
    format!(
        "for fragment in dataset.get_fragments() {{\n{}\n}}",
        indent(body)
    )
}

pub fn fragment_append(step: &Step, op: &Append) -> Result<String, Misfit> {
    let version = write::version(op.version.unwrap_or(step.before.version));
    let options = [vec![version], write::options(op.file_rows, &op.files)].concat();
    let fragments = match op.file_rows {
        Some(_) => "builder.write_fragments(reader).await?",
        None => "vec![builder.write(reader, None).await?]",
    };
    Ok(format!(
        "{}\n{}\n{}\n\
         let builder = FragmentCreateBuilder::new(dataset.uri()).schema(&schema).write_params(&params);\n\
         let fragments = {fragments};\n{}",
        write::reader(step)?,
        write::params(options),
        own_fields(&op.columns),
        transaction("Append { fragments }")
    ))
}

pub fn fragment_delete(step: &Step, op: &FragmentDelete) -> Result<String, Misfit> {
    let request = match op.by_offset {
        true => {
            "let mut scanner = fragment.scan();
scanner.with_row_address().filter(&predicate)?.project::<&str>(&[])?;
let found = scanner.try_into_batch().await?;
if found.num_rows() == 0 {
    continue;
}
let addresses = found[\"_rowaddr\"].as_primitive::<UInt64Type>().values();
let rest = fragment.extend_deletions(addresses.iter().map(|it| *it as u32)).await?;"
        }
        false => "let rest = fragment.delete(&predicate).await?;",
    };
    let body = format!(
        "let old = fragment.metadata().clone();
{request}
match rest {{
    None => deleted_fragment_ids.push(old.id),
    Some(rest) if *rest.metadata() != old => updated_fragments.push(rest.into()),
    Some(_) => {{}}
}}"
    );
    Ok(format!(
        "let predicate = {}.to_owned();\n\
         let (mut updated_fragments, mut deleted_fragment_ids) = (Vec::new(), Vec::new());\n{}\n{}",
        text(&step.filter()?.unwrap_or_default()),
        each_fragment(&body),
        transaction("Delete { updated_fragments, deleted_fragment_ids, predicate }")
    ))
}

pub fn fragment_add_column(step: &Step, op: &FragmentAddColumn) -> Result<String, Misfit> {
    let body = format!(
        "{}\nlet (fragment, wider) = fragment.add_columns(transform, None, {:?}).await?;\n\
         fragments.push(fragment);\nschema = wider;",
        schema::transform(step, &op.whole())?,
        op.batch_rows
    );
    let renumbering = match op.renumbered {
        true => "// Arrow keeps no field ids.\nschema = (&Schema::from(&schema)).try_into()?;\n",
        false => "",
    };
    Ok(format!(
        "let (mut fragments, mut schema) = (Vec::new(), dataset.schema().clone());\n{}\n{renumbering}{}",
        each_fragment(&body),
        transaction(&format!(
            "Merge {{ fragments, schema, preserves_nullability: {} }}",
            op.preserves_nullability()
        ))
    ))
}
