//! Shows a sanitizer the memory that a call uses, so that it finds the program's overflows and races there too.

use super::{Request, Strided};
use crate::base::sanitizer::{self, Access, check_access};
use crate::memory::Spacing;

impl Request {
    pub(super) fn show_to_sanitizer(self) {
        if !sanitizer::is_present() {
            return;
        }
        match self {
            Self::Put { dest, source, shape } => {
                check_blocks(Access::Read, source, shape.source(), shape.count);
                check_blocks(Access::RemoteWrite, dest, shape.dest(), shape.count);
            }
            Self::Get { dest, source, shape } => {
                check_blocks(Access::RemoteRead, source, shape.source(), shape.count);
                check_blocks(Access::Write, dest, shape.dest(), shape.count);
            }
            Self::Atomic { dest, width, fetch, .. } => {
                check_access(Access::RemoteWrite, dest, width);
                fetch.inspect(|&fetch| check_access(Access::Write, fetch, width));
            }
            Self::PutSignal { dest, source, bytes, signal } => {
                Self::Put { dest, source, shape: Strided::contiguous(bytes) }.show_to_sanitizer();
                Self::Signal(signal).show_to_sanitizer();
            }
            Self::Signal(signal) => {
                check_access(Access::RemoteWrite, signal.address.cast(), size_of::<u64>())
            }
        }
    }
}

fn check_blocks(access: Access, start: *const u8, spacing: Spacing, count: usize) {
    let Spacing { stride, block } = spacing;
    let (block, count) = if spacing.is_dense() { (block * count, 1) } else { (block, count) };
    (0..count).for_each(|index| check_access(access, start.wrapping_add(index * stride), block));
}
