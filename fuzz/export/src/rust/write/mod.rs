// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that write rows. When staged, each binds `transaction`, or `done` which holds one.

mod fragment;

pub use self::fragment::{each_fragment, transaction};
use super::prelude::*;
use super::{commit, declaration};

const READER: &str = "let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);";
const OVERWRITE: &str =
    "dataset = Dataset::write(reader, Arc::new(dataset.clone()), Some(params)).await?;";
const STAGE_INSERT: &str = "let transaction = InsertBuilder::new(Arc::new(dataset.clone()))
    .with_params(&params)\n    .execute_uncommitted(batches)\n    .await?;";

/// Binds the op's rows to `batches`.
pub fn batches(step: &Step) -> Code {
    let source = step.source()?;
    let batches = try_map(&source.batches, |batch| arrow::batch_of(&source, batch))?;
    Ok(match &batches[..] {
        [batch] => format!("let batches = vec![{batch}];"),
        _ => group("let batches = vec![", batches, "];"),
    })
}

/// Binds the op's rows to `reader`.
pub fn reader(step: &Step) -> Code {
    let schema = "let schema = batches[0].schema();";
    Ok(lines![batches(step)?, schema, READER])
}

/// Binds `params` to the step's options, and to this `WriteMode` unless it is empty.
pub fn params(step: &Context, mode: &str) -> Code {
    let creates = matches!(step.op, Op::Create(_) | Op::Recreate(_));
    let has_handler = creates && step.model.settings.external_manifest_store;
    let pages = step.options.split_off("data_cache_bytes max_page_bytes");
    let pages = Some(pages.struct_fields()?).filter(|fields| !fields.is_empty());
    let writer = pages.map(|fields| with_defaults("FileWriterOptions", fields));
    let fields = pieces![
        only_if(!mode.is_empty(), format!("mode: WriteMode::{mode}")),
        only_if(has_handler, "commit_handler: Some(handler.clone())"),
        only_if(
            matches!(step.op, Op::Recreate(_)),
            "session: Some(dataset.session())"
        ),
        step.options.struct_fields()?,
        writer.map(|writer| format!("file_writer_options: Some({writer})")),
    ];
    let params = with_defaults("WriteParams", fields);
    Ok(format!("let params = {params};"))
}

/// The assertions of the reported counts, each of which is the expression that `field` gives.
fn counts(step: &Step, field: fn(&str) -> String) -> Vec<String> {
    let counts = step.counts.iter().map(|(name, rows)| (field(name), rows));
    let assertions = counts.map(|(count, rows)| match rows.start() == rows.end() {
        true => format!("assert_eq!({count}, {});", rows.start()),
        false => format!("assert!(({rows:?}).contains(&{count}));"),
    });
    assertions.collect()
}

impl ToRust for Create {
    const USAGE: Usage = Usage::DECLARED;
    fn code(&self, step: &Context) -> Code {
        step.add_settings();
        let write = "Dataset::write(reader, uri, Some(params)).await";
        let request = match &step.outcome {
            Outcome::MayEndHere(errors) => lines![
                format!("let result = {write};\n{}", if_refused(errors, true)),
                declaration(step, "result?"),
            ],
            _ => declaration(step, &format!("{write}?")),
        };
        let wrap = commit::wrapping(step.plan);
        Ok(lines![reader(step)?, params(step, "")?, request, wrap])
    }
}

impl ToRust for Recreate {
    const USAGE: Usage = Usage::MUTABLE.by_uri();

    fn code(&self, step: &Context) -> Code {
        step.add_settings();
        let has_handler = step.model.settings.external_manifest_store;
        Ok(lines![
            "let root = dataset.branch_location().path;",
            "dataset.object_store(None).await?.remove_dir_all(root).await?;",
            only_if(has_handler, "let handler = external_handler();"),
            reader(step)?,
            params(step, "")?,
            "dataset = Dataset::write(reader, uri, Some(params)).await?;",
            commit::wrapping(step.plan),
        ])
    }
}

impl ToRust for Overwrite {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        Ok(match step.phase {
            Phase::Stage => lines![batches(step)?, params(step, "Overwrite")?, STAGE_INSERT],
            _ => lines![reader(step)?, params(step, "Overwrite")?, OVERWRITE],
        })
    }
}

impl ToRust for ChangeFileVersion {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        step.options.set_file_version(self.data_storage_version);
        Ok(lines![
            "let batches: Vec<_> = dataset.scan().try_into_stream().await?.try_collect().await?;",
            "let schema = Arc::new(Schema::from(dataset.schema()));",
            lines![READER, params(step, "Overwrite")?, OVERWRITE],
        ])
    }
}

