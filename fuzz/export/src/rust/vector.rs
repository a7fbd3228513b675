// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches.

use lance_fuzz_model::eval::distance::Shape;
use lance_fuzz_model::ops::vector::ranking::locate_vectors;
use lance_fuzz_model::state::index::Quantizer;

use super::index::statistics;
use super::prelude::*;
use super::read::{ask, own_columns, prefilter};
use crate::answer::Neighbours;

pub fn floats<'a>(open: &str, values: impl IntoIterator<Item = &'a f32>, close: &str) -> String {
    let number = |number: &f32| format!("{number:?}").replace("NaN", "f32::NAN");
    group(open, values.into_iter().map(number), close)
}

/// An `ArrayRef` of the type, from a `Float32Array`.
fn as_type(array: &str, item: &Type) -> String {
    match item {
        Type::Float32 => format!("Arc::new({array})"),
        _ => format!("cast(&{array}, &DataType::{item})?"),
    }
}

fn vectors<'a>(vectors: impl Iterator<Item = &'a Vec<f32>>, shape: Shape, item: &Type) -> String {
    let values = floats("Float32Array::from(vec![", vectors.flatten(), "])");
    let (field, size) = (arrow::item_field(item), shape.dimension.to_string());
    let values = as_type(&values, item);
    call!("FixedSizeListArray::new", field, size, values, "None")
}

/// Binds `params`, and before that each of its stages.
pub fn index_params(step: &Step, op: &CreateIndex, quantizer: Quantizer) -> Code {
    let (given, (_, shape)) = (&op.vector, locate_vectors(&step.before, &op.column)?);
    let fields = |names| OptionList::of(given).split_off(names).struct_fields();
    let (options, mut code) = (OptionList::of_vector_index(op), Vec::new());
    let graph = options.split_off("m ef_construction max_level");
    let mut ivf = (options.handled("num_bits rotation_type version")).struct_fields()?;
    if !given.centroids.is_empty() {
        let centroids = vectors(given.centroids.iter(), shape, shape.item);
        code.push(format!("let centroids = {centroids};"));
        ivf.push("centroids: Some(Arc::new(centroids))".to_owned());
    }
    let mut stages = vec![("ivf", with_defaults("IvfBuildParams", ivf))];
    let graph = with_defaults("HnswBuildParams", graph.struct_fields()?);
    stages.extend(op.kind.has_graph().then_some(("hnsw", graph)));
    stages.extend(match quantizer {
        Quantizer::Flat => None,
        Quantizer::Product => {
            let mut pq = fields("num_bits sample_rate max_iters")?;
            pq.push(format!("num_sub_vectors: {}", given.pq_parts(shape)));
            if given.codebook {
                let (count, number) = (given.codebook_length(shape), "(i % 17) as f32 / 2.0 - 4.0");
                code.push(format!("let codebook = (0..{count}).map(|i| {number});"));
                let array = as_type("Float32Array::from_iter_values(codebook)", shape.item);
                pq.push(format!("codebook: Some({array})"));
            }
            Some(("pq", with_defaults("PQBuildParams", pq)))
        }
        Quantizer::Scalar => Some(("sq", with_defaults("SQBuildParams", fields("sample_rate")?))),
        Quantizer::RaBitQ if given.rotation_type.is_matrix() => {
            let bits = given.rq_bits();
            let constructor = format!("with_rotation_type({bits}, RQRotationType::Matrix)");
            Some(("rq", format!("RQBuildParams::{constructor}")))
        }
        Quantizer::RaBitQ => Some(("rq", format!("RQBuildParams::new({})", given.rq_bits()))),
    });
    code.extend((stages.iter()).map(|(name, stage)| format!("let {name} = {stage};")));
    let names = stages.iter().map(|(name, _)| *name).collect_vec();
    let constructor = match names[..] {
        ["ivf"] => "with_ivf_flat_params",
        ["ivf", "hnsw"] => "ivf_hnsw",
        _ => &format!("with_{}_params", names.join("_")),
    };
    let arguments = format!("DistanceType::{:?}, {}", op.metric, names.join(", "));
    let params = format!("let params = VectorIndexParams::{constructor}({arguments});");
    let legacy = "let params = VectorIndexParams { version: IndexFileVersion::Legacy, ..params };";
    let legacy = only_if(given.version.is_legacy(), legacy);
    Ok(lines![code, params, legacy])
}

