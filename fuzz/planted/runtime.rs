// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The crate `planted`, which each planted bug calls. It is compiled on its own and without
//! coverage, so that no edge gives a bug away. The protocol's `planted` module documents its variables.

use std::ffi::c_void;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering};

const SLOTS: usize = 4096;

static SWITCHED_ON: LazyLock<Option<usize>> = LazyLock::new(|| {
    let number = std::env::var("LANCE_FUZZ_PLANTED").ok()?;
    Some(number.parse().expect("LANCE_FUZZ_PLANTED is a number"))
});

static REACHED: LazyLock<Option<&[[AtomicU8; SLOTS]; 2]>> = LazyLock::new(|| {
    const READ_WRITE: i32 = 3;
    const SHARED: i32 = 1;
    unsafe extern "C" {
        fn mmap(at: usize, len: usize, prot: i32, flags: i32, fd: i32, from: i64) -> *mut c_void;
    }
    let path = std::env::var_os("LANCE_FUZZ_REACHED")?;
    let file = File::options().read(true).write(true).open(path);
    let file = file.expect("LANCE_FUZZ_REACHED is a file");
    file.set_len(2 * SLOTS as u64).expect("the file can grow");
    // SAFETY: this asks for a new mapping, of a file that is long enough.
    let start = unsafe { mmap(0, 2 * SLOTS, READ_WRITE, SHARED, file.as_raw_fd(), 0) };
    assert_ne!(start.addr(), usize::MAX, "the file can be mapped");
    // SAFETY: the mapping is never removed, and any byte is a valid `AtomicU8`.
    Some(unsafe { &*start.cast() })
});

/// Notes that the bug was reached, and says whether it is switched on.
#[inline(never)]
pub fn is_on(number: usize) -> bool {
    if let Some([reached, switches]) = *REACHED {
        reached[number].store(1, Ordering::Relaxed);
        if switches[number].load(Ordering::Relaxed) > 0 {
            return true;
        }
    }
    *SWITCHED_ON == Some(number)
}

/// A condition. Its bug counts as reached only where the two answers differ.
#[inline(never)]
pub fn test(number: usize, right: bool, wrong: bool) -> bool {
    right ^ (right != wrong && is_on(number))
}

/// A literal.
#[inline(always)]
pub fn pick<T: Copy>(number: usize, right: T, wrong: T) -> T {
    [right, wrong][usize::from(is_on(number))]
}
