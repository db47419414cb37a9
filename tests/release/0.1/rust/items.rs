//! Names every public item of 0.1 with its signature and its traits. It holds if it compiles.
//!
//! The functions are generic with only the bounds that 0.1 asked for, so a stricter bound fails too.
#![allow(dead_code)]

use std::fmt::{Debug, Display};
use std::ops::{BitAnd, BitOr, BitXor, Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use tally::mode::{Private, Serialized, Shared};
use tally::{
    Arithmetic, Atomic, Bitwise, Context, Counter, Distributed, Distribution, Element, Error, ErrorKind, Event,
    Exclusive, Frozen, Integer, Lock, LockGuard, Ordered, Pod, Reduction, Result, Scope, Signal, Sink, Slot,
    Source, Strided, Symmetric, Team, Trigger, Word, Workers, World, Zeroable,
};

macro_rules! signatures {
    ($($item:expr => $type:ty;)*) => { $(let _: $type = $item;)* };
}

/// Each of the types has all of the traits.
macro_rules! implement {
    ($($type:ty),+ => $($traits:tt)+) => {{
        fn check<'w, T: Pod, X: ?Sized + $($traits)+>() {}
        $(check::<T, $type>();)+
    }};
}

fn world<'a, 'w: 'a, T: Pod, A: Word, const W: bool>() {
    signatures! {
        tally::init => fn() -> std::result::Result<World, Error>;
        World::finalize => fn(World);
        World::exit_all => fn(&World, i32) -> !;
        World::node_team => fn(&World) -> &Team<'_>;
        World::n_nodes => fn(&World) -> usize;
        World::node_of => fn(&World, usize) -> usize;
        World::heap_used => fn(&World) -> usize;
        World::heap_available => fn(&World) -> usize;
        World::counter => fn(&World) -> Counter<'_>;
        World::alloc::<T> => fn(&World, usize) -> Result<Symmetric<'_, Slot<T>>>;
        World::alloc_atomic::<A> => fn(&World, usize) -> Result<Symmetric<'_, Atomic<A>>>;
        World::mapped::<T, W> => fn(&World, &'a [Slot<T, W>], usize) -> Option<&'a [Slot<T, W>]>;
        Error::kind => fn(&Error) -> ErrorKind;
        Ok(()) => Result<(), String>;
    }
}

fn memory<'w, T: Pod, A: Word, I: Integer, E: Element, const W: bool>() {
    signatures! {
        Slot::get => fn(&Slot<T, W>) -> T;
        Slot::as_ptr => fn(&Slot<T, W>) -> *mut T;
        Slot::set => fn(&Slot<T, true>, T);
        Atomic::get => fn(&Atomic<A>) -> A;
        Atomic::set => fn(&Atomic<A>, A);
        Atomic::counter => fn(&Atomic<u64>) -> Counter<'_>;
        Symmetric::resize => fn(&mut Symmetric<'w, E>, usize) -> Result<()>;
        Symmetric::free => fn(Symmetric<'w, E>);
        Symmetric::into_exclusive => fn(Symmetric<'w, Slot<T>>) -> Exclusive<'w, T>;
        Symmetric::into_frozen => fn(Symmetric<'w, Slot<T>>) -> Frozen<'w, T>;
        Exclusive::into_shared => fn(Exclusive<'w, T>) -> Symmetric<'w, Slot<T>>;
        Exclusive::into_frozen => fn(Exclusive<'w, T>) -> Frozen<'w, T>;
        Frozen::into_shared => fn(Frozen<'w, T>) -> Symmetric<'w, Slot<T>>;
        Frozen::into_exclusive => fn(Frozen<'w, T>) -> Exclusive<'w, T>;
        Frozen::slots => for<'a> fn(&'a Frozen<'w, T>) -> &'a [Slot<T, false>];
        Lock::new => fn(&'w World, T) -> Result<Lock<'w, T>>;
        Lock::lock => for<'a> fn(&'a Lock<'w, T>) -> LockGuard<'a, T>;
        Lock::lock => for<'a> fn(&'a Lock<'w>) -> LockGuard<'a>;
        Lock::try_lock => for<'a> fn(&'a Lock<'w, T>) -> Option<LockGuard<'a, T>>;
        Lock::free => fn(Lock<'w, T>);
        Distributed::new => fn(&'w World, usize, Distribution) -> Result<Distributed<'w, E>>;
        Distributed::len => fn(&Distributed<'w, E>) -> usize;
        Distributed::is_empty => fn(&Distributed<'w, E>) -> bool;
        Distributed::local => for<'a> fn(&'a Distributed<'w, E>) -> &'a [E];
        Distributed::global_index => fn(&Distributed<'w, E>, usize) -> usize;
        Distributed::locate => fn(&Distributed<'w, E>, usize) -> (usize, usize);
        Distributed::at => for<'a> fn(&'a Distributed<'w, E>, usize) -> (&'a E, usize);
        Distributed::get => fn(&Distributed<'w, E>, usize) -> E::Value;
        Distributed::set => fn(&Distributed<'w, E>, usize, E::Value);
        Distributed::gather => fn(&Distributed<'w, E>, &[usize]) -> Vec<E::Value>;
        Distributed::scatter => fn(&Distributed<'w, E>, &[usize], &[E::Value]);
        Distributed::scatter_add => fn(&Distributed<'w, Atomic<I>>, &[usize], &[I]);
        Distributed::free => fn(Distributed<'w, E>);
    }
}

fn transfers<'w, M: 'w, T: Pod, S: Source<T> + ?Sized + 'w, D: Sink<T> + 'w, R, const W: bool>() {
    signatures! {
        tally::copy::<T> => fn(D, &S);
        Context::pe => fn(&Context<'w, M>) -> usize;
        Context::n_pes => fn(&Context<'w, M>) -> usize;
        Context::fence => fn(&Context<'w, M>);
        Context::quiet => fn(&Context<'w, M>);
        Context::bind => fn(&Context<'w, M>, &[Event], &Counter);
        Context::unbind => fn(&Context<'w, M>, &[Event]);
        Context::put::<T> => fn(&Context<'w, M>, &[Slot<T>], &S, usize);
        Context::get::<T, W> => fn(&Context<'w, M>, D, &[Slot<T, W>], usize);
        Context::put_value::<T> => fn(&Context<'w, M>, &Slot<T>, T, usize);
        Context::get_value::<T, W> => fn(&Context<'w, M>, &Slot<T, W>, usize) -> T;
        Context::put_strided::<T> => fn(&Context<'w, M>, &[Slot<T>], &S, Strided, usize);
        Context::get_strided::<T, W> => fn(&Context<'w, M>, D, &[Slot<T, W>], Strided, usize);
        Context::put_signal::<T> => fn(&Context<'w, M>, &[Slot<T>], &S, Signal, usize);
        Context::signal => fn(&Context<'w, M>, Signal, usize);
        Context::scope::<R> => fn(&'w Context<'w, M>, Box<dyn FnOnce(&Scope<'w>) -> R>) -> R;
        Scope::put::<T> => fn(&Scope<'w>, &'w [Slot<T>], &'w S, usize);
        Scope::get::<T, W> => fn(&Scope<'w>, D, &'w [Slot<T, W>], usize);
        Scope::put_signal::<T> => fn(&Scope<'w>, &'w [Slot<T>], &'w S, Signal<'w>, usize);
        Scope::put_triggered::<T> => fn(&Scope<'w>, &'w [Slot<T>], &'w S, usize, &'w Counter, u64) -> Trigger<'w>;
        Scope::put_signal_triggered::<T> =>
            fn(&Scope<'w>, &'w [Slot<T>], &'w S, Signal<'w>, usize, &'w Counter, u64) -> Trigger<'w>;
        Trigger::has_fired => fn(&Trigger<'w>) -> bool;
        Trigger::cancel => fn(&Trigger<'w>) -> bool;
        Signal::Set => fn(&'w Atomic<u64>, u64) -> Signal<'w>;
        Signal::Add => fn(&'w Atomic<u64>, u64) -> Signal<'w>;
        Strided { count: 0_usize, block: 0_usize, dest_stride: 0_usize, source_stride: 0_usize } => Strided;
    }
}

fn atomics<'w, M, A: Word, I: Integer>() {
    signatures! {
        Context::load::<A> => fn(&Context<'w, M>, &Atomic<A>, usize) -> A;
        Context::store::<A> => fn(&Context<'w, M>, &Atomic<A>, A, usize);
        Context::swap::<A> => fn(&Context<'w, M>, &Atomic<A>, A, usize) -> A;
        Context::compare_swap::<A> => fn(&Context<'w, M>, &Atomic<A>, A, A, usize) -> A;
        [Context::fetch_add::<I>, Context::fetch_and::<I>, Context::fetch_or::<I>, Context::fetch_xor::<I>] =>
            [fn(&Context<'w, M>, &Atomic<I>, I, usize) -> I; 4];
        [Context::add::<I>, Context::and::<I>, Context::or::<I>, Context::xor::<I>] =>
            [fn(&Context<'w, M>, &Atomic<I>, I, usize); 4];
        Scope::load::<A> => fn(&Scope<'w>, &'w mut A, &'w Atomic<A>, usize);
        Scope::swap::<A> => fn(&Scope<'w>, &'w mut A, &'w Atomic<A>, A, usize);
        Scope::compare_swap::<A> => fn(&Scope<'w>, &'w mut A, &'w Atomic<A>, A, A, usize);
        [Scope::fetch_add::<I>, Scope::fetch_and::<I>, Scope::fetch_or::<I>, Scope::fetch_xor::<I>] =>
            [fn(&Scope<'w>, &'w mut I, &'w Atomic<I>, I, usize); 4];
        Scope::add_triggered::<I> => fn(&Scope<'w>, &'w Atomic<I>, I, usize, &'w Counter, u64) -> Trigger<'w>;
    }
}

fn waits<'w, M, E: Element, D: Element<Value: Debug>, F: FnMut(usize, E::Value) -> bool, R>(
    (context, cells, condition): (&Context<'w, M>, &[E], F),
    counter: &Counter,
) {
    fn future(_: impl Future<Output = Result<()>> + Send + Sync + Unpin) {}
    fn indices(_: impl Iterator<Item = usize>) {}
    future(counter.reached(0_u64));
    indices(context.test::<E>(cells, condition));
    signatures! {
        Context::wait_until::<D> => fn(&Context<'w, M>, &D, Box<dyn FnMut(D::Value) -> bool>) -> D::Value;
        Context::wait_all::<E> => fn(&Context<'w, M>, &[E], F);
        Context::wait_any::<E> => fn(&Context<'w, M>, &[E], F) -> Option<usize>;
        Context::wait_some::<E> => fn(&Context<'w, M>, &[E], F) -> Vec<usize>;
        Context::wait_for::<R> => fn(&Context<'w, M>, Box<dyn FnMut() -> Option<R>>) -> R;
        Counter::read => fn(&Counter<'w>) -> u64;
        Counter::read_errors => fn(&Counter<'w>) -> u64;
        Counter::add => fn(&Counter<'w>, u64);
        Counter::wait => fn(&Counter<'w>, u64) -> Result<()>;
        Counter::wait_timeout => fn(&Counter<'w>, u64, Duration) -> Result<()>;
        Counter::wait_any => fn(&[(&Counter, u64)], Option<Duration>) -> Result<usize>;
    }
}

fn teams<'w, T: Pod, R, const W: bool>() {
    signatures! {
        Team::split_strided => for<'a> fn(&'a Team<'w>, usize, isize, usize) -> Result<Option<Team<'a>>>;
        Team::split_2d => for<'a> fn(&'a Team<'w>, usize) -> Result<(Team<'a>, Team<'a>)>;
        Team::destroy => fn(Team<'w>);
        Team::translate => fn(&Team<'w>, usize, &Team) -> Option<usize>;
        Team::shared_context => for<'a> fn(&'a Team<'w>) -> Context<'a>;
        Team::serialized_context => for<'a> fn(&'a Team<'w>) -> Context<'a, Serialized>;
        Team::private_context => for<'a> fn(&'a Team<'w>) -> Context<'a, Private>;
        Team::with_workers::<R> => fn(&Team<'w>, Box<dyn FnOnce(&Workers) -> R>) -> R;
        Workers::context => for<'a> fn(&'a Workers<'w>) -> &'a Context<'w, Private>;
        [Team::barrier, Team::sync] => [fn(&Team<'w>); 2];
        Team::broadcast::<T, W> => fn(&Team<'w>, &[Slot<T>], &[Slot<T, W>], usize);
        Team::broadcast_value::<T> => fn(&Team<'w>, T, usize) -> T;
        [Team::all_gather::<T, W>, Team::all_to_all::<T, W>] => [fn(&Team<'w>, &[Slot<T>], &[Slot<T, W>]); 2];
        Team::collect::<T, W> => for<'a> fn(&Team<'w>, &'a [Slot<T>], &[Slot<T, W>]) -> Result<&'a [Slot<T>]>;
        Team::all_to_all_strided::<T, W> => fn(&Team<'w>, &[Slot<T>], &[Slot<T, W>], usize, usize, usize);
        [Team::reduce::<T, W>, Team::inclusive_scan::<T, W>, Team::exclusive_scan::<T, W>] =>
            [fn(&Team<'w>, &[Slot<T>], &[Slot<T, W>], Reduction<T>); 3];
        Team::reduce_value::<T> => fn(&Team<'w>, T, Reduction<T>) -> T;
        Team::start_sync => for<'a> fn(&'a Team<'w>) -> Counter<'a>;
        Team::start_broadcast::<T, W> => for<'a> fn(&'a Team<'w>, &[Slot<T>], &[Slot<T, W>], usize) -> Counter<'a>;
        Team::start_reduce::<T, W> =>
            for<'a> fn(&'a Team<'w>, &[Slot<T>], &[Slot<T, W>], Reduction<T>) -> Counter<'a>;
        Team::start_all_to_all::<T, W> => for<'a> fn(&'a Team<'w>, &[Slot<T>], &[Slot<T, W>]) -> Counter<'a>;
    }
}

const fn reductions<T: Pod, A: Pod + Arithmetic, O: Pod + Ordered, B: Pod + Bitwise>(
    combine: impl Fn(T, T) -> T + Copy + Send + Sync + 'static,
) {
    signatures! {
        [Reduction::SUM, Reduction::PRODUCT] => [Reduction<A>; 2];
        [Reduction::MIN, Reduction::MAX] => [Reduction<O>; 2];
        [Reduction::AND, Reduction::OR, Reduction::XOR] => [Reduction<B>; 3];
        Reduction::new(combine) => Reduction<T>;
    }
}

/// A program's own number, which implements the traits that are open to it.
#[derive(Clone, Copy, PartialEq, PartialOrd, Pod, Zeroable)]
#[bytemuck(crate = "tally::bytemuck")]
#[repr(C)]
struct Number(u8);

macro_rules! operators {
    ($($trait:ident::$method:ident),*) => {$(
        impl $trait for Number {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

impl Bitwise for Number {}
impl Ordered for Number {}
impl Arithmetic for Number {
    fn sum(self, other: Self) -> Self {
        Self(self.0.sum(other.0))
    }
    fn prod(self, other: Self) -> Self {
        Self(self.0.prod(other.0))
    }
}

fn traits<'w, T: Pod, P: Pod + Debug, A: Word, I: Integer, E: Element + Debug, const N: usize, const W: bool>() {
    implement!(World, Team<'w>, Context<'w>, Counter<'w>, Signal<'w>, Error, ErrorKind, Event, Distribution, Strided,
        Slot<u8, W>, Atomic<u64>, Symmetric<'w, E>, Exclusive<'w, P>, Frozen<'w, P> => Debug + Send + Sync);
    implement!(Slot<P, W>, Atomic<A> => Debug + Sync);
    implement!(Slot<T, W> => Sync);
    implement!(Exclusive<'w, T>, Frozen<'w, T>, Distributed<'w, E>, Lock<'w, T>, LockGuard<'w, u8>,
        Reduction<T>, Shared => Send + Sync);
    implement!(Context<'w, Serialized>, Serialized => Send);
    implement!(Context<'w, Serialized>, Context<'w, Private> => Debug);
    implement!(Workers<'w> => Sync);
    implement!(Counter<'w>, Trigger<'w> => Clone);
    implement!(Signal<'w>, Reduction<T> => Copy);
    implement!(ErrorKind, Event, Distribution, Strided => Copy + Eq);
    implement!(Error => std::error::Error + Display + Clone + Eq + 'static);
    implement!(World, Team<'w>, Context<'w>, Context<'w, Serialized>, Context<'w, Private>, Counter<'w>, Scope<'w>,
        Trigger<'w>, Workers<'w>, Signal<'w>, Slot<u8>, Atomic<u64>, Symmetric<'w, E>, Exclusive<'w, T>, Frozen<'w, T>,
        Distributed<'w, E>, Lock<'w, T>, LockGuard<'w, u8>, Reduction<T>, Error => Unpin);
    implement!(Error, ErrorKind, Event, Distribution, Strided, Reduction<T>, Shared => UnwindSafe + RefUnwindSafe);

    implement!(World => Deref<Target = Team<'static>>);
    implement!(Team<'w> => Deref<Target = Context<'w, Shared>>);
    implement!(Symmetric<'w, Slot<T>> => Deref<Target = [Slot<T>]>);
    implement!(Frozen<'w, T> => Deref<Target = [T]>);
    implement!(Exclusive<'w, T> => DerefMut<Target = [T]>);
    implement!(LockGuard<'w, T> => DerefMut<Target = T>);
    implement!(&'w Symmetric<'w, Slot<T>> => IntoIterator<IntoIter = std::slice::Iter<'w, Slot<T>>>);
    implement!([T], [T; N], Vec<T>, Exclusive<'w, T>, Frozen<'w, T>, [Slot<T, W>], Symmetric<'w, Slot<T>> => Source<T>);
    implement!(&mut [T], &mut [T; N], &mut Vec<T>, &mut Exclusive<'w, T>, &[Slot<T>], &Symmetric<'w, Slot<T>> => Sink<T>);

    implement!(Slot<T> => Element<Value = T>);
    implement!(Atomic<u32> => Element<Value = u32>);
    implement!(Atomic<A> => Element);
    implement!(E => Sync + 'static);
    implement!(E::Value, A => Pod + tally::bytemuck::Pod + bytemuck::Pod + Zeroable);
    implement!(f32, f64, I => Word + Debug);
    implement!(u32, i32, u64, i64, usize, isize => Integer);
    implement!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, usize, isize => Arithmetic + Ordered + Bitwise);
    implement!(f32, f64 => Arithmetic + Ordered);
    implement!(Vec<u8> => tally::rayon::iter::IntoParallelIterator + rayon::iter::IntoParallelIterator);
}

/// Handles may be used where a shorter borrow is wanted.
fn covariance<'short, 'w: 'short, T: Pod, E: Element>(
    handles: (Team<'w>, Context<'w>, Counter<'w>, Trigger<'w>, Signal<'w>, Lock<'w, T>),
    arrays: (Symmetric<'w, E>, Exclusive<'w, T>, Frozen<'w, T>, Distributed<'w, E>),
) {
    signatures! {
        handles => (Team<'short>, Context<'short>, Counter<'short>, Trigger<'short>, Signal<'short>, Lock<'short, T>);
        arrays => (Symmetric<'short, E>, Exclusive<'short, T>, Frozen<'short, T>, Distributed<'short, E>);
    }
}

fn main() {
    use ErrorKind::*;
    let kinds =
        [Setting, Launch, Fabric, OutOfMemory, Resource, InvalidArgument, Mismatch, TimedOut, OperationFailed];
    assert_eq!(kinds.map(|kind| kind as u8), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!([Event::Put, Event::Get, Event::Atomic].map(|event| event as u8), [0, 1, 2]);
    assert_eq!([Distribution::Block, Distribution::Cyclic].map(|distribution| distribution as u8), [0, 1]);
    assert_eq!((size_of::<Slot<[u16; 3]>>(), size_of::<Atomic<u32>>()), (6, 4));
}
