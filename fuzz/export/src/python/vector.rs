// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches.

use lance_fuzz_model::eval::distance::Metric;
use lance_fuzz_model::ops::vector::ranking::locate_vectors;

use super::prelude::*;
use super::read::{ask, prefilter};
use crate::answer::Neighbours;

fn metric(metric: Metric) -> String {
    text(&format!("{metric:?}").to_lowercase())
}

/// Every digit of the number, since Python reads it as a double.
fn exact(number: f32) -> String {
    format!("{:?}", f64::from(number)).to_lowercase()
}

fn vector(numbers: &[f32]) -> String {
    list(numbers.iter().copied().map(exact))
}

/// A distance is compared with a tolerance, so its shortest spelling will do.
fn distances(numbers: &[f32]) -> String {
    list(numbers.iter().map(|number| format!("{number:?}"))).to_lowercase()
}

/// The keyword arguments of `ds.create_index`.
pub fn index_arguments(step: &Step, op: &CreateIndex) -> Result<Vec<String>> {
    let (options, (_, shape)) = (&op.vector, locate_vectors(&step.before, &op.column)?);
    let (item, dimension) = (arrow::data_type(shape.item)?, shape.dimension);
    let parts = op.kind.has_codebook().then(|| options.pq_parts(shape));
    if parts.is_some_and(|parts| !dimension.is_multiple_of(parts)) {
        return refuse("pylance checks the sub-vectors before Lance can");
    }
    if options.codebook && options.centroids.is_empty() {
        return refuse("pylance takes a codebook only with centroids");
    }
    let centroid = |numbers: &Vec<f32>| match shape.is_binary() {
        true => list(numbers),
        false => vector(numbers),
    };
    let centroids = list(options.centroids.iter().map(centroid));
    let ty = format!("pa.list_({item}, {dimension})");
    let centroids = format!("ivf_centroids={}", call!("pa.array", centroids, ty));
    let codebook = options.codebook.then(|| {
        let length = options.codebook_length(shape);
        let size = dimension / parts.unwrap_or(1);
        format!("codebook({item}, {length}, {size})")
    });
    Ok(pieces![
        format!("metric={}", metric(op.metric)),
        OptionList::of_vector_index(op).keywords()?,
        only_if(!options.centroids.is_empty(), centroids),
        keyword("num_sub_vectors", parts),
        keyword("pq_codebook", codebook),
    ])
}

fn query(step: &Context, op: &Nearest) -> Code {
    if [Some(op.k), op.nprobes.count(), op.refine_factor, op.ef].contains(&Some(0)) {
        return refuse("pylance refuses a zero option before Lance can");
    }
    let vectors = match op.more_queries.is_empty() {
        true => vector(&op.query),
        false => list(op.vectors().map(|query| vector(query))),
    };
    let [lower, upper] = [op.lower_bound, op.upper_bound].map(|bound| or_none(bound.map(exact)));
    let entries = pieces![
        entry("column", text(&op.column)),
        entry("q", vectors),
        entry("k", op.k),
        entry("metric", metric(op.metric)),
        (op.has_range()).then(|| entry("distance_range", call!("", lower, upper))),
        step.search_options(op).dict_entries()?,
        only_if(step.is_asked_twice, entry("use_index", "use_index")),
    ];
    Ok(group("nearest={", entries, "}"))
}

fn assertions(schema: &[Field], op: &Nearest, right: &Neighbours) -> Code {
    let (tolerance, most) = (right.tolerance, right.rows.len().min(op.k as usize));
    let all = |test, bound| {
        let bound = exact(bound);
        format!("assert all(distance {test} {bound} for distance in ranked), found")
    };
    let (unscored, is_exact) = (boolean(right.may_not_score), boolean(right.is_exact));
    let (known, limits) = (distances(&right.distances), distances(&right.limits));
    let known = format!("true = dict(zip(rows(allowed), {known}))");
    let true_distances =
        format!("assert_true_distances(actual, found, true, {tolerance:?}, {unscored})");
    let limits = format!("assert_nearest(ranked, {limits}, {tolerance:?}, {is_exact})");
    Ok(lines![
        "found = actual[\"_distance\"].fill_null(nan).to_pylist()",
        "actual = actual.drop_columns(\"_distance\")",
        "ranked = [distance for distance in found if distance == distance]",
        "assert ranked == sorted(ranked), found",
        format!("assert {}, found", within("len(found)", right.least, most)),
        op.lower_bound.map(|bound| all(">=", bound)),
        op.upper_bound.map(|bound| all("<", bound)),
        among_rows(schema, &right.rows)?,
        only_if(!right.distances.is_empty(), lines![known, true_distances]),
        only_if(!right.limits.is_empty(), limits),
    ])
}

