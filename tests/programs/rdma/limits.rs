//! What an endpoint takes of the adapter and of memory, as the stand-in counts it.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tally::raw::fabric::{Address, Posted};
use tally::raw::settings::Settings;

use crate::endpoints::{Endpoints, TOKEN, candidate};
use crate::transfers::{MIB, Pages, read, to_pe_1, write};
use crate::{Check, traffic};

pub const CHECKS: [Check; 6] = [
    ("private buffers", private_buffers_share_slots_that_are_pinned_once),
    ("little locked memory", private_buffers_make_do_with_the_slots_that_can_be_pinned),
    ("queue pairs", a_queue_pair_that_cannot_be_made_fails_the_caller_at_once),
    ("fan-in", hundreds_of_senders_all_find_a_receive_slot),
    ("large job", a_pe_of_a_large_job_holds_little),
    ("stopped node", traffic::a_stopped_node_leaves_room_for_messages_and_transfers),
];

/// The stand-in's `struct ledger`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Ledger {
    registrations: usize,
    pinned: usize,
    pin_limit: usize,
    receiver_not_ready: usize,
}

fn ledger_address() -> *mut Ledger {
    // SAFETY: both names are C strings, and the library stays loaded.
    let address = unsafe {
        libc::dlsym(libc::dlopen(c"libibverbs.so.1".as_ptr(), libc::RTLD_NOW), c"stand_in_ledger".as_ptr())
    };
    assert!(!address.is_null(), "this check needs the stand-in");
    address.cast()
}

fn ledger() -> Ledger {
    // SAFETY: this process has one thread.
    unsafe { *ledger_address() }
}

fn allow_pinning(bytes: usize) {
    // SAFETY: this process has one thread.
    unsafe { (*ledger_address()).pin_limit = ledger().pinned + bytes };
}

fn private_buffers_share_slots_that_are_pinned_once() {
    let (mut target, mut private) = (Pages::new(4 * MIB), Pages::new(4 * MIB));
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    let remote = target.register(&mut endpoints, 1).unwrap();
    endpoints.greet(1);
    let idle = ledger();
    let mut registrations = Vec::new();
    for round in 1..=3 {
        private.bytes().fill(round);
        write(&mut endpoints, private.bytes(), remote);
        private.replace();
        read(&mut endpoints, private.bytes(), remote);
        assert!(private.bytes() == target.bytes() && private.bytes()[4 * MIB - 1] == round);
        registrations.push(ledger().registrations);
    }
    assert_eq!(registrations[0], registrations[2]);
    assert!((MIB..=4 * MIB).contains(&(ledger().pinned - idle.pinned)));

    // A megabyte leaves before anything has completed.
    let bytes = endpoints.0[0].fabric.limits().bounce_bytes.unwrap();
    for work_id in 0..(MIB / bytes) as u32 {
        // SAFETY: the source outlives the endpoints.
        let answer = unsafe { endpoints.0[0].fabric.write(to_pe_1(private.0, bytes, remote, work_id)) };
        assert!(matches!(answer, Posted::Yes), "piece {work_id}: {answer:?}");
    }
}

fn private_buffers_make_do_with_the_slots_that_can_be_pinned() {
    let (mut target, mut private) = (Pages::new(MIB), Pages::new(MIB));
    private.bytes().fill(3);
    for spare in [0, 300 << 10] {
        let mut endpoints = Endpoints::new(&[TOKEN; 2]);
        let remote = target.register(&mut endpoints, 1).unwrap();
        endpoints.greet(1);
        allow_pinning(spare);
        let mut attempts = Vec::new();
        for _ in 0..2 {
            if spare == 0 {
                let transfer = to_pe_1(private.0, 50_000, remote, 0);
                // SAFETY: the source outlives the endpoints.
                let answer = endpoints.try_post(|fabric| unsafe { fabric.write(transfer) });
                assert!(matches!(answer, Posted::Declined), "{answer:?}");
            } else {
                write(&mut endpoints, private.bytes(), remote);
                assert!(target.bytes() == private.bytes());
            }
            attempts.push(ledger().registrations);
        }
        assert_eq!(attempts[0], attempts[1], "a registration that failed was tried again");
        allow_pinning(1 << 30);
    }
}

fn a_queue_pair_that_cannot_be_made_fails_the_caller_at_once() {
    for devices in [["small", "ib0", "ib0", "ib0"], ["ib0", "small", "small", "small"]] {
        let mut endpoints = Endpoints::on(&devices, &Settings::default()).unwrap();
        assert!(endpoints.0.iter().all(|pe| pe.fabric.limits().connections == Some(2)));
        endpoints.greet(1);
        endpoints.greet(2);
        let answer = endpoints.try_post(|fabric| fabric.send(Address::new(3, 0), b"one too many"));
        let Posted::Failed(cause) = answer else { panic!("{answer:?}") };
        for part in ["PE 3", "queue pair", "TALLY_CONNECTIONS", "ulimit -l"] {
            assert!(cause.to_string().contains(part), "{cause}");
        }
        // The other connections go on.
        endpoints.0[0].poll();
        endpoints.0[0].failures.clear();
        endpoints.greet(1);
    }
}

fn hundreds_of_senders_all_find_a_receive_slot() {
    const SENDERS: usize = 300;
    const EACH: usize = 3;
    let most_descriptors = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most_descriptors, maximum: most_descriptors }).unwrap();
    let mut endpoints = Endpoints::on(&["ib0"; SENDERS + 1], &Settings::default()).unwrap();
    let mut unsent: Vec<usize> = (1..=SENDERS).collect();
    endpoints.poll_until(|pes| {
        unsent.retain(|&pe| !matches!(pes[pe].fabric.send(Address::new(0, 0), b"first"), Posted::Yes));
        pes[0].packets.len() == SENDERS
    });
    let before = ledger().receiver_not_ready;
    for pe in (1..=SENDERS).cycle().take(EACH * SENDERS) {
        assert!(matches!(endpoints.0[pe].fabric.send(Address::new(0, 0), b"more"), Posted::Yes));
    }
    assert_eq!(ledger().receiver_not_ready, before);
    endpoints.poll_until(|pes| pes[0].packets.len() == (1 + EACH) * SENDERS);
}

fn a_pe_of_a_large_job_holds_little() {
    const PES: usize = 65_536;
    const CONNECTIONS: usize = 640;
    let allocated = || {
        // SAFETY: it only returns numbers.
        let heap = unsafe { libc::mallinfo2() };
        heap.uordblks + heap.hblkhd
    };
    let open = || candidate("ib0", &Settings::default()).opener.unwrap()(PES).unwrap();
    // One endpoint that never answers stands for all the other PEs.
    let silent = open();
    let addresses = vec![silent.address(); PES];
    let held = || [ledger().pinned, allocated()];
    let since = |earlier: [usize; 2]| [0, 1].map(|kind| held()[kind] - earlier[kind]);

    let start = held();
    let mut fabric = open().connect(0, &addresses, TOKEN).unwrap();
    let (idle, unconnected) = (since(start), held());
    for pe in 1..=CONNECTIONS {
        assert!(matches!(fabric.send(Address::new(pe * 100, 0), b"call"), Posted::Busy));
    }
    let each = since(unconnected).map(|bytes| bytes / CONNECTIONS);
    println!("pinned and allocated: {idle:?} when idle, and {each:?} for each connection");
    assert!(idle[0] <= 2 * MIB && idle[1] <= 16 * PES, "{idle:?}");
    assert!(each[0] <= 16 << 10 && each[1] <= 1 << 10, "{each:?}");
}
