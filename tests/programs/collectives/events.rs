//! Records the events of each kind of call, and compares them with what the memory model says that the call does.

use std::sync::Mutex;

use tally::raw::collective::{self, RootDest};
use tally::raw::context::{self, Atomic, Events, Signal, SignalOp, Strided};
use tally::raw::counter::Counter;
use tally::raw::instrument::{self, Location, MemoryAccess, Observation, ProgramEvent, SyncObject, Timing};
use tally::raw::triggered::{self, Action};
use tally::raw::wait_until::{self, Comparison};
use tally::raw::{heap, lock, team, wait};

use crate::{R, world};

static RECORD: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Call this before init.
pub fn subscribe() {
    instrument::subscribe(|_, event| RECORD.lock().unwrap().extend(describe(event)));
}

/// Buffers are 64-byte aligned, so the low bits of an address say which word of its buffer it is.
fn describe_access(access: &MemoryAccess) -> String {
    let MemoryAccess { role, kind, block, stride, count, until, .. } = *access;
    let side = match access.location {
        Location::Local(_) => "local".to_owned(),
        Location::Remote { pe, .. } => format!("PE {pe}"),
    };
    // The result of a blocking atomic is a temporary of the library's.
    let offset = if role == instrument::ArgumentRole::Fetch { 0 } else { access.address().addr() % 64 };
    let shape = if count == 1 { format!("{block}") } else { format!("{count}x{block} every {stride}") };
    format!("{kind:?} {role:?} {side} +{offset} {shape} until {until:?}")
}

fn describe_object(object: SyncObject) -> String {
    match object {
        SyncObject::Collective(id) if id.is_barrier => "barrier".into(),
        SyncObject::Collective(_) => "collective".into(),
        SyncObject::Lock(at) => format!("lock +{}", at.offset % 64),
        SyncObject::Words { pe, at, bytes } => format!("words PE {pe} +{} {bytes}", at.offset % 64),
        SyncObject::Job => "job".into(),
        SyncObject::Counter(_) => "counter".into(),
        SyncObject::Mailboxes { .. } => "mailboxes".into(),
        SyncObject::Fence { .. } => "fence".into(),
        SyncObject::Quiet { .. } => "quiet".into(),
    }
}

fn describe(event: &ProgramEvent<'_>) -> Vec<String> {
    vec![match *event {
        ProgramEvent::Access(access) => describe_access(&access),
        ProgramEvent::Rma(operation) => {
            let timing = match operation.timing {
                Timing::Immediate if operation.counter.is_some() => "counted ",
                Timing::Immediate => "",
                Timing::Armed => "armed ",
                Timing::Fired { .. } => "fired ",
            };
            return operation
                .accesses()
                .map(|access| format!("{timing}{}", describe_access(access)))
                .collect();
        }
        ProgramEvent::Release(object) => format!("release {}", describe_object(object)),
        ProgramEvent::Acquire(object) => format!("acquire {}", describe_object(object)),
        ProgramEvent::Armed { counter, threshold, .. } => {
            format!("awaits {} {threshold}", describe_object(counter))
        }
        ProgramEvent::Started { counter, .. } => format!("completes on {}", describe_object(counter)),
        ProgramEvent::Allocated { bytes, .. } => format!("allocated {bytes}"),
        ProgramEvent::Freed { bytes, .. } => format!("freed {bytes}"),
        ProgramEvent::Mailed { bytes, .. } => format!("mailed {bytes}"),
        ProgramEvent::Returned(_) => "returned".into(),
        ProgramEvent::Observed(Observation::Count { count, .. }) => format!("sees count {count}"),
        ProgramEvent::Observed(Observation::Word { at, width, .. }) => {
            format!("sees word +{} {width}", at.offset % 64)
        }
        ProgramEvent::Observed(_)
        | ProgramEvent::Stored(_)
        | ProgramEvent::Added { .. }
        | ProgramEvent::QuietNames(_)
        | ProgramEvent::Abandoned(_)
        | ProgramEvent::Destroyed(_)
        | ProgramEvent::Drained { .. }
        | ProgramEvent::Unobservable => format!("{event:?}"),
        // Whether a call has to wait, and when a collective ends, depend on timing.
        ProgramEvent::Waited(_) | ProgramEvent::Finished { .. } => return Vec::new(),
    }]
}

/// Compares the events since the last comparison. `expected` may name this PE as ME and the other as OTHER.
#[track_caller]
fn expect(expected: &str) {
    let me = world().my_pe();
    let expected = expected.replace("ME", &format!("PE {me}")).replace("OTHER", &format!("PE {}", 1 - me));
    let recorded = std::mem::take(&mut *RECORD.lock().unwrap());
    assert_eq!(recorded.join("; "), expected);
}

const BARRIER: &str = "release quiet; acquire quiet; release barrier; acquire barrier";

