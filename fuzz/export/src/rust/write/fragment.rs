// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Writes that are made fragment by fragment: appends, deletes, replacements, joins and overlays.

use super::{params, reader};
use crate::rust::commit::BUILDER;
use crate::rust::prelude::*;

const DELETE_BY_OFFSET: &str = r#"let mut scanner = fragment.scan();
scanner.with_row_address().filter(&predicate)?.project::<&str>(&[])?;
let found = scanner.try_into_batch().await?;
if found.num_rows() == 0 {
    continue;
}
let addresses = found["_rowaddr"].as_primitive::<UInt64Type>().values();
let rest = fragment.extend_deletions(addresses.iter().map(|address| *address as u32)).await?;"#;

const SORT_DELETED: &str = "match rest {
    None => deleted_fragment_ids.push(old.id),
    Some(rest) if *rest.metadata() != old => updated_fragments.push(rest.into()),
    Some(_) => {}
}";

const UPDATE_FIELDS: &str = "removed_fragment_ids: vec![],
updated_fragments,
new_fragments: vec![],
fields_modified: modified.into_iter().collect(),
compacted_sstables: vec![],
fields_for_preserving_frag_bitmap: vec![],
update_mode: Some(UpdateMode::RewriteColumns),
inserted_rows_filter: None,
updated_fragment_offsets: Some(UpdatedFragmentOffsets(offsets)),";

/// Binds `transaction`, and commits it unless the op is staged.
pub fn transaction(step: &Context, operation: &str) -> String {
    let commit = format!("dataset = {BUILDER}.execute(transaction).await?;");
    lines![
        format!("let operation = Operation::{operation};"),
        "let transaction = Transaction::new(dataset.version().version, operation, None);",
        only_if(step.phase == Phase::Whole, commit),
    ]
}

pub fn each_fragment(body: &str) -> String {
    block("for fragment in dataset.get_fragments()", body)
}

impl ToRust for FragmentAppend {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let version = self.data_storage_version.unwrap_or(step.before.version);
        step.options.set_file_version(version);
        let (builder, columns) = ("FragmentCreateBuilder::new(dataset.uri())", &self.columns);
        Ok(lines![
            reader(step)?,
            params(step, "")?,
            format!("let schema = own_fields(&dataset, &{});", texts(columns)),
            format!("let builder = {builder}.schema(&schema).write_params(&params);"),
            match self.max_rows_per_file {
                Some(_) => "let fragments = builder.write_fragments(reader).await?;",
                None => "let fragments = vec![builder.write(reader, None).await?];",
            },
            transaction(step, "Append { fragments }"),
        ])
    }
}

impl ToRust for FragmentDelete {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("by_offset");
        let request = match self.by_offset {
            true => DELETE_BY_OFFSET,
            false => "let rest = fragment.delete(&predicate).await?;",
        };
        let old = "let old = fragment.metadata().clone();";
        let filter = text(&step.filter()?.unwrap_or_default());
        let operation = "Delete { updated_fragments, deleted_fragment_ids, predicate }";
        Ok(lines![
            format!("let predicate = {filter}.to_owned();"),
            "let (mut updated_fragments, mut deleted_fragment_ids) = (Vec::new(), Vec::new());",
            each_fragment(&lines![old, request, SORT_DELETED]),
            transaction(step, operation),
        ])
    }
}

/// Binds `lookup`, runs the body on each fragment, and makes the transaction.
fn patch(step: &Context, op: &Patch, set_up: String, body: String, operation: &str) -> Code {
    step.options.handled("all_fragments malformed");
    let lookup = answer::lookup(&step.before, op)?;
    let batch = arrow::batch(&lookup.schema, &lookup.rows)?;
    let lookup = match op.malformed {
        Some(Malformed::WideBlob) => format!("let lookup = with_wide_blob({batch})?;"),
        _ => format!("let lookup = {batch};"),
    };
    let (each, transaction) = (each_fragment(&body), transaction(step, operation));
    Ok(lines![lookup, set_up, each, transaction])
}

/// Binds `schema` to the fields that are written.
fn schema(op: &Patch) -> String {
    let metadata = "schema.fields[0].metadata = lookup.schema().field(1).metadata().clone();";
    let spoil = match op.malformed {
        Some(Malformed::NullableSchema) => "schema.fields[0].nullable = true;",
        Some(Malformed::Metadata(_)) => metadata,
        _ => "",
    };
    let (mutable, columns) = (only_if(!spoil.is_empty(), "mut "), texts(&op.columns));
    let own = format!("let {mutable}schema = own_fields(&dataset, &{columns});");
    lines![own, spoil]
}

