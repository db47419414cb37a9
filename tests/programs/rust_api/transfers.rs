//! One-sided operations, and the types built on them.

use std::thread;

use rayon::prelude::*;
use tally::{
    Atomic, Distributed, Distribution, Element, Lock, Pod, Reduction, Result, Signal, Slot, Strided, World,
    Zeroable,
};

use crate::{next, previous, values};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(128))]
struct Record {
    owner: u64,
    samples: [f32; 30],
}

fn record(pe: usize, index: usize) -> Record {
    Record { owner: pe as u64, samples: [index as f32; 30] }
}

pub fn structs(world: &World) -> Result<()> {
    let records = world.alloc::<Record>(3000)?;
    assert!(records.as_ptr().is_aligned());
    let mine: Vec<Record> = (0..records.len()).map(|index| record(world.pe(), index)).collect();
    world.put_value(&records[0], mine[0], next(world));
    world.put(&records[1..], &mine[1..], next(world));
    world.put(&records[3000..], &[], next(world));
    world.put::<Record>(&[], &[], next(world));
    world.barrier();
    assert!(records.iter().enumerate().all(|(index, slot)| slot.get() == record(previous(world), index)));

    let mut fetched = vec![Record::zeroed(); records.len()];
    world.get(&mut fetched, &records, next(world));
    assert_eq!(fetched, mine);
    assert_eq!(world.get_value(&records[7], next(world)), mine[7]);
    let is_near = world.translate(next(world), world.node_team()).is_some();
    assert_eq!(world.mapped(&records, next(world)).map(values), is_near.then_some(mine));
    records.free();
    Ok(())
}

/// Nothing in these calls says where the slots live, as in programs of release 0.1.
pub fn empty_literals(world: &World) -> Result<()> {
    let (pe, nothing) = (next(world), Strided { count: 0, block: 1, dest_stride: 1, source_stride: 1 });
    world.get::<u8, true>(&mut [], &[], pe);
    world.get_strided::<u8, true>(&mut [], &[], nothing, pe);
    world.scope(|scope| scope.get::<u8, true>(&mut [], &[], pe));
    world.broadcast::<u8, true>(&[], &[], 0);
    world.all_gather::<u8, true>(&[], &[]);
    assert!(world.collect::<u8, true>(&[], &[])?.is_empty());
    world.all_to_all::<u8, true>(&[], &[]);
    world.all_to_all_strided::<u8, true>(&[], &[], 1, 1, 0);
    world.reduce::<u8, true>(&[], &[], Reduction::SUM);
    world.inclusive_scan::<u8, true>(&[], &[], Reduction::SUM);
    world.exclusive_scan::<u8, true>(&[], &[], Reduction::SUM);
    world.start_broadcast::<u8, true>(&[], &[], 0).wait(1)?;
    world.start_reduce::<u8, true>(&[], &[], Reduction::SUM).wait(1)?;
    world.start_all_to_all::<u8, true>(&[], &[]).wait(1)
}

pub fn windows(world: &World) -> Result<()> {
    for size in [1, 24, 5000] {
        let (data, copy) = (world.alloc::<u8>(64 * size)?, world.alloc::<u8>(64 * size)?);
        let pattern =
            |pe: usize| -> Vec<u8> { (0..64 * size).map(|index| (index % 251 + pe) as u8).collect() };
        let (mine, mut back) = (pattern(world.pe()), vec![0; 64 * size]);
        world.scope(|scope| {
            data.chunks(size)
                .zip(mine.chunks(size))
                .for_each(|(dest, source)| scope.put(dest, source, next(world)))
        });
        world.scope(|scope| {
            back.chunks_mut(size)
                .zip(data.chunks(size))
                .for_each(|(dest, source)| scope.get(dest, source, next(world)));
            scope.get(&copy, &data, next(world));
        });
        assert_eq!((&back, &values(&copy)), (&mine, &mine));
        world.sync();
        assert_eq!(values(&data), pattern(previous(world)));
    }
    Ok(())
}

pub fn strided(world: &World) -> Result<()> {
    let matrix = world.alloc::<u16>(12)?;
    let shape = Strided { count: 3, block: 2, dest_stride: 5, source_stride: 3 };
    world.put_strided(&matrix, &[1, 2, 9, 3, 4, 9, 5, 6], shape, next(world));
    world.put_strided(&matrix, &[], Strided { count: 0, ..shape }, next(world));
    world.barrier();
    assert_eq!(values(&matrix), [1, 2, 0, 0, 0, 3, 4, 0, 0, 0, 5, 6]);
    let mut column = [7; 5];
    let shape = Strided { count: 3, block: 1, dest_stride: 2, source_stride: 5 };
    world.get_strided(&mut column, &matrix[1..], shape, next(world));
    assert_eq!(column, [2, 7, 4, 7, 6]);
    Ok(())
}

