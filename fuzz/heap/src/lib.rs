// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The target's allocator. Lance's small requests make and free many small values, at which mimalloc is
//! much faster than glibc. It is a crate of its own, so that it is optimised and not instrumented.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

/// mimalloc only reserves a block of any size, so an absurd request would succeed. The system
/// refuses one, as it does in a user's program, and also takes large blocks back at once.
const LARGE: usize = 32 << 20;

pub struct Heap;

/// Calls the allocator that serves blocks of this size.
macro_rules! by_size {
    ($size:expr, $($call:tt)+) => {
        match $size < LARGE {
            true => MiMalloc.$($call)+,
            false => System.$($call)+,
        }
    };
}

// SAFETY: a block is freed with the size that it was made with, and so by the same allocator.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { by_size!(layout.size(), alloc(layout)) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { by_size!(layout.size(), alloc_zeroed(layout)) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { by_size!(layout.size(), dealloc(block, layout)) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if (layout.size() < LARGE) == (size < LARGE) {
                return by_size!(size, realloc(block, layout, size));
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
