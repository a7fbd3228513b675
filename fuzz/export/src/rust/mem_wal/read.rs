// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads through the MemWAL.

use lance_fuzz_model::ops::mem_wal::answer::{is_plain_sql, projected};
use lance_fuzz_model::state::wal::Wal;

use crate::rust::fts::{SEARCH, binding, same_hits};
use crate::rust::prelude::*;
use crate::rust::read::{own_columns, page, project};
use crate::rust::vector;

const OF_READ: Usage = Usage::SHARED.by_uri();

const FALLING: &str = r#"let scores = actual["_score"].as_primitive::<Float32Type>().values();
assert!(scores.is_sorted_by(|a, b| a >= b), "{scores:?}");"#;

/// A call of the helper that makes a reader of all shards.
pub fn over_shards(helper: &str, wal: &Wal) -> String {
    let ids = wal.shards.keys().map(|shard| wal.id(*shard)).join(", ");
    format!("{helper}(&dataset, &[{ids}], &writers).await?")
}

/// Binds `actual` to the result of a scan with the step's filter and these calls.
fn scanning(step: &Step, calls: Vec<String>) -> Code {
    let is_plain = (step.op.filter()).is_some_and(|filter| is_plain_sql(&step.before, filter));
    let filter = step.filter()?.as_deref().map(text);
    let filter = filter.map(|sql| match is_plain {
        true => format!(".filter({sql})?"),
        false => {
            format!(".filter_expr(dataset.scan().filter({sql})?.get_expr_filter()?.unwrap())")
        }
    });
    let scanner = over_shards("lsm_scanner", &step.model.wal);
    let scan = chained!(scanner, filter, calls, ".try_into_batch()\n.await?");
    Ok(format!("let actual = {scan};"))
}

/// The request, and the assertions if it has an answer.
fn answered(step: &Step, request: String, assertions: String) -> Code {
    Ok(match step.must_be_refused() {
        true => lines![request, "drop(actual);"],
        false => lines![request, assertions],
    })
}

impl ToRust for WalScan {
    const USAGE: Usage = OF_READ;
    fn code(&self, step: &Context) -> Code {
        let options = step.options.handled("limit offset").calls("with_")?;
        let page = page(self.limit, self.offset);
        let request = scanning(step, pieces![project(&self.columns), page, options])?;
        let assertions = match step.model.wal.scan(&step.before, self)? {
            (all, count) if count == all.rows.len() => same_rows(&all.schema, &all.rows)?,
            (all, count) => some_rows(&all, count)?,
        };
        answered(step, request, assertions)
    }
}

impl ToRust for WalLookup {
    const USAGE: Usage = OF_READ;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("batched wide_keys");
        let (table, wal, batched) = (&*step.before, &step.model.wal, self.batched);
        let fields = self.key_fields(table)?;
        let keys = arrow::batch(&fields, &rows_of(&fields, &self.rows, None)?)?;
        let columns = optional((!self.columns.is_empty()).then(|| strings(&self.columns)));
        let planner = over_shards("lookup_planner", wal);
        let request = lines![
            format!("let keys = {keys};\nlet planner = {planner};"),
            format!("let actual = look_up_keys(&planner, &keys, {columns}, {batched}).await?;"),
        ];
        let right = projected(table, &self.columns, wal.keyed(table, self)?.iter())?;
        answered(step, request, same_rows(&right.schema, &right.rows)?)
    }
}

impl ToRust for WalNearest {
    const USAGE: Usage = OF_READ;
    fn code(&self, step: &Context) -> Code {
        let query = vector::floats("&Float32Array::from(vec![", &self.query, "])");
        let calls = pieces![
            format!(".nearest({}, {query}, {})?", text(&self.column), self.k),
            format!(".distance_metric(DistanceType::{:?})", self.metric),
            format!(".nprobes({})", Probes::All.count().unwrap_or(1)),
            format!(".refine({0})\n.with_overfetch_factor({0}.0)", Self::SURPLUS),
        ];
        let right = answer::nearest_in_wal(&step.model.wal, &step.before, self)?;
        let assertions = vector::assertions(&step.before.schema, 0, &self.plain(), &right)?;
        answered(step, scanning(step, calls)?, assertions)
    }
}

impl ToRust for WalMatch {
    const USAGE: Usage = OF_READ;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("operator");
        let (table, search) = (&step.before, self.as_search());
        let hits = same_hits(&step.model.wal.hits(table, &search))?;
        let request = lines![binding(&search.query)?, scanning(step, pieces![SEARCH])?];
        answered(step, request, lines![own_columns(0, &table.schema), hits])
    }
}

impl ToRust for WalSearch {
    const USAGE: Usage = OF_READ;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("limit");
        let (table, wal) = (&*step.before, &step.model.wal);
        let unscored = lines![FALLING, own_columns(0, &table.schema)];
        let best = try_map(self.limit, |limit| {
            let factor = wal.stored_rows(table).max(1);
            let page = format!(".with_overfetch_factor({factor}.0).limit(Some({limit}), None)?");
            let scan = scanning(step, pieces![page, SEARCH])?;
            Ok(lines![
                format!("let hits = rows(&actual);\n{scan}\n{unscored}"),
                format!("assert_eq!(actual.num_rows(), hits.len().min({limit}));"),
                "assert_among(&rows(&actual), &hits, \"not among the hits\");",
            ])
        })?;
        let request = lines![binding(&self.query)?, scanning(step, pieces![SEARCH])?];
        let hits = same_hits(&wal.hits(table, self))?;
        answered(step, request, lines![unscored, hits, best])
    }
}
