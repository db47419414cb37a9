//! Teams, their collectives, and the heap.

use std::sync::Barrier;
use std::thread;

use tally::{ErrorKind, Reduction, Result, Slot, Team, World};

use crate::values;

fn fill(slots: &[Slot<usize>], value: impl Fn(usize) -> usize) {
    slots.iter().enumerate().for_each(|(index, slot)| slot.set(value(index)));
}

/// Runs one collective on a `source` that holds `1000 * member + index`, and compares `dest` with a model.
fn check(team: &Team, dest: &[Slot<usize>], run: impl FnOnce(), expected: impl Fn(usize) -> usize) {
    fill(dest, |_| 0);
    team.sync();
    run();
    assert_eq!(values(dest), Vec::from_iter((0..dest.len()).map(expected)));
}

fn every_collective(team: &Team, dest: &[Slot<usize>], source: &[Slot<usize>]) {
    let (me, n) = (team.pe(), team.n_pes());
    let value = |member: usize, index: usize| 1000 * member + index;
    let sum = |members: usize, index: usize| (0..members).map(|member| value(member, index)).sum::<usize>();
    fill(source, |index| value(me, index));
    for count in [0, 3, 700] {
        let (one, part, all, parts) =
            (&dest[..count], &source[..count], &dest[..n * count], &source[..n * count]);
        check(team, one, || team.broadcast(one, part, n - 1), |index| value(n - 1, index));
        check(team, one, || team.reduce(one, part, Reduction::SUM), |index| sum(n, index));
        check(team, one, || team.reduce(one, part, Reduction::new(usize::max)), |index| value(n - 1, index));
        check(team, one, || team.inclusive_scan(one, part, Reduction::SUM), |index| sum(me + 1, index));
        check(team, one, || team.exclusive_scan(one, part, Reduction::SUM), |index| sum(me, index));
        check(team, all, || team.all_gather(all, part), |index| value(index / count, index % count));
        check(
            team,
            all,
            || team.all_to_all(all, parts),
            |index| value(index / count, me * count + index % count),
        );
    }
    let spaced = &dest[..2 * n];
    let expected = |index: usize| if index.is_multiple_of(2) { value(index / 2, 3 * me) } else { 0 };
    check(team, spaced, || team.all_to_all_strided(spaced, source, 2, 3, 1), expected);

    team.sync();
    let blocks: Vec<usize> =
        (0..n).flat_map(|member| (0..=member).map(move |index| value(member, index))).collect();
    assert_eq!(team.collect(dest, &source[..=me]).map(values).as_ref(), Ok(&blocks));
    let error = team.collect(&dest[..blocks.len() - 1], &source[..=me]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);

    // Member `from` sends `from + to` elements to member `to`.
    let (counts, mut received) = (Vec::from_iter(me..me + n), vec![0; n]);
    let private = Vec::from_iter((0..n).flat_map(|to| vec![value(me, to); me + to]));
    let blocks = Vec::from_iter((0..n).flat_map(|from| vec![value(from, me); from + me]));
    assert_eq!(team.all_to_all_v(dest, &mut received, &private, &counts).map(values), Ok(blocks));
    assert_eq!(received, counts);
    let error = team.all_to_all_v(&dest[..n - 1], &mut received, &source[..n], &vec![1; n]).unwrap_err();
    assert_eq!((error.kind(), received), (ErrorKind::InvalidArgument, vec![1; n]));
    team.sync();

    let widest = Reduction::new(|left: [u16; 3], right| left.max(right));
    assert_eq!(team.reduce_value([me as u16, 5, 6], widest), [n as u16 - 1, 5, 6]);
    assert_eq!(team.broadcast_value([me as f64; 40], n - 1), [(n - 1) as f64; 40]);
    team.put_value(&dest[0], me, (me + 1) % n);
    team.barrier();
    assert_eq!(dest[0].get(), (me + n - 1) % n);
}

