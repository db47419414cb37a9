//! Correct programs for two nodes, in which PE 1 stalls or PE 0 loses its connections.

use std::os::fd::BorrowedFd;
use std::time::Duration;
use std::{fs, thread};

use rustix::io::{FdFlags, fcntl_getfd};
use rustix::net::{self, AddressFamily, Shutdown};
use rustix::process::{Pid, Signal, getpid, kill_process};
use tally::{Atomic, Distributed, Distribution, ErrorKind, Event, Result, Slot, World};

/// Dropping a context waits for a stopped PE, and another thread must still be able to open one.
pub fn slow_drop(world: &World) -> Result<()> {
    let data = world.alloc::<u64>(1)?;
    let target = Pid::from_raw(world.broadcast_value(getpid().as_raw_pid(), 1)).expect("a process");
    world.barrier();
    if world.pe() == 0 {
        stop(target);
        let context = world.private_context();
        context.put_value(&data[0], 7, 1);
        thread::scope(|threads| {
            threads.spawn(|| {
                thread::sleep(Duration::from_millis(200));
                drop(world.private_context());
                kill_process(target, Signal::CONT).expect("PE 1 is ours");
            });
            drop(context);
        });
        assert_eq!(world.get_value(&data[0], 1), 7);
    }
    Ok(())
}

fn stop(process: Pid) {
    kill_process(process, Signal::STOP).expect("PE 1 is ours");
    let status = || fs::read_to_string(format!("/proc/{}/status", process.as_raw_pid())).unwrap();
    while !status().contains("State:\tT") {
        thread::yield_now();
    }
}

/// PE 0 makes a call that cannot reach PE 1 and cannot return an error, so it must end the job. Only a loan
/// has an error to return.
pub fn lose(call: &str, world: &World) -> Result<()> {
    let slots = Distributed::<Slot<u64>>::new(world, 2, Distribution::Block)?;
    let words = Distributed::<Atomic<u64>>::new(world, 2, Distribution::Block)?;
    let other = Pid::from_raw(world.broadcast_value(getpid().as_raw_pid(), 1)).expect("a process");
    // A failure of the runtime's own operations would end the job too early.
    tally::raw::context::quiet_all("lose");
    words.local()[0].set(1);
    while world.pe() == 1 {
        thread::park();
    }
    world.wait_for(|| (words.get(1) == 1).then_some(()));
    let done = world.counter();
    world.bind(&[Event::Put, Event::Get, Event::Atomic], &done);
    if call == "loan" {
        // PE 1 would otherwise end the job before this PE has seen its error.
        stop(other);
    }
    cut_connections();
    slots.set(1, 7);
    assert_eq!(done.wait(1).map_err(|error| error.kind()), Err(ErrorKind::OperationFailed));
    match call {
        "get" => _ = slots.get(1),
        "atomic_get" => _ = words.get(1),
        "gather" => _ = slots.gather(&[0, 1]),
        "atomic_gather" => _ = words.gather(&[0, 1]),
        "range" => _ = words.get_range(..),
        "loan" => {
            let mut value = [0];
            let outcome = world.scope(|scope| scope.start_get(&mut value, slots.local(), 1).wait().map(drop));
            assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::OperationFailed));
            println!("the loan has failed");
            kill_process(other, Signal::CONT).expect("PE 1 is ours");
            world.exit_all(1);
        }
        "put_after_drop" => {
            drop(done);
            slots.set(1, 8);
        }
        _ => unreachable!("no call is named {call}"),
    }
    unreachable!("{call} returned")
}

/// Shuts down the TCP connections that this process made; an inherited one has no close-on-exec flag.
#[expect(unsafe_code, reason = "the API has no way to break a connection")]
fn cut_connections() {
    for entry in fs::read_dir("/proc/self/fd").unwrap() {
        // SAFETY: the descriptor is listed as open, and the runtime keeps its sockets until they fail.
        let socket =
            unsafe { BorrowedFd::borrow_raw(entry.unwrap().file_name().to_str().unwrap().parse().unwrap()) };
        let family = net::getpeername(socket).ok().flatten().map(|peer| peer.address_family());
        if matches!(family, Some(AddressFamily::INET | AddressFamily::INET6))
            && fcntl_getfd(socket).is_ok_and(|flags| flags.contains(FdFlags::CLOEXEC))
        {
            _ = net::shutdown(socket, Shutdown::Both);
        }
    }
}
