// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What a race may leave: the acknowledged ops in some order, as one commit of the model.
//!
//! Lance gives writers snapshot isolation. So each may have read the table at any earlier place in
//! the order, and is judged as an op that was staged there. Tags and branches name versions from
//! before the race, so they come first. A cleanup comes last, where it may remove the most.

use super::{Commit, Concurrency, Stage};
use crate::ops::prelude::*;
use crate::ops::{Family, outcome};
use crate::state::history::Select;
use crate::state::lineage::PENDING;

/// The numbers of rows that a client reported, if any are known, or `None` if Lance refused it.
pub type Reply = Option<Vec<(&'static str, u64)>>;

/// All that the replies allow.
#[derive(Default)]
pub struct Explanations {
    /// None if no order explains the replies.
    pub effects: Vec<Effect>,
    /// For each client, the errors that it may meet at some place in some order.
    pub errors: Vec<Vec<ExpectedError>>,
}

fn is_writer(op: &Op) -> bool {
    !op.kind().is_query() && op.kind().family() != Family::History
}

fn is_ref(op: &Op) -> bool {
    op.kind().family() == Family::History && op.kind() != OpKind::Cleanup
}

/// The effect if the clients run one after another, and each succeeds if it may.
pub(super) fn likely(model: &Model) -> Effect {
    let clients = &model.concurrency.racing;
    let mut start = alone(model);
    for op in clients.iter().filter(|op| is_ref(op)) {
        let _ = start.assume(op);
    }
    let mut end = start.clone();
    for op in clients.iter().filter(|op| is_writer(op)) {
        // An op that another has made invalid has no effect.
        let _ = end.assume(op);
    }
    as_one_commit(
        &start,
        &end,
        None,
        clients.iter().any(|op| op.kind() == OpKind::Cleanup),
    )
}

fn alone(model: &Model) -> Model {
    let mut model = model.clone();
    model.concurrency = Concurrency::default();
    model.history.forget_sweeps();
    model
}

/// `start` has the race's tags and branches, and `end` its writes too.
fn as_one_commit(start: &Model, end: &Model, computed: Option<Name>, is_cleaned: bool) -> Effect {
    let (mut history, has_written) = (start.history.clone(), end.clock > start.clock);
    if is_cleaned && history.clean(&Select::All, false).is_ok() && has_written {
        history.give_up_latest();
    }
    let mut table = Table::clone(&end.table);
    for row in &mut table.lineage {
        let numbers = [&mut row.born, &mut row.written, &mut row.perhaps_written];
        numbers
            .into_iter()
            .filter(|number| **number > start.clock)
            .for_each(|number| *number = PENDING);
    }
    Effect {
        table: has_written.then(|| table.into()),
        history: Some(history),
        concurrency: Some(Concurrency::default()),
        computed,
        ..Effect::default()
    }
}

struct Search<'a> {
    clients: &'a [Arc<Op>],
    replies: &'a [Reply],
    errors: Vec<Vec<ExpectedError>>,
    /// The state after each whole order, and the column that was computed on the way.
    ends: Vec<(Model, Option<Name>)>,
}

/// The model is settled for the race. `order` lists the clients, in the order that is tried first.
pub fn explain(model: &Model, replies: &[Reply], order: &[usize]) -> Explanations {
    let clients = &model.concurrency.racing[..];
    let those = |test: fn(&Op) -> bool| {
        let done = order
            .iter()
            .copied()
            .filter(|client| replies[*client].is_some());
        done.filter(|client| test(&clients[*client])).collect_vec()
    };
    let (refs, writers) = (those(is_ref), those(is_writer));
    let is_cleaned = !those(|op| op.kind() == OpKind::Cleanup).is_empty();
    let mut search = Search {
        clients,
        replies,
        errors: vec![Vec::new(); clients.len()],
        ends: Vec::new(),
    };
    let mut orders = refs.iter().copied().permutations(refs.len());
    let Some(start) = orders.find_map(|order| search.after_refs(alone(model), &order)) else {
        return Explanations {
            effects: Vec::new(),
            errors: search.errors,
        };
    };
    search.extend(start.clone(), &writers, None);
    for (errors, op) in search.errors.iter_mut().zip(clients) {
        let may_lose_version = is_cleaned && (!writers.is_empty() || is_ref(op));
        errors.extend(may_lose_version.then_some(errors::CLEANED_UP));
    }
    let ends = search.ends.into_iter();
    Explanations {
        effects: ends
            .map(|(end, computed)| as_one_commit(&start, &end, computed, is_cleaned))
            .collect(),
        errors: search.errors,
    }
}

