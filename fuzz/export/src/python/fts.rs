// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Inverted indices and text searches.

use lance_fuzz_model::eval::tokens::StopWords;
use lance_fuzz_model::ops::fts::check::SCORE_TOLERANCE;
use lance_fuzz_model::ops::fts::hits::{Hits, has_exact_ranking, hits};
use lance_fuzz_model::ops::fts::minhash::candidates;

use super::prelude::*;
use super::read::{ask, either_way, filter, index_switch, prefilter, scanning};

const SCORES: &str = "actual[\"_score\"].to_pylist()";

/// The keyword arguments of `ds.create_scalar_index`.
pub fn index_arguments(step: &Step, op: &CreateIndex) -> Result<Vec<String>> {
    let (options, ty) = (&op.text, &step.before.field(&op.column)?.ty);
    if ty.item().and_then(Type::item).is_some() {
        return refuse("pylance indexes no list of lists");
    }
    Ok(pieces![
        format!("base_tokenizer={}", text(options.base_tokenizer.name())),
        format!("max_token_length={}", or_none(options.max_token_length)),
        OptionList::of_text_index(options).keywords()?,
        match &options.stop_words {
            StopWords::Custom(words) => keyword("custom_stop_words", Some(texts(words))),
            StopWords::Kept | StopWords::English => None,
        },
    ])
}

fn multi_column(class: &str, query: &MultiColumn) -> Code {
    let boosts = (!query.boosts.is_empty()).then(|| format!("boosts={:?}", query.boosts));
    let (terms, columns) = (text(&query.terms), texts(&query.columns));
    let options = OptionList::of(query).handled("boosts").keywords()?;
    Ok(call!(class, terms, columns, boosts, options))
}

fn query(node: &Query) -> Code {
    Ok(match node {
        Query::Match(leaf) => {
            let mut options = OptionList::of(leaf).handled("fuzzy").keywords()?;
            if let Some(fuzzy) = &leaf.fuzzy {
                options.push(format!("fuzziness={}", or_none(fuzzy.fuzziness)));
                options.extend(OptionList::of(fuzzy).handled("fuzziness").keywords()?);
            }
            call!("MatchQuery", text(&leaf.terms), text(&leaf.column), options)
        }
        Query::Phrase(leaf) => {
            let slop = OptionList::of(leaf).keywords()?;
            call!("PhraseQuery", text(&leaf.terms), text(&leaf.column), slop)
        }
        Query::MatchAnyColumn(terms) => text(terms),
        Query::MultiMatch(leaf) => multi_column("MultiMatchQuery", leaf)?,
        Query::CombinedFields(leaf) => multi_column("CombinedFieldsQuery", leaf)?,
        Query::Boolean(boolean) => {
            let clauses = try_map(answer::clauses(boolean), |(occur, inner)| {
                let occur = format!("Occur.{}", snake_case(occur).to_uppercase());
                Ok(call!("", occur, query(inner)?))
            })?;
            group("BooleanQuery([", clauses, "])")
        }
        Query::Boost(boost) => {
            let sides = try_map([&boost.positive, &boost.negative], query)?;
            let factor = format!("negative_boost={:?}", boost.negative_boost);
            call!("BoostQuery", sides, factor)
        }
    })
}

fn same_hits(hits: &Hits) -> Code {
    if hits.possible.is_empty() {
        return same_rows(&hits.schema, &hits.sure);
    }
    Ok(lines![
        among_rows(&hits.schema, &[&hits.sure[..], &hits.possible].concat())?,
        format!("required = {}", literal(&hits.schema, &hits.sure)?),
        "assert not Counter(rows(required)) - Counter(rows(actual)), rows(actual)",
    ])
}

impl ToPython for Match {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("operator");
        let search = self.as_search();
        let assertion = same_hits(&hits(&step.before, &search))?;
        let then = format!(".drop_columns(\"_score\")\n{assertion}");
        let query = format!("full_text_query={}", query(&search.query)?);
        ask(step, "to_table", pieces![query, prefilter(step)], &then)
    }
}

