// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Index ops.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::{
    CreateIndex, DropIndex, IndexKind, OptimizeIndices, OptimizeMode, Prewarm,
};
use lance_fuzz_model::types::Class;

use super::{full_text, keyword, text, vector};
use crate::layout::call;
use crate::plan::Step;

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[];

pub fn create(step: &Step, op: &CreateIndex) -> Result<String, Misfit> {
    let is_dictionary = step.before.field(&op.column)?.ty.class() == Class::Dictionary;
    let mut arguments = vec![text(&op.column)];
    match op.kind.is_vector() {
        true => arguments.extend(vector::index_arguments(step, op)?),
        false => arguments.push(index_type(op, is_dictionary)),
    }
    arguments.push(format!("name={}", text(&op.name)));
    if step.before.index(&op.name).is_some() {
        arguments.push(format!(
            "replace={}",
            if op.replace { "True" } else { "False" }
        ));
    }
    if op.kind == IndexKind::Inverted {
        arguments.extend(full_text::index_arguments(step, op)?);
    }
    Ok(match op.kind.is_vector() {
        true => call("ds.create_index", arguments),
        false => call("ds.create_scalar_index", arguments),
    })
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
        _ => ("PLACEHOLDER", None),
    };
    let config = |knobs| format!("IndexConfig({}, {{{knobs}}})", text(&name.to_lowercase()));
    match size_knob.zip(op.size) {
        Some((knob, size)) => config(format!("{knob}: {size}")),
        None if is_dictionary => config(String::new()),
        None => text(name),
    }
}

pub fn optimize(_: &Step, op: &OptimizeIndices) -> Result<String, Misfit> {
    let argument = match op.mode {
        OptimizeMode::Auto => None,
        OptimizeMode::Append => keyword("num_indices_to_merge", Some(0)),
        OptimizeMode::Merge(segments) => keyword("num_indices_to_merge", Some(segments)),
        OptimizeMode::Retrain => keyword("retrain", Some("True")),
    };
    Ok(call("ds.optimize.optimize_indices", argument))
}

pub fn drop(_: &Step, op: &DropIndex) -> Result<String, Misfit> {
    Ok(format!("ds.drop_index({})", text(&op.name)))
}

pub fn prewarm(_: &Step, _: &Prewarm) -> Result<String, Misfit> {
    Err(Misfit("PLACEHOLDER".to_owned()))
}
