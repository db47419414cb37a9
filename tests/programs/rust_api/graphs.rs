//! What graph programs need: minimum, maximum and float atomics, whole-array reads, phases, and buffers given back.

use tally::{
    Atomic, Distributed, Distribution, Event, Reduction, Result, Signal, Slot, Word, World, bf16, f16,
};

use super::{next, previous, values};

/// `ascending` has three values, whose order is wrong if their bits are read as another kind of number.
fn extremes<T: Word + PartialEq>(world: &World, ascending: [T; 3]) -> Result<()> {
    let ([low, middle, high], pe) = (ascending, next(world));
    let (words, done) = (world.alloc_atomic::<T>(1)?, world.counter());
    let (context, word) = (world.private_context(), &words[0]);
    context.bind(&[Event::Atomic], &done);
    context.swap(word, middle, pe);
    assert_eq!([high, low, middle].map(|value| context.fetch_min(word, value, pe)), [middle, middle, low]);
    assert_eq!([middle, high, low].map(|value| context.fetch_max(word, value, pe)), [low, middle, high]);
    let mut before = [middle; 2];
    let [first, second] = &mut before;
    context.scope(|scope| scope.fetch_min(first, word, low, pe));
    context.max(word, high, pe);
    context.fence();
    context.min(word, middle, pe);
    context.fence();
    context.scope(|scope| scope.fetch_max(second, word, low, pe));
    assert_eq!((before, done.read()), ([high, middle], 11));
    words.free();
    Ok(())
}

pub fn atomics(world: &World) -> Result<()> {
    extremes(world, [1, 7, u32::MAX])?;
    extremes(world, [1, 7, u64::MAX])?;
    extremes(world, [1, 7, usize::MAX])?;
    extremes(world, [-1, 0, i32::MAX])?;
    extremes(world, [i64::MIN, -1, 1])?;
    extremes(world, [isize::MIN, -1, 1])?;
    extremes(world, [-2.0, -1.0, 0.5_f32])?;
    extremes(world, [f64::NEG_INFINITY, -1.0, 0.5])?;

    let (total, go, n_pes) = (world.alloc_atomic::<f32>(1)?, world.counter(), world.n_pes() as f32);
    (0..100).for_each(|_| world.add(&total[0], 0.25, 0));
    assert!(world.fetch_add(&total[0], 0.5, 0) < 26.5 * n_pes);
    world.scope(|scope| {
        scope.add_triggered(&total[0], 1.0, 0, &go, 1);
        go.add(1);
    });
    world.barrier();
    assert_eq!(world.load(&total[0], 0), 26.5 * n_pes);
    Ok(())
}

pub fn halves(world: &World) -> Result<()> {
    let (me, n_pes) = (world.pe() as f32, world.n_pes() as f32);
    assert_eq!(world.reduce_value(f16::from_f32(me), Reduction::MAX).to_f32(), n_pes - 1.0);
    assert_eq!(world.reduce_value(bf16::from_f32(1.5), Reduction::SUM).to_f32(), 1.5 * n_pes);
    Ok(())
}

pub fn atomic_arrays(world: &World) -> Result<()> {
    const LEN: usize = 3000;
    let (me, n_pes) = (world.pe() as u64, world.n_pes() as u64);
    let mut own = world.alloc_atomic::<u64>(LEN)?.into_exclusive();
    own.iter_mut().zip(0..).for_each(|(word, index)| *word = index);
    let words = own.into_atomic();
    words.iter().for_each(|word| world.add(word, me, next(world)));
    world.barrier();

    let (mut theirs, mut mine) = (vec![0; LEN], vec![0; LEN]);
    world.get(&mut theirs, words.slots(), next(world));
    assert!(theirs.into_iter().eq(me..me + LEN as u64));
    tally::copy(&mut mine, &words);
    let largest = world.alloc::<u64>(10)?;
    world.reduce(&largest, Atomic::as_slots(&words[5..15]), Reduction::MAX);
    assert_eq!(values(&largest), Vec::from_iter(n_pes + 4..n_pes + 14));
    world.barrier();

    // A change of phase completes the atomics that are still in flight.
    words.iter().for_each(|word| world.min(word, 1000, next(world)));
    let frozen = words.into_frozen();
    assert!(frozen.iter().copied().eq(mine.iter().map(|&value| value.min(1000))));
    let slots = frozen.into_atomic().into_shared();
    world.reduce(&slots, &slots, Reduction::SUM);
    let words = slots.into_atomic();
    assert_eq!(world.load(&words[LEN - 1], next(world)), 1000 * n_pes);
    words.free();
    Ok(())
}