/// Binds `live` to the fragment's rows, and passes over a fragment that has none of the keys.
fn read(step: &Step, op: &Patch) -> String {
    let blobs = only_if(step.before.has_blobs(), BLOBS_AS_BYTES);
    let skip = "\nif look_up(&live, &lookup).is_empty() {\n    continue;\n}";
    let skip = only_if(!op.all_fragments, skip);
    format!("let live = fragment.scan(){blobs}.with_row_address().try_into_batch().await?;{skip}")
}

fn batches(op: &Patch, batch: &str) -> String {
    match op.source_batch_size {
        Some(size) => format!("slices(&{batch}, {size})"),
        None => format!("[{batch}.clone()]"),
    }
}

impl ToRust for WriteColumns {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("data_storage_version in_parts");
        let old = try_map(&self.columns, |name| {
            let column = format!("live[{}]", text(name));
            Ok(match step.before.field(name)?.ty {
                Type::Blob => format!("blobs(&Vec::from_iter({column}.as_binary::<i64>()))?"),
                _ => format!("{column}.clone()"),
            })
        })?;
        let length = match self.malformed {
            Some(Malformed::Short) => "fragment.physical_rows().await? - 1",
            Some(Malformed::Long) => "fragment.physical_rows().await? + 1",
            _ => "fragment.physical_rows().await?",
        };
        let resolved = |version| format!("LanceFileVersion::{version:?}.resolve()");
        let request = match self.data_storage_version.map(resolved) {
            Some(version) => &format!("write_column_with_version(data, &schema, {version})"),
            None => "write_columns(data, &schema)",
        };
        let batches = batches(self, "values");
        let body = lines![
            format!("{}\nlet old = {};", read(step, self), list(old)),
            format!("let values = patched(&live, &old, &lookup, {length})?;"),
            match self.in_parts {
                true => format!(
                    "let file = write_in_parts(&fragment, &{}, {batches});",
                    texts(&self.columns)
                ),
                false => lines![
                    format!("let data = futures::stream::iter({batches}.into_iter().map(Ok));"),
                    format!("let file = fragment.{request};"),
                ],
            },
            "replacements.push(file.await?);",
        ];
        let set_up = lines![
            only_if(!self.in_parts, schema(self)),
            "let mut replacements = Vec::new();"
        ];
        let change = only_if(step.before.release.has_api_of_15(), ", data_change: true");
        let operation = format!("DataReplacement {{ replacements{change} }}");
        patch(step, self, set_up, body, &operation)
    }
}

impl ToRust for UpdateColumns {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let (on, batches) = (text(&self.on), batches(self, "lookup"));
        let request = format!("update_columns_with_offsets(reader, {on}, {on})");
        let body = lines![
            only_if(!self.all_fragments, read(step, self)),
            format!("let batches = {batches}.into_iter().map(Ok);"),
            "let reader = RecordBatchIterator::new(batches, lookup.schema());",
            format!("let result = fragment.clone().{request}.await?;"),
            "offsets.insert(result.fragment.id, result.matched_offsets);",
            "modified.extend(result.fields_modified);\nupdated_fragments.push(result.fragment);",
        ];
        let set_up = lines![
            "let (mut updated_fragments, mut offsets) = (Vec::new(), HashMap::new());",
            "let mut modified = BTreeSet::new();",
        ];
        let dir_id = only_if(step.before.release.has_api_of_15(), "mem_wal_dir_id: None,");
        let operation = block("Update", &lines![UPDATE_FIELDS, dir_id]);
        patch(step, self, set_up, body, &operation)
    }
}

impl ToRust for Overlay {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("sparse");
        let end = "let end = (fragment.id() << 32) + fragment.physical_rows().await?;";
        let spoil = match self.malformed {
            Some(Malformed::Long) => &lines![end, "found.push((end as u64, found[0].1));"],
            Some(Malformed::Falling) => "found.reverse();",
            _ => "",
        };
        let each = format!("for batch in {}", batches(self, "values"));
        let mut writes = block(&each, "writer.write_batch(&batch).await?;");
        if self.sparse {
            let column = "let values = values.project(&[0, column])?;\n\
                let values = filter_record_batch(&values, &is_not_null(values.column(1))?)?;";
            let body = lines![column, writes];
            writes = block("for column in 1..values.num_columns()", &body);
        }
        let mutable = only_if(!spoil.is_empty(), "mut ");
        let body = lines![
            read(step, self),
            format!("let {mutable}found = look_up(&live, &lookup);"),
            spoil,
            "let values = addressed(&lookup, &found)?;",
            "let mut writer = fragment.write_overlay(&schema).await?;",
            format!("{writes}\ngroups.extend(writer.finish().await?);"),
        ];
        let set_up = lines![schema(self), "let mut groups = Vec::new();"];
        patch(step, self, set_up, body, "DataOverlay { groups }")
    }
}
