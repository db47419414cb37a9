//! Calls that must end the job, at 2 PEs.

use std::ffi::c_long;

use tally::raw::collective::{self, Reduction, RootDest};
use tally::raw::context::Options;
use tally::raw::team::{self, SYNC_WORDS};
use tally::raw::{heap, lock};

use crate::{R, array, world};

pub fn commit(name: &str) {
    let (dest, source, p_sync) = (array::<u8>(64), array::<u8>(64), array::<c_long>(SYNC_WORDS));
    let (me, mut private) = (world().my_pe(), [0_u64; 8]);
    let (team, sum) = (world().split_2d(R, 2).unwrap().0, Reduction::sum::<u8>());
    // SAFETY: each of these is refused before it touches anything.
    unsafe {
        let broadcast =
            |root: i32| collective::broadcast(R, world(), dest, source, 8, root, RootDest::Written);
        match name {
            "root" => broadcast(2),
            "private-dest" => collective::reduce(R, world(), private.as_mut_ptr().cast(), source, 8, sum),
            "overlap" => collective::reduce(R, world(), dest, dest.add(1), 8, sum),
            "exchange-in-place" => collective::alltoall(R, world(), dest, dest, 8),
            "short-arrays" => collective::alltoall(R, world(), dest, dest.add(8), 8),
            "strided-in-place" => collective::alltoalls(R, world(), dest, dest, 1, 2, 3, 4),
            "strided-overlap" => collective::alltoalls(R, world(), dest, dest.add(1), 1, 2, 3, 4),
            "set-too-long" => drop(team::active_set(R, 0, 1, 2, p_sync)),
            "not-a-member" => drop(team::active_set(R, 0, 0, 1, p_sync)),
            "bad-free" => heap::free(R, dest.add(8)),
            "alignment" => _ = heap::allocate_aligned(R, 24, 8),
            "private-lock" => lock::set(R, private.as_mut_ptr()),
            "destroy-world" => team::destroy(R, world()),
            "destroyed-team" => {
                team::destroy(R, &*team);
                collective::sync(R, &team);
            }
            "different-roots" => broadcast(me as i32),
            "different-calls" if me == 0 => broadcast(0),
            "different-calls" => team::barrier_all("barrier"),
            "different-sizes" => _ = heap::allocate(R, 8 << me),
            "different-dests" => _ = collective::collect(R, world(), dest.add(8 * me), source, me),
            "dirty-psync" => {
                p_sync.add(3).write(7);
                team::active_set(R, 0, 0, 2, p_sync);
            }
            "lock-twice" if me == 0 => (0..2).for_each(|_| lock::set(R, dest.cast())),
            "clear-unheld" => lock::clear(R, dest.cast()),
            "private-context" => {
                team.create_context(R, Options { private: true, ..Options::default() });
                team::destroy(R, &*team);
            }
            "foreign-context" => {
                let create = || {
                    team.create_context(R, Options { private: true, ..Options::default() }).as_ptr() as usize
                };
                team::destroy_context(
                    R,
                    std::thread::scope(|scope| scope.spawn(create).join().unwrap()) as *const _,
                );
            }
            "past-the-block" => collective::reduce(R, world(), dest, dest, 65, sum),
            // PE 1 never joins, so the first thread is still inside when the second comes.
            "two-threads" if me == 0 => std::thread::scope(|scope| {
                (0..2).for_each(|_| drop(scope.spawn(|| collective::sync(R, &team))));
            }),
            "lock-twice" | "two-threads" => (),
            _ => panic!("no misuse {name}"),
        }
    }
}