fn query(op: &Nearest, shape: Shape) -> String {
    let bytes = op.query.iter().map(|number| *number as u8);
    match (op.more_queries.is_empty(), shape.is_binary()) {
        (true, true) => group("UInt8Array::from(vec![", bytes, "])"),
        (true, false) => floats("Float32Array::from(vec![", &op.query, "])"),
        (false, true) => vectors(op.vectors(), shape, shape.item),
        (false, false) => vectors(op.vectors(), shape, &Type::Float32),
    }
}

/// The table's own columns start at `first`.
pub fn assertions(schema: &[Field], first: usize, op: &Nearest, right: &Neighbours) -> Code {
    let (least, most) = (right.least, right.rows.len().min(op.k as usize));
    let holds = |test: &str| format!("assert!({test}, \"{{found:?}}\");");
    let all = |test, bound| format!("ranked.iter().all(|distance| *distance {test} {bound:?})");
    let (tolerance, unscored, is_exact) = (right.tolerance, right.may_not_score, right.is_exact);
    let distances = floats("let distances = &[", &right.distances, "];");
    let arguments = format!("&actual, &found, &allowed, distances, {tolerance:?}, {unscored}");
    let distances = format!("{distances}\nassert_true_distances({arguments});");
    let limits = floats("let nearest = &[", &right.limits, "];");
    let limits = format!("{limits}\nassert_nearest(&ranked, nearest, {tolerance:?}, {is_exact});");
    Ok(lines![
        "let (found, ranked) = ranked_distances(&actual);",
        own_columns(first, schema),
        holds("ranked.is_sorted()"),
        holds(&format!("({least}..={most}).contains(&found.len())")),
        op.lower_bound.map(|bound| holds(&all(">=", bound))),
        op.upper_bound.map(|bound| holds(&all("<", bound))),
        among_rows(schema, &right.rows)?,
        only_if(!right.distances.is_empty(), distances),
        only_if(!right.limits.is_empty(), limits),
    ])
}

impl ToRust for Nearest {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (table, schema) = (&step.before, &step.before.schema);
        let of_query = |(number, right)| {
            let mask = format!("BooleanArray::from_unary(numbers, |query| query == {number})");
            let own = format!("let actual = filter_record_batch(&batch, &{mask})?;");
            Ok(lines![own, assertions(schema, 1, self, right)?])
        };
        let answers = answer::nearest(table, self)?;
        let then = match &answers[..] {
            _ if step.must_be_refused() => "drop(actual);".to_owned(),
            [only] => assertions(schema, 0, self, only)?,
            batch => lines![
                "let batch = actual;",
                "let numbers = batch[\"query_index\"].as_primitive::<Int32Type>();",
                try_map(batch.iter().enumerate(), of_query)?,
            ],
        };
        let (lower, upper) = (self.lower_bound, self.upper_bound);
        let calls = pieces![
            prefilter(step).filter(|_| self.prefilter),
            format!(".nearest({}, &query, {})?", text(&self.column), self.k),
            format!(".distance_metric(DistanceType::{:?})", self.metric),
            (self.has_range()).then(|| format!(".distance_range({lower:?}, {upper:?})")),
            step.search_options(self).calls("")?,
            only_if(step.is_asked_twice, ".use_index(use_index)"),
        ];
        let (_, shape) = locate_vectors(table, &self.column)?;
        let query = format!("let query = {};", query(self, shape));
        if !step.plan.compares_ties {
            return Ok(lines![query, ask(step, calls, &then)?]);
        }
        let ties = lines![
            format!(
                "let chosen = ({}.to_vec(), sorted(rows(&actual)));",
                values("actual", "_distance", "Float32")
            ),
            "let flat = flat.get_or_insert(chosen.clone());",
            "assert!(flat.0 != chosen.0 || flat.1 == chosen.1, \"{flat:?}, then {chosen:?}\");",
        ];
        Ok(lines![
            query,
            "let mut flat = None;",
            ask(step, calls, &lines![ties, then])?
        ])
    }
}

