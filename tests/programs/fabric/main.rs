//! Scenarios for the fabric that the settings choose: `fabric SCENARIO...`, under any launcher.

mod busiest;
mod endings;
mod order;
mod rig;

use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};
use std::{fs, ptr, slice};

use rig::{Direction, Rig};
use rustix::net::getsockname;
use rustix::net::sockopt::socket_acceptconn;
use rustix::process::{Resource, Rlimit, setrlimit};
use tally::raw::bootstrap::Exchange;
use tally::raw::fabric::{Limits, Posted, Remote, Sleep, Transfer};
use tally::raw::lifecycle::{JobConfig, Language};

const LARGE: usize = (1 << 20) + 3;

fn main() {
    let JobConfig { settings, launcher, .. } = JobConfig::from_environment(Language::C).unwrap();
    let exchange = Exchange::join(&launcher, &settings).unwrap();
    let scenarios: Vec<String> = std::env::args().skip(1).collect();
    if scenarios == ["teardown"] {
        return endings::teardown(&settings, &exchange);
    }
    let handlers = process_status("SigCgt");
    let mut rig = Rig::open(&settings, &exchange);
    println!("PE {} uses {}", exchange.pe(), rig.fabric.describe());
    for scenario in scenarios {
        match scenario.as_str() {
            "handlers" => assert_eq!(process_status("SigCgt"), handlers),
            "lost" => return endings::lost(rig),
            "beyond" => return endings::beyond(rig),
            "withdrawn" => return endings::withdrawn(rig),
            "no-descriptors" => no_descriptors(),
            "idle" => idle(&mut rig),
            "busiest" => busiest::is_not_all_that_is_heard(&mut rig),
            "nameless" => nameless(),
            "strangers" => strangers(&mut rig),
            "packets" => packets(&mut rig),
            "buffers" => buffers(&mut rig),
            "window" => window(&mut rig),
            "delivered" => delivered(&mut rig),
            "ordered" => order::messages_stay_behind_writes(&mut rig),
            "arrivals" => order::immediates_follow_their_data(&mut rig),
            "limits" => println!("{:?}", rig.fabric.limits()),
            "failure" => failure(&mut rig),
            "declined" => declined(&mut rig),
            other => panic!("no scenario {other}"),
        }
        rig.barrier();
    }
    drop(rig);
    exchange.all_gather(&[]).unwrap();
}

