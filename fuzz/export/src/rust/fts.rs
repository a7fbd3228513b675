// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches.

use lance_fuzz_model::eval::tokens::{StopWords, TextOptions};
use lance_fuzz_model::ops::fts::check::SCORE_TOLERANCE;
use lance_fuzz_model::ops::fts::hits::{Hits, has_exact_ranking, hits};
use lance_fuzz_model::ops::fts::minhash::candidates;

use super::prelude::*;
use super::read::{ask, either_way, filtered, index_switch, own_columns, page, prefilter};

pub const SEARCH: &str = ".full_text_search(query.clone())?";

/// Binds `params`.
pub fn index_params(options: &TextOptions) -> Code {
    let plain = OptionList::of_text_index(options);
    let params = chained!(
        "InvertedIndexParams::default()",
        format!(".base_tokenizer({})", owned(options.base_tokenizer.name())),
        format!(".max_token_length({:?})", options.max_token_length),
        plain.handled("block_size_256").calls("")?,
        match &options.stop_words {
            StopWords::Custom(words) => format!(".custom_stop_words(Some({}))", strings(words)),
            StopWords::Kept | StopWords::English => String::new(),
        },
        only_if(options.block_size_256, ".block_size(256)?"),
    );
    Ok(format!("let params = {params};"))
}

fn multi_column(name: &str, query: &MultiColumn) -> Code {
    let (terms, columns) = (owned(&query.terms), strings(&query.columns));
    let boosts = format!(".try_with_boosts(vec!{:?})?", query.boosts);
    Ok(chained!(
        format!("{}?", call!(format!("{name}::try_new"), terms, columns)),
        only_if(!query.boosts.is_empty(), boosts),
        OptionList::of(query).handled("boosts").calls("with_")?,
    ))
}

fn query(node: &Query) -> Code {
    let column = |name| format!(".with_column(Some({}))", owned(name));
    let inner = |node| Ok(format!("{}.into()", query(node)?));
    Ok(match node {
        Query::Match(leaf) => {
            let mut calls = OptionList::of(leaf).handled("fuzzy").calls("with_")?;
            if let Some(fuzzy) = &leaf.fuzzy {
                calls.push(format!(".with_fuzziness({:?})", fuzzy.fuzziness));
                calls.extend(OptionList::of(fuzzy).handled("fuzziness").calls("with_")?);
            }
            let start = format!("MatchQuery::new({})", owned(&leaf.terms));
            chained!(start, column(&leaf.column), calls)
        }
        Query::Phrase(leaf) => chained!(
            format!("PhraseQuery::new({})", owned(&leaf.terms)),
            column(&leaf.column),
            OptionList::of(leaf).calls("with_")?,
        ),
        Query::MatchAnyColumn(terms) => format!("MatchQuery::new({})", owned(terms)),
        Query::MultiMatch(leaf) => multi_column("MultiMatchQuery", leaf)?,
        Query::CombinedFields(leaf) => multi_column("CombinedFieldsQuery", leaf)?,
        Query::Boolean(boolean) => {
            let clause = |(occur, part)| Ok(call!("", format!("Occur::{occur}"), inner(part)?));
            let clauses = try_map(answer::clauses(boolean), clause)?;
            group("BooleanQuery::new([", clauses, "])")
        }
        Query::Boost(boost) => {
            let sides = try_map([&boost.positive, &boost.negative], inner)?;
            let factor = format!("Some({:?})", boost.negative_boost);
            call!("BoostQuery::new", sides, factor)
        }
    })
}

/// Binds `query`, for the scanner's call [`SEARCH`].
pub fn binding(node: &Query) -> Code {
    let wrap = "let query = FullTextSearchQuery::new_query(query.into());";
    Ok(format!("let query = {};\n{wrap}", query(node)?))
}

pub fn same_hits(hits: &Hits) -> Code {
    if hits.possible.is_empty() {
        return same_rows(&hits.schema, &hits.sure);
    }
    Ok(lines![
        among_rows(&hits.schema, &[&hits.sure[..], &hits.possible].concat())?,
        format!("let required = {};", literal(&hits.schema, &hits.sure)?),
        "assert_among(&rows(&required), &rows(&actual), \"not among the hits\");",
    ])
}

