// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The ops that maintain a table: columns, indices and compaction.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::compact::{Compact, CompactMode, Deletions};
use lance_fuzz_model::op::index::{CreateIndex, IndexKind, Metric, OptimizeIndices, OptimizeMode};
use lance_fuzz_model::op::schema::AddColumn;
use lance_fuzz_model::sql;
use lance_fuzz_model::types::{Class, Field};

use super::{arrow, keyword, text};
use crate::layout::call;
use crate::plan::Step;

const PLAIN_TOKENS: [&str; 6] = [
    "base_tokenizer=\"whitespace\"",
    "max_token_length=None",
    "lower_case=False",
    "stem=False",
    "remove_stop_words=False",
    "ascii_folding=False",
];

pub fn add_column(step: &Step, op: &AddColumn) -> Result<String, Misfit> {
    let column = match &op.sql {
        Some(definition) => {
            let sql = sql::typed_expr(definition, &op.ty, &step.before.schema)?;
            format!("{{{}: {}}}", text(&op.name), text(&sql))
        }
        None => arrow::field(&Field::new(&op.name, op.ty.clone()))?,
    };
    Ok(call("ds.add_columns", [column]))
}

pub fn metric(metric: Metric) -> String {
    text(&format!("{metric:?}").to_lowercase())
}

pub fn create_index(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let is_dictionary = step.before.field(&op.column)?.ty.class() == Class::Dictionary;
    let mut arguments = vec![text(&op.column), index_type(op, is_dictionary)];
    arguments.push(format!("name={}", text(&op.name)));
    if step.before.index(&op.name).is_some() {
        arguments.push(format!(
            "replace={}",
            if op.replace { "True" } else { "False" }
        ));
    }
    if op.kind == IndexKind::Inverted {
        arguments.extend(PLAIN_TOKENS.map(str::to_owned));
    }
    if op.kind != IndexKind::IvfFlat {
        return Ok(call("ds.create_scalar_index", arguments));
    }
    arguments.push(format!("metric={}", metric(op.metric)));
    arguments.push(format!("num_partitions={}", op.size.unwrap_or(1)));
    Ok(call("ds.create_index", arguments))
}

/// pylance passes a dictionary column on to Lance only with an `IndexConfig`.
fn index_type(op: &CreateIndex, is_dictionary: bool) -> String {
    let (name, size_knob) = match op.kind {
        IndexKind::BTree => ("BTREE", Some("\"zone_size\"")),
        IndexKind::Bitmap => ("BITMAP", None),
        IndexKind::ZoneMap => ("ZONEMAP", Some("\"rows_per_zone\"")),
        IndexKind::BloomFilter => (
            "BLOOMFILTER",
            Some("\"probability\": 0.01, \"number_of_items\""),
        ),
        IndexKind::NGram => ("NGRAM", None),
        IndexKind::LabelList => ("LABEL_LIST", None),
        IndexKind::Inverted => ("INVERTED", None),
        IndexKind::IvfFlat => ("IVF_FLAT", None),
    };
    let config = |knobs| format!("IndexConfig({}, {{{knobs}}})", text(&name.to_lowercase()));
    match size_knob.zip(op.size) {
        Some((knob, size)) => config(format!("{knob}: {size}")),
        None if is_dictionary => config(String::new()),
        None => text(name),
    }
}

pub fn optimize_indices(op: &OptimizeIndices) -> String {
    let argument = match op.mode {
        OptimizeMode::Auto => None,
        OptimizeMode::Append => keyword("num_indices_to_merge", Some(0)),
        OptimizeMode::Merge(segments) => keyword("num_indices_to_merge", Some(segments)),
        OptimizeMode::Retrain => keyword("retrain", Some("True")),
    };
    call("ds.optimize.optimize_indices", argument)
}

pub fn compact(op: &Compact) -> Result<String, Misfit> {
    if op.compact_remap {
        return Err(Misfit(
            "pylance's compact_files takes no IndexRemapMode".to_owned(),
        ));
    }
    let mode = match op.mode {
        CompactMode::Reencode => None,
        CompactMode::TryBinaryCopy => Some("try_binary_copy"),
        CompactMode::ForceBinaryCopy => Some("force_binary_copy"),
    };
    let arguments = [
        keyword("target_rows_per_fragment", op.target_rows),
        match op.deletions {
            Deletions::Tenth => None,
            Deletions::Any => keyword("materialize_deletions_threshold", Some("0.0")),
            Deletions::Never => keyword("materialize_deletions", Some("False")),
        },
        keyword("compaction_mode", mode.map(text)),
        keyword("defer_index_remap", op.defer_remap.then_some("True")),
        keyword("batch_size", op.batch_rows),
        keyword("max_source_fragments", op.max_fragments),
    ];
    Ok(call(
        "ds.optimize.compact_files",
        arguments.into_iter().flatten(),
    ))
}
