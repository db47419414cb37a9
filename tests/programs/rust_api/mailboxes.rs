//! Mailboxes, and the calls of distributed arrays that are built on them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tally::{
    Atomic, Batch, Distributed, Distribution, ErrorKind, Pod, Reduction, Result, Slot, World, Zeroable,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(256))]
struct Aligned([usize; 32]);

pub fn threads_and_phases(world: &World) -> Result<()> {
    const ITEMS: usize = 3000;
    let (mut next, total) = (vec![[0; 2]; world.n_pes()], AtomicUsize::new(0));
    let check = |batch: Batch<Aligned>| {
        assert!(batch.as_ptr().is_aligned());
        for &Aligned([thread, number, ..]) in &batch {
            assert_eq!(number, next[batch.sender()][thread]);
            next[batch.sender()][thread] += 1;
        }
        total.fetch_add(batch.len(), Relaxed);
    };
    world.mailbox(check, |mailbox| {
        for phase in 0..2 {
            let send = |thread| {
                for number in phase * ITEMS..(phase + 1) * ITEMS {
                    let item = Aligned(std::array::from_fn(|index| [thread, number][index % 2]));
                    mailbox.send(item, crate::next(world));
                }
            };
            std::thread::scope(|threads| {
                threads.spawn(|| send(1));
                send(0);
            });
            mailbox.finish();
            assert_eq!(total.load(Relaxed), 2 * (phase + 1) * ITEMS);
        }
    })?;
    assert_eq!(next[crate::previous(world)], [2 * ITEMS; 2]);
    assert_eq!(world.mailbox(|_: Batch<()>| (), |_| ()).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

/// Each PE starts a walk over its row, which its handlers continue.
pub fn on_a_team(world: &World) -> Result<()> {
    let (row, column) = world.split_2d(2)?;
    let mut steps = 0;
    let walk = |batch: Batch<u16>| {
        steps += batch.len();
        batch
            .iter()
            .filter(|&&left| left > 1)
            .for_each(|left| batch.send(left - 1, (row.pe() + 1) % row.n_pes()));
    };
    row.mailbox(walk, |mailbox| mailbox.send_many(&[20, 10], 0))?;
    assert_eq!(row.reduce_value(steps, Reduction::SUM), 30 * row.n_pes());
    let answer = world.alloc::<u8>(1)?;
    let answer_by_put = |batch: Batch<u8>| row.put_value(&answer[0], batch[0], batch.sender());
    row.mailbox(answer_by_put, |mailbox| mailbox.send(42, (row.pe() + 1) % row.n_pes()))?;
    assert_eq!(answer[0].get(), 42);
    answer.free();
    row.destroy();
    column.destroy();
    Ok(())
}

/// A short batch is sent as single operations, and a long one through mailboxes. PE 0 has nothing to send.
pub fn together(world: &World) -> Result<()> {
    for (len, distribution) in [(101, Distribution::Cyclic), (9001, Distribution::Block)] {
        let indices: Vec<usize> = (0..len).rev().filter(|_| world.pe() > 0 || world.n_pes() == 1).collect();
        let senders = (world.n_pes() - 1).max(1);

        let slots = Distributed::<Slot<[u8; 3]>>::new(world, len, distribution)?;
        let value = |index: usize| [index as u8, (index >> 8) as u8, 7];
        let values: Vec<[u8; 3]> = indices.iter().copied().map(value).collect();
        slots.scatter_together(&indices, &values);
        let mut own = slots.local().iter().enumerate();
        assert!(own.all(|(position, slot)| slot.get() == value(slots.global_index(position))));
        assert_eq!(slots.gather_together(&indices), values);
        slots.free();

        let words = Distributed::<Atomic<usize>>::new(world, len, distribution)?;
        words.scatter_add_together(&indices, &indices);
        let sums = words.gather_together(&indices);
        assert!(indices.iter().zip(sums).all(|(index, sum)| sum == senders * index));
        words.free();
    }
    Ok(())
}
