// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Scans and counts, each with the assertion of its answer.

mod lineage;
mod query;
mod take;

use lance_fuzz_model::eval::predicate::Predicate;
use lance_fuzz_model::state::table::passing;

use super::prelude::*;
use super::{op_code, refs};
use crate::answer::Page;

fn columns(names: &[Name]) -> Option<String> {
    keyword("columns", (!names.is_empty()).then(|| texts(names)))
}

pub fn filter(step: &Step) -> Result<Option<String>> {
    if let Op::Scan(Scan {
        filter: Some(filter),
        substrait: Some(producer),
        ..
    }) = &step.op
    {
        return match producer {
            Producer::Pyarrow => Ok(keyword("filter", Some(expression(filter, &step.before)?))),
            Producer::Spark => refuse("pylance sends only pyarrow's Substrait"),
        };
    }
    Ok(keyword("filter", step.filter()?.as_deref().map(text)))
}

/// The filter as an expression of pyarrow, which pylance sends as Substrait.
fn expression(filter: &Predicate, table: &Table) -> Code {
    use Predicate::*;
    let mut operands = try_map(filter.branches(), |branch| expression(branch, table))?;
    if let Some((column, values)) = filter.leaf() {
        let ty = &table.field(column)?.ty;
        operands.push(call!("pc.field", text(column)));
        for value in values {
            operands.push(call!(
                "pa.scalar",
                arrow::value(&ty.admit(value)?, ty),
                arrow::data_type(ty)?
            ));
        }
    }
    let sign = match filter {
        IsNull(_) => return Ok(format!("{}.is_null()", operands[0])),
        Not(_) => return Ok(format!("~{}", operands[0])),
        Eq(..) => " == ",
        Ne(..) => " != ",
        Lt(..) => " < ",
        Le(..) => " <= ",
        Gt(..) => " > ",
        Ge(..) => " >= ",
        And(..) => " & ",
        Or(..) => " | ",
        _ => return refuse("pyarrow has no such expression"),
    };
    Ok(format!("({})", operands.join(sign)))
}

pub fn prefilter(step: &Step) -> Option<String> {
    keyword("prefilter", step.op.filter().map(|_| "True"))
}

pub fn index_switch(step: &Step) -> String {
    only_if(step.is_asked_twice, "use_scalar_index=use_index")
}

/// The code once, or without indices and then with them.
pub fn either_way(step: &Step, code: String) -> String {
    match step.is_asked_twice {
        true => block("for use_index in (False, True)", &code),
        false => code,
    }
}

/// A call that scans, and returns blobs as their bytes.
pub fn scanning(step: &Step, function: &str, arguments: Vec<String>) -> String {
    let has_blobs = step.before.has_blobs() && !function.ends_with("count_rows");
    call!(function, arguments, only_if(has_blobs, BLOBS_AS_BYTES))
}

/// Binds `actual` to a call with the step's filter, and goes on with `then` on the same line.
/// It all runs with and without indices if need be.
pub fn ask(step: &Step, method: &str, arguments: Vec<String>, then: &str) -> Code {
    let arguments = pieces![arguments, filter(step)?, index_switch(step)];
    let scan = scanning(step, &format!("actual = ds.{method}"), arguments);
    let explain = format!("{}.explain_plan(True)", call!("ds.scanner", filter(step)?));
    let code = lines![format!("{scan}{then}"), only_if(step.is_explained, explain)];
    Ok(either_way(step, code))
}

/// A scan with the step's options too. `to_table` takes fewer of them than `scanner` does.
fn ask_tuned(step: &Context, tuning: &Tuning, arguments: Vec<String>, assertion: &str) -> Code {
    let options = step
        .options
        .handled("cache_size_bytes substrait")
        .keywords()?;
    let (method, then) = match tuning.strict_batch_size {
        true => ("scanner", format!(".to_table()\n{assertion}")),
        false => ("to_table", format!("\n{assertion}")),
    };
    ask(step, method, pieces![arguments, options], &then)
}

/// Runs the code twice on a new handle, if the read has caches of its own.
fn with_caches(step: &Step, tuning: &Tuning, code: String) -> String {
    let Some(bytes) = tuning.cache_size_bytes else {
        return code;
    };
    let sizes = ["index", "metadata"].map(|cache| format!("{cache}_cache_size_bytes={bytes}"));
    let (function, handle) = (block("def ask(ds)", &code), refs::reopening(step, &sizes));
    format!("{function}\n\nfresh = {handle}\nask(fresh)  # cold\nask(fresh)  # warm")
}

fn page(limit: Option<u32>, offset: Option<u32>) -> Vec<String> {
    pieces![keyword("limit", limit), keyword("offset", offset)]
}

