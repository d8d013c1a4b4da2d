//! An allocator that starts in the memory that the module begins with. Rust's own starts by growing
//! it, which changes the protection of the host's pages and takes longer than a small call does.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};

const SIZE: usize = 128 << 10;

#[global_allocator]
static ALLOCATOR: Arena = Arena { bytes: UnsafeCell::new([0; SIZE]), used: Cell::new(0) };

/// Hands out its bytes in order, takes back only the last piece, and leaves the rest to the system.
struct Arena {
    bytes: UnsafeCell<[u8; SIZE]>,
    used: Cell<usize>,
}

impl Arena {
    fn start(&self) -> *mut u8 {
        self.bytes.get().cast()
    }

    fn offset(&self, piece: *mut u8) -> Option<usize> {
        piece.addr().checked_sub(self.start().addr()).filter(|offset| *offset < SIZE)
    }
}

// SAFETY: a guest has one thread.
unsafe impl Sync for Arena {}

// SAFETY: the pieces below `used` are aligned, lie in `bytes` and do not overlap. Any other pointer
// is the system's, and goes back to it.
unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let base = self.start().addr();
        let offset = (base + self.used.get()).next_multiple_of(layout.align()) - base;
        if layout.size() > SIZE.saturating_sub(offset) {
            // SAFETY: the caller's promise is passed on.
            return unsafe { System.alloc(layout) };
        }
        self.used.set(offset + layout.size());
        self.start().wrapping_add(offset)
    }

    unsafe fn dealloc(&self, piece: *mut u8, layout: Layout) {
        match self.offset(piece) {
            Some(offset) if offset + layout.size() == self.used.get() => self.used.set(offset),
            Some(_) => {}
            // SAFETY: the system allocated it, with this layout.
            None => unsafe { System.dealloc(piece, layout) },
        }
    }

    unsafe fn realloc(&self, piece: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the piece is live, and that the new size suits its alignment.
        unsafe {
            if self.offset(piece).is_none() {
                return System.realloc(piece, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(piece, layout.size().min(size));
            }
            moved
        }
    }
}