pub fn teams(world: &World) -> Result<()> {
    let (me, n) = (world.pe(), world.n_pes());
    let (dest, source) = (world.alloc(700 * n)?, world.alloc(700 * n)?);
    let reversed = world.split_strided(n - 1, -1, n)?.expect("all are members");
    assert_eq!((reversed.pe(), reversed.translate(0, world)), (n - 1 - me, Some(n - 1)));
    assert_eq!(reversed.translate(usize::MAX, world), None);
    let (row, column) = reversed.split_2d(2)?;
    for team in [world, world.node_team(), &row, &column] {
        every_collective(team, &dest, &source);
        world.sync();
    }
    row.destroy();
    column.destroy();
    reversed.destroy();

    assert_eq!(world.split_strided(0, 1, 1)?.is_some(), me == 0);
    for (start, stride, size) in [(0, 1, n + 1), (n, 1, 1), (1 << 32, 1, 1), (0, 1, 0)] {
        let error = world.split_strided(start, stride, size).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
    Ok(())
}

/// Threads race into one team's collectives, in many new teams so that the first thread's bias is often revoked.
pub fn racing_threads(world: &World) -> Result<()> {
    const CALLS: usize = 10;
    for _ in 0..10 {
        let team = world.split_strided(0, 1, world.n_pes())?.expect("all are members");
        let start = Barrier::new(3);
        let race = || {
            start.wait();
            (0..CALLS).for_each(|_| assert_eq!(team.reduce_value(3, Reduction::SUM), 3 * team.n_pes()));
        };
        thread::scope(|threads| {
            threads.spawn(race);
            threads.spawn(race);
            race();
        });
        // This compares the digests, which differ if two threads have ever updated one at once.
        team.destroy();
    }
    Ok(())
}

pub fn non_blocking(world: &World) -> Result<()> {
    let (me, n) = (world.pe(), world.n_pes());
    let [source, copied, summed, swapped] = [(); 4].map(|()| world.alloc(5000 * n).expect("memory"));
    fill(&source, |index| me + index);
    world.sync();
    let started = [
        world.start_broadcast(&copied, &source, n - 1),
        world.start_sync(),
        world.start_all_to_all(&swapped, &source),
    ];
    world.barrier();
    started.iter().try_for_each(|done| pollster::block_on(done.reached(1)))?;
    assert!(copied.iter().enumerate().all(|(index, slot)| slot.get() == n - 1 + index));
    assert!(
        swapped.iter().enumerate().all(|(index, slot)| slot.get() == index / 5000 + 5000 * me + index % 5000)
    );

    let (received, counts) = (world.alloc(n)?, vec![5000; n]);
    world.start_all_to_all_v(&copied, &received, &source, &counts).wait(1)?;
    assert_eq!((values(&copied), values(&received)), (values(&swapped), counts.clone()));
    let cramped = world.start_all_to_all_v(&copied[1..], &received, &source, &counts);
    assert_eq!(pollster::block_on(cramped.reached(1)).unwrap_err().kind(), ErrorKind::OperationFailed);
    drop(cramped);
    // A collective that has failed no longer holds its buffers.
    received.free();

    // Nobody waits for this one, so the change of phase has to. The syncs hold it back.
    (0..50).for_each(|_| drop(world.start_sync()));
    std::mem::forget(world.start_reduce(&summed, &source, Reduction::SUM));
    let summed = summed.into_frozen();
    assert!(summed.iter().enumerate().rev().all(|(index, &sum)| sum == n * index + n * (n - 1) / 2));
    Ok(())
}

pub fn heap(world: &World) -> Result<()> {
    let before = world.heap_used();
    for len in [usize::MAX, usize::MAX / 16, 1 << 50] {
        assert_eq!(world.alloc::<u64>(len).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    let (mut data, empty) = (world.alloc::<u64>(1000)?, world.alloc::<u64>(0)?);
    assert!(world.heap_used() >= before + 8000 && world.heap_available() > 0);
    data[999].set(4);
    assert!(data.resize(1 << 50).is_err() && data[999].get() == 4);
    data.free();
    empty.into_exclusive().into_shared().free();
    assert_eq!(world.heap_used(), before);
    assert_eq!(world.node_of(world.n_pes() - 1), world.n_nodes() - 1);
    Ok(())
}

/// Each PE's vector starts at another place in its page.
pub fn registered(world: &World) -> Result<()> {
    let vectors = Vec::from_iter((0..=world.pe()).map(|_| vec![1u64; 1000]));
    let sums = world.register(vectors.into_iter().next_back().unwrap())?;
    world.reduce(&sums, &sums, Reduction::SUM);
    assert_eq!(sums.into_vec(), [world.n_pes() as u64; 1000]);
    Ok(())
}

/// Whichever PE has the NaN, it hides no other's number.
pub fn extremes(world: &World) -> Result<()> {
    for odd in 0..world.n_pes() {
        let own = if world.pe() == odd { f64::NAN } else { world.pe() as f64 };
        let numbers = || (0..world.n_pes()).filter(|&pe| pe != odd).map(|pe| pe as f64);
        let found = [Reduction::MIN, Reduction::MAX]
            .map(|by| Some(world.reduce_value(own, by)).filter(|value| !value.is_nan()));
        assert_eq!(found, [numbers().next(), numbers().next_back()]);
    }
    Ok(())
}
