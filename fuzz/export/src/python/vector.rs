// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Vector indices and searches.

use itertools::Itertools;
use lance_fuzz_model::check::vector::ranking::locate;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::{CreateIndex, IndexKind};
use lance_fuzz_model::op::vector::{Approx, Metric, Nearest, Shape, has_codebook};
use lance_fuzz_model::types::Field;

use super::read::{ask, prefilter};
use super::rows::literal;
use super::{keyword, text};
use crate::answer::{self, Neighbours};
use crate::layout::{call, group};
use crate::plan::{Outcome, Step};

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[("pc", "import pyarrow.compute as pc")];

fn metric(metric: Metric) -> String {
    text(&format!("{metric:?}").to_lowercase())
}

fn numbers(values: &[f32]) -> String {
    let number = |it: &f32| format!("{:?}", f64::from(*it)).to_lowercase();
    group("[", values.iter().map(number), "]")
}

/// A distance is compared with a tolerance, so its shortest spelling will do.
fn distances(values: &[f32]) -> String {
    group(
        "[",
        values.iter().map(|it| format!("{it:?}").to_lowercase()),
        "]",
    )
}

fn list_type(shape: Shape, size: usize) -> String {
    format!(
        "pa.list_(pa.{}(), {size})",
        shape.item.to_string().to_lowercase()
    )
}

fn centroids(centroids: &[Vec<f32>], shape: Shape) -> String {
    let vector = |it: &Vec<f32>| match shape.is_binary() {
        true => group("[", it.iter().map(f32::to_string), "]"),
        false => numbers(it),
    };
    let vectors = group("[", centroids.iter().map(vector), "]");
    call("pa.array", [vectors, list_type(shape, shape.dimension)])
}

/// The index type, then the keyword arguments, of `ds.create_index`.
pub fn index_arguments(step: &Step, op: &CreateIndex) -> Result<Vec<String>, Misfit> {
    let (_, shape) = locate(&step.before, &op.column)?;
    let options = &op.vector;
    let parts = has_codebook(op.kind).then(|| options.pq_parts(shape));
    let is_given = !options.centroids.is_empty();
    if parts.is_some_and(|it| !shape.dimension.is_multiple_of(it)) {
        return Err(Misfit(
            "pylance checks the sub-vectors before Lance can".to_owned(),
        ));
    }
    if options.codebook && !is_given {
        return Err(Misfit(
            "pylance takes a codebook only with centroids".to_owned(),
        ));
    }
    if options.matrix {
        return Err(Misfit("pylance has no choice of rotation".to_owned()));
    }
    let streaming = options.streaming;
    let kind = match op.kind {
        IndexKind::IvfPq => "IVF_PQ",
        IndexKind::IvfSq => "IVF_SQ",
        IndexKind::IvfRq => "IVF_RQ",
        IndexKind::IvfHnswFlat => "IVF_HNSW_FLAT",
        IndexKind::IvfHnswPq => "IVF_HNSW_PQ",
        IndexKind::IvfHnswSq => "IVF_HNSW_SQ",
        _ => "IVF_FLAT",
    };
    let partitions = match is_given {
        true => options.centroids.len(),
        false => op.size.unwrap_or(1) as usize,
    };
    let codebook = options.codebook.then(|| {
        let values = format!(
            "[i % 17 / 2 - 4 for i in range({})]",
            options.codebook_length(shape)
        );
        let item = format!("pa.{}()", shape.item.to_string().to_lowercase());
        let size = shape.dimension / parts.unwrap_or(1);
        let arguments = [call("pa.array", [values, item]), size.to_string()];
        call("pa.FixedSizeListArray.from_arrays", arguments)
    });
    let arguments = [
        Some(text(kind)),
        keyword("metric", Some(metric(op.metric))),
        keyword(
            "num_partitions",
            options.partition_rows.is_none().then_some(partitions),
        ),
        keyword("target_partition_size", options.partition_rows),
        keyword(
            "ivf_centroids",
            is_given.then(|| centroids(&options.centroids, shape)),
        ),
        keyword("sample_rate", options.sample_rate),
        keyword("max_iters", options.iterations),
        keyword("num_bits", options.bits),
        keyword("num_sub_vectors", parts),
        keyword("pq_codebook", codebook),
        keyword("m", options.m),
        keyword("ef_construction", options.ef_construction),
        keyword("max_level", options.max_level),
        keyword("streaming_sample_rate", streaming.map(|it| it.rate)),
        keyword(
            "streaming_coreset_rate",
            streaming.and_then(|it| it.coreset),
        ),
        keyword(
            "streaming_refine_passes",
            streaming.map(|it| it.passes).filter(|it| *it > 0),
        ),
        keyword("index_file_version", options.legacy.then(|| text("Legacy"))),
    ];
    Ok(arguments.into_iter().flatten().collect())
}

