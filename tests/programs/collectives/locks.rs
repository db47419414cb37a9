//! Locks exclude, and serve in order of arrival.

use tally::raw::context::{self};
use tally::raw::memory::Atomic;
use tally::raw::{collective, lock, team};

use crate::{R, array, world};

const TURNS: u64 = 30;

pub fn exclude_and_queue() {
    let (words, counter, p_sync) = (array::<u64>(2), array::<u64>(1), array(team::SYNC_WORDS));
    let (me, n_pes) = (world().my_pe(), world().n_pes());
    let context = context::default_context();
    // SAFETY: symmetric words, of which the first two are used only as locks.
    unsafe {
        let increment = || {
            let count = context.get_value(R, counter, 0);
            context.put_value(R, counter, count + 1, 0);
            count
        };
        for turn in 0..TURNS {
            if turn % 3 != 0 || !lock::test(R, words) {
                lock::set(R, words);
            }
            increment();
            lock::clear(R, words);
        }
        team::barrier_all(R);

        // PE 0 holds the lock while the others queue from the highest down, each once the one before has.
        let lock = words.add(1);
        let queues = || (0..n_pes).map(|pe| context.atomic(R, lock.cast::<u32>(), Atomic::Fetch, pe as i32));
        if me == 0 {
            assert!(lock::test(R, lock));
        }
        team::barrier_all(R);
        assert!(me == 0 || !lock::test(R, lock));
        for arriving in (me.max(1)..n_pes).rev() {
            // Those who have queued take no further part.
            let before: Vec<u32> = queues().collect();
            collective::sync(R, &team::active_set(R, 0, 0, arriving as i32 + 1, p_sync));
            while me != arriving && queues().eq(before.iter().copied()) {
                std::thread::yield_now();
            }
        }
        if me != 0 {
            lock::set(R, lock);
        }
        let position = ((n_pes - me) % n_pes) as u64;
        assert_eq!(increment(), TURNS * n_pes as u64 + position);
        lock::clear(R, lock);
    }
    team::barrier_all(R);
}
