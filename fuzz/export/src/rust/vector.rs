// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches.

use itertools::Itertools;
use lance_fuzz_model::check::vector::ranking::locate;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::{CreateIndex, IndexKind};
use lance_fuzz_model::op::vector::{
    Approx, Nearest, Shape, VectorOptions, has_codebook, has_graph,
};
use lance_fuzz_model::types::{Field, Type};

use super::read::{ALL, ask, prefilter};
use super::rows::{among_rows, literal};
use super::{text, with_defaults};
use crate::answer::{self, Neighbours};
use crate::layout::{call, group};
use crate::plan::{Outcome, Step};

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    ("arrow::compute", "filter_record_batch"),
    ("arrow::datatypes", "Int32Type"),
    ("lance::index::vector", "IndexFileVersion"),
    ("lance_index::vector", "ApproxMode"),
    ("lance_index::vector::bq", "RQBuildParams"),
    ("lance_index::vector::bq", "RQRotationType"),
    ("lance_index::vector::hnsw::builder", "HnswBuildParams"),
    ("lance_index::vector::ivf", "IvfBuildParams"),
    ("lance_index::vector::pq", "PQBuildParams"),
    ("lance_index::vector::sq::builder", "SQBuildParams"),
];

pub fn floats<'a>(open: &str, values: impl IntoIterator<Item = &'a f32>, close: &str) -> String {
    let number = |it: &f32| match it.is_nan() {
        true => "f32::NAN".to_owned(),
        false => format!("{it:?}"),
    };
    group(open, values.into_iter().map(number), close)
}

/// An `ArrayRef` of the type, from a `Float32Array`.
fn as_type(array: &str, item: &Type) -> String {
    match item {
        Type::Float32 => format!("Arc::new({array})"),
        _ => format!("cast(&{array}, &DataType::{item})?"),
    }
}

fn vectors<'a>(vectors: impl Iterator<Item = &'a Vec<f32>>, shape: Shape) -> String {
    let values = floats("Float32Array::from(vec![", vectors.flatten(), "])");
    let arguments = [
        format!(
            "Arc::new(Field::new_list_field(DataType::{}, true))",
            shape.item
        ),
        shape.dimension.to_string(),
        as_type(&values, shape.item),
        "None".to_owned(),
    ];
    call("FixedSizeListArray::new", arguments)
}

fn set(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|it| format!("{name}: {it}"))
}

fn ivf(op: &CreateIndex, shape: Shape) -> String {
    let (options, streaming) = (&op.vector, op.vector.streaming);
    let some = |value: u8| format!("Some({value})");
    let is_given = !options.centroids.is_empty();
    let partitions = match is_given {
        true => options.centroids.len(),
        false => op.size.unwrap_or(1) as usize,
    };
    let fields = [
        Some(match options.partition_rows {
            Some(rows) => format!("target_partition_size: Some({rows})"),
            None => format!("num_partitions: Some({partitions})"),
        }),
        set("centroids", is_given.then_some("Some(Arc::new(centroids))")),
        set("sample_rate", options.sample_rate),
        set("max_iters", options.iterations),
        set("streaming_sample_rate", streaming.map(|it| some(it.rate))),
        set(
            "streaming_coreset_rate",
            streaming.and_then(|it| it.coreset).map(some),
        ),
        set(
            "streaming_refine_passes",
            streaming.map(|it| it.passes).filter(|it| *it > 0),
        ),
    ];
    let centroids = is_given.then(|| {
        format!(
            "let centroids = {};\n",
            vectors(options.centroids.iter(), shape)
        )
    });
    let params = with_defaults("IvfBuildParams", fields);
    format!("{}let ivf = {params};", centroids.unwrap_or_default())
}

