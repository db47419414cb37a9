//! The rows of `operations.c`, by the same method, on the safe Rust API.

use std::cell::Cell;
use std::hint::black_box;
use std::slice;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tally::{Reduction, Slot, World};

const WORDS: usize = 1024;
const MIB_WORDS: usize = 1 << 17;
const PAGE: usize = 4096;
const LEAST_TIME: Duration = Duration::from_millis(20);

/// Runs as one PE of a job.
pub fn run(rows: &[String]) -> Result<()> {
    let world: World = tally::init()?;
    measure_all(&world, rows)?;
    world.finalize();
    Ok(())
}

fn measure_all(world: &World, rows: &[String]) -> Result<()> {
    let (me, far) = (world.pe(), world.n_pes() - 1);
    let symmetric = world.alloc::<i64>(3 * MIB_WORDS + PAGE)?;
    symmetric.iter().for_each(|slot| slot.set(0));
    // Page-aligned as in C, because the speed of a copy depends on it.
    let (big, rest): (&[Slot<i64>], _) =
        symmetric[symmetric.as_ptr().align_offset(PAGE)..].split_at(MIB_WORDS);
    let (source, dest) = (&rest[..MIB_WORDS], &rest[MIB_WORDS..2 * MIB_WORDS]);
    let mut private: Vec<i64> = vec![1; MIB_WORDS + PAGE];
    let skipped: usize = private.as_ptr().align_offset(PAGE);
    let local: &mut [i64] = &mut private[skipped..][..MIB_WORDS];
    let words: &[Slot<i64>; WORDS] = big[..WORDS].try_into()?;
    let (atomics, flag) = (world.alloc_atomic::<i64>(WORDS)?, world.alloc_atomic::<i64>(1)?);
    let turn = Cell::new(0);
    for row in rows {
        let ns: f64 = match row.as_str() {
            "put8_quiet" => on_pe_0(world, |_| {
                world.put(&words[..1], &local[..1], far);
                world.quiet();
            }),
            "get8" => {
                let (into, word) = (&mut local[0], &words[0]);
                on_pe_0(world, move |_| world.get(slice::from_mut(into), slice::from_ref(word), far))
            }
            "put8_stream" => on_pe_0(world, move |i| world.put_value(&words[i % WORDS], i as i64, far)),
            "get8_nbi_stream" => median_ns_per_call(world, |calls| {
                for start in (0..calls).step_by(WORDS).filter(|_| me == 0) {
                    let pairs = local.chunks_exact_mut(1).zip(words.chunks_exact(1)).take(calls - start);
                    world.scope(|scope| pairs.for_each(|(into, word)| scope.get(into, word, far)));
                }
            }),
            "fetch_add" => on_pe_0(world, |_| _ = black_box(world.fetch_add(&atomics[0], 1, far))),
            "add_stream" => on_pe_0(world, |i| world.add(&atomics[i % WORDS], 1, far)),
            "round_trip" => on_all(world, |_| {
                turn.set(turn.get() + 1);
                if me == 0 {
                    world.store(&flag[0], turn.get(), far);
                }
                world.wait_until(&flag[0], |seen| seen == turn.get());
                if me == far {
                    world.store(&flag[0], turn.get(), 0);
                }
            }),
            "put_1m" => on_pe_0(world, |_| {
                world.put(big, &*local, far);
                world.quiet();
            }),
            "get_1m" => on_pe_0(world, |_| world.get(&mut *local, big, far)),
            "barrier" => on_all(world, |_| world.barrier()),
            "reduce_8" => on_all(world, |i| world.reduce(&dest[i % 2..][..1], &source[..1], Reduction::SUM)),
            "reduce_1m" => on_all(world, |_| {
                world.reduce(dest, source, Reduction::SUM);
                world.barrier();
            }),
            _ => bail!("the row {row:?} has no Rust form"),
        };
        if me == 0 {
            println!("row {row} {ns:.3}");
        }
    }
    Ok(())
}

/// A plain loop, as in C: `for_each` on a borrowed closure would leave a call in it.
fn on_pe_0(world: &World, mut call: impl FnMut(usize)) -> f64 {
    median_ns_per_call(world, move |calls| {
        if world.pe() == 0 {
            for index in 0..calls {
                call(index);
            }
            world.quiet();
        }
    })
}

fn on_all(world: &World, mut call: impl FnMut(usize)) -> f64 {
    median_ns_per_call(world, move |calls| {
        for index in 0..calls {
            call(index);
        }
    })
}

fn median_ns_per_call(world: &World, mut run: impl FnMut(usize)) -> f64 {
    let mut time_calls = |calls: usize| {
        world.barrier();
        let start = Instant::now();
        run(calls);
        world.broadcast_value(start.elapsed().as_secs_f64(), 0)
    };
    let mut calls: usize = 1;
    time_calls(2);
    while time_calls(calls) < LEAST_TIME.as_secs_f64() {
        calls *= 2;
    }
    let mut times: [f64; 5] = std::array::from_fn(|_| time_calls(calls));
    times.sort_by(f64::total_cmp);
    times[2] * 1e9 / calls as f64
}
