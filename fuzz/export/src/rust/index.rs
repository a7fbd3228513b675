// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Building, updating and inspecting indices.

use lance_fuzz_model::state::index::{IndexClass, IndexKind, Segments};

use super::prelude::*;
use super::{commit, fts, refs, vector};

impl ToRust for CreateIndex {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let (name, column, replace) = (text(&self.name), text(&self.column), self.replace);
        let commit = |segments: &str| {
            let merged = format!("vec![dataset.merge_existing_index_segments({segments}).await?]");
            let is_late = self
                .segments
                .is_some_and(|how| how.merged && how.merged_late);
            lines![
                only_if(is_late, format!("let {segments} = {merged};")),
                format!(
                    "dataset.commit_existing_index_segments({name}, {column}, {segments}).await?;"
                ),
            ]
        };
        let params = match self.kind.class() {
            _ if step.phase == Phase::Commit => return Ok(commit(&step.staged_work())),
            IndexClass::Exact | IndexClass::Inexact => scalar_params(self),
            IndexClass::Text => fts::index_params(&self.text)?,
            IndexClass::Ivf(by) | IndexClass::Hnsw(by) => vector::index_params(step, self, by)?,
        };
        let subject = format!("&[{column}], IndexType::{}", self.kind.rust_type());
        let options = step.options.handled_by_index(self).calls("")?;
        let start = format!(".create_index_builder({subject}, &params)\n.name({name}.into())");
        let calls = pieces![start, only_if(replace, ".replace(true)"), options.clone()];
        let create = format!(".create_index({subject}, Some({name}.into()), &params, {replace})");
        let is_staged = step.phase == Phase::Stage;
        let request = match self.segments {
            Some(how) if is_staged => segments(how, calls),
            Some(how) => lines![segments(how, calls), commit("segments")],
            None if options.is_empty() => chained!("dataset", create, ".await?;"),
            None => chained!("dataset", calls, ".await?;"),
        };
        let own_handle = only_if(is_staged, "let mut dataset = dataset.clone();");
        Ok(lines![own_handle, params, request, coverage(step)])
    }
}

fn scalar_params(op: &CreateIndex) -> String {
    let constructor = match op.kind.rust_type() {
        "Scalar" => format!("new({})", owned(&op.kind.plugin())),
        builtin => format!("for_builtin(BuiltinIndexType::{builtin})"),
    };
    let parameters = op.parameters().into_iter();
    let entries = parameters.map(|(name, value)| match (value.as_u64(), value.as_str()) {
        // A number in `json!` is an `i32` unless it says otherwise.
        (Some(0x8000_0000..), _) => format!("\"{name}\": {value}_u32"),
        (_, Some(string)) => format!("\"{name}\": {}", text(string)),
        _ => format!("\"{name}\": {value}"),
    });
    let call = (entries.len() > 0).then(|| group(".with_params(&json!({", entries, "}))"));
    let params = chained!(format!("ScalarIndexParams::{constructor}"), call);
    format!("let params = {params};")
}

/// Binds `segments`, which these calls on the dataset start to build.
fn segments(how: Segments, calls: Vec<String>) -> String {
    let last = ".fragments(group.to_vec())\n.execute_uncommitted()\n.await?;";
    let build = chained!("let segment = dataset", calls, last);
    let size = how.fragments_per_segment;
    let skip = only_if(how.partial, ".step_by(2)");
    let each = format!("let mut segments = Vec::new();\nfor group in ids.chunks({size}){skip}");
    let merge = "let segments = vec![dataset.merge_existing_index_segments(segments).await?];";
    lines![
        "let ids: Vec<_> = dataset.fragments().iter().map(|fragment| fragment.id as u32).collect();",
        block(&each, &lines![build, "segments.push(segment);"]),
        only_if(how.merged && !how.merged_late, merge),
    ]
}

/// Binds `statistics`.
pub fn statistics(name: &str) -> String {
    let json = format!("dataset.index_statistics({}).await?", text(name));
    format!("let statistics: serde_json::Value = {json}.parse().unwrap();")
}

fn coverage(step: &Step) -> String {
    let is_zero = |key| format!("assert_eq!(statistics[\"{key}\"], 0);");
    let assertion = |(name, key): (&Name, _)| lines![statistics(name), is_zero(key)];
    step.zero_statistics().map(assertion).join("\n")
}

