// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! An op of the MemWAL under a fault: a crash, new writers on a cold handle, and a second try.

use itertools::Itertools;
use lance_fuzz_model::expect::Misfit;
use lance_fuzz_model::op::Op;
use lance_fuzz_model::table::Table;
use lance_fuzz_model::wal::Wal;

use super::{config, read};
use crate::layout::{group, indent};
use crate::plan::{Outcome, Step};
use crate::rust::fault::{WRAPPING, attempt};
use crate::rust::rows::literal;

pub fn under_fault(step: &Step, arm: &str, request: &str) -> Result<String, Misfit> {
    let leave_if = |test: &str| format!("if {test} {{\n    break;\n}}");
    let ending = match &step.op {
        _ if matches!(step.outcome, Outcome::MustBeRefused(_)) => leave_if("result.is_ok()"),
        Op::WalInit(_) => leave_if("dataset.mem_wal_index_details().await?.is_some()"),
        Op::WalFold(op) => leave_if(&format!(
            "sstables(&dataset, {}).await?.sstables.is_empty()",
            step.wal.id(op.shard)
        )),
        Op::WalPut(_) | Op::WalDelete(_) => leave_if("actual == after[0]"),
        Op::WalClose(op) if op.fenced => "break;".to_owned(),
        _ => "// The op is made again.".to_owned(),
    };
    let body = format!(
        "{}\nif !store.disarm() {{\n    break result?;\n}}\n\
         dataset = Dataset::open(uri).await?;{WRAPPING}\n{}{ending}",
        attempt(request),
        replay(step)?
    );
    Ok(format!("{arm}\nloop {{\n{}\n}}", indent(&body)))
}

/// The views that may survive a crash, the one with every write first.
fn survivors(name: &str, wal: &Wal, table: &Table) -> Result<String, Misfit> {
    let views = wal
        .survivors(table)
        .into_iter()
        .map(|it| Vec::from(it.view(table).rows))
        .dedup();
    let sorted = |rows: Vec<_>| Ok(format!("sorted(rows(&{}))", literal(&table.schema, &rows)?));
    let views = views.map(sorted).collect::<Result<Vec<_>, Misfit>>()?;
    Ok(group(&format!("let {name} = ["), views, "];"))
}

fn replay(step: &Step) -> Result<String, Misfit> {
    if step.wal.shards.is_empty() {
        return Ok(String::new());
    }
    let open = |shard: &u8| {
        let options = match &step.op {
            Op::WalOpen(op) if op.shard == *shard => op.clone(),
            _ => step.model.wal.reopening(*shard),
        };
        format!(
            "let config = {};\n\
             writers.insert({id}, dataset.mem_wal_writer(Uuid::from_u128({id}), config).await?);\n",
            config(&options),
            id = step.wal.id(*shard)
        )
    };
    Ok(format!(
        "for (_, writer) in writers.drain() {{\n    let _ = writer.abort().await;\n}}\n{}\
         let actual = sorted(rows(&{}.try_into_batch().await?));\n{}\n{}\n\
         assert!(after.contains(&actual) || (result.is_err() && before.contains(&actual)), \"{{actual:?}}\");\n\
         if actual != after[0] && actual != before[0] {{\n    \
         // The crash has lost writes that were not durable.\n    return Ok(());\n}}\n",
        step.wal.shards.keys().map(open).join(""),
        read::scanner(&step.wal),
        survivors("before", &step.model.wal, &step.before)?,
        survivors("after", &step.wal, &step.after)?,
    ))
}
