//! The rows of `operations.c`, by the same method, on the safe Rust API.

use std::cell::{Cell, LazyCell};
use std::hint::black_box;
use std::slice;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tally::{Atomic, Context, Counter, Event, Reduction, Slot, World, mode};

const WORDS: usize = 1024;
const MIB_WORDS: usize = 1 << 17;
const PAGE: usize = 4096;
const LEAST_TIME: Duration = Duration::from_millis(20);

/// Runs as one PE of a job.
pub fn run(rows: &[String]) -> Result<()> {
    let world = tally::init()?;
    measure_all(&world, rows)?;
    world.finalize();
    Ok(())
}

fn measure_all(world: &World, rows: &[String]) -> Result<()> {
    let (me, far) = (world.pe(), world.n_pes() - 1);
    let symmetric = world.alloc::<i64>(3 * MIB_WORDS + PAGE)?;
    symmetric.iter().for_each(|slot| slot.set(0));
    // Page-aligned as in C, because the speed of a copy depends on it.
    let (big, rest) = symmetric[symmetric.as_ptr().align_offset(PAGE)..].split_at(MIB_WORDS);
    let (source, dest) = (&rest[..MIB_WORDS], &rest[MIB_WORDS..2 * MIB_WORDS]);
    let mut memory = vec![1_i64; MIB_WORDS + PAGE];
    let skipped = memory.as_ptr().align_offset(PAGE);
    let local = &mut memory[skipped..][..MIB_WORDS];
    let words: &[Slot<i64>; WORDS] = big[..WORDS].try_into()?;
    let (atomics, flag) = (world.alloc_atomic::<i64>(WORDS)?, world.alloc_atomic::<i64>(1)?);
    let turn = Cell::new(0);
    let arrived = world.alloc_atomic::<u64>(1)?;
    let private_context = LazyCell::new(|| world.private_context());
    // As in C, counters and then private contexts come last, so that they cannot affect the other rows.
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| {
        (row.starts_with("ctx_"), ["counted", "bound", "trigger"].map(|word| row.contains(word)))
    });
    for row in rows {
        let ns = match row.as_str() {
            "put8_quiet" => put8_quiet(world, world, words, local),
            "get8" => {
                let (into, word) = (&mut local[0], &words[0]);
                on_pe_0(world, move |_| world.get(slice::from_mut(into), slice::from_ref(word), far))
            }
            "put8_stream" => put8_stream(world, words),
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
            "get8_quiet" => get8_quiet(world, world, words),
            "add_quiet" => add_quiet(world, world, &atomics[0]),
            "put8_counted" => put8_counted(world, world, words, local),
            "get8_counted" => get8_counted(world, world, words),
            "add_counted" => add_counted(world, world, &atomics[0]),
            "ctx_put8_quiet" => put8_quiet(world, &*private_context, words, local),
            "ctx_get8_quiet" => get8_quiet(world, &*private_context, words),
            "ctx_add_quiet" => add_quiet(world, &*private_context, &atomics[0]),
            "ctx_put8_counted" => put8_counted(world, &*private_context, words, local),
            "ctx_get8_counted" => get8_counted(world, &*private_context, words),
            "ctx_add_counted" => add_counted(world, &*private_context, &atomics[0]),
            "put8_stream_bound" => {
                let (events, unused) = ([Event::Get, Event::Atomic], world.counter());
                world.bind(&events, &unused);
                let ns = put8_stream(world, words);
                world.unbind(&events);
                ns
            }
            "trigger_round_trip" => trigger_round_trip(world, &arrived[0]),
            _ => bail!("the row {row:?} has no Rust form"),
        };
        if me == 0 {
            println!("row {row} {ns:.3}");
        }
    }
    Ok(())
}

type Words = [Slot<i64>; WORDS];

/// Not inlined, so that `put8_stream` and `put8_stream_bound` time the same machine code.
#[inline(never)]
fn put8_stream(world: &World, words: &Words) -> f64 {
    let far = world.n_pes() - 1;
    on_pe_0(world, move |i| world.put_value(&words[i % WORDS], i as i64, far))
}

