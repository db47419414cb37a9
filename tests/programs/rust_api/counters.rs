//! Counters: bound, triggering, and awaited.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{self, Wake, Waker};
use std::thread;
use std::time::Duration;

use tally::{Counter, ErrorKind, Event, Result, Signal, World};

use crate::{next, previous, values};

const MOMENT: Duration = Duration::from_millis(10);

pub fn bound(world: &World) -> Result<()> {
    let (data, words) = (world.alloc::<u8>(300_000)?, world.alloc_atomic::<u64>(2)?);
    let (context, large) = (world.private_context(), vec![1; data.len()]);
    let (puts, others) = (world.counter(), world.counter());
    context.bind(&[Event::Put], &puts);
    context.bind(&[Event::Get, Event::Atomic], &others);
    let each = world.n_pes() as u64;
    context.scope(|scope| {
        for pe in 0..world.n_pes() {
            scope.put(&data, &large, pe);
            scope.put_signal(&data[..1], &[1], Signal::Add(&words[0], 1), pe);
            scope.get(&data[..8], &data[8..16], pe);
            context.add(&words[1], 1, pe);
            context.put_value(&data[0], 1, pe);
        }
        puts.wait(3 * each).and(others.wait(2 * each))
    })?;
    context.unbind(&[Event::Put]);
    context.put_value(&data[0], 1, next(world));
    context.quiet();
    assert_eq!((puts.read(), others.read(), puts.read_errors()), (3 * each, 2 * each, 0));
    assert_eq!(Counter::wait_any(&[(&puts, 3 * each + 1), (&others, 2 * each)], None), Ok(1));
    assert_eq!(
        puts.wait_timeout(3 * each + 1, MOMENT).map_err(|error| error.kind()),
        Err(ErrorKind::TimedOut)
    );
    Ok(())
}

/// Each put's completion releases the next, and the scope's end must see the whole chain out.
pub fn chained_triggers(world: &World) -> Result<()> {
    let (data, total) = (world.alloc::<u64>(20)?, world.alloc_atomic::<u64>(1)?);
    let (context, completed) = (world.private_context(), world.counter());
    let source: Vec<u64> = (1..=20).collect();
    context.bind(&[Event::Put], &completed);
    context.scope(|scope| {
        for index in (0..20).rev() {
            scope.put_triggered(
                &data[index..=index],
                &source[index..=index],
                next(world),
                &completed,
                index as u64 + 1,
            );
        }
        scope.add_triggered(&total[0], 1, next(world), &completed, 21);
        scope.add_triggered(&total[0], 10, next(world), &completed, 22);
        let withdrawn = scope.add_triggered(&total[0], 100, next(world), &completed, 1);
        assert!(withdrawn.cancel() && withdrawn.cancel() && !withdrawn.has_fired());
        completed.add(1);
    });
    assert_eq!(completed.read(), 21);
    completed.add(1);
    thread::sleep(MOMENT);
    context.quiet();
    world.sync();
    assert_eq!((values(&data), total[0].get()), (source, 1));
    Ok(())
}

pub fn triggers_while_asleep(world: &World) -> Result<()> {
    let (token, arrived) = (world.alloc::<u64>(1)?, world.alloc_atomic::<u64>(2)?);
    let (arrivals, forward) = (arrived[0].counter(), Signal::Add(&arrived[0], 1));
    world.scope(|scope| {
        if world.pe() == 0 {
            scope.put_signal(&token, &[77], forward, next(world));
            arrivals.wait(1)?;
            (0..world.n_pes()).for_each(|pe| world.signal(Signal::Set(&arrived[1], 1), pe));
        } else {
            scope.put_signal_triggered(&token, &token, forward, next(world), &arrivals, 1);
        }
        // Reading a word does not enter the runtime.
        while arrived[1].get() == 0 {
            thread::sleep(MOMENT);
        }
        assert_eq!(token[0].get(), 77);
        Ok(())
    })
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Release);
    }
}

fn poll_once(future: &mut (impl Future + Unpin)) -> (bool, Arc<Flag>) {
    let flag: Arc<Flag> = Arc::default();
    let waker = Waker::from(flag.clone());
    (Pin::new(future).poll(&mut task::Context::from_waker(&waker)).is_ready(), flag)
}

pub fn futures(world: &World) -> Result<()> {
    let (data, arrived) = (world.alloc::<usize>(1)?, world.alloc_atomic::<u64>(1)?);
    let arrivals = arrived[0].counter();
    let mut future = arrivals.reached(1);
    let ((was_ready, replaced), (is_ready, latest)) = (poll_once(&mut future), poll_once(&mut future));
    assert!(!was_ready && !is_ready);
    world.sync();
    world.put_signal(&data, &[world.pe()], Signal::Add(&arrived[0], 1), next(world));
    while !latest.0.load(Ordering::Acquire) {
        thread::sleep(MOMENT);
    }
    assert!(poll_once(&mut future).0 && !replaced.0.load(Ordering::Acquire));
    assert_eq!(data[0].get(), previous(world));

    thread::scope(|threads| {
        threads.spawn(|| {
            thread::sleep(MOMENT);
            world.signal(Signal::Add(&arrived[0], 1), next(world));
        });
        pollster::block_on(arrivals.reached(2))
    })
}

/// A leaked future must not go on reading a signal word that has been freed.
pub fn leaked_future(world: &World) -> Result<()> {
    let arrived = world.alloc_atomic::<u64>(1)?;
    let arrivals = arrived[0].counter();
    let mut future = arrivals.reached(1);
    let (_, flag) = poll_once(&mut future);
    std::mem::forget(future);
    assert_eq!(Arc::strong_count(&flag), 2);
    arrived.free();
    assert_eq!(Arc::strong_count(&flag), 1);

    // This one is left for finalize.
    let never = world.counter();
    let mut future = never.reached(1);
    poll_once(&mut future);
    std::mem::forget(future);
    Ok(())
}

/// Would take hours if each step looked at every pending trigger, future or collective.
pub fn many_pending(world: &World) -> Result<()> {
    const MANY: u64 = 100_000;
    let (total, steps) = (world.alloc_atomic::<u64>(1)?, world.counter());
    let mut futures: Vec<_> = (1..=MANY).map(|threshold| steps.reached(threshold)).collect();
    let flags: Vec<_> = futures.iter_mut().map(|future| poll_once(future).1).collect();
    // Each addition triggers the next, and the end of the scope sees the chain through.
    world.bind(&[tally::Event::Atomic], &steps);
    world.scope(|scope| {
        (0..MANY)
            .rev()
            .for_each(|threshold| _ = scope.add_triggered(&total[0], 1, world.pe(), &steps, threshold));
    });
    assert_eq!(total[0].get(), MANY);
    flags.iter().for_each(|flag| world.wait_for(|| flag.0.load(Ordering::Acquire).then_some(())));
    // Among several PEs these would only time the network.
    if world.n_pes() == 1 {
        let syncs: Vec<_> = (0..MANY).map(|_| world.start_sync()).collect();
        syncs.iter().try_for_each(|done| done.wait(1))?;
    }
    Ok(())
}