impl ToPython for Nearest {
    fn code(&self, step: &Context) -> Code {
        let schema = &step.before.schema;
        let then = match &answer::nearest(&step.before, self)?[..] {
            _ if step.must_be_refused() => String::new(),
            [only] => format!("\n{}", assertions(schema, self, only)?),
            batch => {
                let queries = try_map(batch.iter().enumerate(), |(number, right)| {
                    let own = format!("batch.filter(pc.field(\"query_index\") == {number})");
                    let own = format!("actual = {own}.drop_columns(\"query_index\")");
                    Ok(lines![own, assertions(schema, self, right)?])
                })?;
                lines!["\nbatch = actual", queries]
            }
        };
        // Only this option is a keyword of the scan. The others go into the query.
        let fast = step.options.split_off("fast_search").keywords()?;
        let prefilter = prefilter(step).filter(|_| self.prefilter);
        let arguments = pieces![query(step, self)?, prefilter, fast];
        if !step.plan.compares_ties {
            return ask(step, "to_table", arguments, &then);
        }
        let ties = lines![
            "\nflat = chosen.setdefault(str(actual[\"_distance\"].to_pylist()), sorted(rows(actual)))",
            "assert sorted(rows(actual)) == flat, rows(actual)",
        ];
        Ok(lines![
            "chosen = {}",
            ask(step, "to_table", arguments, &format!("{ties}{then}"))?
        ])
    }
}

impl ToPython for DuplicatePairs {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("spill");
        let (right, column) = (answer::pairs(&step.before, self)?, text(&self.column));
        let vectors = literal(std::slice::from_ref(&right.field), &right.vectors)?;
        let bounds = right.bounds.iter().map(|(a, b, least, most)| {
            format!("({a}, {b}): ({}, {})", exact(*least), exact(*most))
        });
        let (most, spill) = (exact(self.distance_threshold), self.spill);
        let near = format!("pair: d for pair, d in pairs.items() if d <= {most}");
        let (bounds, spill) = (dict(bounds), only_if(spill, ", memory_limit=0"));
        let statistics = format!("ds.stats.index_stats({})", text(&right.index));
        let complete = format!("assert_partitions_paired(pairs, usable, {statistics})");
        Ok(lines![
            format!("pairs = pairs_within(ds, {column}, 3.4e38)"),
            format!("near = pairs_within(ds, {column}, {most}{spill})"),
            format!("assert near == {{{near}}}, near"),
            format!("vectors = {vectors}[0].to_pylist()\nbounds = {bounds}"),
            format!("scanned = ds.to_table([{column}], with_row_id=True)"),
            "usable = assert_pair_distances(pairs, scanned, vectors, bounds)",
            only_if(right.is_complete, complete),
        ])
    }
}

/// It runs in a function, so that its `ds` is not the table's.
impl ToPython for Recall {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("append delete compact prefilter");
        let (plan, truths) = step.of_recall(self)?;
        let (search, schema) = (self.search(), &plan.steps[0].after.schema);
        let nearest = dict([
            entry("column", "\"v\""),
            entry("q", format!("{:?}", search.query)),
            entry("k", search.k),
            entry("metric", text(&snake_case(&format!("{:?}", self.metric)))),
            entry("nprobes", EVERY_PARTITION),
        ]);
        let filter = try_map(&search.filter, |filter| {
            Ok(format!(
                "filter={}, prefilter=True",
                text(&sql::predicate(filter, schema, "")?)
            ))
        })?;
        let truths = dict(
            truths
                .iter()
                .map(|(id, distance)| format!("{id}: {distance:.3}")),
        );
        let body = lines![
            try_map(&plan.steps, |step| super::op_code(
                &plan,
                step,
                Phase::Whole
            ))?,
            call!("actual = ds.to_table", format!("nearest={nearest}"), filter),
            call!(
                "assert_recall",
                "actual",
                truths,
                format!("{}, {}, {MOST_ERROR}", search.k, self.floor())
            ),
        ];
        Ok(format!(
            "{}\n\nmeasure_recall(\"memory://\")",
            block("def measure_recall(uri)", &body)
        ))
    }
}

impl ToPython for HammingClusters {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("deleted");
        let sizes = [self.words, self.deleted, self.hamming_threshold].map(|size| size.to_string());
        Ok(lines![
            call!(
                "found = hamming_clusters",
                list(&self.hashes),
                text(self.function()),
                sizes.to_vec()
            ),
            format!("assert found == {:?}, found", self.clusters()),
        ])
    }
}

impl ToPython for HybridSearch {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("searches_text prefilter indexed_rows");
        let sizes = self.sizes().map(|size| size.to_string()).to_vec();
        Ok(lines![
            call!(
                "found = hybrid_hits",
                sizes,
                boolean(self.searches_text),
                boolean(self.prefilter)
            ),
            format!("assert found == {:?}, found", self.hits()),
        ])
    }
}