impl ToRust for Append {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let append = |params| format!("dataset.append(reader, {params}).await?;");
        Ok(match step.phase {
            Phase::Stage => lines![batches(step)?, params(step, "Append")?, STAGE_INSERT],
            _ if step.options.names().is_empty() => lines![reader(step)?, append("None")],
            _ => lines![reader(step)?, params(step, "")?, append("Some(params)")],
        })
    }
}

impl ToRust for Delete {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let filter = text(&step.filter()?.unwrap_or_default());
        let builder = format!("let done = DeleteBuilder::new(Arc::new(dataset.clone()), {filter})");
        let counts = counts(step, |name| format!("result.num_{name}_rows"));
        let binding = only_if(!counts.is_empty(), "let result = ");
        Ok(match step.phase {
            Phase::Stage => chained!(builder, ".execute_uncommitted()", ".await?;"),
            _ => lines![format!("{binding}dataset.delete({filter}).await?;"), counts],
        })
    }
}

impl ToRust for Truncate {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, _: &Context) -> Code {
        Ok("dataset.truncate_table().await?;".into())
    }
}

impl ToRust for Update {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let set = |(name, sql): (&Name, String)| format!(".set({}, {})?", text(name), text(&sql));
        let request = chained!(
            "let result = UpdateBuilder::new(Arc::new(dataset.clone()))",
            (step.filter()?).map(|sql| format!(".update_where({})?", text(&sql))),
            step.assignments(self)?.into_iter().map(set).collect_vec(),
            step.limiting_retries().calls("")?,
            ".build()?\n.execute()\n.await?;",
        );
        let counts = counts(step, |name| format!("result.rows_{name}"));
        let handle = "dataset = Arc::unwrap_or_clone(result.new_dataset);";
        Ok(lines![request, counts, handle])
    }
}

impl ToRust for MergeInsert {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        merge(step, self, "")
    }
}

/// A merge, with one more call on its builder.
pub fn merge(step: &Context, op: &MergeInsert, more: &str) -> Code {
    let (schema, not_matched) = (&step.before.schema, op.when_not_matched);
    let matched = match &op.when_matched {
        Matched::UpdateIf(test) => format!("UpdateIf({})", owned(&sql::condition(test, schema)?)),
        same_name => format!("{same_name:?}"),
    };
    let by_source = match &op.when_not_matched_by_source {
        BySource::Keep => None,
        BySource::Delete => Some("Delete".to_owned()),
        BySource::DeleteIf(filter) => {
            let filter = text(&sql::predicate(filter, schema, "")?);
            Some(format!("delete_if(&dataset, {filter})?"))
        }
    };
    let on = strings(if op.by_primary_key { &[] } else { &op.on[..] });
    let job = chained!(
        format!("let job = MergeInsertBuilder::try_new(Arc::new(dataset.clone()), {on})?"),
        format!(".when_matched(WhenMatched::{matched})"),
        format!(".when_not_matched(WhenNotMatched::{not_matched:?})"),
        by_source.map(|how| format!(".when_not_matched_by_source(WhenNotMatchedBySource::{how})")),
        step.options.handled("by_primary_key analyzed").calls("")?,
        lines![more, ".try_build()?;"],
    );
    let job = lines![
        job,
        only_if(
            op.analyzed,
            "job.analyze_plan_batches(batches.clone()).await?;"
        )
    ];
    if step.phase == Phase::Stage {
        let stage = "let done = job.execute_uncommitted_batches(batches).await?;";
        return Ok(lines![batches(step)?, job, stage]);
    }
    let counts = counts(step, |name| match name {
        "skipped" => "stats.num_skipped_duplicates".to_owned(),
        _ => format!("stats.num_{name}_rows"),
    });
    let stats = if counts.is_empty() { "_" } else { "stats" };
    let request = format!("let (merged, {stats}) = job.execute_batches(batches).await?;");
    let handle = "dataset = Arc::unwrap_or_clone(merged);";
    Ok(lines![batches(step)?, job, request, counts, handle])
}

impl ToRust for BlobsVia {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("compact bytes_per_read");
        let bytes = "|size| (nth..nth + size).map(|at| (at % 251) as u8).collect()";
        let read = format!(
            "blobs_in(written.tables, {}, {:?}).await?",
            self.compact, self.bytes_per_read
        );
        Ok(apart(&lines![
            format!("let sizes: &[Option<usize>] = &{:?};", self.sizes),
            format!("let blob = |(nth, size): (usize, &Option<usize>)| size.map({bytes});"),
            "let values = Vec::from_iter(sizes.iter().enumerate().map(blob));",
            "let folder = TempStrDir::default();",
            format!(
                "let written = {}(folder.as_str(), &values).await?;",
                self.function()
            ),
            "for (nth, described) in written.described {",
            "assert_eq!(described, [sizes[nth].unwrap_or(0) as u64]);",
            "}",
            format!("assert_eq!({read}, values);"),
        ]))
    }
}
