// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Reads through the MemWAL.

use itertools::Itertools;
use lance_fuzz_model::expect::{Misfit, rows_of};
use lance_fuzz_model::op::Op;
use lance_fuzz_model::op::mem_wal::{WalLookup, WalNearest, WalScan};
use lance_fuzz_model::op::text::{Match, Search};
use lance_fuzz_model::op::vector::Probes;
use lance_fuzz_model::table::pick;
use lance_fuzz_model::types::Field;
use lance_fuzz_model::wal::{self, Wal};

use super::strings;
use crate::answer;
use crate::layout::group;
use crate::plan::{Outcome, Step};
use crate::rust::read::{project, without_score};
use crate::rust::rows::{among_rows, same_rows};
use crate::rust::{arrow, full_text, text, vector};

fn over_shards(helper: &str, wal: &Wal) -> String {
    let ids = wal.shards.keys().map(|it| wal.id(*it)).join(", ");
    format!("{helper}(&dataset, &[{ids}], &writers).await?")
}

pub fn scanner(wal: &Wal) -> String {
    over_shards("lsm_scanner", wal)
}

pub fn same_types(fields: &[Field]) -> String {
    format!(
        "let types = {};\nfor (column, expected) in actual.columns().iter().zip(&types) {{\n    \
         assert!(column.data_type().equals_datatype(expected), \"{{}}\", column.data_type());\n}}\n",
        group(
            "[",
            fields.iter().map(|it| arrow::data_type(&it.ty.returned())),
            "]"
        )
    )
}

/// Binds `actual` to the result of a scan with the step's filter and these calls.
fn ask(step: &Step, calls: impl IntoIterator<Item = Option<String>>) -> Result<String, Misfit> {
    let is_plain = (step.op.filter()).is_some_and(|it| wal::is_plain_sql(&step.before, it));
    let filter = step.filter()?.map(|sql| match is_plain {
        true => format!(".filter({})?", text(&sql)),
        false => format!(
            ".filter_expr(dataset.scan().filter({})?.get_expr_filter()?.unwrap())",
            text(&sql)
        ),
    });
    let calls = filter.into_iter().chain(calls.into_iter().flatten());
    Ok(format!(
        "let actual = {}{}\n    .try_into_batch()\n    .await?;",
        scanner(&step.model.wal),
        calls.map(|it| format!("\n    {it}")).join("")
    ))
}

pub fn request(step: &Step) -> Result<String, Misfit> {
    let (request, assertions) = match &step.op {
        Op::WalScan(op) => scan(step, op),
        Op::WalLookup(op) => lookup(step, op),
        Op::WalNearest(op) => nearest(step, op),
        Op::WalMatch(op) => text_match(step, op),
        Op::WalSearch(op) => search(step, op),
        op => Err(Misfit(format!("{} is no op of the MemWAL", op.kind()))),
    }?;
    Ok(match step.outcome {
        Outcome::MustBeRefused(_) => format!("{request}\ndrop(actual);"),
        _ => format!("{request}\n{assertions}"),
    })
}

fn scan(step: &Step, op: &WalScan) -> Result<(String, String), Misfit> {
    let calls = [
        project(&op.columns),
        (op.limit.or(op.offset)).map(|_| format!(".limit({:?}, {:?})?", op.limit, op.offset)),
        op.indexed
            .then(|| ".with_memtable_filter_indexes(true)".to_owned()),
    ];
    let (all, count) = step.model.wal.scan(&step.before, op)?;
    let assertions = match count == all.rows.len() {
        true => same_rows(&all.schema, &all.rows)?,
        false => format!(
            "assert_eq!(actual.num_rows(), {count});\n{}",
            among_rows(&all.schema, &all.rows)?
        ),
    };
    Ok((ask(step, calls)?, assertions))
}

