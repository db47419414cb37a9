//! How a target learns that a write is in place: by a later message, or by the write's immediate.

use std::slice;

use tally::raw::fabric::{Remote, Transfer};

use crate::pattern;
use crate::rig::{Direction, Rig};

const COUNT: usize = 40;
const BLOCK: usize = 60_000;

/// Writes blocks to the next PE, which checks each as soon as `landed` names it.
fn stream(rig: &mut Rig, has_immediates: bool, landed: impl Fn(&mut Rig) -> Option<usize>) {
    let (own, remote) = rig.share(COUNT * BLOCK);
    let mut data = pattern(1, COUNT * BLOCK);
    let (source, mut seen) = (data.as_mut_ptr(), Vec::new());
    let mut check = |rig: &mut Rig| {
        while let Some(block) = landed(rig) {
            // SAFETY: our own memory, whose write is said to be in place.
            let found = unsafe { slice::from_raw_parts(own.add(block * BLOCK), BLOCK) };
            assert!(found == &data[block * BLOCK..][..BLOCK], "block {block} was announced too early");
            seen.push(block);
        }
        seen.len() >= COUNT
    };
    for block in 0..COUNT {
        let transfer = Transfer {
            pe: rig.next_pe(),
            local: source.wrapping_add(block * BLOCK),
            bytes: BLOCK,
            remote: Remote { address: remote.address + (block * BLOCK) as u64, ..remote },
            work_id: block as u32,
            // All 32 bits must survive.
            immediate: has_immediates.then_some(!(block as u32)),
            is_followed: block % 3 != 0,
        };
        // SAFETY: the data outlives the work IDs.
        assert!(unsafe { rig.start(Direction::Write, transfer) });
        if !has_immediates {
            rig.send(rig.next_pe(), &[block as u8; 2]);
        }
        check(rig);
    }
    rig.until("the blocks", check);
    rig.finish(COUNT);
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..COUNT), "a block was announced twice or not at all");
}

pub fn messages_stay_behind_writes(rig: &mut Rig) {
    assert!(rig.fabric.limits().is_ordered);
    stream(rig, false, |rig| Some(rig.packets.pop()?[0].into()));
}

pub fn immediates_follow_their_data(rig: &mut Rig) {
    assert!(rig.fabric.limits().reports_arrivals);
    stream(rig, true, |rig| Some(!rig.immediates.pop()? as usize));
}