/// Whether no check could tell the two apart, here or later.
fn is_same(one: &Model, other: &Model) -> bool {
    let (one, other) = (&one.table, &other.table);
    one.schema == other.schema
        && one.indices.len() == other.indices.len()
        && one
            .indices
            .iter()
            .all(|index| other.indices.contains(index))
        && one.rows.iter().sorted().eq(other.rows.iter().sorted())
}

impl Search<'_> {
    fn after_refs(&mut self, mut model: Model, order: &[usize]) -> Option<Model> {
        for next in order.iter().map(Some).chain([None]) {
            for (errors, op) in self.errors.iter_mut().zip(self.clients) {
                errors.extend(model.expect(op).into_iter().flat_map(|own| own.errors));
            }
            if let Some(client) = next {
                model.apply(model.expect(&self.clients[*client]).ok()?.success?);
            }
        }
        Some(model)
    }

    /// Tries each of the writers that are `left` as the next to commit.
    fn extend(&mut self, mut model: Model, left: &[usize], computed: Option<Name>) {
        let is_refused =
            |client: &usize| self.replies[*client].is_none() && is_writer(&self.clients[*client]);
        let refused = (0..self.clients.len()).filter(is_refused).collect_vec();
        for client in left.iter().chain(&refused) {
            let stage = Stage {
                name: Name(format!("{client} at {}", left.len())),
                stale_handle: true,
                racing: false,
            };
            let mut staged = model.clone();
            if staged
                .assume(&stage.into())
                .and_then(|()| staged.assume(&self.clients[*client]))
                .is_ok()
            {
                model = staged;
            }
        }
        for client in refused {
            self.errors[client].extend(commits(&model, client).flat_map(|(_, own)| own.errors));
        }
        if left.is_empty() && !self.ends.iter().any(|(end, _)| is_same(end, &model)) {
            self.ends.push((model.clone(), computed.clone()));
        }
        for client in left {
            let rest = left
                .iter()
                .copied()
                .filter(|other| other != client)
                .collect_vec();
            let reported = self.replies[*client].as_deref().unwrap_or_default();
            let mut tried = Vec::<Model>::new();
            for (settled, expectation) in commits(&model, *client) {
                let effects = expectation.success.into_iter().chain(expectation.others);
                for effect in effects.filter(|effect| {
                    reported.is_empty() || outcome::counts(effect, reported).is_ok()
                }) {
                    let (mut next, own) = (settled.clone(), effect.computed.clone());
                    next.apply(effect);
                    if !tried.iter().any(|earlier| is_same(earlier, &next)) {
                        tried.push(next.clone());
                        self.extend(next, &rest, own.or_else(|| computed.clone()));
                    }
                }
            }
        }
    }
}

/// What the client's commit may do now, for each place at which it may have read the table.
fn commits(model: &Model, client: usize) -> impl Iterator<Item = (Model, Expectation)> {
    let names = model.concurrency.staged.keys().rev();
    let names = names.filter(move |name| name.starts_with(&format!("{client} ")));
    names.filter_map(|name| {
        let commit = Op::Commit(Commit {
            name: name.clone(),
            ..Commit::default()
        });
        let settled = model.settled(&commit);
        let expectation = settled.expect(&commit).ok()?;
        Some((settled, expectation))
    })
}
