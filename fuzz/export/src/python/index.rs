// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Building, updating and inspecting indices.

use lance_fuzz_model::state::index::{IndexClass, IndexKind, Segments};

use super::prelude::*;
use super::{fts, vector};

impl ToPython for CreateIndex {
    fn code(&self, step: &Context) -> Code {
        let (name, column, work) = (text(&self.name), text(&self.column), step.staged_work());
        let is_taken = step.before.index(&self.name).is_some();
        let arguments = pieces![
            &*column,
            index_type(step, self)?,
            format!("name={name}"),
            keyword("replace", is_taken.then_some(boolean(self.replace))),
            step.options.handled_by_index(self).keywords()?,
            match self.kind.class() {
                IndexClass::Exact | IndexClass::Inexact => Vec::new(),
                IndexClass::Text => fts::index_arguments(step, self)?,
                IndexClass::Ivf(_) | IndexClass::Hnsw(_) => vector::index_arguments(step, self)?,
            },
        ];
        let commit = |parts: &str| {
            let parts = match self
                .segments
                .is_some_and(|how| how.merged && how.merged_late)
            {
                true => &format!("[ds.merge_existing_index_segments({parts})]"),
                false => parts,
            };
            format!("ds.commit_existing_index_segments({name}, {column}, {parts})")
        };
        let request = match (self.segments, step.phase) {
            (None, _) if self.kind.is_vector() => call!("ds.create_index", arguments),
            (None, _) => call!("ds.create_scalar_index", arguments),
            (Some(_), Phase::Commit) => commit(&work),
            (Some(how), phase) => lines![
                segments(step, self, how, arguments)?,
                only_if(phase == Phase::Whole, commit("segments")),
            ],
        };
        let keep = only_if(step.phase == Phase::Stage, format!("{work} = segments"));
        Ok(lines![request, coverage(step), keep])
    }
}

fn is_on_dictionary(step: &Step, op: &CreateIndex) -> Result<bool> {
    Ok(step.before.field(&op.column)?.ty.class() == Class::Dictionary)
}

/// pylance passes some kinds, and any dictionary column, on to Lance only with an `IndexConfig`.
fn index_type(step: &Step, op: &CreateIndex) -> Code {
    if op.kind == IndexKind::Fm && op.size().is_some_and(|size| size > 1) {
        return refuse("pylance builds an FM index as one segment");
    }
    let parameters = op.parameters();
    let needs_config =
        op.kind == IndexKind::Fm || is_on_dictionary(step, op)? || !parameters.is_empty();
    if !needs_config || op.kind == IndexKind::LabelList || op.kind.is_vector() {
        return Ok(text(op.kind.python_type()));
    }
    let parameters = parameters.iter();
    let entries = parameters.map(|(name, value)| match (value.as_bool(), value.as_str()) {
        (Some(flag), _) => entry(name, boolean(flag)),
        (_, Some(string)) => entry(name, text(string)),
        _ => entry(name, value),
    });
    let plugin = text(&op.kind.plugin());
    Ok(call!("IndexConfig", plugin, dict(entries)))
}

/// Binds `segments`.
fn segments(step: &Step, op: &CreateIndex, how: Segments, arguments: Vec<String>) -> Code {
    if op.kind == IndexKind::Bitmap && is_on_dictionary(step, op)? {
        // It indexes a dictionary only with parameters, which turn a bitmap's segments into shards.
        return refuse("pylance builds no Bitmap segments on a dictionary");
    }
    if matches!(op.kind, IndexKind::Fm | IndexKind::Json) {
        return refuse(&format!("pylance builds no {:?} segments", op.kind));
    }
    let size = u64::from(how.fragments_per_segment);
    let stride = size * (1 + u64::from(how.partial));
    let fragments = format!("fragment_ids=ids[at : at + {size}]");
    let build = indent(&call!("ds.create_index_uncommitted", arguments, fragments));
    let merge = "segments = [ds.merge_existing_index_segments(segments)]";
    Ok(lines![
        "ids = [fragment.fragment_id for fragment in ds.get_fragments()]",
        format!("segments = [\n{build}\n    for at in range(0, len(ids), {stride})\n]"),
        only_if(how.merged && !how.merged_late, merge),
    ])
}

fn coverage(step: &Step) -> String {
    let assertion = |(name, statistic): (&Name, _)| {
        let (name, statistic) = (text(name), text(statistic));
        format!("assert ds.stats.index_stats({name})[{statistic}] == 0")
    };
    step.zero_statistics().map(assertion).join("\n")
}

impl ToPython for OptimizeIndices {
    fn code(&self, step: &Context) -> Code {
        match self.mode {
            OptimizeMode::Auto => {}
            OptimizeMode::Append => step.options.set("num_indices_to_merge", 0),
            OptimizeMode::Merge(count) => step.options.set("num_indices_to_merge", count),
            OptimizeMode::Retrain => step.options.set("retrain", true),
        }
        let options = step.options.handled("mode index_names").keywords()?;
        let names = format!("index_names={}", texts(&self.index_names));
        let names = only_if(!self.index_names.is_empty(), names);
        let request = call!("ds.optimize.optimize_indices", options, names);
        Ok(lines![request, coverage(step)])
    }
}

impl ToPython for DropIndex {
    fn code(&self, _: &Context) -> Code {
        Ok(format!("ds.drop_index({})", text(&self.name)))
    }
}

impl ToPython for Prewarm {
    fn code(&self, step: &Context) -> Code {
        let (name, is_last) = (text(&self.name), self.last_segment);
        let options = step.options.handled("last_segment").keywords()?;
        let last = is_last.then(|| format!("index_segments=[last_segment(ds, {name})]"));
        Ok(call!("ds.prewarm_index", name, options, last))
    }
}

impl ToPython for DescribeIndex {
    fn code(&self, step: &Context) -> Code {
        let index = step.index(&self.name)?;
        if index.kind == IndexKind::ZoneMap {
            return refuse("pylance has no column_value_range");
        }
        let (name, column, kind) = (text(&self.name), text(&index.column), index.kind.plugin());
        let arguments = format!("{name}, \"{kind}\", {column}, {}", step.before.rows.len());
        Ok(format!("assert_described(ds, {arguments})"))
    }
}

impl ToPython for DistributedIndex {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("deleted legacy_files");
        let build = self.build;
        if matches!(
            build,
            Build::BtreeSegments | Build::BtreeAddresses | Build::InvertedSegments
        ) {
            return refuse("pylance can ask no single segment of a scalar index");
        }
        let [rows, size, deleted] = self.sizes().map(|size| size.to_string());
        Ok(lines![
            "folder = tempfile.TemporaryDirectory()",
            call!(
                "other = numbered_table",
                "folder.name",
                rows,
                size,
                boolean(self.legacy_files)
            ),
            format!("found = {}(other, {deleted})", build.function()),
            only_if(
                build != Build::UnlikeSegments,
                format!("assert found == {:?}, found", self.answers())
            ),
        ])
    }
}

unsupported! {
    SerializeCache => "pylance has no such cache",
}
