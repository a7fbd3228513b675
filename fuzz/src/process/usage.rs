// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the process has used so far, and how it is scheduled.

fn usage() -> libc::rusage {
    // SAFETY: all zeros is a valid `rusage`, and the pointer is to one.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    }
}

/// Of all threads. `getrusage` would be too coarse for one call.
pub fn cpu_seconds() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

pub fn peak_resident_mib() -> u64 {
    // macOS counts bytes, and Linux kibibytes.
    let shift = if cfg!(target_os = "macos") { 20 } else { 10 };
    usage().ru_maxrss as u64 >> shift
}

/// Lance hands each small request between threads several times. Under this policy, which new
/// threads inherit, a thread that wakes another goes on until it waits, and so switches less often.
pub fn run_as_batch() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the pointer is to a `sched_param`. A refusal leaves the default policy.
    unsafe {
        libc::sched_setscheduler(
            0,
            libc::SCHED_BATCH,
            &libc::sched_param { sched_priority: 0 },
        );
    }
}
