//! The verbs back end against the contract of `Endpoint`.

use std::time::Instant;

use tally::raw::fabric::{Address, NicAtomic, NicAtomics, Posted, Remote, Sleep, verbs};
use tally::raw::memory::Buffer;
use tally::raw::settings::Settings;

use crate::Check;
use crate::endpoints::{Endpoints, TOKEN, open};
use crate::resources::Resources;
use crate::traffic;
use crate::transfers::{MIB, Pages, read, to_pe_1, write};

/// The checks that hold on the stand-in too.
pub const ON_ANY_ADAPTER: [Check; 9] = [
    ("late receiver", a_receiver_that_polls_late_loses_nothing),
    ("closing", a_closing_endpoint_is_sending_until_its_last_packet_has_arrived),
    ("local buffers", every_kind_of_local_buffer_works_and_none_goes_stale),
    ("atomics", atomics_from_afar_and_from_the_owner_share_one_word),
    ("sleep", a_sleeper_is_woken_by_a_greeting_and_by_a_packet),
    ("failure", a_failed_connection_returns_every_work_id),
    ("order", traffic::a_message_or_a_read_never_passes_a_write),
    ("arrivals", traffic::each_immediate_is_reported_once_its_data_is_in_place),
    ("stopped PE", traffic::a_stopped_pe_leaves_room_for_bulk_transfers),
];

pub fn check_all() {
    let before = Resources::held();
    let on_soft_roce: [Check; 7] = [
        ("GID", the_routable_gid_is_chosen_unless_overridden),
        ("first contact", all_pes_make_first_contact_at_once),
        ("stranger", another_job_gets_no_connection),
        ("withdrawal", workers_share_a_registration_until_the_last_withdraws_it),
        ("fork", a_forked_child_disturbs_nothing),
        ("failed start", a_start_that_fails_half_way_explains_itself),
        ("small limit", a_small_locked_memory_limit_only_closes_the_rdma_lane),
    ];
    for (name, check) in ON_ANY_ADAPTER.into_iter().chain(on_soft_roce) {
        let start = Instant::now();
        check();
        println!("{name}: {:.1?}", start.elapsed());
    }
    assert_eq!(Resources::held(), before);
}

fn the_routable_gid_is_chosen_unless_overridden() {
    assert_eq!(
        Endpoints::new(&[TOKEN]).0[0].fabric.describe(),
        "verbs on rxe0:1, GID 1 (RoCE v2, 10.77.0.1)"
    );
    let forced = |index: u32| {
        verbs::candidates(&Settings { gid_index: Some(index), ..Settings::default() }).remove(0).opener
    };
    assert!(forced(9).err().unwrap().contains("GID 1 (RoCE v2, 10.77.0.1)"));
    // A link-local GID, like InfiniBand's, leaves the socket to the host's address.
    let opened = forced(0).unwrap()(1).unwrap();
    let address = opened.address();
    assert!(opened.connect(0, &[address], TOKEN).unwrap().describe().contains("GID 0 (RoCE v2, fe80:"));
}

fn workers_share_a_registration_until_the_last_withdraws_it() {
    let mut target = Pages::new(MIB);
    let memory = Buffer::at(target.0).unwrap();
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    let mut further = endpoints.0[1].fabric.domain().open_endpoint(1).unwrap();
    let regions = || Resources::held().count("mr");
    let (before, remote) = (regions(), target.register(&mut endpoints, 1).unwrap());
    // SAFETY: the pages outlive the endpoints, and no transfer is in flight at either withdrawal.
    unsafe {
        further.register(memory, MIB).unwrap();
        assert_eq!(regions(), before + 1);
        further.withdraw(memory, MIB);
        write(&mut endpoints, &[1; 8], remote);
        endpoints.0[1].fabric.withdraw(memory, MIB);
    }
    assert_eq!(regions(), before);
    // SAFETY: a write this small copies its source at once.
    endpoints.post(|fabric| unsafe { fabric.write(to_pe_1([2; 8].as_ptr(), 8, remote, 5)) });
    endpoints.poll_until(|pes| pes[0].failures.iter().any(|failure| failure.1 == Some(5)));
    assert_eq!(target.bytes()[..8], [1; 8]);
}

fn all_pes_make_first_contact_at_once() {
    const PES: usize = 8;
    let mut endpoints = Endpoints::new(&[TOKEN; PES]);
    let idle = Resources::held();
    let mut unsent: Vec<(usize, usize)> = (0..PES * PES).map(|pair| (pair / PES, pair % PES)).collect();
    endpoints.poll_until(|pes| {
        unsent.retain(|&(from, to)| {
            !matches!(pes[from].fabric.send(Address::new(to, 0), &[from as u8, to as u8]), Posted::Yes)
        });
        pes.iter().all(|pe| pe.packets.len() == PES)
    });
    for (to, pe) in endpoints.0.iter_mut().enumerate() {
        pe.packets.sort();
        assert_eq!(pe.packets, (0..PES).map(|from| vec![from as u8, to as u8]).collect::<Vec<_>>());
    }
    let connected = Resources::held();
    assert_eq!((idle.count("qp"), connected.count("qp")), (0, PES * PES));
    assert_eq!(idle.descriptors, connected.descriptors);
}

