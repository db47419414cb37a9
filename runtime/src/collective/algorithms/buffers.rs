//! The buffers of a collective, and helpers that split and copy them.

/// The two buffers of a collective.
#[derive(Clone, Copy)]
pub(crate) struct UserBuffers {
    pub dest: *mut u8,
    pub source: *const u8,
}

impl UserBuffers {
    pub fn in_place(buffer: *mut u8) -> Self {
        Self { dest: buffer, source: buffer }
    }

    pub(super) fn skip(self, bytes: usize) -> Self {
        Self { dest: self.dest.wrapping_add(bytes), source: self.source.wrapping_add(bytes) }
    }
}

/// Splits `bytes` into consecutive pieces of at most `piece` bytes, and yields the offset and length of each.
#[inline]
pub(super) fn pieces(bytes: usize, piece: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (offset, length) = (next, piece.min(bytes - next));
        next += length;
        (length > 0).then_some((offset, length))
    })
}

/// Copies between any two memory domains, unless `dest` and `source` are the same address.
#[inline]
pub(super) unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    if dest.cast_const() != source {
        // SAFETY: the caller's promise.
        unsafe { crate::memory::copy_anywhere(dest, source, bytes) }
    }
}
