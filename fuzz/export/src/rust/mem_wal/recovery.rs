// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An op of the MemWAL under a fault: a crash, new writers on a cold handle, and a second try.

use lance_fuzz_model::state::wal::Wal;

use super::{opening, read};
use crate::rust::commit::{WRAP_STORE, under_fault};
use crate::rust::prelude::*;

const CHECK_SURVIVORS: &str = r#"assert!(after.contains(&actual) || (result.is_err() && before.contains(&actual)), "{actual:?}");
if actual != after[0] && actual != before[0] {
    // The crash has lost writes that were not durable.
    return Ok(());
}"#;

/// The request under the step's fault. It is made again, unless the test `is_done` holds.
pub fn retrying(step: &Step, request: String, is_done: Option<&str>) -> Code {
    let Some((arm, once)) = under_fault(step, &request) else {
        return Ok(request);
    };
    let is_accepted = step.must_be_refused().then_some("result.is_ok()");
    let ending = match is_accepted.or(is_done) {
        Some(test) => block(&format!("if {test}"), "break;"),
        None => "// The op is made again.".to_owned(),
    };
    let reopen =
        "if !store.disarm() {\n    break result?;\n}\ndataset = Dataset::open(uri).await?;";
    let body = lines![once, reopen, WRAP_STORE, replay(step)?, ending];
    Ok(lines![arm, block("loop", &body)])
}

/// The views that may survive a crash, the one with every write first.
fn survivors(name: &str, wal: &Wal, table: &Table) -> Code {
    let views = wal.survivors(table).into_iter();
    let views = views.map(|wal| Vec::from(wal.view(table).rows)).dedup();
    let sorted = |rows: Vec<_>| Ok(format!("sorted(rows(&{}))", literal(&table.schema, &rows)?));
    Ok(format!("let {name} = {};", list(try_map(views, sorted)?)))
}

fn replay(step: &Step) -> Code {
    if step.wal.shards.is_empty() {
        return Ok(String::new());
    }
    let writers = try_map(step.wal.shards.keys(), |shard| {
        let op = match &step.op {
            Op::WalOpen(op) if op.shard == *shard => op.clone(),
            _ => step.model.wal.reopening(*shard),
        };
        let id = step.wal.id(*shard);
        let open = opening(id, &op, &OptionList::of(&op))?;
        Ok(format!("{open}\nwriters.insert({id}, writer);"))
    })?;
    let scanner = read::over_shards("lsm_scanner", &step.wal);
    Ok(lines![
        "for (_, writer) in writers.drain() {\n    let _ = writer.abort().await;\n}",
        writers,
        format!("let actual = sorted(rows(&{scanner}.try_into_batch().await?));"),
        survivors("before", &step.model.wal, &step.before)?,
        survivors("after", &step.wal, &step.after)?,
        CHECK_SURVIVORS,
    ])
}