fn a_receiver_that_polls_late_loses_nothing() {
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    let largest = endpoints.0[0].fabric.limits().packet;
    let sizes = [1, 8, 220, 221, 1000, largest, 0];
    let packets: Vec<Vec<u8>> =
        (0..1000).map(|number| vec![number as u8; sizes[number % sizes.len()]]).collect();
    endpoints.post(|fabric| fabric.send(Address::new(1, 0), &packets[0]));
    // The receiver stays away until the sender has been refused for a while.
    let (mut sent, mut refusals) = (1, 0);
    while refusals < 2000 {
        match endpoints.0[0].fabric.send(Address::new(1, 0), &packets[sent]) {
            Posted::Yes => (sent, refusals) = (sent + 1, 0),
            _ => refusals += 1,
        }
        endpoints.0[0].poll();
    }
    packets[sent..]
        .iter()
        .for_each(|packet| endpoints.post(|fabric| fabric.send(Address::new(1, 0), packet)));
    endpoints.poll_until(|pes| pes[1].packets.len() == packets.len());
    assert!(endpoints.0[1].packets == packets);
}

fn a_closing_endpoint_is_sending_until_its_last_packet_has_arrived() {
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    endpoints.0[0].fabric.expect_closing();
    endpoints.post(|fabric| fabric.send(Address::new(1, 0), b"last"));
    assert!(endpoints.0[0].fabric.is_sending());
    endpoints.poll_until(|pes| !pes[0].fabric.is_sending());
    drop(endpoints.0.remove(0));
    endpoints.poll_until(|pes| pes[0].packets == [b"last"]);
}

fn every_kind_of_local_buffer_works_and_none_goes_stale() {
    static READ_ONLY: [u8; 70_000] = [0x5a; 70_000];
    let (mut target, mut registered, mut private) = (Pages::new(MIB), Pages::new(MIB), Pages::new(MIB));
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    let remote = target.register(&mut endpoints, 1).unwrap();
    registered.register(&mut endpoints, 0).unwrap();
    let mut stack = [0u8; 70_000];
    let mut value = 0;
    for size in [1, 8, 220, 221, 4096, 4097, 65_536, 65_537, 69_999, MIB - 1] {
        private.replace();
        for buffer in [&mut stack[..], private.bytes(), registered.bytes()] {
            let Some(buffer) = buffer.get_mut(1..=size) else { continue };
            value += 1;
            buffer.fill(value);
            write(&mut endpoints, buffer, remote);
            assert!(target.bytes()[..size] == *buffer && target.bytes()[size] == 0, "write of {size}");
            target.bytes()[..size].fill(!value);
            read(&mut endpoints, buffer, remote);
            assert!(target.bytes()[..size] == *buffer, "read of {size}");
        }
    }
    write(&mut endpoints, &READ_ONLY, remote);
    assert!(target.bytes()[..READ_ONLY.len()] == READ_ONLY);

    // A stream of small writes is batched, yet each has copied its source when it returns.
    for work_id in 0..500u32 {
        registered.bytes()[..4].copy_from_slice(&work_id.to_ne_bytes());
        let remote = Remote { address: remote.address + 4 * u64::from(work_id), ..remote };
        // SAFETY: the source is valid during the call.
        endpoints.post(|fabric| unsafe { fabric.write(to_pe_1(registered.0, 4, remote, work_id)) });
    }
    endpoints.finish(500);
    assert!(bytemuck::cast_slice::<u8, u32>(&target.bytes()[..2000]).iter().copied().eq(0..500));
}

fn atomics_from_afar_and_from_the_owner_share_one_word() {
    const EACH: usize = 200;
    let mut word = Pages::new(8);
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    assert_eq!(endpoints.0[0].fabric.limits().atomics, NicAtomics::AdapterOnly);
    let remote = word.register(&mut endpoints, 1).unwrap();
    let mut fetched = vec![u64::MAX; 2 * EACH];
    let results = fetched.as_mut_ptr();
    let mut posted = [0; 2];
    endpoints.poll_until(|pes| {
        for (index, (pe, count)) in pes.iter_mut().zip(&mut posted).enumerate() {
            let transfer = |count: usize| {
                to_pe_1(results.wrapping_add(index * EACH + count).cast(), 8, remote, count as u32)
            };
            // SAFETY: the results outlive the wait.
            let mut post =
                |count: usize| unsafe { pe.fabric.atomic(transfer(count), NicAtomic::FetchAdd(1)) };
            while *count < EACH && matches!(post(*count), Posted::Yes) {
                *count += 1;
            }
        }
        pes.iter().all(|pe| pe.done.len() == EACH)
    });
    endpoints.finish(EACH as u32);
    fetched.sort();
    assert!(fetched.iter().copied().eq(0..2 * EACH as u64));
    for (expected, after) in [(3, 400u64), (400, 7)] {
        let mut old: u64 = 0;
        let transfer = to_pe_1((&raw mut old).cast(), 8, remote, 0);
        // SAFETY: the result outlives the wait.
        endpoints
            .post(|fabric| unsafe { fabric.atomic(transfer, NicAtomic::CompareSwap { expected, new: 7 }) });
        endpoints.finish(1);
        assert_eq!((old, &*word.bytes()), (400, &after.to_ne_bytes()[..]));
    }
}