fn lookup(step: &Step, op: &WalLookup) -> Result<(String, String), Misfit> {
    let (table, wal) = (&*step.before, &step.model.wal);
    let fields = pick(&table.schema, &table.positions(&op.on)?);
    let keys = arrow::batch(&fields, &rows_of(&fields, &op.rows, None)?)?;
    let columns = match op.columns.is_empty() {
        true => "None::<Vec<String>>".to_owned(),
        false => format!("Some({})", strings(&op.columns)),
    };
    let calls = match op.together {
        true => "let actual = planner.lookup_many(&keys.concat(), columns.as_deref()).await?;",
        false => {
            "let mut found = vec![planner.lookup_many(&[], columns.as_deref()).await?];\n\
             for key in &keys {\n    found.extend(planner.lookup(key, columns.as_deref()).await?);\n}\n\
             let actual = concat_batches(&found[0].schema(), &found)?;"
        }
    };
    let request = format!(
        "let keys = {keys};\n\
         let key = |row| keys.columns().iter().map(move |it| ScalarValue::try_from_array(it, row).unwrap());\n\
         let keys: Vec<Vec<_>> = (0..keys.num_rows()).map(|row| key(row).collect()).collect();\n\
         let columns = {columns};\nlet planner = {};\n{calls}",
        over_shards("lookup_planner", wal)
    );
    let right = wal::projected(table, &op.columns, wal.keyed(table, op)?.iter())?;
    Ok((request, same_rows(&right.schema, &right.rows)?))
}

fn nearest(step: &Step, op: &WalNearest) -> Result<(String, String), Misfit> {
    let query = vector::floats("&Float32Array::from(vec![", &op.query, "])");
    let calls = [
        format!(".nearest({}, {query}, {})?", text(&op.column), op.k),
        format!(".distance_metric(DistanceType::{:?})", op.metric),
        format!(".nprobes({})", Probes::All.count().unwrap_or(1)),
        format!(".refine({})", WalNearest::SURPLUS),
        format!(".with_overfetch_factor({}.0)", WalNearest::SURPLUS),
    ];
    let right = answer::nearest_in_wal(&step.model.wal, &step.before, op)?;
    let assertions = vector::assertions(&step.before.schema, 0, &op.plain(), &right)?;
    Ok((ask(step, calls.map(Some))?, assertions))
}

fn text_match(step: &Step, op: &Match) -> Result<(String, String), Misfit> {
    let search = ".full_text_search(FullTextSearchQuery::new_query(query.into()))?".to_owned();
    let query = full_text::query(&op.as_search().query);
    let hits = full_text::same_hits(&step.model.wal.hits(&step.before, &op.as_search()))?;
    Ok((
        format!("let query = {query};\n{}", ask(step, [Some(search)])?),
        format!("{}\n{hits}", without_score(step)),
    ))
}

const FALLING: &str = r#"let scores = actual["_score"].as_primitive::<Float32Type>().values();
assert!(scores.is_sorted_by(|a, b| a >= b), "{scores:?}");"#;

fn search(step: &Step, op: &Search) -> Result<(String, String), Misfit> {
    let (table, wal) = (&*step.before, &step.model.wal);
    let search = ".full_text_search(FullTextSearchQuery::new_query(query.clone().into()))?";
    let calls = |limit: Option<u32>| {
        let surplus = format!(
            ".with_overfetch_factor({}.0)",
            wal.stored_rows(table).max(1)
        );
        let limit = limit.map(|it| format!("{surplus}.limit(Some({it}), None)?"));
        [limit, Some(search.to_owned())]
    };
    let own = format!("{FALLING}\n{}", without_score(step));
    let mut assertions = format!("{own}\n{}", full_text::same_hits(&wal.hits(table, op))?);
    if let Some(limit) = op.limit {
        assertions += &format!(
            "\nlet mut found = rows(&actual);\n{}\n{own}\n\
             assert_eq!(actual.num_rows(), found.len().min({limit}));\n{}",
            ask(step, calls(op.limit))?,
            full_text::take_each("actual")
        );
    }
    let query = full_text::query(&op.query);
    Ok((
        format!("let query = {query};\n{}", ask(step, calls(None))?),
        assertions,
    ))
}
