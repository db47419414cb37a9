//! Where a [`Slot`](crate::Slot) or an [`Atomic`](crate::Atomic) lives, as its last type parameter.

/// [`Host`] or [`Device`]. Atomics and the local side of a transfer take cells of either; for a symmetric array, see
/// [`DeviceArray`](crate::DeviceArray).
///
/// ```
/// fn clear_first(world: &tally::World, slots: &[tally::Slot<u8, true, impl tally::domain::Domain>]) {
///     world.put_into(&slots[..1], &[0], 0);
/// }
/// # let world = tally::init().unwrap();
/// clear_first(&world, &world.alloc(4).unwrap());
/// ```
pub trait Domain: sealed::Located + Send + Sync + 'static {}

/// The CPU's memory, which is the default.
///
/// ```
/// # let world = tally::init().unwrap();
/// let data: &[tally::Slot<u8, true, tally::domain::Host>] = &world.alloc(1).unwrap();
/// data[0].set(1);
/// ```
pub struct Host(());

/// An accelerator's memory. Its cells have no `get` or `set`, because the CPU would fault on them.
///
/// ```
/// # let world = tally::init().unwrap();
/// if let Ok(array) = world.alloc_device::<u8>(1) {
///     let data: &[tally::Slot<u8, true, tally::domain::Device>] = &array;
///     tally::copy(data, &[1]);
/// }
/// ```
pub struct Device(());

impl Domain for Host {}
impl Domain for Device {}

mod sealed {
    pub trait Located {
        #[doc(hidden)]
        const IS_DEVICE: bool;
    }

    impl Located for super::Host {
        const IS_DEVICE: bool = false;
    }

    impl Located for super::Device {
        const IS_DEVICE: bool = true;
    }
}
