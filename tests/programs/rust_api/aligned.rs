//! Every kind of operation on a program's own types that are aligned more strictly than the runtime's buffers.

use tally::{
    Arithmetic, Distributed, Distribution, Lock, Ordered, Pod, Reduction, Result, Slot, World, Zeroable,
};

use crate::{next, previous, values};

trait Lanes: Pod + PartialEq + std::fmt::Debug + Arithmetic + Ordered {
    fn of(value: usize) -> Self;
}

macro_rules! types {
    ($($name:ident: $bytes:literal),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Pod, Zeroable)]
        #[repr(C, align($bytes))]
        struct $name([u64; $bytes / 8]);

        impl Lanes for $name {
            fn of(value: usize) -> Self {
                Self(std::array::from_fn(|lane| (value * (lane + 1)) as u64))
            }
        }

        impl Ordered for $name {}

        impl Arithmetic for $name {
            fn sum(self, other: Self) -> Self {
                Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
            }

            fn prod(self, other: Self) -> Self {
                Self(std::array::from_fn(|lane| self.0[lane] * other.0[lane]))
            }
        }
    )*};
}

types!(Aligned32: 32, Aligned64: 64, Aligned4096: 4096);

pub fn all(world: &World) -> Result<()> {
    transfers::<Aligned32>(world)?;
    transfers::<Aligned64>(world)?;
    transfers::<Aligned4096>(world)?;
    // The lengths reach the scalar loop, the vector loops, and the algorithms for large vectors.
    for len in [1, 2, 3, 41, 1100] {
        reductions::<Aligned32>(world, len)?;
        reductions::<Aligned64>(world, len)?;
    }
    Ok(())
}

/// A mistake: the elements of a reduction have a limit on their size.
pub fn reduce_pages(world: &World) {
    world.reduce_value(Aligned4096::of(1), Reduction::SUM);
}

fn transfers<T: Lanes>(world: &World) -> Result<()> {
    let (mine, theirs) = (T::of(world.pe() + 1), T::of(previous(world) + 1));
    let odd_byte = world.alloc::<u8>(1)?;
    let mut data = world.alloc::<T>(2)?;
    world.put_value(&data[0], mine, next(world));
    world.scope(|scope| scope.put(&data[1..], std::slice::from_ref(&mine), next(world)));
    data.resize(3)?;
    assert_eq!(values(&data), [theirs, theirs, T::zeroed()]);
    assert_eq!(world.get_value(&data[1], next(world)), mine);
    assert!(world.mapped(&data, next(world)).is_none_or(|mapped| mapped[0].as_ptr().is_aligned()));
    assert_eq!(world.broadcast_value(mine, 0), T::of(1));
    let own = data.into_exclusive();
    assert!(own.as_ptr().is_aligned() && own[0] == theirs);

    let spread = Distributed::<Slot<T>>::new(world, world.n_pes(), Distribution::Cyclic)?;
    spread.set(next(world), mine);
    assert_eq!(spread.gather(&[next(world)]), [mine]);
    let lock = Lock::new(world, mine)?;
    assert_eq!(*lock.lock(), T::of(1));
    lock.free();
    spread.free();
    own.into_shared().free();
    odd_byte.free();
    Ok(())
}

fn reductions<T: Lanes>(world: &World, len: usize) -> Result<()> {
    let (source, dest) = (world.alloc::<T>(len)?, world.alloc::<T>(len)?);
    let (rank, n_pes) = (world.pe() + 1, world.n_pes());
    let scaled = |factor: usize| Vec::from_iter((1..=len).map(|index| T::of(factor * index)));
    let expect = |factor: usize| {
        assert_eq!(values(&dest), scaled(factor));
        world.sync();
    };
    tally::copy(&source, &scaled(rank));
    for sum in [Reduction::SUM, Reduction::new(T::sum)] {
        assert_eq!(world.reduce_value(T::of(1), sum), T::of(n_pes));
        world.reduce(&dest, &source, sum);
        expect(n_pes * (n_pes + 1) / 2);
        world.inclusive_scan(&dest, &source, sum);
        expect(rank * (rank + 1) / 2);
    }
    world.start_reduce(&dest, &source, Reduction::MAX).wait(1)?;
    expect(n_pes);
    source.free();
    dest.free();
    Ok(())
}
