//! Scenarios after which the fabric cannot carry a barrier.

use std::{fs, slice};

use tally::raw::bootstrap::Exchange;
use tally::raw::fabric::{self, Remote, Transfer};
use tally::raw::memory::Buffer;
use tally::raw::settings::Settings;

use crate::rig::{Direction, Rig};
use crate::{LARGE, move_bytes, pattern};

/// PE 0 goes on posting after PE 1 has closed its fabric.
pub fn lost(mut rig: Rig) {
    const COUNT: u32 = 40;
    // SAFETY: the default action needs no handler. It is what a C program has.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let (exchange, (own, remote)) = (rig.exchange, rig.share(LARGE));
    rig.barrier();
    if exchange.pe() != 0 {
        exchange.all_gather(&[]).unwrap();
        drop(rig);
        exchange.all_gather(&[]).unwrap();
        return;
    }
    exchange.all_gather(&[]).unwrap();
    exchange.all_gather(&[]).unwrap();
    for work_id in 0..COUNT {
        let direction = if work_id % 4 == 3 { Direction::Read } else { Direction::Write };
        // SAFETY: the memory is never unmapped.
        assert!(unsafe {
            rig.start(
                direction,
                Transfer {
                    pe: 1,
                    local: own,
                    bytes: LARGE,
                    remote,
                    work_id,
                    immediate: None,
                    is_followed: false,
                },
            )
        });
    }
    rig.until("failures", |rig| rig.failed.contains(&(Some(1), None)));
    rig.failed.sort_unstable();
    assert!(rig.failed[1..].iter().copied().eq((0..COUNT).map(|work_id| (Some(1), Some(work_id)))));
    assert!(rig.done.is_empty());
}

/// PE 0 writes one byte more than PE 1 has registered.
pub fn beyond(mut rig: Rig) {
    let (own, remote) = rig.share(4096);
    rig.barrier();
    let mut data = pattern(1, 4096);
    if rig.exchange.pe() == 0 {
        let remote = Remote { address: remote.address + 1, ..remote };
        let transfer = Transfer {
            pe: 1,
            local: data.as_mut_ptr(),
            bytes: 4096,
            remote,
            work_id: 7,
            immediate: None,
            is_followed: false,
        };
        // SAFETY: the data outlives the work ID.
        assert!(unsafe { rig.start(Direction::Write, transfer) });
        rig.until("the work_id", |rig| rig.failed.contains(&(Some(1), Some(7))));
    } else {
        rig.until("the refusal", |rig| rig.failed.contains(&(Some(0), None)));
    }
    // SAFETY: our own memory, to which no connection is left.
    assert!(unsafe { slice::from_raw_parts(own, 4096) } == [0; 4096]);
}

/// PE 0 writes to a range of PE 1 before and after that has withdrawn it. Another range outlives it.
pub fn withdrawn(mut rig: Rig) {
    let [(own, remote), (_, lasting)] = [(); 2].map(|()| rig.share(4096));
    let (first, mut second) = (pattern(1, 4096), pattern(2, 4096));
    move_bytes(&mut rig, Direction::Write, first.as_ptr(), 4096, remote);
    rig.barrier();
    // SAFETY: every transfer has finished.
    unsafe { rig.fabric.withdraw(Buffer::at(own).unwrap(), 4096) };
    move_bytes(&mut rig, Direction::Write, second.as_ptr(), 4096, lasting);
    rig.barrier();
    if rig.exchange.pe() == 0 {
        let transfer = Transfer {
            pe: 1,
            local: second.as_mut_ptr(),
            bytes: 4096,
            remote,
            work_id: 7,
            immediate: None,
            is_followed: false,
        };
        // SAFETY: the data outlives the work ID.
        assert!(unsafe { rig.start(Direction::Write, transfer) });
        rig.until("the refusal", |rig| rig.failed.contains(&(Some(1), Some(7))));
    }
    rig.meet();
    // SAFETY: our own memory, to which no transfer is in flight.
    assert!(unsafe { slice::from_raw_parts(own, 4096) } == first);
}

/// Whether or not the fabric starts, it leaves no descriptor, thread or variable behind.
pub fn teardown(settings: &Settings, exchange: &Exchange) {
    let holdings = || ["/proc/self/fd", "/proc/self/task"].map(|path| fs::read_dir(path).unwrap().count());
    let variables: Vec<_> = std::env::vars_os().collect();
    let after = [(); 3].map(|()| {
        if fabric::open(settings, exchange).is_ok() {
            let mut rig = Rig::open(settings, exchange);
            let (own, remote) = rig.share(4096);
            move_bytes(&mut rig, Direction::Read, own, 8, remote);
            rig.barrier();
        }
        exchange.all_gather(&[]).unwrap();
        holdings()
    });
    // The library itself keeps a few from its first use on, and a thread of start-up may still be ending in the first round.
    assert!(
        after.is_sorted_by(|[files, threads], later| *files == later[0] && *threads >= later[1]),
        "{after:?}"
    );
    assert!(variables.into_iter().eq(std::env::vars_os()));
}