pub fn atomics(world: &World) -> Result<()> {
    let (me, n_pes, last) = (world.pe(), world.n_pes(), world.n_pes() - 1);
    let (narrow, wide) = (world.alloc_atomic::<i32>(4)?, world.alloc_atomic::<u64>(3)?);
    let level = world.alloc_atomic::<f64>(1)?;
    let mut work_ids = [0; 50];
    world.scope(|scope| {
        work_ids.iter_mut().for_each(|work_id| scope.fetch_add(work_id, &narrow[0], -1, last))
    });
    let ticket_sum: i32 = world.reduce_value(work_ids.iter().sum(), tally::Reduction::SUM);
    assert_eq!(ticket_sum, -(0..50 * n_pes as i32).sum::<i32>());

    let is_winner = world.compare_swap(&narrow[1], 0, me as i32 + 1, last) == 0;
    assert_eq!(world.reduce_value(u8::from(is_winner), tally::Reduction::SUM), 1);
    world.add(&narrow[2], -2, last);
    world.or(&wide[0], 1 << (40 + me), last);
    world.xor(&wide[1], 3 << me, last);
    world.store(&level[0], -0.5, next(world));
    world.barrier();
    assert_eq!((world.load(&narrow[2], last), world.load(&narrow[3], last)), (-2 * n_pes as i32, 0));
    assert_eq!(world.load(&wide[0], last), ((1 << n_pes) - 1) << 40);
    assert_eq!(world.load(&wide[1], last), 1 | 1 << n_pes);
    assert_eq!(world.swap(&level[0], 2.0, next(world)), -0.5);

    world.store(&wide[2], 0b1100, next(world));
    world.fence();
    world.and(&wide[2], 0b0110, next(world));
    world.quiet();
    assert_eq!(world.fetch_or(&wide[2], 0b0101, next(world)), 0b0100);
    assert_eq!(world.fetch_xor(&wide[2], 0b0011, next(world)), 0b0101);
    assert_eq!(world.fetch_and(&wide[2], 0b0011, next(world)), 0b0110);
    assert_eq!(world.load(&wide[2], next(world)), 0b0010);
    Ok(())
}

pub fn waits(world: &World) -> Result<()> {
    let (me, n_pes) = (world.pe(), world.n_pes());
    let (data, flags) = (world.alloc::<usize>(n_pes)?, world.alloc_atomic::<u64>(n_pes)?);
    assert_eq!(world.test(&flags, |_, flag| flag != 0).count(), 0);
    assert_eq!(
        (world.wait_any(&flags[..0], |_, _| true), world.wait_some(&flags[..0], |_, _| true)),
        (None, vec![])
    );
    world.sync();
    (0..n_pes).for_each(|pe| {
        world.put_signal(&data[me..=me], &[100 + me], Signal::Set(&flags[me], me as u64 + 1), pe)
    });

    let mut seen = vec![false; n_pes];
    let first = world.wait_any(&flags, |_, flag| flag != 0).expect("there are flags");
    let mut arrived = vec![first];
    loop {
        for pe in arrived {
            assert_eq!((data[pe].get(), std::mem::replace(&mut seen[pe], true)), (100 + pe, false));
        }
        if !seen.contains(&false) {
            break;
        }
        arrived = world.wait_some(&flags, |pe, flag| !seen[pe] && flag != 0);
    }
    world.wait_all(&flags, |pe, flag| flag == pe as u64 + 1);

    world.sync();
    world.put_value(&data[0], 7, next(world));
    assert_eq!(world.wait_until(&data[0], |value| value != 100), 7);
    Ok(())
}

pub fn locks(world: &World) -> Result<()> {
    let guarded = Lock::new(world, [1000 + world.pe(); 3])?;
    let (bare, plain) = (Lock::new(world, ())?, world.alloc::<usize>(1)?);
    let last = world.n_pes() - 1;
    let work = || {
        for _ in 0..5 {
            guarded.lock().iter_mut().for_each(|count| *count += 1);
            let _held = bare.lock();
            world.put_value(&plain[0], world.get_value(&plain[0], last) + 1, last);
        }
    };
    thread::scope(|threads| {
        threads.spawn(work);
        work();
    });
    world.barrier();
    assert_eq!(*guarded.lock(), [1000 + 10 * world.n_pes(); 3]);
    assert_eq!(world.get_value(&plain[0], last), 10 * world.n_pes());

    // A leaked guard keeps the lock for ever, and the lock can still be freed.
    if world.pe() == last {
        std::mem::forget(bare.lock());
    }
    world.barrier();
    assert!(bare.try_lock().is_none());
    bare.free();
    guarded.free();
    Ok(())
}

