// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What Lance says about an index, and a handle that caches indices as bytes.

use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::index::IndexKind;
use lance_fuzz_model::op::inspect::DescribeIndex;

use super::{fault, history, text};
use crate::plan::{Plan, Step};

/// What this file's code may need to import, beyond the common names.
pub const IMPORTS: &[(&str, &str)] = &[
    ("lance::index", "describe_indices=DatasetIndexExt"),
    (
        "lance_core::cache",
        "CacheBackend CacheCodec CacheEntry InternalCacheKey",
    ),
];

pub const HELPERS: &[(&str, &str)] = &[("ByteCache", include_str!("byte_cache.rs.txt"))];

pub fn describe(step: &Step, op: &DescribeIndex) -> Result<String, Misfit> {
    let index = step.index(&op.name)?;
    let (name, column, kind) = (text(&op.name), text(&index.column), index.kind.plugin());
    let mut code = format!(
        r#"let statistics: serde_json::Value = dataset.index_statistics({name}).await?.parse().unwrap();
let described = dataset.describe_indices(None).await?;
let described = described.iter().find(|it| it.name() == {name}).unwrap();
assert_eq!(described.index_type().to_lowercase().replace('_', ""), "{kind}");
assert_eq!(described.field_ids(), [dataset.schema().field({column}).unwrap().id as u32]);
described.details()?.parse::<serde_json::Value>().unwrap();
let count = |key: &str| statistics[key].as_u64().unwrap();
assert_eq!(count("num_indexed_rows") + count("num_unindexed_rows"), {});"#,
        step.before.rows.len()
    );
    if index.kind == IndexKind::ZoneMap {
        code += &format!(
            r#"
if let Some((least, most)) = dataset.statistics().column_value_range({column}).await? {{
    let scanned = dataset.scan().project(&[{column}])?.try_into_batch().await?;
    let cells = cast(scanned.column(0), &least.data_type())?;
    for at in 0..scanned.num_rows() {{
        let cell = ScalarValue::try_from_array(&cells, at)?;
        let is_zero = |it: &ScalarValue| it.to_string().parse::<f64>() == Ok(0.0);
        let is_below = |a, b| a < b && !(is_zero(a) && is_zero(b));
        assert!(cell.is_null() || !(is_below(&cell, &least) || is_below(&most, &cell)), "{{cell}}");
    }}
}}"#
        );
    }
    Ok(code)
}

pub fn serialize_cache(plan: &Plan, step: &Step) -> String {
    format!(
        "let stores = dataset.session().store_registry();\n\
         let session = Session::with_index_cache_backend(Arc::new(ByteCache::default()), 1 << 24, stores);\n\
         dataset = {}.with_session(Arc::new(session)).load().await?;{}",
        history::same_version(step),
        fault::wrapping(plan)
    )
}
