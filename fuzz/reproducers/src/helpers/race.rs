// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The order in which the store serves clients that race.

use super::*;

struct Turns(Schedule);

#[allow(dead_code, clippy::print_stdout)]
impl Turns {
    /// After the schedule, each client runs to its end in turn.
    fn new(clients: u8, schedule: &[(u8, u32)]) -> Self {
        let own = schedule
            .iter()
            .copied()
            .filter(|(client, requests)| *client < clients && *requests > 0);
        let all = own.chain((0..clients).map(|client| (client, u32::MAX)));
        Self(Arc::new(tokio::sync::watch::Sender::new(all.collect())))
    }

    fn store(&self, client: u8) -> Arc<dyn WrappingObjectStore> {
        let mut store = FaultyStore::default();
        store.client = Some((self.0.clone(), client));
        Arc::new(store)
    }

    fn handle(&self, client: u8, dataset: Dataset) -> Dataset {
        dataset.with_object_store_wrappers([self.store(client)])
    }

    fn params(&self, client: u8) -> ObjectStoreParams {
        ObjectStoreParams {
            object_store_wrapper: Some(self.store(client)),
            ..Default::default()
        }
    }

    /// Says whether Lance acknowledged the work.
    async fn run(&self, client: u8, work: impl Future<Output = lance::Result<()>>) -> bool {
        let result = Box::pin(work).await;
        self.0
            .send_modify(|turns| turns.retain(|(own, _)| *own != client));
        println!("client {client}: {result:?}");
        result.is_ok()
    }
}