fn pq(options: &VectorOptions, shape: Shape) -> String {
    let codebook = options.codebook.then(|| {
        format!(
            "let codebook = (0..{}).map(|i| (i % 17) as f32 / 2.0 - 4.0);\n",
            options.codebook_length(shape)
        )
    });
    let array = as_type("Float32Array::from_iter_values(codebook)", shape.item);
    let fields = [
        set("num_sub_vectors", Some(options.pq_parts(shape))),
        set("num_bits", options.bits),
        set(
            "codebook",
            options.codebook.then(|| format!("Some({array})")),
        ),
        set("sample_rate", options.sample_rate),
        set("max_iters", options.iterations),
    ];
    let params = with_defaults("PQBuildParams", fields);
    format!("{}let pq = {params};", codebook.unwrap_or_default())
}

/// Statements that bind `params`.
pub fn index_params(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let (_, shape) = locate(&step.before, &op.column)?;
    let options = &op.vector;
    let (constructor, stages) = match op.kind {
        IndexKind::IvfPq => ("with_ivf_pq_params", "ivf, pq"),
        IndexKind::IvfSq => ("with_ivf_sq_params", "ivf, sq"),
        IndexKind::IvfRq => ("with_ivf_rq_params", "ivf, rq"),
        IndexKind::IvfHnswFlat => ("ivf_hnsw", "ivf, hnsw"),
        IndexKind::IvfHnswPq => ("with_ivf_hnsw_pq_params", "ivf, hnsw, pq"),
        IndexKind::IvfHnswSq => ("with_ivf_hnsw_sq_params", "ivf, hnsw, sq"),
        _ => ("with_ivf_flat_params", "ivf"),
    };
    let graph = [
        set("m", options.m),
        set("ef_construction", options.ef_construction),
        set("max_level", options.max_level),
    ];
    let sq = with_defaults("SQBuildParams", [set("sample_rate", options.sample_rate)]);
    let bits = options.rq_bits();
    let rq = match options.matrix {
        true => format!("with_rotation_type({bits}, RQRotationType::Matrix)"),
        false => format!("new({bits})"),
    };
    let lines = [
        Some(ivf(op, shape)),
        has_graph(op.kind)
            .then(|| format!("let hnsw = {};", with_defaults("HnswBuildParams", graph))),
        has_codebook(op.kind).then(|| pq(options, shape)),
        stages.ends_with("sq").then(|| format!("let sq = {sq};")),
        stages
            .ends_with("rq")
            .then(|| format!("let rq = RQBuildParams::{rq};")),
        Some(format!(
            "let params = VectorIndexParams::{constructor}(DistanceType::{:?}, {stages});",
            op.metric
        )),
        options.legacy.then(|| {
            "let params = VectorIndexParams { version: IndexFileVersion::Legacy, ..params };"
                .to_owned()
        }),
    ];
    Ok(lines.into_iter().flatten().join("\n"))
}

fn query(op: &Nearest, shape: Shape) -> String {
    match (op.more.is_empty(), shape.is_binary()) {
        (true, true) => group(
            "UInt8Array::from(vec![",
            op.query.iter().map(|it| (*it as u8).to_string()),
            "])",
        ),
        (true, false) => floats("Float32Array::from(vec![", &op.query, "])"),
        (false, true) => vectors(op.vectors(), shape),
        (false, false) => vectors(
            op.vectors(),
            Shape {
                item: &Type::Float32,
                ..shape
            },
        ),
    }
}

fn calls(step: &Step, op: &Nearest) -> Vec<Option<String>> {
    let is_indexed = step.before.indices_on(&op.column).next().is_some();
    vec![
        prefilter(step).filter(|_| !op.postfilter),
        Some(format!(".nearest({}, &query, {})?", text(&op.column), op.k)),
        Some(format!(".distance_metric(DistanceType::{:?})", op.metric)),
        op.has_range()
            .then(|| format!(".distance_range({:?}, {:?})", op.lower, op.upper)),
        (op.probes.count().filter(|_| is_indexed)).map(|it| format!(".nprobes({it})")),
        op.probes
            .effort()
            .map(|it| format!(".search_effort({it:?})?")),
        op.refine.map(|it| format!(".refine({it})")),
        op.ef.map(|it| format!(".ef({it})")),
        (op.approx != Approx::Normal).then(|| format!(".approx_mode(ApproxMode::{:?})", op.approx)),
        op.indexed_only.then(|| ".fast_search()".to_owned()),
        step.is_asked_twice
            .then(|| ".use_index(use_index)".to_owned()),
    ]
}

