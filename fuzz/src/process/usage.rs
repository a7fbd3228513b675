// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the process has used so far, and how it gives memory back.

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

/// glibc would otherwise hold on to what the largest case so far has freed.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Makes all threads share one heap. glibc would give each case's threads heaps of their own, and
/// `malloc_trim` leaves up to 64 MiB at the top of each of those.
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` has no preconditions.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
