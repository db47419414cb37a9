//! Memory to transfer, and whole transfers from PE 0 to PE 1.

use tally::raw::fabric::{Endpoint, Posted, Remote, Transfer};
use tally::raw::memory::Buffer;

use crate::endpoints::Endpoints;

pub const MIB: usize = 1 << 20;

/// Pages that are unmapped on drop. Declare one that is registered before its endpoints.
pub struct Pages(pub *mut u8, usize);

impl Pages {
    pub fn new(bytes: usize) -> Self {
        Self(Self::map(std::ptr::null_mut(), bytes, 0), bytes)
    }

    fn map(at: *mut u8, bytes: usize, flags: i32) -> *mut u8 {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping, or the replacement of our own.
        let start = unsafe { libc::mmap(at.cast(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        start.cast()
    }

    /// Puts other pages at the same addresses.
    pub fn replace(&mut self) {
        Self::map(self.0, self.1, libc::MAP_FIXED);
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the checks look only while no transfer is in flight.
        unsafe { std::slice::from_raw_parts_mut(self.0, self.1) }
    }

    pub fn register(&self, endpoints: &mut Endpoints, pe: usize) -> tally::Result<Remote> {
        // SAFETY: the pages outlive the endpoints.
        unsafe { endpoints.0[pe].fabric.register(Buffer::at(self.0).unwrap(), self.1) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: our own mapping.
        unsafe { libc::munmap(self.0.cast(), self.1) };
    }
}

pub fn to_pe_1(local: *const u8, bytes: usize, remote: Remote, work_id: u32) -> Transfer {
    Transfer { pe: 1, local: local.cast_mut(), bytes, remote, work_id, immediate: None, is_followed: false }
}

/// Cuts a transfer into pieces, as the protocol does with a private buffer, and waits for them all.
fn in_pieces(
    endpoints: &mut Endpoints,
    whole: Transfer,
    post: impl Fn(&mut dyn Endpoint, Transfer) -> Posted,
) {
    let most = endpoints.0[0].fabric.limits().bounce_bytes.unwrap_or(MIB);
    for (work_id, offset) in (0..).zip((0..whole.bytes).step_by(most)) {
        let remote = Remote { address: whole.remote.address + offset as u64, ..whole.remote };
        let piece =
            to_pe_1(whole.local.wrapping_add(offset), most.min(whole.bytes - offset), remote, work_id);
        endpoints.post(|fabric| post(fabric, piece));
    }
    endpoints.finish(whole.bytes.div_ceil(most) as u32);
}

pub fn write(endpoints: &mut Endpoints, source: &[u8], remote: Remote) {
    let whole = to_pe_1(source.as_ptr(), source.len(), remote, 0);
    // SAFETY: the source outlives the wait.
    in_pieces(endpoints, whole, |fabric, piece| unsafe { fabric.write(piece) });
}

pub fn read(endpoints: &mut Endpoints, destination: &mut [u8], remote: Remote) {
    let whole = to_pe_1(destination.as_mut_ptr(), destination.len(), remote, 0);
    // SAFETY: the destination outlives the wait.
    in_pieces(endpoints, whole, |fabric, piece| unsafe { fabric.read(piece) });
}
