//! Operations finish while the target, the initiator, or both make no library call.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tally::raw::context::Atomic;

use crate::rig::{ROUTINE, Rig, atomic, pattern, post, put_word};

/// Waits without calling the library. The job's time limit catches a hang.
pub fn sleep_until(condition: impl Fn() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn without_library_calls(rig: &Rig) {
    const ADDS: u64 = 50_000;
    let (last, bytes) = (rig.n_pes as i32 - 1, rig.largest.min(8 << 20));
    let counted = rig.counted();
    let (context, data) = (&counted.context, pattern(1, bytes));
    rig.reset_words();
    if rig.pe == 0 {
        // Long enough for both progress threads to fall asleep.
        std::thread::sleep(Duration::from_millis(30));
        let mut back = vec![0; bytes];
        // SAFETY: the buffers stay alive until the counters show that the operations are complete.
        unsafe {
            context.put_nbi(ROUTINE, rig.at(0), data.as_ptr(), bytes, last);
            sleep_until(|| counted.counters[0].read() == 1);
            context.get_nbi(ROUTINE, back.as_mut_ptr(), rig.at(0), bytes, last);
            sleep_until(|| counted.counters[1].read() == 1);
        }
        assert!(back == data);
        // The stream's last packet is only partly full, and nothing here flushes it.
        (0..ADDS).for_each(|_| post(context, rig.word(0), Atomic::Add(1), last));
        sleep_until(|| counted.counters[2].read() == ADDS);
        assert_eq!(atomic(context, rig.word(0).as_ptr(), Atomic::Fetch, last), ADDS);
        (1..=10).for_each(|value| put_word(context, rig.word(value), 1, last));
    }
    if rig.pe as i32 == last {
        sleep_until(|| (1..=10).all(|index| rig.word(index).load(SeqCst) == 1));
        assert!(rig.read(0, bytes) == data);
        put_word(context, rig.word(11), 1, 0);
    }
    if rig.pe == 0 {
        sleep_until(|| rig.word(11).load(SeqCst) == 1);
    }
}