/// What a row issues its operations on. Like a program, a row on the default context reaches it through the `World`
/// in each call, which lets the compiler see that it is the default one.
trait Issuer {
    type Mode;
    fn context(&self) -> &Context<'_, Self::Mode>;
}

impl Issuer for World {
    type Mode = mode::Shared;
    fn context(&self) -> &Context<'_> {
        self
    }
}

impl Issuer for Context<'_, mode::Private> {
    type Mode = mode::Private;
    fn context(&self) -> &Context<'_, mode::Private> {
        self
    }
}

fn put8_quiet(world: &World, on: &impl Issuer, words: &Words, local: &[i64]) -> f64 {
    let (far, source) = (world.n_pes() - 1, &local[0]);
    on_pe_0(world, move |_| {
        on.context().put(&words[..1], slice::from_ref(source), far);
        on.context().quiet();
    })
}

/// The end of the scope is the quiet.
fn get8_quiet(world: &World, on: &impl Issuer, words: &Words) -> f64 {
    let far = world.n_pes() - 1;
    on_pe_0(world, move |_| on.context().scope(|scope| scope.get(&words[1..2], &words[..1], far)))
}

fn add_quiet(world: &World, on: &impl Issuer, word: &Atomic<i64>) -> f64 {
    let far = world.n_pes() - 1;
    on_pe_0(world, move |_| {
        on.context().add(word, 1, far);
        on.context().quiet();
    })
}

fn put8_counted(world: &World, on: &impl Issuer, words: &Words, local: &[i64]) -> f64 {
    let (far, source) = (world.n_pes() - 1, &local[0]);
    counted(world, on.context(), Event::Put, move |calls, done| {
        for issued in 1..calls + 1 {
            on.context().put(&words[..1], slice::from_ref(source), far);
            done.wait(issued).expect("a put failed");
        }
    })
}

fn get8_counted(world: &World, on: &impl Issuer, words: &Words) -> f64 {
    let far = world.n_pes() - 1;
    counted(world, on.context(), Event::Get, move |calls, done| {
        on.context().scope(move |scope| {
            for issued in 1..calls + 1 {
                scope.get(&words[1..2], &words[..1], far);
                done.wait(issued).expect("a get failed");
            }
        })
    })
}

fn add_counted(world: &World, on: &impl Issuer, word: &Atomic<i64>) -> f64 {
    let far = world.n_pes() - 1;
    counted(world, on.context(), Event::Atomic, move |calls, done| {
        for issued in 1..calls + 1 {
            on.context().add(word, 1, far);
            done.wait(issued).expect("an add failed");
        }
    })
}

/// Times `run(calls, counter)` on PE 0, each time with a new counter bound to `event`.
fn counted<M>(world: &World, context: &Context<M>, event: Event, run: impl Fn(u64, &Counter)) -> f64 {
    median_ns_per_call(world, |calls| {
        if world.pe() == 0 {
            let done = world.counter();
            context.bind(&[event], &done);
            run(calls as u64, &done);
            context.unbind(&[event]);
        }
    })
}

/// A round trip whose answer is a triggered add, which the arrival of PE 0's signal releases.
fn trigger_round_trip(world: &World, arrived: &Atomic<u64>) -> f64 {
    let (far, mut turns) = (world.n_pes() - 1, 1..1);
    median_ns_per_call(world, |calls| {
        turns = turns.end..turns.end + calls as u64;
        if world.pe() == 0 {
            for turn in turns.clone() {
                world.add(arrived, 1, far);
                world.wait_until(arrived, |answers| answers == turn);
            }
        } else if world.pe() == far {
            let arrivals = arrived.counter();
            world.scope(|scope| {
                for turn in turns.clone() {
                    scope.add_triggered(arrived, 1, 0, &arrivals, turn);
                    arrivals.wait(turn).expect("a signal counter has no errors");
                }
            });
        }
    })
}

/// Uses a plain loop, as in C, because `for_each` on a borrowed closure would leave a call in each iteration.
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