impl ToRust for Match {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("operator");
        let (table, search) = (&step.before, self.as_search());
        let assertion = same_hits(&hits(table, &search))?;
        let then = lines![own_columns(0, &table.schema), assertion];
        let code = ask(step, pieces![prefilter(step), SEARCH], &then)?;
        Ok(lines![binding(&search.query)?, code])
    }
}

impl ToRust for Search {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let options = step.options.handled("prefilter limit offset").calls("")?;
        let calls = pieces![prefilter(step).filter(|_| self.prefilter), SEARCH, options];
        let search = match step.must_be_refused() {
            true => filtered(step, "_", calls)?,
            false => ask(step, calls.clone(), &assertions(step, self, calls)?)?,
        };
        Ok(lines![binding(&self.query)?, search])
    }
}

fn assertions(step: &Context, op: &Search, calls: Vec<String>) -> Code {
    let hits = hits(&step.before, op);
    let scores = values("actual", "_score", "Float32");
    let close = |found, right| format!("assert_close(&{found}, &{right}, {SCORE_TOLERANCE:e});");
    let bm25 = answer::score_runs(&hits).map(|runs| {
        let bm25 = arrow::concatenated(runs.into_iter().map(|(scores, times)| match times {
            1 => group("vec![", scores, "]"),
            _ => format!("vec![{}; {times}]", scores[0]),
        }));
        format!("let bm25: Vec<f32> = {bm25};\n{}", close("scores", "bm25"))
    });
    let sort = "scores.sort_by(|a, b| b.total_cmp(a));";
    let falling = format!("let mut scores = {scores}.to_vec();\n{sort}");
    let falling = only_if(bm25.is_some() || op.limit.is_some(), falling);
    let unscored = own_columns(0, &hits.schema);
    let all = lines![falling, &*unscored, same_hits(&hits)?, bm25];
    let (Some(limit), skip) = (op.limit, op.offset.unwrap_or(0)) else {
        return Ok(all);
    };
    let longer = page(Some(skip.saturating_add(limit.saturating_mul(2))), None);
    let ties = lines![
        "let page = sorted(rows(&actual));",
        filtered(
            step,
            "actual",
            pieces![calls.clone(), longer, index_switch(step)]
        )?,
        format!("let actual = actual.slice({skip}.min(actual.num_rows()), best.len());"),
        block(
            &format!("if {scores}[..] == best[..]"),
            &format!(
                "{unscored}\nassert_eq!(page, sorted(rows(&actual)), \"ties depend on the limit\");"
            )
        ),
    ];
    let calls = pieces![calls, page(op.limit, op.offset), index_switch(step)];
    Ok(lines![
        format!("{all}\nlet hits = rows(&actual);"),
        filtered(step, "actual", calls)?,
        format!("let best = {scores}.to_vec();"),
        format!("let head: Vec<_> = scores.into_iter().skip({skip}).take({limit}).collect();"),
        "assert_eq!(best.len(), head.len());",
        match has_exact_ranking(&step.before, op) {
            true => close("best", "head"),
            false => "assert!(best.is_sorted_by(|a, b| a >= b), \"{best:?}\");".to_owned(),
        },
        format!("{unscored}\nassert_among(&rows(&actual), &hits, \"not among the hits\");"),
        only_if(step.plan.compares_ties, ties),
    ])
}

impl ToRust for SqlSearch {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        Ok(lines![
            binding(&self.query)?,
            "let batches = search_by_sql(&dataset, &query.query).await?;",
            "let actual = concat_batches(&batches[0].schema(), &batches)?;",
            assertions(step, &self.as_search(), Vec::new())?,
        ])
    }
}

