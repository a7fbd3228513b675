// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! What the process has used so far.

fn usage() -> libc::rusage {
    // SAFETY: all zeros is a valid `rusage`, and the pointer is to one.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    }
}

pub fn cpu_seconds() -> f64 {
    let usage = usage();
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

pub fn peak_resident_mib() -> u64 {
    let per_mib = if cfg!(target_os = "macos") {
        1 << 20
    } else {
        1 << 10
    };
    usage().ru_maxrss as u64 / per_mib
}
