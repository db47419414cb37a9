//! Wrong programs with no `unsafe` in them, for two PEs. Each must end the job with a message.

use tally::{Distributed, Distribution, Event, Reduction, Result, Slot, Strided, World};

pub fn make(mistake: &str, world: &World) -> Result<()> {
    let (me, is_odd) = (world.pe(), world.pe() == 1);
    let (first, second) = (world.alloc::<u64>(100_000)?, world.alloc::<u64>(100_000)?);
    let (words, lengths) = (world.alloc_atomic::<u64>(1)?, world.alloc::<usize>(2)?);
    let column = Strided { count: 3, block: 1, dest_stride: 2, source_stride: 1 };
    match mistake {
        "lengths_differ" => drop(world.alloc::<u8>(10 + me)?),
        "types_differ" if is_odd => drop(world.alloc::<u32>(10)?),
        "types_differ" => drop(world.alloc::<u64>(10)?),
        "kinds_differ" if is_odd => drop(world.alloc_atomic::<u64>(10)?),
        "kinds_differ" => drop(world.alloc::<u64>(10)?),
        "distributions_differ" => {
            drop(Distributed::<Slot<u8>>::new(world, 10, [Distribution::Block, Distribution::Cyclic][me])?)
        }
        "frees_differ" => if is_odd { first } else { second }.free(),
        "arrays_differ" => drop(if is_odd { first } else { second }.into_exclusive()),
        "phases_differ" if is_odd => drop(first.into_frozen()),
        "phases_differ" => drop(first.into_exclusive()),
        "cells_differ" if is_odd => drop(first.into_frozen().into_atomic()),
        "cells_differ" => drop(first.into_frozen().into_shared()),
        "distributed_phases_differ" => {
            let array = Distributed::<Slot<u8>>::new(world, 9, Distribution::Block)?;
            if is_odd { drop(array.into_frozen()) } else { drop(array.into_exclusive()) }
        }
        "barrier_for_phase" if is_odd => world.barrier(),
        "barrier_for_phase" => {
            let _own = first.into_exclusive();
            unreachable!("PE 1 can still write to the array");
        }
        "early_finalize" if is_odd => {}
        "early_finalize" => drop(world.alloc::<u8>(1)?),
        "splits_differ" => drop(world.split_2d(1 + me)?),
        "roots_differ" => world.broadcast(&first[..4], &second[..4], me),
        "reductions_differ" => _ = world.reduce_value(1, [Reduction::SUM, Reduction::MAX][me]),
        "counts_differ" => {
            let count = [4, 100_000][me];
            world.all_gather(&first[..count], &second[..count / 2]);
        }
        "collect_meets_garbage" if is_odd => {
            _ = world.reduce_value([u64::MAX / 3; 4], Reduction::new(<[u64; 4]>::max))
        }
        "collect_meets_garbage" => drop(world.collect(&first[..4], &second[..1])),
        "bad_index" => {
            let array = Distributed::<Slot<u8>>::new(world, 9, Distribution::Block)?;
            array.scatter(&[8 + me], &[1]);
        }
        "bad_global_range" => {
            drop(Distributed::<Slot<u8>>::new(world, 9, Distribution::Cyclic)?.get_range(2..9 + me));
        }
        "bad_position" => {
            _ = Distributed::<Slot<u8>>::new(world, 9, Distribution::Block)?.global_index(4);
        }
        "barrier_in_handler" => {
            world.mailbox(|_: tally::Batch<u8>| world.barrier(), |mailbox| mailbox.send(0, 1))?
        }
        "handler_waits_for_sender" => world.mailbox(
            |_: tally::Batch<u8>| (),
            |outer| {
                let send =
                    |_: tally::Batch<u8>| std::thread::scope(|scope| _ = scope.spawn(|| outer.send(0, 0)));
                world.mailbox(send, |inner| inner.send(0, me))
            },
        )??,
        "bad_mailbox_pe" => world
            .mailbox(|_: tally::Batch<u8>| (), |mailbox| (0..=2 * me).for_each(|pe| mailbox.send(0, pe)))?,
        _ if !is_odd => world.barrier(),
        "endless_wait" => _ = world.wait_until(&words[0], |word| word == 42),
        "bad_pe" => world.put_value(&first[0], 1, 2),
        "wrapping_pe" => world.add(&words[0], 1, 1 << 32),
        "bad_root" => world.broadcast(&first, &second, 2),
        "bad_length" => world.put(&first[..2], &[1, 2, 3], 0),
        "bad_range" => world.put(&first[99_999..100_001], &[1, 2], 0),
        "bad_stride" => world.put_strided(&first[..4], &[1, 2, 3], column, 0),
        "wrapping_stride" => {
            world.put_strided(&first, &[1, 2, 3], Strided { dest_stride: usize::MAX / 2, ..column }, 0)
        }
        "mapped_as_remote" => world.put(world.mapped(&first[..1], 0).expect("one node"), &[1], 0),
        "mapped_in_collective" => {
            world.all_gather(world.mapped(&first[..2], 0).expect("one node"), &second[..1])
        }
        "mapped_sizes" => {
            let sizes = world.mapped(&lengths, 0).expect("one node");
            drop(world.start_all_to_all_v(&first, sizes, &second[..2], &[1, 1]))
        }
        "forged_completion" => world.start_reduce(&first, &second, Reduction::SUM).add(1),
        "bound_signal" => world.bind(&[Event::Put], &words[0].counter()),
        "early_error" => world.counter().wait_timeout(1, std::time::Duration::ZERO)?,
        _ => unreachable!("no mistake is named {mistake}"),
    }
    Ok(())
}
