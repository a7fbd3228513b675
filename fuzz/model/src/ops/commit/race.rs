// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Clients that really run at once. The case says whose request the store serves next, so a race
//! replays and shrinks. `serial.rs` says what it may leave.

use super::serial::likely;
use crate::ops::prelude::*;
use crate::ops::refs::{AutoCleanup, Cleanup};
use crate::ops::write::{Create, Fill};
use crate::state::history::At;

const CLIENTS: std::ops::RangeInclusive<usize> = 2..=4;
/// The model tries every order of the clients.
pub(super) const MOST_ROWS: usize = 300;

/// A client's number, and how many of its requests are served before the next turn. A turn of a
/// client that has ended, or that there is not, is skipped.
pub type Turn = (u8, u8);

fn turns(u: &mut Unstructured<'_>) -> arbitrary::Result<Vec<Turn>> {
    let count = u.int_in_range(1..=12)?;
    let mut turn = || {
        Ok((
            *u.choose(&[0, 0, 0, 1, 1, 1, 2, 2, 3])?,
            *u.choose(&[1, 1, 1, 2, 2, 3, 4, 5, 7, 10, 255])?,
        ))
    };
    (0..count).map(|_| turn()).collect()
}

fn simpler_schedules(schedule: &[Turn]) -> Vec<Vec<Turn>> {
    simpler_lists(schedule, |(client, requests)| {
        let fewer = [1, requests / 2]
            .into_iter()
            .filter(|fewer| (1..*requests).contains(fewer));
        fewer.map(|fewer| (*client, fewer)).collect()
    })
}

fn show(schedule: &[Turn]) -> String {
    let turns = schedule
        .iter()
        .map(|(client, requests)| format!("{requests} of client {client}, "));
    format!("serving {}the rest client by client", turns.format(""))
}

/// Runs the ops that were just staged with `racing`, each on a thread and a handle of its own.
#[options]
pub struct Race {
    /// Pairs of a client, counted from 0, and a number of its requests to the store. After the last
    /// pair, each client runs to its end in turn.
    #[field(operand, draw = turns)]
    pub schedule: Vec<(u8, u8)>,
    /// The handles share the case's session, and so its caches.
    #[field(draw = seldom)]
    pub shared_session: bool,
}

/// Whether the op may be a client. One that moves the handle or replaces a column is only staged.
pub(super) fn can_race(op: &Op) -> bool {
    use OpKind::*;
    // Another client may change what a tag or a branch stands for.
    let is_fixed = |at: &At| matches!(at, At::Latest | At::Back(_));
    match op {
        Op::Tag(op) => !op.update && is_fixed(&op.at),
        Op::Branch(op) => !op.switch && is_fixed(&op.from),
        Op::Cleanup(op) => *op == racing_cleanup(),
        Op::Scan(op) => op.tuning.cache_size_bytes.is_none(),
        _ => matches!(
            op.kind(),
            Append
                | Delete
                | Update
                | MergeInsert
                | AddColumn
                | Compact
                | CreateIndex
                | OptimizeIndices
                | DropIndex
                | DropTag
                | Count
                | Take
                | TakeBlobs
                | Nearest
                | Match
        ),
    }
}

/// The one cleanup that Lance's docs call safe beside any other client.
pub fn racing_cleanup() -> Cleanup {
    Cleanup {
        error_if_tagged_old_versions: false,
        ..Cleanup::default()
    }
}

impl Operation for Race {
    const PROPERTIES: Properties = Properties::write(0, None).without_faults();

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, model: &Model) -> Result<Expectation, InvalidOp> {
        let (table, clients) = (&model.table, &model.concurrency.racing);
        ensure!(
            CLIENTS.contains(&clients.len()),
            "a race follows 2 to 4 ops that are staged with `racing`"
        );
        let only_one = |kind| clients.iter().filter(|op| op.kind() == kind).count() < 2;
        ensure!(
            only_one(OpKind::Cleanup) && only_one(OpKind::AddColumn),
            "a race has at most one Cleanup and one AddColumn"
        );
        ensure!(
            !model.settings.storage.is_local(),
            "requests for local files cannot be held"
        );
        ensure!(
            table.rows.len() <= MOST_ROWS,
            "a race needs a table of at most {MOST_ROWS} rows"
        );
        let has_others = table.has_mem_wal
            || AutoCleanup::of(&table.config).interval.is_some()
            || !model.concurrency.staged.is_empty();
        ensure!(
            !has_others,
            "a race needs a table with no MemWAL, automatic cleanup or staged op"
        );
        Ok(Expectation::of(likely(model)))
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        Ok(format!("RACE the staged clients, {}", show(&self.schedule)))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Scheduled, !self.schedule.is_empty());
        facts.note(Fact::SharedSession, self.shared_session);
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(self, schedule = simpler_schedules(&self.schedule))
    }
}

/// Clients create one new table at once, in a store of their own. Just one may succeed.
#[options]
pub struct ConcurrentCreates {
    /// Each writes its own number as the one row.
    #[field(required, draw = among(&[2, 2, 3, 4]))]
    pub clients: u8,
    /// As in `Race`.
    #[field(operand, draw = turns)]
    pub schedule: Vec<(u8, u8)>,
}

impl ConcurrentCreates {
    pub fn create(client: u8) -> Create {
        Create(Fill {
            schema: vec![Field::new("id", Type::Int32)],
            rows: vec![vec![Value::Int(client.into())]],
            ..Fill::default()
        })
    }

    /// `acknowledged` are the clients that were told of success, and `actual` is the table afterwards.
    pub fn check(acknowledged: &[u8], actual: &Answer) -> Checked {
        let rows = acknowledged
            .iter()
            .flat_map(|client| Self::create(*client).0.rows)
            .collect_vec();
        compare::same_multiset(Check::Race, &Self::create(0).schema, &rows, actual)?;
        Mismatch::unless_equal(Check::Race, Symptom::WrongCount, 1, acknowledged.len())
            .map_err(|mismatch| mismatch.at("clients that created the table"))
    }
}

impl Operation for ConcurrentCreates {
    const PROPERTIES: Properties = Properties::apart(0);

    fn bind(self, _: &mut Binder<'_>) -> Op {
        self.into()
    }

    fn expect(&self, _: &Model) -> Result<Expectation, InvalidOp> {
        ensure!(
            CLIENTS.contains(&self.clients.into()),
            "there are 2 to 4 clients"
        );
        Ok(Expectation::unchanged())
    }

    fn describe(&self, _: &Table) -> Result<String, InvalidOp> {
        let (clients, schedule) = (self.clients, show(&self.schedule));
        Ok(format!(
            "CREATE another TABLE from {clients} clients at once, {schedule}"
        ))
    }

    fn facts(&self, _: &Table, facts: &mut StepFacts) {
        facts.note(Fact::Scheduled, !self.schedule.is_empty());
    }

    fn simplify(&self, _: &Table) -> Vec<Op> {
        vary!(
            self,
            clients = [2],
            schedule = simpler_schedules(&self.schedule)
        )
    }
}
