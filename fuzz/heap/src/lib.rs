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

/// glibc aligns every block so, and Lance's decoders rely on it for 128-bit values.
const ALIGNMENT: usize = 16;

/// The layout to ask mimalloc for, if it serves this one.
fn small(layout: Layout) -> Option<Layout> {
    let aligned = layout.align_to(ALIGNMENT).ok()?.pad_to_align();
    (layout.size() < LARGE).then_some(aligned)
}

// SAFETY: a block is freed with the layout that it was made with, and so by the same allocator.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match small(layout) {
            Some(layout) => unsafe { MiMalloc.alloc(layout) },
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match small(layout) {
            Some(layout) => unsafe { MiMalloc.alloc_zeroed(layout) },
            None => unsafe { System.alloc_zeroed(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match small(layout) {
            Some(layout) => unsafe { MiMalloc.dealloc(block, layout) },
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            match (small(layout), small(resized)) {
                (Some(old), Some(new)) => MiMalloc.realloc(block, old, new.size()),
                (None, None) => System.realloc(block, layout, size),
                _ => {
                    let moved = self.alloc(resized);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