fn a_sleeper_is_woken_by_a_greeting_and_by_a_packet() {
    let is_readable = |fd: i32, milliseconds: i32| {
        // SAFETY: one valid entry.
        unsafe {
            libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, milliseconds) == 1
        }
    };
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    for round in 1..=3 {
        endpoints.0[1].poll();
        let Sleep::Until(descriptor) = endpoints.0[1].fabric.prepare_sleep() else { panic!("cannot sleep") };
        assert!(!is_readable(descriptor, 20), "woken for nothing in round {round}");
        let answer = endpoints.0[0].fabric.send(Address::new(1, 0), b"wake up");
        assert!(is_readable(descriptor, 30_000), "not woken in round {round}");
        if matches!(answer, Posted::Busy) {
            endpoints.post(|fabric| fabric.send(Address::new(1, 0), b"wake up"));
        }
        endpoints.poll_until(|pes| pes[1].packets.len() == round);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

fn another_job_gets_no_connection() {
    let mut endpoints = Endpoints::new(&[TOKEN + 1, TOKEN]);
    let start = Instant::now();
    endpoints.poll_until(|pes| {
        assert!(matches!(pes[0].fabric.send(Address::new(1, 0), b"let me in"), Posted::Busy));
        start.elapsed().as_millis() > 200
    });
    assert_eq!(Resources::held().count("qp"), 1, "only the caller has a queue pair");
}

fn a_failed_connection_returns_every_work_id() {
    let (target, source) = (Pages::new(MIB), Pages::new(MIB));
    for peer_dies in [false, true] {
        let mut endpoints = Endpoints::new(&[TOKEN; 2]);
        let mut remote = target.register(&mut endpoints, 1).unwrap();
        write(&mut endpoints, b"connect", remote);
        if peer_dies {
            endpoints.0.pop();
        } else {
            remote.address += MIB as u64;
        }
        for (work_id, bytes) in (0..).zip([8, 5000, 60_000, 8, 8, 8]) {
            // SAFETY: the source outlives the endpoints.
            endpoints.post(|fabric| unsafe { fabric.write(to_pe_1(source.0, bytes, remote, work_id)) });
        }
        endpoints.poll_until(|pes| !pes[0].failures.is_empty());
        let caller = &endpoints.0[0];
        let work_ids = caller.failures.iter().filter_map(|failure| failure.1);
        assert!(work_ids.eq(0..6) && caller.done.is_empty(), "{:?}", caller.failures);
        let cause = if peer_dies { "that PE has ended" } else { "remote access error" };
        assert!(
            caller.failures.iter().all(|(pe, _, text)| *pe == Some(1) && text.contains(cause)),
            "{:?}",
            caller.failures
        );
        assert!(matches!(
            endpoints.try_post(|fabric| fabric.send(Address::new(1, 0), b"more")),
            Posted::Failed(_)
        ));
    }
}

fn a_forked_child_disturbs_nothing() {
    let mut target = Pages::new(4096);
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    let remote = target.register(&mut endpoints, 1).unwrap();
    write(&mut endpoints, &[1; 1000], remote);
    let mut status = -1;
    // SAFETY: this process has one thread.
    unsafe {
        match libc::fork() {
            0 => {
                drop(endpoints);
                libc::_exit(target.bytes()[0].into());
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(libc::WEXITSTATUS(status), 1);
    target.bytes()[0] = 2;
    write(&mut endpoints, &[3; 1000], remote);
    assert_eq!(target.bytes()[..1000], [3; 1000]);
}

/// Takes effect only without CAP_IPC_LOCK, which the test drops for this program.
fn limit_locked_memory(bytes: usize) {
    use rustix::process::{Resource, Rlimit, setrlimit};
    setrlimit(Resource::Memlock, Rlimit { current: Some(bytes as u64), maximum: None }).unwrap();
}

fn a_start_that_fails_half_way_explains_itself() {
    for kib in [0, 64, 600, 1100] {
        limit_locked_memory(kib << 10);
        let error = open().err().expect("the limit is too small").to_string();
        for part in ["KiB for the adapter's queues and buffers", &format!("limit is {kib} KiB"), "ulimit -l"]
        {
            assert!(error.contains(part), "{error}");
        }
    }
}

fn a_small_locked_memory_limit_only_closes_the_rdma_lane() {
    let (mut small, large) = (Pages::new(MIB), Pages::new(6 * MIB));
    // For two PEs, as they share this process.
    limit_locked_memory(8 * MIB);
    let mut endpoints = Endpoints::new(&[TOKEN; 2]);
    assert!(large.register(&mut endpoints, 1).unwrap_err().to_string().contains("limit is 8192 KiB"));
    let remote = small.register(&mut endpoints, 1).unwrap();
    write(&mut endpoints, &[9; MIB], remote);
    assert_eq!(small.bytes()[MIB - 1], 9);
}
