//! All-to-all-v in a team of any size. The sizes go to the receivers, and the offsets come back, each in log n rounds.

use super::blocks::{Blocks, Failure};
use crate::collective::algorithms::buffers::{UserBuffers, pieces};
use crate::collective::algorithms::net::{NetGroup, Staging};
use crate::collective::messenger::Messenger;

const WORD: usize = size_of::<usize>();
/// A member whose `dest` is too small gives every member this in place of an offset.
const NO_ROOM: usize = usize::MAX;

impl NetGroup {
    pub(super) async unsafe fn alltoallv_by_offsets(
        &self,
        messenger: &impl Messenger,
        blocks: &Blocks<'_>,
        received: &mut [usize],
    ) -> Result<(), Failure> {
        let wanted = self.len() / 2 * WORD * (self.rounds().len() + 1);
        let (staging, _borrowed) = self.staging(messenger, wanted).await;
        let pass = if wanted <= staging.bytes {
            self.len()
        } else {
            staging.bytes / WORD / (self.rounds().len() + 1)
        };

        let mut outgoing = Vec::from_iter((0..self.len()).map(|to| blocks.bytes_for(to)));
        self.transpose(messenger, received, &outgoing, staging, pass).await;
        let mut total = 0_usize;
        for (offset, &bytes) in outgoing.iter_mut().zip(&*received) {
            (*offset, total) = (total, total.saturating_add(bytes));
        }
        if total > blocks.capacity {
            outgoing.fill(NO_ROOM);
        }
        let mut offsets = vec![0; self.len()];
        self.transpose(messenger, &mut offsets, &outgoing, staging, pass).await;
        if let Some(member) = offsets.iter().position(|&offset| offset == NO_ROOM) {
            return Err(Failure::Overflow { member });
        }
        let filled = blocks.for_others(self.rank).filter(|block| block.bytes > 0);
        let placed = filled.map(|block| (block, offsets[block.to]));
        // SAFETY: the caller's promise. This member's own words never leave it, so it has seen its own verdict.
        unsafe { blocks.deliver_by_puts(messenger, self, placed, received, 1).await }
    }

    /// An all-to-all of one word for each pair, in private memory. Each step moves the words of `pass` distances, which
    /// is what bounds the scratch.
    async fn transpose(
        &self,
        messenger: &impl Messenger,
        dest: &mut [usize],
        source: &[usize],
        staging: Staging,
        pass: usize,
    ) {
        assert!(dest.len() == self.len() && source.len() == self.len());
        let buffers = UserBuffers { dest: dest.as_mut_ptr().cast(), source: source.as_ptr().cast() };
        for (first, count) in pieces(self.len(), pass) {
            // SAFETY: both have a word for each member, Bruck's algorithm lets no other PE touch them, and the staging
            // has room for a pass.
            unsafe { self.bundle(messenger, buffers, WORD, staging, first..first + count).await };
        }
    }
}