impl ToRust for DuplicatePairs {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("spill");
        let (right, column) = (answer::pairs(&step.before, self)?, text(&self.column));
        let vectors = literal(std::slice::from_ref(&right.field), &right.vectors)?;
        let bounds = list(right.bounds.iter().map(|bound| format!("{bound:?}")));
        let (most, spill) = (self.distance_threshold, self.spill);
        let check = "assert_pair_distances(&all, &scanned, &vectors, &bounds)";
        let complete = format!("assert_partitions_paired(&all, &{check}, &statistics);");
        let check = match right.is_complete {
            true => lines![statistics(&right.index), complete],
            false => format!("{check};"),
        };
        Ok(format!(
            "let all = pairs_within(&dataset, {column}, f32::MAX, false).await?;
let near = pairs_within(&dataset, {column}, {most:?}, {spill}).await?;
let within = all.clone().into_iter().filter(|(_, distance)| *distance <= {most:?});
assert_eq!(near, HashMap::from_iter(within));
let vectors = rows(&{vectors});\nlet bounds = {bounds};
let scanned = dataset.scan().project(&[{column}])?.with_row_id().try_into_batch().await?;\n{check}"
        ))
    }
}

impl ToRust for Recall {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        step.options.handled("append delete compact prefilter");
        let (plan, truths) = step.of_recall(self)?;
        let set_up = try_map(&plan.steps, |step| {
            super::op_code(&plan, step, Phase::Whole)
        })?;
        let search = self.search();
        let filter = try_map(&search.filter, |filter| {
            Ok(format!(
                ".filter({})?",
                text(&sql::predicate(filter, &plan.steps[0].after.schema, "")?)
            ))
        })?;
        let nearest = chained!(
            "let actual = dataset.scan()",
            filter,
            ".prefilter(true)",
            format!(
                ".nearest(\"v\", &Float32Array::from(vec!{:?}), {})?",
                search.query, search.k
            ),
            format!(".distance_metric(DistanceType::{:?})", self.metric),
            format!(".nprobes({EVERY_PARTITION})"),
            ".try_into_batch()",
            ".await?;",
        );
        let truths = list(
            truths
                .iter()
                .map(|(id, distance)| format!("({id}, {distance:.3})")),
        );
        let assertion = format!(
            "assert_recall(&actual, &{truths}, {}, {}, {MOST_ERROR});",
            search.k,
            self.floor()
        );
        Ok(apart(&lines![
            "let uri = \"memory://\";",
            set_up,
            nearest,
            assertion
        ]))
    }
}

impl ToRust for HammingClusters {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        step.options.handled("deleted");
        let sizes = [self.words, self.deleted, self.hamming_threshold];
        let clusters = self
            .clusters()
            .into_iter()
            .map(|ids| format!("vec!{ids:?}"));
        Ok(apart(&lines![
            format!("let hashes = {};", list(&self.hashes)),
            format!(
                "let expected: Vec<Vec<u64>> = {};",
                group("vec![", clusters, "]")
            ),
            format!(
                "let actual = hamming_clusters(&hashes, {}, {sizes:?}).await?;",
                text(self.function())
            ),
            "assert_eq!(actual, expected);",
        ]))
    }
}

impl ToRust for HybridSearch {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        step.options
            .handled("searches_text prefilter indexed_rows shipped");
        let switches = [self.searches_text, self.prefilter, self.shipped];
        let actual = format!("hybrid_hits({:?}, {switches:?}).await?", self.sizes());
        Ok(apart(&format!("assert_eq!({actual}, {:?});", self.hits())))
    }
}
