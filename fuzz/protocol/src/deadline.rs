// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What counts towards the deadline of a step.
//!
//! The watchdog counts ticks and not wall time, so a suspended machine causes no hang. A step that
//! computes is charged its CPU time, so a machine with twice as much work as cores causes none.

use std::time::Duration;

pub const TICK: Duration = Duration::from_millis(100);

/// The cost of a tick in which the process used this much CPU. It is at least half a tick, so that
/// a step which spins ends however busy the machine is.
pub fn charged(cpu: Duration) -> Duration {
    let is_waiting = cpu < TICK / 20;
    match is_waiting {
        true => TICK,
        false => cpu.clamp(TICK / 2, TICK),
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[rstest::rstest]
    #[case::waits(1, 100)]
    #[case::is_starved(10, 50)]
    #[case::shares_a_core(60, 60)]
    #[case::uses_many_cores(400, 100)]
    fn a_tick_costs_its_wait_or_its_cpu(#[case] cpu_millis: u64, #[case] millis: u128) {
        let cost = charged(Duration::from_millis(cpu_millis));
        assert_eq!(cost.as_millis(), millis);
    }
}
