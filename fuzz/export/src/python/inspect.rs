// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What Lance says about an index. pylance does not give a zone map's range.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::op::inspect::DescribeIndex;

use super::text;
use crate::plan::Step;

pub fn describe(step: &Step, op: &DescribeIndex) -> Result<String, Misfit> {
    let index = step.index(&op.name)?;
    if index.kind == IndexKind::ZoneMap {
        return Err(Misfit("pylance has no column_value_range".to_owned()));
    }
    let (name, column, kind) = (text(&op.name), text(&index.column), index.kind.plugin());
    Ok(format!(
        r#"[described] = [it for it in ds.describe_indices() if it.name == {name}]
assert described.index_type.lower().replace("_", "") == "{kind}", described
assert described.fields == [ds.lance_schema.field({column}).id()], described
statistics = ds.stats.index_stats({name})
assert statistics["num_indexed_rows"] + statistics["num_unindexed_rows"] == {}, statistics"#,
        step.before.rows.len()
    ))
}
