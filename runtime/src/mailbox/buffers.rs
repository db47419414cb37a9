//! Private buffers, for items that are not in a link's slots.

use std::alloc::{self, Layout};
use std::collections::VecDeque;
use std::ptr::NonNull;

use super::sizes::Sizes;

/// How many empty buffers a pool keeps.
const MOST_SPARE: usize = 32;

pub(super) struct Buffer {
    start: NonNull<u8>,
    layout: Layout,
    /// How many bytes hold records.
    pub len: usize,
}

impl Buffer {
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the pool allocated it with this layout.
        unsafe { alloc::dealloc(self.start(), self.layout) }
    }
}

pub(super) struct Pool {
    layout: Layout,
    spare: Vec<Buffer>,
}

impl Pool {
    pub fn new(sizes: &Sizes) -> Self {
        let layout = Layout::from_size_align(sizes.buffer, sizes.alignment).expect("a buffer is small");
        Self { layout, spare: Vec::new() }
    }

    pub fn take(&mut self) -> Buffer {
        self.spare.pop().unwrap_or_else(|| {
            // SAFETY: a buffer holds at least one record, so its size is not zero.
            let start = NonNull::new(unsafe { alloc::alloc(self.layout) });
            Buffer {
                start: start.unwrap_or_else(|| alloc::handle_alloc_error(self.layout)),
                layout: self.layout,
                len: 0,
            }
        })
    }

    pub fn give_back(&mut self, mut buffer: Buffer) {
        if self.spare.len() < MOST_SPARE {
            buffer.len = 0;
            self.spare.push(buffer);
        }
    }

    /// Copies records to the end of a queue. They join its last buffer if they fit, so that few items take little room.
    ///
    /// # Safety
    /// `records` is readable for `bytes`, which fit in a buffer.
    pub unsafe fn append(&mut self, queue: &mut VecDeque<Buffer>, records: *const u8, bytes: usize) {
        let mut last =
            queue.pop_back_if(|last| last.len + bytes <= self.layout.size()).unwrap_or_else(|| self.take());
        // SAFETY: the caller's promise, and the buffer has that much room.
        unsafe { last.start().add(last.len).copy_from_nonoverlapping(records, bytes) };
        last.len += bytes;
        queue.push_back(last);
    }
}
