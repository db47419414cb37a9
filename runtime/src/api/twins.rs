//! The twins, for slots in either domain, of the calls that take a symmetric array.
//!
//! The calls themselves cannot be generic over that domain, because the compiler could not infer it from `&[]`.

use bytemuck::Pod;

use super::domain::Domain;
use super::{Context, Counter, Reduction, Scope, Signal, Sink, Slot, Source, Strided, Team, Trigger};

/// Each twin passes the arguments that are named after `with` as slots of the host.
macro_rules! twins {
    ($(
        $(#[$attribute:meta])*
        $twin:ident = $name:ident $(<$writable:ident>)? with $($slots:ident)+ ($($argument:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {$(
        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), with slots in either domain.")]
        $(#[$attribute])*
        #[inline(always)]
        #[track_caller]
        pub fn $twin<T: Pod $(, const $writable: bool)?>(&self, $($argument: $type),*) $(-> $result)? {
            // SAFETY: the slots stay borrowed. The call only passes their address to the core, which finds its domain.
            $(let $slots = unsafe { Slot::from_raw_parts($slots.as_ptr().cast_mut().cast::<T>(), $slots.len()) };)+
            self.$name$(::<T, $writable>)?($($argument),*)
        }
    )*};
}

/// # Puts and gets on device memory
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(field) = world.alloc_device::<u8>(3) {
///     world.put_into(&field[1..], &[4, 5], 0);
///     world.barrier();
///     let mut head = [9; 2];
///     world.get_from(&mut head, &field[..2], 0);
///     assert_eq!(head, [0, 4]);
/// }
/// ```
impl<M> Context<'_, M> {
    twins! {
        put_into = put with dest(dest: &[Slot<T, true, impl Domain>], source: &(impl Source<T> + ?Sized), pe: usize);
        put_strided_into = put_strided with dest(
            dest: &[Slot<T, true, impl Domain>], source: &(impl Source<T> + ?Sized), shape: Strided, pe: usize
        );
        put_signal_into = put_signal with dest(
            dest: &[Slot<T, true, impl Domain>], source: &(impl Source<T> + ?Sized), signal: Signal, pe: usize
        );
        get_from = get<W> with source(dest: impl Sink<T>, source: &[Slot<T, W, impl Domain>], pe: usize);
        get_strided_from = get_strided<W> with source(
            dest: impl Sink<T>, source: &[Slot<T, W, impl Domain>], shape: Strided, pe: usize
        );
    }
}

/// # Puts and gets on device memory
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(field) = world.alloc_device::<u8>(2) {
///     world.scope(|scope| scope.put_into(&field, &[4, 5], 0));
///     assert_eq!(field.to_vec(), [4, 5]);
/// }
/// ```
impl<'env> Scope<'env> {
    twins! {
        put_into = put with dest(
            dest: &'env [Slot<T, true, impl Domain>], source: &'env (impl Source<T> + ?Sized), pe: usize
        );
        put_signal_into = put_signal with dest(
            dest: &'env [Slot<T, true, impl Domain>], source: &'env (impl Source<T> + ?Sized),
            signal: Signal<'env>, pe: usize
        );
        put_triggered_into = put_triggered with dest(
            dest: &'env [Slot<T, true, impl Domain>], source: &'env (impl Source<T> + ?Sized),
            pe: usize, counter: &'env Counter, threshold: u64
        ) -> Trigger<'env>;
        put_signal_triggered_into = put_signal_triggered with dest(
            dest: &'env [Slot<T, true, impl Domain>], source: &'env (impl Source<T> + ?Sized),
            signal: Signal<'env>, pe: usize, counter: &'env Counter, threshold: u64
        ) -> Trigger<'env>;
        get_from = get<W> with source(dest: impl Sink<T> + 'env, source: &'env [Slot<T, W, impl Domain>], pe: usize);
    }
}

/// The twins of collectives, which all begin with a `dest` and a `source`.
macro_rules! collective_twins {
    ($($(#[$attribute:meta])* $twin:ident = $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        twins! {$(
            $(#[$attribute])*
            $twin = $name<W> with dest source(
                dest: &[Slot<T, true, impl Domain>], source: &[Slot<T, W, impl Domain>] $(, $argument: $type)*
            ) $(-> $result)?;
        )*}
    };
}

/// # Collectives on device memory
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(weights) = world.alloc_device::<f32>(2) {
///     tally::copy(&weights, &[0.5, 2.0]);
///     world.broadcast_into(&weights, &weights, 0);
///     assert_eq!(weights.to_vec(), [0.5, 2.0]);
/// }
/// ```
impl Team<'_> {
    collective_twins! {
        broadcast_into = broadcast(root: usize);
        all_gather_into = all_gather();
        all_to_all_into = all_to_all();
        all_to_all_strided_into = all_to_all_strided(dest_stride: usize, source_stride: usize, count: usize);
        reduce_into = reduce(by: Reduction<T>);
        inclusive_scan_into = inclusive_scan(by: Reduction<T>);
        exclusive_scan_into = exclusive_scan(by: Reduction<T>);
        #[must_use = "the counter is the only sign of completion"]
        start_broadcast_into = start_broadcast(root: usize) -> Counter<'_>;
        #[must_use = "the counter is the only sign of completion"]
        start_reduce_into = start_reduce(by: Reduction<T>) -> Counter<'_>;
        #[must_use = "the counter is the only sign of completion"]
        start_all_to_all_into = start_all_to_all() -> Counter<'_>;
    }
}
