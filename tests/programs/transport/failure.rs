//! An operation that fails in its peer raises the counter's error count, and neither a wait nor a quiet hangs.

use std::sync::atomic::Ordering::SeqCst;

use tally::ErrorKind;
use tally::raw::context::{self, Atomic};
use tally::raw::memory::{Segment, SymmetricAddress};
use tally::raw::peer::{CompletionHandle, Operation};
use tally::raw::{job, lifecycle, wait};

use crate::progress::sleep_until;
use crate::rig::{ROUTINE, Rig, atomic};

/// This ends the job itself, since a failed channel cannot carry the barrier of finalize.
pub fn reaches_the_error_count(rig: &Rig) -> ! {
    rig.reset_words();
    // The target must have no operation in flight, or the channel's failure would end it too.
    context::quiet_all(ROUTINE);
    rig.word(0).store(1, SeqCst);
    if rig.pe != 0 {
        sleep_until(|| false);
    }
    let (counted, last) = (rig.counted(), rig.n_pes as i32 - 1);
    sleep_until(|| atomic(&counted.context, rig.word(0).as_ptr(), Atomic::Fetch, last) == 1);
    rig.put(&counted.context, 0, &[1; 100], last);
    counted.context.quiet(ROUTINE);
    // A context would refuse this bad address, so post the operation directly to the worker.
    let pe = rig.n_pes - 1;
    let stray = Operation::PutWord {
        to: SymmetricAddress { segment: Segment::Heap, offset: 1 << 45 },
        value: 1,
        bytes: 8,
    };
    let (worker, counter) =
        counted.context.connection(job::current(ROUTINE).paths.index_for(pe, &stray).unwrap());
    // SAFETY: the operation borrows no buffer.
    unsafe { worker.post(pe, &stray, &counter, CompletionHandle::ABSENT) };
    let puts = &counted.counters[0];
    assert_eq!(
        wait::for_counters(ROUTINE, &[(puts, 2)], None).unwrap_err().kind(),
        ErrorKind::OperationFailed
    );
    counted.context.quiet(ROUTINE);
    let [issued, completed, failed] = counted.context.totals();
    assert_eq!((puts.read(), puts.read_errors(), failed, completed + failed), (1, 1, 1, issued));
    println!("failure ok");
    lifecycle::global_exit(0)
}