pub fn phases(world: &World) -> Result<()> {
    let mut own = world.alloc::<usize>(100)?.into_exclusive();
    own.par_iter_mut().enumerate().for_each(|(index, value)| *value = index + world.pe());
    let frozen = own.into_frozen();
    assert_eq!(
        (frozen[9], world.get_value(&frozen.slots()[9], next(world))),
        (9 + world.pe(), 9 + next(world))
    );
    let mut shared = frozen.into_shared();
    world.put_value(&shared[0], 55, next(world));
    shared.resize(200)?;
    assert_eq!([0, 99, 100].map(|index| shared[index].get()), [55, 99 + world.pe(), 0]);
    shared.into_frozen().into_exclusive().into_shared().free();
    Ok(())
}

/// Puts on contexts that nobody will ever quiet must not land in a `&mut [T]`, or in reused memory.
pub fn leaked_contexts(world: &World) -> Result<()> {
    const PUTS: usize = 500;
    let (ones, completed) = ([1; 256], world.counter());
    let flood = |data: &[Slot<u64>]| {
        let leak = || {
            let context = world.private_context();
            context.bind(&[tally::Event::Put], &completed);
            data.chunks(ones.len()).for_each(|chunk| context.put(chunk, &ones, next(world)));
            std::mem::forget(context);
        };
        thread::scope(|threads| drop(threads.spawn(leak)));
    };
    let data = world.alloc::<u64>(PUTS * ones.len())?;
    flood(&data);
    let own = data.into_exclusive();
    assert_eq!(completed.read(), PUTS as u64);
    assert!(own.iter().rev().all(|&value| value == 1));

    let data = own.into_shared();
    flood(&data);
    data.free();
    assert_eq!(completed.read(), 2 * PUTS as u64);
    assert!(world.alloc::<u64>(PUTS * ones.len())?.iter().rev().all(|slot| slot.get() == 0));
    Ok(())
}

fn scatter_and_gather<E: Element<Value = i64>>(world: &World, array: &Distributed<E>, read: fn(&E) -> i64) {
    let mine: Vec<usize> = (0..array.len()).filter(|index| index / 2 % world.n_pes() == world.pe()).collect();
    let negated = |indices: &[usize]| -> Vec<i64> { indices.iter().map(|&index| -(index as i64)).collect() };
    array.scatter(&mine, &negated(&mine));
    world.sync();
    let all: Vec<usize> = (0..array.len()).rev().collect();
    assert_eq!(array.gather(&all), negated(&all));
    for (position, cell) in array.local().iter().enumerate() {
        assert_eq!(read(cell), -(array.global_index(position) as i64));
    }
    assert_eq!(world.reduce_value(array.local().len(), tally::Reduction::SUM), array.len());
}

pub fn distributed(world: &World) -> Result<()> {
    for (len, distribution) in [
        (0, Distribution::Block),
        (2, Distribution::Cyclic),
        (101, Distribution::Block),
        (101, Distribution::Cyclic),
    ] {
        let slots = Distributed::<Slot<i64>>::new(world, len, distribution)?;
        scatter_and_gather(world, &slots, Slot::get);
        let words = Distributed::<Atomic<i64>>::new(world, len, distribution)?;
        scatter_and_gather(world, &words, Atomic::get);
        let twice: Vec<usize> = (0..len).chain(0..len).collect();
        words.scatter_add(&twice, &vec![3; 2 * len]);
        world.sync();
        assert!(
            (0..len).step_by(25).all(|index| words.get(index) == 6 * world.n_pes() as i64 - index as i64)
        );
        words.free();
    }
    Ok(())
}

pub fn workers(world: &World) -> Result<()> {
    let hits = world.alloc_atomic::<usize>(1)?;
    let pool = || rayon::ThreadPoolBuilder::new().num_threads(3).build().expect("threads");
    let (own_pool, other_pool) = (pool(), pool());
    own_pool.install(|| {
        world.with_workers(|workers| {
            let hit = || workers.context().add(&hits[0], 1, next(world));
            let address = |_: rayon::BroadcastContext| std::ptr::from_ref(workers.context()).addr();
            let mut own = rayon::broadcast(address);
            (0..1000).into_par_iter().for_each(|_| hit());
            // Threads of another pool have the same indices, and must not get the same contexts.
            assert!(other_pool.broadcast(address).iter().all(|context| !own.contains(context)));
            other_pool.broadcast(|_| hit());
            own.sort();
            own.dedup();
            assert_eq!(own.len(), 3);
        })
    });
    world.sync();
    assert_eq!(hits[0].get(), 1003);
    Ok(())
}
