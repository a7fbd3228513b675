// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that write rows.

mod fragment;

pub use self::fragment::{COMMIT_OPERATION, each_fragment};
use super::prelude::*;
use crate::layout::WIDTH;

const WRITE: &str = "ds = lance.write_dataset";

/// Binds the op's rows to `data`.
pub fn data(step: &Step) -> Code {
    Ok(format!("data = {}", arrow::concatenated(&step.source()?)?))
}

/// The table, in batches of this size if there is one.
pub fn reader(table: &str, size: Option<u32>) -> String {
    size.map_or(table.into(), |size| format!("{table}.to_reader({size})"))
}

/// Binds `data`, and calls the function with these arguments and the step's options.
fn writing(step: &Context, function: &str, arguments: &[&str]) -> Code {
    let request = call!(function, arguments.to_vec(), step.options.keywords()?);
    Ok(lines![data(step)?, request])
}

/// Makes the request, and asserts the numbers of rows that it reports under `key`.
fn counted(step: &Step, request: String, key: fn(&str) -> String) -> String {
    // pylance does not report skipped duplicates.
    let counts = step.counts.iter().filter(|(name, _)| *name != "skipped");
    let assertions = counts.map(|(name, rows)| {
        let count = format!("stats[\"{}\"]", key(name));
        let test = within(&count, rows.start(), rows.end());
        format!("\nassert {test}, stats")
    });
    match assertions.collect::<String>() {
        none if none.is_empty() => request,
        assertions => format!("stats = {request}{assertions}"),
    }
}

impl ToPython for Create {
    fn code(&self, step: &Context) -> Code {
        step.add_settings();
        writing(step, WRITE, &["data", "uri"])
    }
}

impl ToPython for Recreate {
    fn code(&self, step: &Context) -> Code {
        step.add_settings();
        let remove = "session = ds.session()\nshutil.rmtree(ds.uri.removeprefix(\"file://\"))";
        Ok(lines![
            remove,
            writing(step, "lance.write_dataset", &["data", "uri"])?,
            "ds = lance.dataset(uri, session=session)"
        ])
    }
}

impl ToPython for Overwrite {
    fn code(&self, step: &Context) -> Code {
        writing(step, WRITE, &["data, ds, mode=\"overwrite\""])
    }
}

impl ToPython for ChangeFileVersion {
    fn code(&self, step: &Context) -> Code {
        step.options.set_file_version(self.data_storage_version);
        let arguments = "ds.to_table(), ds, mode=\"overwrite\"";
        Ok(call!(WRITE, arguments, step.options.keywords()?))
    }
}

impl ToPython for Append {
    fn code(&self, step: &Context) -> Code {
        writing(step, "ds.insert", &["data"])
    }
}

impl ToPython for Delete {
    fn code(&self, step: &Context) -> Code {
        let filter = step.filter()?.as_deref().map(text);
        let request = call!("ds.delete", filter, step.limiting_retries().keywords()?);
        Ok(counted(step, request, |name| format!("num_{name}_rows")))
    }
}

impl ToPython for Truncate {
    fn code(&self, _: &Context) -> Code {
        Ok("ds.truncate_table()".into())
    }
}

impl ToPython for Update {
    fn code(&self, step: &Context) -> Code {
        let assignments = step.assignments(self)?.into_iter();
        let assignments = dict(assignments.map(|(name, sql)| entry(name, text(&sql))));
        let filter = keyword("where", step.filter()?.as_deref().map(text));
        let options = step.limiting_retries().keywords()?;
        let request = call!("ds.update", assignments, filter, options);
        Ok(counted(step, request, |name| format!("num_rows_{name}")))
    }
}

impl ToPython for MergeInsert {
    fn code(&self, step: &Context) -> Code {
        let schema = &step.before.schema;
        let matched = match &self.when_matched {
            Matched::DoNothing => None,
            Matched::UpdateAll => Some(("update_all", String::new())),
            Matched::UpdateIf(test) => Some(("update_all", text(&sql::condition(test, schema)?))),
            Matched::Delete => Some(("delete", String::new())),
            Matched::Fail => Some(("fail", String::new())),
        };
        let by_source = match &self.when_not_matched_by_source {
            BySource::Keep => None,
            BySource::Delete => Some(String::new()),
            BySource::DeleteIf(filter) => Some(text(&sql::predicate(filter, schema, "")?)),
        };
        let on = only_if(!self.by_primary_key, texts(&self.on));
        let inserts = self.when_not_matched.is_insert_all();
        let options = step.limiting_retries().handled("by_primary_key analyzed");
        let chain = pieces![
            call!("ds.merge_insert", on),
            matched.map(|(action, test)| format!(".when_matched_{action}({test})")),
            only_if(inserts, ".when_not_matched_insert_all()"),
            by_source.map(|filter| format!(".when_not_matched_by_source_delete({filter})")),
            options.builder_calls()?,
            ".execute(data)",
        ];
        let request = match chain.concat() {
            flat if flat.len() <= WIDTH => flat,
            _ => format!("(\n{}\n)", indent(&chain.join("\n"))),
        };
        let (job, rest) = request.rsplit_once(".execute(").unwrap_or_default();
        let analysis = only_if(self.analyzed, format!("{job}.analyze_plan({rest}"));
        let request = lines![
            analysis,
            counted(step, request, |name| format!("num_{name}_rows"))
        ];
        let empty = only_if(self.rows.is_empty(), "data = one_empty_batch(data.schema)");
        Ok(lines![data(step)?, empty, request])
    }
}

impl ToPython for BlobsVia {
    fn code(&self, step: &Context) -> Code {
        if !matches!(self.writer, BlobWriter::Sidecars | BlobWriter::ExternalBase) {
            return refuse("pylance can neither freeze a memtable nor write a data file in parts");
        }
        step.options.handled("compact bytes_per_read");
        let number = |size: Option<u32>| size.map_or("None".to_owned(), |size| size.to_string());
        let sizes = self.sizes.iter().map(|size| number(size.map(u32::from)));
        Ok(lines![
            "folder = tempfile.TemporaryDirectory()",
            call!("blobs = counting_blobs", list(sizes)),
            format!("other = {}(folder.name, blobs)", self.function()),
            call!(
                "found = blobs_in",
                "other",
                boolean(self.compact),
                number(self.bytes_per_read)
            ),
            "assert found == blobs, found",
        ])
    }
}
