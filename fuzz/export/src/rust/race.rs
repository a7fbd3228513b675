// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Races, whose schedule the wrapper around the test's store keeps.

use std::sync::Arc;

use lance_fuzz_model::ops::model::Model;

use super::prelude::*;
use super::{Handle, op_code, refs, usage, write};

const TAGS_READ: &str = "for tag in dataset.tags().list().await?.keys() {
    dataset.checkout_version(tag.as_str()).await?.scan().try_into_batch().await?;
}";

/// The clients' futures, joined. Each binds whether Lance acknowledged its op.
fn joined(bodies: Vec<String>) -> String {
    let client = |(number, body): (usize, String)| {
        format!(
            "turns.run({number}, {})",
            block("async", &lines![body, "Ok(())"])
        )
    };
    let names = (0..bodies.len())
        .map(|number| format!("done_{number}"))
        .collect_vec();
    let clients = bodies.into_iter().enumerate().map(client);
    lines![
        format!(
            "let ({}) = {};",
            names.join(", "),
            group("tokio::join!(", clients, ")")
        ),
        format!("let acknowledged = {};", list(names)),
    ]
}

fn turns(clients: usize, schedule: &[Turn]) -> String {
    format!("let turns = Turns::new({clients}, &{schedule:?});")
}

impl ToRust for Race {
    const USAGE: Usage = Usage::MUTABLE.by_uri();

    fn code(&self, step: &Context) -> Code {
        step.options.handled("shared_session");
        let clients = &step.model.concurrency.racing;
        let alone = Model {
            concurrency: Default::default(),
            ..step.model.clone()
        };
        let session = only_if(self.shared_session, ".with_session(dataset.session())");
        let open = format!("{}{session}.load().await?", refs::same_version(step));
        let handles = (0..clients.len())
            .map(|number| format!("let client_{number} = turns.handle({number}, {open});"));
        let bodies = try_map(clients.iter().enumerate(), |(number, op)| {
            let client = step.elsewhere(Op::clone(op), &mut alone.clone())?;
            let mutable = only_if(usage(&client).handle == Handle::Mutable, "mut ");
            let code = op_code(step.plan, &client, Phase::Whole)?;
            let keep = only_if(!mutable.is_empty(), "drop(dataset);");
            Ok(lines![
                format!("let {mutable}dataset = client_{number};"),
                code,
                keep
            ])
        })?;
        let likely = same_table(&step.after)?;
        Ok(lines![
            turns(clients.len(), &self.schedule),
            handles.collect_vec(),
            joined(bodies),
            "dataset.checkout_latest().await?;",
            scan_of(&step.after),
            allowed_tables(step)?,
            new_branches(clients, &alone)?,
            only_if(
                clients.iter().any(|op| matches!(**op, Op::Cleanup(_))),
                TAGS_READ
            ),
            "// What follows assumes that the clients took effect in their order.",
            block(
                "if acknowledged.contains(&false) || sorted(rows(&actual)) != allowed[0]",
                "return Ok(());"
            ),
            likely,
        ])
    }
}

/// Asserts that each acknowledged branch has the rows of the version that it was made from.
fn new_branches(clients: &[Arc<Op>], before: &Model) -> Code {
    let branches = clients.iter().enumerate().filter_map(|(number, op)| {
        let Op::Branch(branch) = &**op else {
            return None;
        };
        let mut after = before.clone();
        after.assume(op).ok()?;
        let (_, table) = after
            .history
            .all_branches()
            .get(&branch.name)?
            .kept()
            .next()?;
        Some((number, &branch.name, table.clone()))
    });
    let checks = try_map(branches, |(number, name, table)| {
        let check = lines![
            format!(
                "let dataset = dataset.checkout_branch({:?}).await?;",
                name.0
            ),
            same_table(&table)?,
        ];
        Ok(block(&format!("if done_{number}"), &check))
    })?;
    Ok(lines![checks])
}

/// Asserts that `actual` is a table which the acknowledged clients may leave.
fn allowed_tables(step: &Step) -> Code {
    let count = step.model.concurrency.racing.len();
    let order = (0..count).collect_vec();
    let arms = try_map(
        (0..count).map(|_| [true, false]).multi_cartesian_product(),
        |done| {
            let replies = done.iter().map(|done| done.then(Vec::new)).collect_vec();
            let effects = explain(&step.model, &replies, &order).effects.into_iter();
            let tables = effects.map(|effect| effect.table.unwrap_or_else(|| step.before.clone()));
            let tables = try_map(tables, |table| {
                Ok(format!(
                    "sorted(rows(&{}))",
                    literal(&table.schema, &table.rows)?
                ))
            })?;
            Ok(format!(
                "{done:?} => {},",
                group("vec![", tables.iter().unique(), "]")
            ))
        },
    )?;
    Ok(lines![
        format!(
            "let allowed: Vec<Vec<String>> = {};",
            block("match acknowledged", &arms.join("\n"))
        ),
        "assert!(allowed.contains(&sorted(rows(&actual))), \"{acknowledged:?} left {actual:?}\");",
    ])
}

impl ToRust for ConcurrentCreates {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        let bodies = try_map(0..self.clients, |number| {
            let create = step.elsewhere(Self::create(number).into(), &mut Model::default())?;
            let handler = only_if(
                step.model.settings.external_manifest_store,
                "commit_handler: Some(other_handler.clone())",
            );
            let params = with_defaults(
                "WriteParams",
                pieces![
                    format!("store_params: Some(turns.params({number}))"),
                    handler
                ],
            );
            Ok(lines![
                write::reader(&create)?,
                format!("let params = {params};"),
                "Dataset::write(reader, &other, Some(params)).await?;"
            ])
        })?;
        let body = lines![
            "let other = format!(\"shared-memory://{}/table\", Uuid::new_v4());",
            only_if(
                step.model.settings.external_manifest_store,
                "let other_handler = external_handler();"
            ),
            turns(self.clients.into(), &self.schedule),
            joined(bodies),
            "assert_eq!(acknowledged.iter().filter(|done| **done).count(), 1, \"{acknowledged:?}\");",
        ];
        Ok(apart(&body))
    }
}