/// The table's own columns start at `first`.
pub fn assertions(
    schema: &[Field],
    first: usize,
    op: &Nearest,
    right: &Neighbours,
) -> Result<String, Misfit> {
    let (tolerance, columns) = (right.tolerance, (first..first + schema.len()).collect_vec());
    let all =
        |test: String| format!("assert!(ranked.iter().all(|it| *it {test}), \"{{found:?}}\");");
    let unscored = if right.may_not_score {
        " && *distance != f32::INFINITY"
    } else {
        ""
    };
    let excess = match right.is_exact {
        true => "(ranked[rank] - distance).abs()",
        false => "ranked[rank] - distance",
    };
    let distances = match right.distances.is_empty() {
        true => None,
        false => Some(format!(
            "let known = rows(&{});\nlet true_distances: &[f32] = {};\n\
             for (row, distance) in rows(&actual).iter().zip(&found) {{\n    \
             let at = known.iter().position(|it| it == row).unwrap();\n    \
             let is_wrong = (distance - true_distances[at]).abs() > {tolerance:?}{unscored};\n    \
             assert!(!is_wrong, \"{{row}} is at {{distance}}\");\n}}",
            literal(schema, &right.rows)?,
            floats("&[", &right.distances, "]")
        )),
    };
    let lines = [
        Some(format!(
            "let found = actual[\"_distance\"].as_primitive::<Float32Type>().iter();\n\
             let found: Vec<_> = found.map(|it| it.unwrap_or(f32::NAN)).collect();\n\
             let actual = actual.project(&{columns:?})?;\n\
             let ranked: Vec<_> = found.iter().copied().filter(|it| !it.is_nan()).collect();\n\
             assert!(ranked.is_sorted(), \"{{found:?}}\");\n\
             assert!(({}..={}).contains(&found.len()), \"{{found:?}}\");",
            right.least, right.most(op)
        )),
        op.lower.map(|it| all(format!(">= {it:?}"))),
        op.upper.map(|it| all(format!("< {it:?}"))),
        Some(among_rows(schema, &right.rows)?),
        distances,
        (!right.limits.is_empty()).then(|| {
            format!(
                "let nearest: &[f32] = {};\nfor (rank, distance) in nearest.iter().enumerate() {{\n    \
                 assert!({excess} <= {tolerance:?}, \"{{found:?}}\");\n}}",
                floats("&[", &right.limits, "]")
            )
        }),
    ];
    Ok(lines.into_iter().flatten().join("\n"))
}

pub fn nearest(step: &Step, op: &Nearest) -> Result<String, Misfit> {
    let (schema, (_, shape)) = (&step.before.schema, locate(&step.before, &op.column)?);
    let then = match &answer::nearest(&step.before, op)?[..] {
        _ if matches!(step.outcome, Outcome::MustBeRefused(_)) => "drop(actual);".to_owned(),
        [only] => assertions(schema, 0, op, only)?,
        batch => {
            let mut code = "let batch = actual;\n\
                let numbers = batch[\"query_index\"].as_primitive::<Int32Type>();"
                .to_owned();
            for (number, right) in batch.iter().enumerate() {
                code.push_str(&format!(
                    "\nlet actual = filter_record_batch(&batch, \
                     &BooleanArray::from_unary(numbers, |it| it == {number}))?;\n{}",
                    assertions(schema, 1, op, right)?
                ));
            }
            code
        }
    };
    let search = ask(step, calls(step, op), ALL, &then)?;
    Ok(format!("let query = {};\n{search}", query(op, shape)))
}
