// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Clients on threads of their own, whose requests the store serves by a schedule.

use std::thread;
use std::time::Instant;

use lance::dataset::cleanup::CleanupPolicyBuilder;
use lance_fuzz_model::ops::commit::{ConcurrentCreates, Race, Turn, explain};
use lance_fuzz_model::ops::errors;

use crate::harness::STACK_BYTES;
use crate::ops::{perform, read};
use crate::prelude::*;
use crate::process::usage;
use crate::store::cold_session;
use crate::store::scheduler::Scheduler;

/// How a client's op ended.
struct Ending {
    result: Result<Reported>,
    at: Instant,
}

fn request(client: &mut Harness, op: &Op) -> Result<Reported> {
    let Op::Cleanup(_) = op else {
        return perform(client, op);
    };
    // The usual cleanup first reads every version for its checks, which would use up its turns.
    let policy = CleanupPolicyBuilder::default()
        .error_if_tagged_old_versions(false)
        .build();
    client.change(async |dataset| dataset.cleanup_with_policy(policy).await)?;
    Ok(Reported::new())
}

/// Runs each op on a client that `prepare` has readied. Only errors of Lance are left to judge.
fn run(
    harness: &mut Harness,
    ops: &[Arc<Op>],
    schedule: &[Turn],
    prepare: impl Fn(&mut Harness) -> Result<()>,
) -> Result<Vec<Ending>> {
    let (scheduler, mut clients) = (Scheduler::default(), Vec::new());
    for number in 0..ops.len() as u8 {
        let mut client = harness.beside(harness.store.for_client(scheduler.client(number)));
        (client.model.concurrency, client.is_checked) = (Default::default(), false);
        client.sabotage = Sabotage::None;
        prepare(&mut client)?;
        clients.push(client);
    }
    let (start, cpu) = (Instant::now(), usage::cpu_seconds());
    scheduler.start(ops.len() as u8, schedule);
    let endings = thread::scope(|scope| {
        let threads = (0..)
            .zip(ops)
            .zip(&mut clients)
            .map(|((number, op), client)| {
                let scheduler = &scheduler;
                thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || {
                        let (result, at) = (request(client, op), Instant::now());
                        scheduler.end(number);
                        Ending { result, at }
                    })
            });
        let threads = Vec::from_iter(threads).into_iter();
        threads
            .map(|thread| thread.ok()?.join().ok())
            .collect::<Option<Vec<_>>>()
    });
    harness.stats.lance_seconds += start.elapsed().as_secs_f64();
    harness.stats.lance_cpu_seconds += usage::cpu_seconds() - cpu;
    let endings = endings.ok_or_else(|| Mismatch::harness("a client's thread failed"))?;
    let found = endings
        .iter()
        .enumerate()
        .filter_map(|(number, ending)| match &ending.result {
            Err(Failure::Found(mismatch)) => Some(mismatch.clone().at(format!("client {number}"))),
            _ => None,
        });
    // The other clients may fail only because one has panicked.
    match found.max_by_key(|mismatch| mismatch.symptom.kind() == Kind::Panic) {
        Some(mismatch) => Err(mismatch.into()),
        None => Ok(endings),
    }
}

fn check_errors(endings: &[Ending], allows: impl Fn(usize, ErrorKind, &str) -> bool) -> Result<()> {
    for (number, ending) in endings.iter().enumerate() {
        if let Err(Failure::Lance(kind, message)) = &ending.result
            && !allows(number, *kind, message)
        {
            return Err(outcome::unexpected_error(Check::Success, message)
                .at(format!("client {number}"))
                .into());
        }
    }
    Ok(())
}

/// Leaves the effects that the replies allow for the step to compare with the table.
pub fn race(harness: &mut Harness, op: &Race) -> Result<()> {
    let (ops, own) = (harness.model.concurrency.racing.clone(), harness.handle()?);
    harness.waiting.clear();
    let endings = run(harness, &ops, &op.schedule, |client| {
        let session = if op.shared_session {
            own.session()
        } else {
            cold_session()
        };
        client.dataset = Some(own.clone());
        client.dataset = Some(client.open_again(session)?);
        Ok(())
    })?;
    let replies = Vec::from_iter(
        endings
            .iter()
            .map(|ending| ending.result.as_ref().ok().cloned()),
    );
    let mut order = Vec::from_iter(0..ops.len());
    order.sort_by_key(|client| endings[*client].at);
    let explanations = explain(&harness.model, &replies, &order);
    if explanations.effects.is_empty() {
        let symptom = Symptom::Accepted("no order of the clients gives these replies".to_owned());
        return Err(Mismatch::new(
            Check::Race,
            symptom,
            "replies that some order gives",
            format!("{replies:?}"),
        )
        .into());
    }
    check_errors(&endings, |client, kind, message| {
        explanations.errors[client]
            .iter()
            .any(|error| error.accepts(kind, message))
    })?;
    harness.raced = Some(explanations.effects);
    harness.check_out_latest()
}

pub fn concurrent_creates(harness: &mut Harness, op: &ConcurrentCreates) -> Result<()> {
    let mut other = harness.apart()?;
    let creates = (0..op.clients).map(|client| Arc::new(ConcurrentCreates::create(client).into()));
    let endings = run(&mut other, &Vec::from_iter(creates), &op.schedule, |_| {
        Ok(())
    })?;
    check_errors(&endings, |_, kind, message| {
        errors::TABLE_EXISTS.accepts(kind, message)
    })?;
    let acknowledged =
        (0..op.clients).filter(|client| endings[usize::from(*client)].result.is_ok());
    let scanner = other.open(None)?.scan();
    harness.charge(&other);
    let actual = read::collect(harness, Check::Race, &scanner)?;
    Ok(ConcurrentCreates::check(
        &Vec::from_iter(acknowledged),
        &actual,
    )?)
}
