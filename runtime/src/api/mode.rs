//! Which threads may use a [`Context`](crate::Context), as its second type parameter.

use std::cell::Cell;
use std::marker::PhantomData;

/// Any number of threads at once.
///
/// ```
/// # let world = tally::init().unwrap();
/// let context: tally::Context<tally::mode::Shared> = world.shared_context();
/// std::thread::scope(|threads| {
///     threads.spawn(|| context.quiet());
///     context.quiet();
/// });
/// ```
pub struct Shared(());

/// One thread at a time: the context can move between threads but cannot be shared.
///
/// ```
/// # let world = tally::init().unwrap();
/// let context = world.serialized_context();
/// std::thread::scope(|threads| drop(threads.spawn(move || context.quiet())));
/// ```
pub struct Serialized(PhantomData<Cell<()>>);

/// Only the thread that made it.
///
/// ```
/// # let world = tally::init().unwrap();
/// std::thread::scope(|threads| drop(threads.spawn(|| world.private_context().quiet())));
/// ```
pub struct Private(PhantomData<*const ()>);