pub fn distributed(world: &World) -> Result<()> {
    let (mut random, n_pes) = (fastrand::Rng::with_seed(5), world.n_pes());
    for distribution in [Distribution::Block, Distribution::Cyclic] {
        // The short lengths leave some PEs without an element.
        for len in [0, 1, n_pes, n_pes + 1, 5003] {
            let mut model = Vec::from_iter((0..len).map(|_| random.i64(-1000..1000)));
            let mut own = Distributed::<Slot<i64>>::new(world, len, distribution)?.into_exclusive();
            own.indexed_mut().for_each(|(index, value)| *value = model[index]);
            let array = own.into_atomic();
            for update in 0..len.min(50) {
                let (index, value) = (random.usize(..len), random.i64(-2000..0));
                model[index] = model[index].min(value);
                if update % n_pes == world.pe() {
                    let (word, pe) = array.at(index);
                    world.min(word, value, pe);
                }
            }
            assert_eq!(array.reduce(Reduction::SUM), (len > 0).then(|| model.iter().sum()));
            assert_eq!(array.reduce(Reduction::MAX), model.iter().copied().max());
            assert_eq!(array.get_range(..), model);

            let array = array.into_frozen();
            assert_eq!(array.reduce(Reduction::new(i64::min)), model.iter().copied().min());
            assert!(
                array.local().iter().enumerate().all(|(at, &value)| value == model[array.global_index(at)])
            );
            for _ in 0..10 {
                let start = random.usize(..=len);
                let longest = [3, len][random.usize(..2)];
                let end = random.usize(start..=len.min(start + longest));
                assert_eq!(array.get_range(start..end), model[start..end]);
            }
            let mut own = array.into_exclusive();
            own.local_mut().iter_mut().for_each(|value| *value += 1);
            let array = own.into_shared();
            assert!(array.get_range(..).into_iter().eq(model.iter().map(|value| value + 1)));
            array.free();
        }
    }
    Ok(())
}

/// Two buffers carry many transfers each, on both lanes, and are changed as soon as they come back.
pub fn loans(world: &World) -> Result<()> {
    const PARTS: usize = 6;
    for len in [0, 1, 100, 40_000] {
        let (data, arrived) = (world.alloc::<usize>(PARTS * len)?, world.alloc_atomic::<u64>(1)?);
        let (part, context) = (|index: usize| &data[index * len..][..len], world.private_context());
        let (mut front, mut back) = (vec![0; len], vec![0; len]);
        context.scope(|scope| -> Result<()> {
            let (mut spare, mut leaving) = (&mut front[..], scope.start_put(part(0), &mut back, next(world)));
            for index in 1..PARTS {
                spare.fill(100 * index + world.pe());
                let loan = match index % 2 {
                    0 => scope.start_put(part(index), spare, next(world)),
                    _ => scope.start_put_signal(part(index), spare, Signal::Add(&arrived[0], 1), next(world)),
                };
                spare = std::mem::replace(&mut leaving, loan).wait()?;
            }
            spare.fill(9);
            Ok(())
        })?;
        world.barrier();
        assert_eq!(arrived[0].get(), 3);
        assert!((1..PARTS).all(|index| values(part(index)) == vec![100 * index + previous(world); len]));

        let done = world.counter();
        context.bind(&[Event::Get], &done);
        // Adding to the counter must not make a buffer come back early.
        done.add(100);
        context.scope(|scope| -> Result<()> {
            let (mut spare, mut arriving) =
                (&mut front[..], scope.start_get(&mut back, part(1), next(world)));
            for index in 2..PARTS {
                let loan = scope.start_get(spare, part(index), next(world));
                spare = std::mem::replace(&mut arriving, loan).wait()?;
                assert!(spare.iter().all(|&value| value == 100 * (index - 1) + world.pe()));
            }
            while !arriving.is_done() {
                std::thread::yield_now();
            }
            std::mem::forget(scope.start_get(spare, part(5), next(world)));
            Ok(())
        })?;
        assert!(front == vec![500 + world.pe(); len] && front == back && done.read() == 100 + PARTS as u64);
        data.free();
    }
    Ok(())
}
