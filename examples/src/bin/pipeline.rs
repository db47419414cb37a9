//! A pipelined broadcast down a chain of PEs. Each chunk's arrival triggers the put that forwards it, so
//! the data flows on while the program's own thread does something else.
#![forbid(unsafe_code)]

use tally::{Counter, Signal};

const CHUNKS: usize = 16;
const CHUNK_WORDS: usize = 1024;

fn main() -> tally::Result<()> {
    let world = tally::init()?;
    let (me, n_pes) = (world.pe(), world.n_pes());
    let message = world.alloc::<usize>(CHUNKS * CHUNK_WORDS)?;
    // Chunks may overtake each other, so each has a signal of its own.
    let signals = world.alloc_atomic::<u64>(CHUNKS)?;
    let arrivals: Vec<Counter> = signals.iter().map(|signal| signal.counter()).collect();

    world.scope(|scope| {
        if me + 1 < n_pes {
            for (index, chunk) in message.chunks(CHUNK_WORDS).enumerate() {
                scope.put_signal_triggered(
                    chunk,
                    chunk,
                    Signal::Set(&signals[index], 1),
                    me + 1,
                    &arrivals[index],
                    1,
                );
            }
        }
        if me == 0 {
            for (index, chunk) in message.chunks(CHUNK_WORDS).enumerate() {
                chunk.iter().enumerate().for_each(|(offset, slot)| slot.set(index * CHUNK_WORDS + offset));
                signals[index].set(1);
            }
        }
        // Any computation could go here. The scope's end cancels what is not yet due, so wait before it.
        arrivals.iter().try_for_each(|arrival| arrival.wait(1))
    })?;

    assert!(message.iter().enumerate().all(|(index, slot)| slot.get() == index));
    world.finalize();
    if me == 0 {
        println!("pipeline: ok");
    }
    Ok(())
}