fn query(step: &Step, op: &Nearest) -> Result<String, Misfit> {
    if [Some(op.k), op.probes.count(), op.refine, op.ef].contains(&Some(0)) {
        return Err(Misfit(
            "pylance refuses a zero option before Lance can".to_owned(),
        ));
    }
    let is_indexed = step.before.indices_on(&op.column).next().is_some();
    let vectors = match op.more.is_empty() {
        true => numbers(&op.query),
        false => group("[", op.vectors().map(|it| numbers(it)), "]"),
    };
    let range = op
        .has_range()
        .then(|| call("", [op.lower, op.upper].map(bound)));
    let mode =
        (op.approx != Approx::Normal).then(|| text(&format!("{:?}", op.approx).to_lowercase()));
    let number = |value: Option<u32>| value.map(|it| it.to_string());
    let entries = [
        ("column", Some(text(&op.column))),
        ("q", Some(vectors)),
        ("k", number(Some(op.k))),
        ("metric", Some(metric(op.metric))),
        ("distance_range", range),
        ("nprobes", number(op.probes.count().filter(|_| is_indexed))),
        (
            "search_effort",
            op.probes.effort().map(|it| format!("{it:?}")),
        ),
        ("refine_factor", number(op.refine)),
        ("ef", number(op.ef)),
        ("approx_mode", mode),
        (
            "use_index",
            step.is_asked_twice.then(|| "use_index".to_owned()),
        ),
    ];
    let entry = |(key, value): (&str, Option<String>)| Some(format!("{}: {}", text(key), value?));
    Ok(group(
        "nearest={",
        entries.into_iter().filter_map(entry),
        "}",
    ))
}

/// In full, since a distance may equal it.
fn bound(bound: Option<f32>) -> String {
    bound.map_or("None".to_owned(), |it| format!("{:?}", f64::from(it)))
}

fn assertions(schema: &[Field], op: &Nearest, right: &Neighbours) -> Result<String, Misfit> {
    let tolerance = right.tolerance;
    let unscored = if right.may_not_score {
        "distance == inf or "
    } else {
        ""
    };
    let excess = match right.is_exact {
        true => "abs(ranked[rank] - distance)",
        false => "ranked[rank] - distance",
    };
    let lines = [
        Some(
            "found = actual[\"_distance\"].fill_null(nan).to_pylist()\n\
             actual = actual.drop_columns(\"_distance\")\n\
             ranked = [distance for distance in found if distance == distance]\n\
             assert ranked == sorted(ranked), found"
                .to_owned(),
        ),
        Some(match (right.least, right.most(op)) {
            (least, most) if least == most => format!("assert len(found) == {most}, found"),
            (least, most) => format!("assert {least} <= len(found) <= {most}, found"),
        }),
        op.lower.map(|_| {
            format!(
                "assert all(it >= {} for it in ranked), found",
                bound(op.lower)
            )
        }),
        op.upper.map(|_| {
            format!(
                "assert all(it < {} for it in ranked), found",
                bound(op.upper)
            )
        }),
        Some(format!(
            "allowed = {}\nassert not Counter(rows(actual)) - Counter(rows(allowed)), rows(actual)",
            literal(schema, &right.rows)?
        )),
        (!right.distances.is_empty()).then(|| {
            format!(
                "true = dict(zip(rows(allowed), {}))\n\
                 for row, distance in zip(rows(actual), found):\n    \
                 assert {unscored}not abs(distance - true[row]) > {tolerance:?}, (row, distance)",
                distances(&right.distances)
            )
        }),
        (!right.limits.is_empty()).then(|| {
            format!(
                "nearest = {}\nfor rank, distance in enumerate(nearest):\n    \
                 assert {excess} <= {tolerance:?}, found",
                distances(&right.limits)
            )
        }),
    ];
    Ok(lines.into_iter().flatten().join("\n"))
}

pub fn nearest(step: &Step, op: &Nearest) -> Result<String, Misfit> {
    let schema = &step.before.schema;
    let then = match &answer::nearest(&step.before, op)?[..] {
        _ if matches!(step.outcome, Outcome::MustBeRefused(_)) => String::new(),
        [only] => format!("\n{}", assertions(schema, op, only)?),
        batch => {
            let mut code = "\nbatch = actual".to_owned();
            for (number, right) in batch.iter().enumerate() {
                code.push_str(&format!(
                    "\nactual = batch.filter(pc.field(\"query_index\") == {number})\
                     .drop_columns(\"query_index\")\n{}",
                    assertions(schema, op, right)?
                ));
            }
            code
        }
    };
    let arguments = vec![
        Some(query(step, op)?),
        prefilter(step).filter(|_| !op.postfilter),
        keyword("fast_search", op.indexed_only.then_some("True")),
    ];
    ask(step, "to_table", arguments, &then)
}