impl ToRust for OptimizeIndices {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, step: &Context) -> Code {
        let mode = match self.mode {
            OptimizeMode::Auto => "new()",
            OptimizeMode::Append => "append()",
            OptimizeMode::Merge(count) => &format!("merge({count})"),
            OptimizeMode::Retrain => "retrain()",
        };
        let names = format!(".index_names({})", strings(&self.index_names));
        let options = chained!(
            format!("let options = OptimizeOptions::{mode}"),
            only_if(!self.index_names.is_empty(), names),
            step.options.handled("mode index_names stages").calls("")?,
        );
        let request = match self.stages {
            Stages::Together => "dataset.optimize_indices(&options).await?;",
            Stages::Apart => "optimize_in_stages(&mut dataset, &options, 1).await?;",
            Stages::Partial => "optimize_in_stages(&mut dataset, &options, 2).await?;",
        };
        Ok(lines![format!("{options};"), request, coverage(step)])
    }
}

impl ToRust for DropIndex {
    const USAGE: Usage = Usage::MUTABLE;
    fn code(&self, _: &Context) -> Code {
        Ok(format!("dataset.drop_index({}).await?;", text(&self.name)))
    }
}

impl ToRust for Prewarm {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (name, mut method) = (text(&self.name), "dataset.prewarm_index".to_owned());
        let (mut set_up, mut arguments) = (Vec::new(), vec![&*name]);
        if self.last_segment {
            let segments = format!("dataset.load_indices_by_name({name}).await?");
            set_up.push(format!("let last = {segments}.last().unwrap().uuid;"));
            method += "_segments";
            arguments.push("&[last]");
        }
        let calls = step.options.handled("last_segment").calls("")?.concat();
        if !calls.is_empty() {
            let options = format!("PrewarmOptions::Fts(FtsPrewarmOptions::new(){calls})");
            set_up.push(format!("let options = {options};"));
            method += "_with_options";
            arguments.push("&options");
        }
        let request = format!("{}.await?;", call!(method, arguments));
        Ok(lines![set_up, request])
    }
}

impl ToRust for DescribeIndex {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        let (index, count) = (step.index(&self.name)?, step.before.rows.len());
        let (name, column, kind) = (text(&self.name), text(&index.column), index.kind.plugin());
        let range = format!("assert_value_range(&dataset, {column}).await?;");
        Ok(lines![
            format!("assert_described(&dataset, {name}, \"{kind}\", {column}, {count}).await?;"),
            only_if(index.kind == IndexKind::ZoneMap, range),
            index
                .number_of_items
                .filter(|_| index.kind == IndexKind::BloomFilter)
                .map(|size| lines![
                    statistics(&self.name),
                    block(
                        "for segment in statistics[\"indices\"].as_array().into_iter().flatten()",
                        &format!("assert_eq!(segment[\"number_of_items\"], {size}_u64);")
                    ),
                ]),
        ])
    }
}

impl ToRust for SerializeCache {
    const USAGE: Usage = Usage::MUTABLE.by_uri();
    fn code(&self, step: &Context) -> Code {
        let (builder, cache) = (refs::same_version(step), "Arc::new(ByteCache::default())");
        Ok(lines![
            "let stores = dataset.session().store_registry();",
            format!("let session = Session::with_index_cache_backend({cache}, 1 << 24, stores);"),
            format!("dataset = {builder}.with_session(Arc::new(session)).load().await?;"),
            commit::wrapping(step.plan),
        ])
    }
}

impl ToRust for DistributedIndex {
    const USAGE: Usage = Usage::SHARED;
    fn code(&self, step: &Context) -> Code {
        step.options.handled("deleted legacy_files");
        let ([rows, size, deleted], legacy) = (self.sizes(), self.legacy_files);
        let search = format!("{}(table, {deleted}).await?", self.build.function());
        let answers = self
            .answers()
            .into_iter()
            .map(|numbers| format!("vec!{numbers:?}"));
        Ok(apart(&lines![
            "let folder = TempStrDir::default();",
            format!(
                "let table = numbered_table(folder.as_str(), {rows}, {size}, {legacy}).await?;"
            ),
            format!(
                "let expected: Vec<Vec<u64>> = {};",
                group("vec![", answers, "]")
            ),
            format!("assert_eq!({search}, expected);"),
        ]))
    }
}