/// For two PEs.
pub fn match_the_calls() {
    #[repr(align(64))]
    struct Private([u64; 8]);
    let (mut private, me, context) = (Private([0; 8]), world().my_pe(), context::default_context());
    let (local, other) = (private.0.as_mut_ptr().cast::<u8>(), 1 - me as i32);
    expect("acquire job");
    // The heap's first block takes one more collective, which agrees on backing it.
    let block = heap::allocate_zeroed(R, 8, 8);
    RECORD.lock().unwrap().clear();
    let word = |index: usize| block.cast::<u64>().wrapping_add(index);

    // SAFETY: both buffers have 64 bytes, and outlive every operation on them.
    unsafe {
        let spare = heap::allocate(R, 24);
        expect(&format!("{BARRIER}; allocated 24; returned"));
        heap::free(R, spare);
        expect(&format!("{BARRIER}; freed 24; returned"));

        context.put(R, block.add(8), local, 16, other);
        expect("Read Source local +0 16 until Return; Write Dest OTHER +8 16 until Quiet; returned");
        context.fence(R);
        expect("release fence; returned");
        let shape = Strided { dest_stride: 8, source_stride: 16, block: 4, count: 2 };
        context.get_strided(R, local.add(16), block, shape, other);
        expect(
            "Read Source OTHER +0 2x4 every 16 until Return; Write Dest local +16 2x4 every 8 until Return; returned",
        );
        context.get_nbi(R, local.add(8), block, 8, other);
        expect("Read Source OTHER +0 8 until Quiet; Write Dest local +8 8 until Quiet; returned");
        context.quiet(R);
        expect("release quiet; acquire quiet; returned");

        context.atomic(R, word(3).cast::<u32>(), Atomic::Add(1), other);
        expect(
            "AtomicUpdate Dest OTHER +24 4 until Return; Write Fetch local +0 4 until Return; \
             release words OTHER +24 4; acquire words OTHER +24 4; returned",
        );
        let signal = Signal { address: word(4), value: 1, op: SignalOp::Set };
        context.put_signal_nbi(R, block, local, 8, signal, other);
        expect(
            "Read Source local +0 8 until Quiet; Write Dest OTHER +0 8 until Quiet; \
             AtomicUpdate Signal OTHER +32 8 until Quiet; release words OTHER +32 8; returned",
        );
        wait_until::wait_until(R, word(4), Comparison::Eq, 1);
        expect("AtomicRead Ivar local +32 8 until Return; sees word +32 8; acquire words ME +32 8; returned");

        lock::set(R, word(5));
        expect("AtomicUpdate Lock local +40 8 until Return; acquire lock +40; returned");
        lock::clear(R, word(5));
        expect(
            "AtomicUpdate Lock local +40 8 until Return; release quiet; acquire quiet; release lock +40; returned",
        );

        let counter = Counter::new();
        let add = Action::Atomic { dest: word(6).cast(), width: 8, update: Atomic::Add(1) };
        triggered::arm(R, context, add, other, &counter, 0);
        // The progress thread may be the one that fires it, but `arm` does not wait for that.
        context.quiet(R);
        let fired = ["fired AtomicUpdate Dest", "release words"].map(|start| {
            let mut record = RECORD.lock().unwrap();
            let index = record.iter().position(|event| event.starts_with(start)).expect(start);
            record.remove(index)
        });
        assert!(fired.iter().all(|event| event.contains(&format!("PE {other} +48 8"))), "{fired:?}");
        expect(
            "armed AtomicUpdate Dest OTHER +48 8 until Quiet; awaits counter 0; returned; \
             release quiet; acquire quiet; returned",
        );

        context.bind(Events::AMO, Some(&counter));
        context.atomic_post(R, word(6), Atomic::Or(2), other);
        expect("counted AtomicUpdate Dest OTHER +48 8 until Quiet; release words OTHER +48 8; returned");
        wait::for_counters(R, &[(&counter, 1)], None).unwrap();
        expect("sees count 1; acquire counter; returned");
        context.bind(Events::AMO, None);

        team::barrier_all(R);
        expect(&format!("{BARRIER}; returned"));
        collective::broadcast(R, world(), block, block.add(8), 8, 0, RootDest::Untouched);
        let (dest, source) = if me == 0 { ("Unused", "Read") } else { ("Write", "Unused") };
        expect(&format!(
            "{dest} Dest local +0 8 until Return; {source} Source local +8 8 until Return; \
             release collective; acquire collective; returned"
        ));
        collective::alltoall_nb(R, world(), block.add(16), block.add(48), 8, &counter);
        expect(
            "Write Dest local +16 16 until Counter; Read Source local +48 16 until Counter; \
             release collective; completes on counter; returned",
        );
        wait::for_counters(R, &[(&counter, 2)], None).unwrap();
        expect("sees count 2; acquire counter; returned");
    }
}
