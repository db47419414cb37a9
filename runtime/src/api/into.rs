//! The twins, for a `dest` in either domain, of the calls that write a symmetric array.
//!
//! The calls themselves cannot be generic over that domain, because the compiler could not infer it from a `dest` of `&[]`.

use bytemuck::Pod;

use super::domain::Domain;
use super::{Context, Counter, Reduction, Scope, Signal, Slot, Source, Strided, Team, Trigger};

macro_rules! twins {
    ($borrow:lifetime; $(
        $(#[$attribute:meta])*
        $twin:ident = $name:ident $(<$writable:ident>)? ($($argument:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {$(
        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), with a `dest` in either domain.")]
        $(#[$attribute])*
        #[inline(always)]
        #[track_caller]
        pub fn $twin<T: Pod $(, const $writable: bool)?>(
            &self,
            dest: &$borrow [Slot<T, true, impl Domain>],
            $($argument: $type),*
        ) $(-> $result)? {
            // SAFETY: the slots stay borrowed. The call only passes their address to the core, which finds its domain.
            let dest = unsafe { Slot::from_raw_parts(dest.as_ptr().cast_mut().cast::<T>(), dest.len()) };
            self.$name(dest, $($argument),*)
        }
    )*};
}

/// # Puts into device memory
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(field) = world.alloc_device::<u8>(3) {
///     world.put_into(&field[1..], &[4, 5], 0);
///     world.barrier();
///     assert_eq!(field.to_vec(), [0, 4, 5]);
/// }
/// ```
impl<M> Context<'_, M> {
    twins! { '_;
        put_into = put(source: &(impl Source<T> + ?Sized), pe: usize);
        put_strided_into = put_strided(source: &(impl Source<T> + ?Sized), shape: Strided, pe: usize);
        put_signal_into = put_signal(source: &(impl Source<T> + ?Sized), signal: Signal, pe: usize);
    }
}

/// # Puts into device memory
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(field) = world.alloc_device::<u8>(2) {
///     world.scope(|scope| scope.put_into(&field, &[4, 5], 0));
///     assert_eq!(field.to_vec(), [4, 5]);
/// }
/// ```
impl<'env> Scope<'env> {
    twins! { 'env;
        put_into = put(source: &'env (impl Source<T> + ?Sized), pe: usize);
        put_signal_into = put_signal(source: &'env (impl Source<T> + ?Sized), signal: Signal<'env>, pe: usize);
        put_triggered_into = put_triggered(
            source: &'env (impl Source<T> + ?Sized), pe: usize, counter: &'env Counter, threshold: u64
        ) -> Trigger<'env>;
        put_signal_triggered_into = put_signal_triggered(
            source: &'env (impl Source<T> + ?Sized), signal: Signal<'env>, pe: usize, counter: &'env Counter, threshold: u64
        ) -> Trigger<'env>;
    }
}

/// # Collectives into device memory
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
    twins! { '_;
        broadcast_into = broadcast<W>(source: &[Slot<T, W, impl Domain>], root: usize);
        all_gather_into = all_gather<W>(source: &[Slot<T, W, impl Domain>]);
        all_to_all_into = all_to_all<W>(source: &[Slot<T, W, impl Domain>]);
        all_to_all_strided_into = all_to_all_strided<W>(
            source: &[Slot<T, W, impl Domain>], dest_stride: usize, source_stride: usize, count: usize
        );
        reduce_into = reduce<W>(source: &[Slot<T, W, impl Domain>], by: Reduction<T>);
        inclusive_scan_into = inclusive_scan<W>(source: &[Slot<T, W, impl Domain>], by: Reduction<T>);
        exclusive_scan_into = exclusive_scan<W>(source: &[Slot<T, W, impl Domain>], by: Reduction<T>);
        #[must_use = "the counter is the only sign of completion"]
        start_broadcast_into = start_broadcast<W>(source: &[Slot<T, W, impl Domain>], root: usize) -> Counter<'_>;
        #[must_use = "the counter is the only sign of completion"]
        start_reduce_into = start_reduce<W>(source: &[Slot<T, W, impl Domain>], by: Reduction<T>) -> Counter<'_>;
        #[must_use = "the counter is the only sign of completion"]
        start_all_to_all_into = start_all_to_all<W>(source: &[Slot<T, W, impl Domain>]) -> Counter<'_>;
    }
}