/// New zeroed pages, in place of those at `address` unless it is null.
fn map(address: *mut u8, bytes: usize) -> *mut u8 {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | if address.is_null() { 0 } else { libc::MAP_FIXED };
    // SAFETY: callers replace only pages that came from here.
    let start =
        unsafe { libc::mmap(address.cast(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    assert_ne!(start, libc::MAP_FAILED);
    start.cast()
}

fn pattern(seed: usize, bytes: usize) -> Vec<u8> {
    let mut data = vec![0; bytes];
    fastrand::Rng::with_seed(seed as u64).fill(&mut data);
    data
}

fn process_status(field: &str) -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find(|line| line.starts_with(field)).unwrap().to_owned()
}

/// Sizes on both sides of every boundary that a provider or the back end has.
fn sizes(limits: &Limits) -> Vec<usize> {
    let boundaries = [8, 16, 64, 128, limits.rdma_small, 4096, limits.packet];
    let near =
        boundaries.into_iter().filter(|&bytes| bytes > 1).flat_map(|bytes| [bytes - 1, bytes, bytes + 1]);
    near.chain([1, LARGE]).filter(|&bytes| bytes <= limits.rdma_max).collect()
}

/// All PEs first meet each other at once, with more packets than there are buffers.
fn packets(rig: &mut Rig) {
    let (me, n_pes, largest) = (rig.exchange.pe(), rig.exchange.n_pes(), rig.fabric.limits().packet);
    let lengths: Vec<usize> = (0..150).map(|index| [2, 17, 129, largest / 2, largest][index % 5]).collect();
    let packet = |from: usize, index: usize| pattern(from * 1000 + index, lengths[index]);
    for index in 0..lengths.len() {
        let packet = packet(me, index);
        (0..n_pes).for_each(|pe| rig.send(pe, &packet));
    }
    rig.until("packets", |rig| rig.packets.len() >= n_pes * lengths.len());
    let mut expected: Vec<Vec<u8>> = (0..n_pes)
        .flat_map(|from| (0..lengths.len()).map(move |index| (from, index)))
        .map(|(from, index)| packet(from, index))
        .collect();
    expected.sort();
    rig.packets.sort();
    assert!(rig.packets.drain(..).eq(expected), "packets were lost, repeated or changed");
}

/// After traffic has ended, the descriptor lets a thread sleep.
fn idle(rig: &mut Rig) {
    rig.barrier();
    let slept = (0..100).any(|_| {
        rig.poll();
        let Sleep::Until(fd) = rig.fabric.prepare_sleep() else { return false };
        // SAFETY: one entry.
        unsafe { libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, 5) == 0 }
    });
    assert!(slept, "the descriptor is always ready");
}

/// Takes every descriptor that this process may still open.
fn no_descriptors() {
    setrlimit(Resource::Nofile, Rlimit { current: Some(64), maximum: Some(64) }).unwrap();
    std::iter::from_fn(|| fs::File::open("/dev/null").ok()).for_each(std::mem::forget);
}

/// The shm provider's file is mapped, and already gone from /dev/shm.
fn nameless() {
    let mappings = fs::read_to_string("/proc/self/maps").unwrap();
    let own_file = format!("/dev/shm/{}:", std::process::id());
    let own: Vec<&str> = mappings.lines().filter(|line| line.contains(&own_file)).collect();
    assert!(!own.is_empty() && own.iter().all(|line| line.ends_with("(deleted)")), "{own:?}");
}

/// Callers that are not of the job, one silent and some with junk, do not disturb this PE's own port.
fn strangers(rig: &mut Rig) {
    let port = (0..1024)
        .find_map(|descriptor| {
            // SAFETY: only queried, which is harmless on a number that is not open.
            let socket = unsafe { BorrowedFd::borrow_raw(descriptor) };
            socket_acceptconn(socket).ok().filter(|&listens| listens)?;
            getsockname(socket).ok()?.try_into().ok().filter(|port: &SocketAddr| port.ip().is_loopback())
        })
        .expect("a listening socket on loopback");
    let _callers = [0, 3, 40, 5000].map(|bytes| {
        let mut caller = TcpStream::connect(port).unwrap();
        caller.write_all(&pattern(bytes, bytes)).unwrap();
        caller
    });
    packets(rig);
    assert_eq!(rig.failed, []);
}

fn move_bytes(rig: &mut Rig, direction: Direction, local: *const u8, bytes: usize, remote: Remote) {
    let transfer = Transfer {
        pe: rig.next_pe(),
        local: local.cast_mut(),
        bytes,
        remote,
        work_id: 0,
        immediate: None,
        is_followed: false,
    };
    // SAFETY: callers give that many bytes, and the work ID is awaited here.
    assert!(unsafe { rig.start(direction, transfer) }, "{bytes} bytes were declined");
    rig.finish(1);
}

/// Writes from, and reads into, every kind of memory.
fn buffers(rig: &mut Rig) {
    let (own, remote) = rig.share(2 * LARGE + 1);
    let remote = Remote { address: remote.address + 1, ..remote };
    let (registered, remapped) = (own.wrapping_add(LARGE + 1), map(ptr::null_mut(), LARGE));
    let mut stack = [0u8; LARGE];
    for (round, bytes) in sizes(&rig.fabric.limits()).into_iter().enumerate() {
        let mut allocated = vec![0; bytes];
        for (kind, local) in
            [stack.as_mut_ptr(), allocated.as_mut_ptr(), registered, remapped].into_iter().enumerate()
        {
            let data = pattern(round * 4 + kind, bytes);
            // SAFETY: each kind has room for `bytes`, and no transfer is in flight between the calls.
            unsafe {
                local.copy_from(data.as_ptr(), bytes);
                if local == remapped {
                    assert_eq!(libc::mprotect(local.cast(), LARGE, libc::PROT_READ), 0);
                }
                move_bytes(rig, Direction::Write, local, bytes, remote);
                if local == remapped {
                    map(local, LARGE);
                }
                local.write_bytes(0, bytes);
                move_bytes(rig, Direction::Read, local, bytes, remote);
                assert!(slice::from_raw_parts(local, bytes) == data, "{bytes} bytes of kind {kind} differ");
            }
        }
    }
}

/// More transfers at once than any queue holds. A small write's source is free at once.
fn window(rig: &mut Rig) {
    const COUNT: usize = 300;
    let limits = rig.fabric.limits();
    let (_, remote) = rig.share(COUNT * 4096);
    for bytes in [8, 4096] {
        let expected = pattern(bytes, COUNT * bytes);
        let mut data = expected.clone();
        for direction in [Direction::Write, Direction::Read] {
            for index in 0..COUNT {
                let remote = Remote { address: remote.address + (index * bytes) as u64, ..remote };
                let local = data.as_mut_ptr().wrapping_add(index * bytes);
                // SAFETY: the bytes are inside `data`, which outlives the work IDs.
                unsafe {
                    assert!(rig.start(
                        direction,
                        Transfer {
                            pe: rig.next_pe(),
                            local,
                            bytes,
                            remote,
                            work_id: index as u32,
                            immediate: None,
                            is_followed: false
                        }
                    ));
                    if direction == Direction::Write && bytes <= limits.rdma_small {
                        local.write_bytes(0, bytes);
                    }
                }
            }
            rig.finish(COUNT);
            if direction == Direction::Write {
                data.fill(0);
            }
        }
        assert!(data == expected, "transfers of {bytes} bytes differ");
    }
}

/// While PE 1 does not poll, a write of PE 0 is either in its memory or not done.
fn delivered(rig: &mut Rig) {
    let (own, remote) = rig.share(LARGE);
    rig.barrier();
    for bytes in [8, 129, 4097, 60_000] {
        let (mut data, is_writer) = (pattern(bytes, bytes), rig.exchange.pe() == 0);
        if is_writer {
            let transfer = Transfer {
                pe: 1,
                local: data.as_mut_ptr(),
                bytes,
                remote,
                work_id: 0,
                immediate: None,
                is_followed: false,
            };
            let (started, mut posted) = (Instant::now(), false);
            while started.elapsed() < Duration::from_millis(30) {
                // SAFETY: the data outlives the work ID.
                posted = posted || matches!(unsafe { rig.fabric.write(transfer) }, Posted::Yes);
                rig.poll();
                std::thread::sleep(Duration::from_millis(1));
            }
            rig.exchange.all_gather(&[rig.done.len() as u8]).unwrap();
            rig.finish(usize::from(posted));
        } else if rig.exchange.all_gather(&[]).unwrap()[0] == [1] && rig.exchange.pe() == 1 {
            // SAFETY: our own memory, to which the write is done.
            let arrived = unsafe { slice::from_raw_parts(own, bytes) };
            assert!(arrived == data, "{bytes} bytes were done but not delivered");
        }
        rig.barrier();
    }
}

/// A transfer with a wrong key fails under its own work ID, among others that succeed.
fn failure(rig: &mut Rig) {
    let (_, good) = rig.share(4096);
    let mut data = [7u8; 4096];
    for work_id in 0..5 {
        let remote = Remote { key: good.key ^ if work_id == 2 { 0x5500 } else { 0 }, ..good };
        let transfer = Transfer {
            pe: rig.next_pe(),
            local: data.as_mut_ptr(),
            bytes: data.len(),
            remote,
            work_id,
            immediate: None,
            is_followed: false,
        };
        // SAFETY: the data outlives the work IDs.
        assert!(unsafe { rig.start(Direction::Write, transfer) });
    }
    rig.until("work_ids", |rig| rig.done.len() + rig.failed.len() >= 5);
    rig.done.sort_unstable();
    assert_eq!(std::mem::take(&mut rig.done), [0, 1, 3, 4]);
    assert_eq!(std::mem::take(&mut rig.failed), [(Some(rig.next_pe()), Some(2))]);
    move_bytes(rig, Direction::Write, data.as_ptr(), data.len(), good);
}

/// With room to register the target but no bounce buffers, large writes are declined.
fn declined(rig: &mut Rig) {
    let (_, remote) = rig.share(LARGE);
    let mut data = pattern(0, LARGE);
    let transfer = Transfer {
        pe: rig.next_pe(),
        local: data.as_mut_ptr(),
        bytes: LARGE,
        remote,
        work_id: 0,
        immediate: None,
        is_followed: false,
    };
    for _ in 0..3 {
        // SAFETY: it is not accepted.
        assert!(!unsafe { rig.start(Direction::Write, transfer) });
    }
    move_bytes(rig, Direction::Write, data.as_ptr(), 4096, remote);
}
