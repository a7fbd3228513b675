// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that maintain a table: columns, indices and compaction.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::compact::{Compact, CompactMode, Deletions};
use lance_fuzz_model::op::index::{CreateIndex, IndexKind, OptimizeIndices, OptimizeMode};
use lance_fuzz_model::op::schema::AddColumn;
use lance_fuzz_model::sql;
use lance_fuzz_model::types::Field;

use super::{arrow, text, with_defaults};
use crate::plan::Step;

const PLAIN_TOKENS: &str = "InvertedIndexParams::default()
    .base_tokenizer(\"whitespace\".into())
    .max_token_length(None)
    .lower_case(false)
    .stem(false)
    .remove_stop_words(false)
    .ascii_folding(false)";

pub fn add_column(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    let transform = match &op.sql {
        Some(definition) => {
            let sql = sql::typed_expr(definition, &op.ty, &step.before.schema)?;
            format!(
                "SqlExpressions(vec![({}.into(), {}.into())])",
                text(&op.name),
                text(&sql)
            )
        }
        None => {
            let fields = arrow::fields(&[Field::new(&op.name, op.ty.clone())]);
            format!("AllNulls(Arc::new(Schema::new({fields})))")
        }
    };
    Ok(format!(
        "let transform = NewColumnTransform::{transform};\n\
         dataset.add_columns(transform, None, None).await?;"
    ))
}

pub fn create_index(op: &CreateIndex) -> String {
    let size_knob = match op.kind {
        IndexKind::BTree => Some("\"zone_size\""),
        IndexKind::ZoneMap => Some("\"rows_per_zone\""),
        IndexKind::BloomFilter => Some("\"probability\": 0.01, \"number_of_items\""),
        _ => None,
    };
    let sized = size_knob.zip(op.size);
    let sized =
        sized.map(|(knob, size)| format!("\n    .with_params(&json!({{ {knob}: {size} }}))"));
    let kind = format!("{:?}", op.kind);
    let (kind, params) = match op.kind {
        IndexKind::Inverted => (&*kind, PLAIN_TOKENS.to_owned()),
        IndexKind::IvfFlat => (
            "Vector",
            format!(
                "VectorIndexParams::ivf_flat({}, DistanceType::{:?})",
                op.size.unwrap_or(1),
                op.metric
            ),
        ),
        _ => (
            &*kind,
            format!(
                "ScalarIndexParams::for_builtin(BuiltinIndexType::{kind}){}",
                sized.unwrap_or_default()
            ),
        ),
    };
    format!(
        "let params = {params};\ndataset\n    \
         .create_index(&[{}], IndexType::{kind}, Some({}.into()), &params, {})\n    .await?;",
        text(&op.column),
        text(&op.name),
        op.replace
    )
}

pub fn optimize_indices(op: &OptimizeIndices) -> String {
    let options = match op.mode {
        OptimizeMode::Auto => "new()".to_owned(),
        OptimizeMode::Append => "append()".to_owned(),
        OptimizeMode::Merge(segments) => format!("merge({segments})"),
        OptimizeMode::Retrain => "retrain()".to_owned(),
    };
    format!("dataset.optimize_indices(&OptimizeOptions::{options}).await?;")
}

pub fn compact(op: &Compact) -> String {
    let is_copied = op.mode != CompactMode::Reencode;
    let fields = [
        op.target_rows
            .map(|rows| format!("target_rows_per_fragment: {rows}")),
        match op.deletions {
            Deletions::Tenth => None,
            Deletions::Any => Some("materialize_deletions_threshold: 0.0".to_owned()),
            Deletions::Never => Some("materialize_deletions: false".to_owned()),
        },
        is_copied.then(|| format!("compaction_mode: Some(CompactionMode::{:?})", op.mode)),
        op.defer_remap.then(|| "defer_index_remap: true".to_owned()),
        op.compact_remap
            .then(|| "index_remap_mode: IndexRemapMode::Compact".to_owned()),
        op.batch_rows
            .map(|rows| format!("batch_size: Some({rows})")),
        op.max_fragments
            .map(|count| format!("max_source_fragments: Some({count})")),
    ];
    format!(
        "let options = {};\ncompact_files(&mut dataset, options, None).await?;",
        with_defaults("CompactionOptions", fields)
    )
}
