// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The counters that libFuzzer reads: one for each edge, and our own for the model's states.

use lance_fuzz_model::generate::feedback::{Feature, Taken, states};

#[cfg_attr(
    target_os = "linux",
    unsafe(link_section = "__libfuzzer_extra_counters")
)]
static mut STATES: [u64; states::SLOTS as usize / 8] = [0; _];

/// The linker marks the ends of a section only if it exists, and a build may have no counters.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = "__sancov_cntrs")]
static mut NO_EDGES: [u8; 0] = [];

#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = "__sancov_pcs")]
static mut NO_ADDRESSES: [usize; 0] = [];

unsafe extern "C" {
    /// For each edge, its address and some flags.
    #[cfg_attr(target_os = "linux", link_name = "__start___sancov_pcs")]
    #[cfg_attr(
        target_os = "macos",
        link_name = "\x01section$start$__DATA$__sancov_pcs"
    )]
    static ADDRESSES: [usize; 2];
    #[cfg_attr(target_os = "linux", link_name = "__start___sancov_cntrs")]
    #[cfg_attr(
        target_os = "macos",
        link_name = "\x01section$start$__DATA$__sancov_cntrs"
    )]
    static mut EDGES_START: u8;
    #[cfg_attr(target_os = "linux", link_name = "__stop___sancov_cntrs")]
    #[cfg_attr(
        target_os = "macos",
        link_name = "\x01section$end$__DATA$__sancov_cntrs"
    )]
    static mut EDGES_END: u8;
}

fn edge_counters() -> *mut [u8] {
    let (start, end) = (&raw mut EDGES_START, &raw mut EDGES_END);
    std::ptr::slice_from_raw_parts_mut(start, end.addr() - start.addr())
}

/// Where the code of each edge starts.
pub fn addresses() -> impl Iterator<Item = usize> {
    // SAFETY: the section has one entry for each counter, and nothing writes to it.
    let entries =
        unsafe { std::slice::from_raw_parts(&raw const ADDRESSES, edge_counters().len()) };
    entries.iter().map(|[address, _]| *address)
}

/// The edges reached since the counters were cleared that `taken` lacked, in ascending order.
pub fn new_edges(taken: &mut Taken) -> Vec<usize> {
    // SAFETY: the section is plain bytes. Idle threads may still count, and either value will do.
    taken.add(unsafe { &*edge_counters() })
}

/// Makes libFuzzer see the states, as it sees edges.
pub fn show(states: &[Feature]) {
    let slots = states.iter().filter(|state| **state < states::SLOTS);
    for slot in slots {
        // SAFETY: the slot is in bounds, and only this thread uses the array.
        unsafe { (&raw mut STATES).cast::<u8>().add(*slot as usize).write(1) };
    }
}

/// For a run that libFuzzer does not start.
pub fn clear() {
    let counters = edge_counters();
    // SAFETY: as in `new_edges`. libFuzzer does the same before each case.
    unsafe { counters.cast::<u8>().write_bytes(0, counters.len()) };
}