impl ToPython for Search {
    fn code(&self, step: &Context) -> Code {
        if matches!(&self.query, Query::MatchAnyColumn(terms) if terms.starts_with('"')) {
            return refuse("pylance takes a bare query in quotes for a phrase");
        }
        let page = step.options.split_off("limit offset").keywords()?;
        let options = step.options.handled("prefilter").keywords()?;
        let prefilter = prefilter(step).filter(|_| self.prefilter);
        let arguments = pieces!["full_text_query=query", prefilter, options];
        let search =
            |page, then: String| ask(step, "to_table", pieces![arguments.clone(), page], &then);
        let query = format!("query = {}", query(&self.query)?);
        if step.must_be_refused() {
            return Ok(lines![query, search(Vec::new(), String::new())?]);
        }
        let mut code = lines![query, search(Vec::new(), all_hits(step, self)?)?];
        if let Some(limit) = self.limit {
            let best = search(page, best_hits(step, self, limit))?;
            code = lines![code, "hits = Counter(rows(actual))", best];
            if step.plan.compares_ties {
                let start = u64::from(self.offset.unwrap_or(0));
                let same = lines![
                    format!("\nactual = actual.slice({start}, {limit})"),
                    format!("if {SCORES} == best:"),
                    "    assert sorted(rows(actual)) == page, rows(actual)",
                ];
                let longer = vec![format!("limit={}", start + 2 * u64::from(limit))];
                code = lines![code, "page = sorted(rows(actual))", search(longer, same)?];
            }
        }
        Ok(code)
    }
}

fn all_hits(step: &Step, op: &Search) -> Code {
    let hits = hits(&step.before, op);
    let bm25 = answer::score_runs(&hits).map(|runs| {
        let mut runs = runs.into_iter().map(|(scores, times)| match times {
            1 => list(scores),
            _ => format!("[{}] * {times}", scores[0]),
        });
        let bm25 = runs.join(" + ");
        format!("bm25 = {bm25}\nassert_close(scores, bm25, {SCORE_TOLERANCE:e})")
    });
    let scores = format!("scores = sorted({SCORES}, reverse=True)");
    let scores = only_if(bm25.is_some() || op.limit.is_some(), scores);
    let unscored = "actual = actual.drop_columns(\"_score\")";
    let code = lines![scores, unscored, same_hits(&hits)?, bm25];
    Ok(format!("\n{code}"))
}

fn best_hits(step: &Step, op: &Search, limit: u32) -> String {
    let start = u64::from(op.offset.unwrap_or(0));
    let end = start + u64::from(limit);
    lines![
        format!("\nbest, head = {SCORES}, scores[{start}:{end}]"),
        "assert len(best) == len(head), (best, head)",
        match has_exact_ranking(&step.before, op) {
            true => format!("assert_close(best, head, {SCORE_TOLERANCE:e})"),
            false => "assert best == sorted(best, reverse=True), best".to_owned(),
        },
        "assert not Counter(rows(actual.drop_columns(\"_score\"))) - hits, rows(actual)",
    ]
}

impl ToPython for MinHashSearch {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("limit");
        let (table, candidates) = (&*step.before, candidates(&step.before, self)?);
        let (terms, column, filter) = (text(&self.text), text(&self.column), filter(step)?);
        let search = |variable, limit: usize| {
            let query = format!("nearest=MinHashQuery({terms}, {column})");
            let options = pieces![filter.clone(), prefilter(step), index_switch(step)];
            let arguments = pieces![query, format!("limit={limit}"), options];
            scanning(step, &format!("{variable} = ds.to_table"), arguments)
        };
        let rows = candidates.iter().map(|hit| hit.row.clone()).collect_vec();
        let bounds = candidates.iter().map(|hit| {
            let is_owed = boolean(hit.is_owed);
            format!("({:.4}, {:.4}, {is_owed})", hit.least, hit.most)
        });
        let best = self.limit.map(|limit| {
            let head = format!("actual[\"_distance\"].to_pylist()[:{limit}]");
            let assertion = format!("assert best[\"_distance\"].to_pylist() == {head}, best");
            lines![search("best", limit as usize), assertion]
        });
        let code = lines![
            search("actual", table.rows.len() + 1),
            format!("allowed = {}", literal(&table.schema, &rows)?),
            format!("bounds = {}", list(bounds)),
            "assert_near_duplicates(actual, allowed, bounds)",
            best,
        ];
        Ok(either_way(step, code))
    }
}

impl ToPython for Analyze {
    fn code(&self, step: &Context) -> Code {
        if self.memtable.is_some() {
            return refuse("pylance has no FtsMemIndex");
        }
        step.options.handled(&step.options.names().join(" "));
        let (own, queries) = (texts(&self.texts().0), texts(&self.queries()));
        let params = text(&self.params().to_string());
        Ok(lines![
            call!(
                "found = hits_in_two_copies",
                own,
                params,
                boolean(self.optimize),
                queries
            ),
            format!("assert found == {:?}, found", self.hits()),
        ])
    }
}

unsupported! {
    SqlSearch => "pylance has no FtsQueryUDTF",
    MemtableSearch => "pylance has no FtsMemIndex",
}