impl ToRust for Analyze {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled(&step.options.names().join(" "));
        let hits = self.hits().into_iter().map(|ids| format!("vec!{ids:?}"));
        let start = format!("&texts, params, {}", self.optimize);
        let in_memtable = |operator| format!("hits_in_memtable({start}, {operator}, &queries)");
        let search = match self.memtable {
            None => format!("hits_in_two_copies({start}, &queries).await"),
            Some(Needs::Any) => in_memtable("Some(Operator::Or)"),
            Some(Needs::All) => in_memtable("Some(Operator::And)"),
            Some(Needs::Phrase) => in_memtable("None"),
        };
        Ok(apart(&lines![
            format!(
                "let (texts, queries) = ({}, {});",
                texts(&self.texts().0),
                texts(&self.queries())
            ),
            format!("let params = json!({});", self.params()),
            format!(
                "let expected: Vec<Vec<u64>> = {};",
                group("vec![", hits, "]")
            ),
            format!("let actual = {search}?;"),
            "assert_eq!(actual, expected, \"{queries:?}\");",
        ]))
    }
}

impl ToRust for MinHashSearch {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("limit");
        let (table, candidates) = (&*step.before, candidates(&step.before, self)?);
        let (terms, column) = (text(&self.text), text(&self.column));
        let search = |variable, limit: usize| {
            let query = format!(".minhash_search(MinHashQuery::new({terms}, {column}))?");
            let limit = format!(".limit(Some({limit}), None)?");
            let calls = pieces![prefilter(step), query, limit, index_switch(step)];
            filtered(step, variable, calls)
        };
        let distances = |batch| format!("{}.to_vec()", values(batch, "_distance", "Float32"));
        let rows = candidates.iter().map(|hit| hit.row.clone()).collect_vec();
        let bounds = (candidates.iter())
            .map(|hit| format!("({:.4}, {:.4}, {})", hit.least, hit.most, hit.is_owed));
        let best = try_map(self.limit, |limit| {
            let head = format!("distances[..distances.len().min({limit})]");
            let assertion = format!("assert_eq!({}, {head});", distances("best"));
            Ok(lines![search("best", limit as usize)?, assertion])
        })?;
        let code = lines![
            search("actual", table.rows.len() + 1)?,
            format!("let distances = {};", distances("actual")),
            own_columns(0, &table.schema),
            format!("let allowed = {};", literal(&table.schema, &rows)?),
            format!("let bounds = {};", list(bounds)),
            "assert_near_duplicates(&actual, &distances, &allowed, &bounds);",
        ];
        Ok(either_way(step, lines![code, best]))
    }
}

/// It searches a memtable's text index on its own.
impl ToRust for MemtableSearch {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("needs limit");
        let (memtable, terms) = (self.memtable(&step.before), text(&self.terms));
        let query = match self.needs {
            Needs::Any => format!("match_query({terms})"),
            Needs::All => format!("match_query_with_operator({terms}, Operator::And)"),
            Needs::Phrase => format!("phrase({terms})"),
        };
        let hits = hits(&memtable, &self.plain());
        // NaN stands for a score that the model does not know.
        let scored = |(at, row): (usize, &Row)| match &hits.scores {
            Some(scores) => format!("({}, {:.5})", row[0], scores[at]),
            None => format!("({}, f32::NAN)", row[0]),
        };
        let bm25 = list(hits.sure.iter().enumerate().map(scored));
        let (whole, limit) = (memtable.rows.len().max(1), self.limit);
        let size = self.source_batch_size.map_or(whole, |size| size as usize);
        let params = index_params(&Self::index().text)?;
        let batch = arrow::batch(&memtable.schema, &memtable.rows)?;
        let (column, threshold) = (owned(Self::TEXT), self.freeze_threshold_rows);
        Ok(format!(
            "let _ = &dataset;\n{params}
let index = FtsMemIndex::try_with_params(1, {column}, params)?.with_freeze_threshold_rows({threshold});
let batch = {batch};
for start in (0..batch.num_rows()).step_by({size}) {{
    index.insert(&batch.slice(start, (batch.num_rows() - start).min({size})), start as u64)?;
}}
let query = FtsQueryExpr::{query};
let bm25 = HashMap::from({bm25});
assert_memtable_hits(&index, &query, {limit:?}, &bm25, {SCORE_TOLERANCE:e});"
        ))
    }
}
