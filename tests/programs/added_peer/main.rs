//! One counter counts puts that three peers carry: shared memory, the network, and one that this program adds.
//! Usage, as four PEs on two nodes under a launcher that sets `PMI_RANK`: `added_peer DIRECTORY`.

mod datagrams;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use datagrams::DatagramPeer;
use tally::raw::context::{Events, default_context};
use tally::raw::counter::Counter;
use tally::raw::lifecycle::{self, JobConfig, Language, ThreadLevel};
use tally::raw::triggered::{self, Action};
use tally::raw::{heap, job, team, wait, wait_until};

const ROUTINE: &str = "added_peer";
const PUTS: usize = 100;
static GLOBAL: [AtomicU64; PUTS + 1] = [const { AtomicU64::new(0) }; _];

fn main() {
    let pe = std::env::var("PMI_RANK").unwrap().parse().unwrap();
    let added = DatagramPeer::new(pe, std::env::args_os().nth(1).expect("a directory").into());
    let mut config = JobConfig::from_environment(Language::C).unwrap();
    config.added_peers.push(Arc::new(added.clone()));
    lifecycle::init(ROUTINE, ThreadLevel::Multiple, config).unwrap();
    let (near, far, context, done) = ((pe ^ 1) as i32, (pe ^ 2) as i32, default_context(), Counter::new());
    let words = heap::allocate_zeroed(ROUTINE, 2 * PUTS + 1, 8).cast::<u64>();
    let (flag, value) =
        (words.wrapping_add(2 * PUTS), |pe: usize, index: usize| (1000 * pe + index + 1) as u64);
    assert_eq!(job::current(ROUTINE).paths.peers().len(), 3);
    context.bind(Events::PUT, Some(&done));

    let last = value(pe, PUTS);
    let action =
        Action::Put { dest: GLOBAL[PUTS].as_ptr().cast(), source: (&raw const last).cast(), bytes: 8 };
    // SAFETY: every target is a symmetric word, and the triggered put's source outlives the job.
    unsafe {
        triggered::arm(ROUTINE, context, action, far, &done, 3 * PUTS as u64);
        for (index, global) in GLOBAL[..PUTS].iter().enumerate() {
            context.put_value(ROUTINE, words.add(index), value(pe, index), near);
            context.put_value(ROUTINE, words.add(PUTS + index), value(pe, index), far);
            context.put_value(ROUTINE, global.as_ptr(), value(pe, index), far);
        }
        wait::for_counters(ROUTINE, &[(&done, 3 * PUTS as u64)], None).unwrap();
        // The flag takes the network, and must not overtake the triggered put on the added peer.
        context.fence(ROUTINE);
        context.put_value(ROUTINE, flag, 1, far);
    }
    wait_until::wait_until(ROUTINE, flag.cast_const(), wait_until::Comparison::Eq, 1);
    assert!(
        GLOBAL.iter().enumerate().all(|(index, word)| word.load(Ordering::Acquire) == value(pe ^ 2, index))
    );

    team::barrier_all(ROUTINE);
    assert_eq!((done.read(), added.carried()), (3 * PUTS as u64 + 2, PUTS as u64 + 1));
    // SAFETY: the block has this many words, and every put to it is complete.
    let received = unsafe { std::slice::from_raw_parts(words, 2 * PUTS) };
    assert!(
        received
            .iter()
            .copied()
            .eq([1, 2].into_iter().flat_map(|bit| (0..PUTS).map(move |index| value(pe ^ bit, index))))
    );
    lifecycle::finalize(ROUTINE);
    println!("ok");
}