impl ToPython for Scan {
    fn code(&self, step: &Context) -> Code {
        let assertion = match answer::scan(step, self)? {
            (all, Page::Whole) => same_rows(&all.schema, &all.rows)?,
            (all, Page::Any(count)) => some_rows(&all, count)?,
            (all, Page::Slice(start, end)) => {
                let filter =
                    filter(step)?.map(|filter| format!("{filter}, use_scalar_index=False"));
                let arguments = pieces![columns(&self.columns), filter];
                lines![
                    scanning(step, "whole = ds.to_table", arguments),
                    format!("assert whole.num_rows == {}, rows(whole)", all.rows.len()),
                    format!("assert rows(actual) == rows(whole)[{start}:{end}], rows(actual)"),
                ]
            }
        };
        let arguments = pieces![columns(&self.columns), page(self.limit, self.offset)];
        let code = ask_tuned(step, &self.tuning, arguments, &assertion)?;
        Ok(with_caches(step, &self.tuning, code))
    }
}

impl ToPython for Count {
    fn code(&self, step: &Context) -> Code {
        let count = passing(&step.before, self.filter.as_ref()).count();
        let assertion = format!("\nassert actual == {count}, actual");
        if !step.is_asked_twice {
            return ask(step, "count_rows", Vec::new(), &assertion);
        }
        let then = format!(".count_rows(){assertion}");
        let only_ids = pieces!["columns=[], with_row_id=True"];
        ask(step, "scanner", only_ids, &then)
    }
}

/// A loop whose body adds to `parts`, which together must be all that passes the filter.
fn joined(each: &str, body: &str, table: &Table, rows: &[Row]) -> Code {
    Ok(lines![
        "parts = []",
        block(&format!("for {each}"), body),
        "actual = pa.concat_tables(parts)",
        same_rows(&table.schema, rows)?,
    ])
}

impl ToPython for TernaryPartition {
    fn code(&self, step: &Context) -> Code {
        let table = &*step.before;
        let as_sql = |filter| Ok(text(&sql::predicate(&filter, &table.schema, "")?));
        let tests = group("tests = [", try_map(self.parts(), as_sql)?, "]");
        let unindexed = pieces!["filter=test, use_scalar_index=False"];
        let body = lines![
            scanning(step, "part = ds.to_table", pieces!["filter=test"]),
            scanning(step, "unindexed = ds.to_table", unindexed),
            "assert rows(part) == rows(unindexed), test\nparts.append(part)",
        ];
        let each = joined("test in tests", &body, table, &table.rows)?;
        Ok(lines![tests, each])
    }
}

impl ToPython for Paging {
    fn code(&self, step: &Context) -> Code {
        let table = &*step.before;
        let rows = passing(table, self.filter.as_ref()).cloned().collect_vec();
        let (size, offsets) = self.pages(rows.len());
        let page = format!("limit={size}, offset=offset");
        let arguments = pieces![filter(step)?, page, index_switch(step)];
        let scan = scanning(step, "page = ds.to_table", arguments);
        let body = lines![scan, "parts.append(page)"];
        let code = joined(&format!("offset in {offsets:?}"), &body, table, &rows)?;
        Ok(either_way(step, code))
    }
}

impl ToPython for ScanVia {
    fn code(&self, step: &Context) -> Code {
        use Route::*;
        step.options.handled("rows_per_part");
        let (sql, part) = (step.filter()?.as_deref().map(text), self.part(&step.before));
        let sql = sql.unwrap_or_else(|| "None".to_owned());
        let right = answer::filtered(step, &[])?;
        let read = match self.route {
            Analyzed | DeletedRows | Sample | Namespace => format!("ds, {sql}"),
            File | OtherBases => format!("ds, {sql}, {part}"),
            route => return refuse(&format!("pylance lacks a call on the route {route:?}")),
        };
        let read = format!("actual = {}({read})", self.route.function());
        Ok(lines![read, same_rows(&right.schema, &right.rows)?])
    }
}

impl ToPython for Reopen {
    fn code(&self, step: &Context) -> Code {
        let handle = refs::reopening(step, &[]);
        Ok(format!("ds = {handle}\nds.validate()"))
    }
}

/// It runs in a function, so that its `ds` is not the table's.
impl ToPython for LegacyCopy {
    fn code(&self, step: &Context) -> Code {
        let (copy, left) = (Self::copy(&step.before), self.left(&step.before));
        let arguments = "data, \"memory://\", data_storage_version=\"legacy\"";
        let options = step.options.handled("index").keywords()?;
        let deletes = try_map(&self.delete, |filter| {
            let filter = text(&sql::predicate(filter, &copy.schema, "")?);
            Ok(format!("ds.delete({filter})"))
        })?;
        let read = |read| op_code(step.plan, &read, Phase::Whole);
        let body = lines![
            format!("data = {}", arrow::table(&copy.schema, &copy.rows)?),
            call!("ds = lance.write_dataset", arguments, options),
            deletes,
            only_if(self.compact, "ds.optimize.compact_files()"),
            self.index.as_ref().map(|column| call!(
                "ds.create_scalar_index",
                text(column),
                text("BTREE")
            )),
            "actual = ds.to_table()",
            same_rows(&left.schema, &left.rows)?,
            try_map(step.on_copy(self)?, read)?,
        ];
        let function = block("def on_a_copy()", &body);
        Ok(format!("{function}\n\non_a_copy()"))
    }
}
