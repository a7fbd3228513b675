// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Decides whose request the store serves next, while clients race.
//!
//! One client has the turn, and the others wait in their next request. The turn passes once its
//! requests have been served, or its client has ended. So the order of requests does not depend on
//! how long any client computes.

use std::collections::VecDeque;
use std::time::Duration;

use lance_fuzz_model::ops::commit::Turn;
use tokio::sync::watch;

/// A client may wait for a cache entry or a thread that a waiting one holds. Then all run freely.
const STALL: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
struct Turns {
    schedule: VecDeque<Turn>,
    /// The clients that have not ended. With none, no request waits.
    running: Vec<u8>,
    /// The client of each request that is being served.
    serving: Vec<u8>,
}

impl Turns {
    fn take(&mut self, client: u8) -> bool {
        self.schedule
            .retain(|(own, requests)| *requests > 0 && self.running.contains(own));
        let holder = self
            .schedule
            .front()
            .map(|(own, _)| own)
            .or(self.running.first());
        let is_next = holder == Some(&client) && self.serving.iter().all(|own| *own == client);
        if is_next && let Some((_, requests)) = self.schedule.front_mut() {
            *requests -= 1;
        }
        let may_go = is_next || !self.running.contains(&client);
        self.serving.extend(may_go.then_some(client));
        may_go
    }
}

#[derive(Debug, Clone, Default)]
pub struct Scheduler(watch::Sender<Turns>);

impl Scheduler {
    pub fn client(&self, number: u8) -> Client {
        Client {
            turns: self.0.clone(),
            number,
        }
    }

    /// Until this, and after a client has ended, its requests are served at once.
    pub fn start(&self, clients: u8, schedule: &[Turn]) {
        self.0.send_modify(|turns| {
            (turns.running, turns.schedule) =
                ((0..clients).collect(), schedule.iter().copied().collect());
        });
    }

    pub fn end(&self, client: u8) {
        self.0
            .send_modify(|turns| turns.running.retain(|other| *other != client));
    }
}

#[derive(Debug, Clone)]
pub struct Client {
    turns: watch::Sender<Turns>,
    number: u8,
}

/// No other client is served while this lives.
pub struct Serving<'a>(&'a Client);

impl Client {
    pub async fn turn(&self) -> Serving<'_> {
        let mut changes = self.turns.subscribe();
        while !self.turns.send_if_modified(|turns| turns.take(self.number)) {
            if tokio::time::timeout(STALL, changes.changed())
                .await
                .is_err()
            {
                self.turns.send_modify(|turns| turns.running.clear());
            }
        }
        Serving(self)
    }
}

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        self.0.turns.send_modify(|turns| {
            let at = turns.serving.iter().position(|own| *own == self.0.number);
            at.map(|at| turns.serving.swap_remove(at));
        });
    }
}
