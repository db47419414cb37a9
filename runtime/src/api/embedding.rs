//! Tally within another program: starting without a launcher, and making the program's own vectors symmetric.

use std::fmt::Display;

use bytemuck::Pod;

use super::symmetric::Block;
use super::world::claim;
use super::{Atomic, Element, Slot, Symmetric, Word, World};
use crate::base::error::{Error, ErrorKind, Result};
use crate::bootstrap::UniqueId;

/// Joins a job that has no launcher, as PE `pe` of `n_pes`. The process that made `id` is PE 0. Collective.
///
/// The processes may be different programs. Tally installs no signal handler in them.
///
/// # Errors
/// As for [`init`](crate::init); and if a PE is missing when `TALLY_JOIN_TIMEOUT` runs out, or joins twice.
///
/// ```
/// let world = tally::init_with_id(&tally::UniqueId::new()?, 0, 1)?;
/// world.finalize();
/// # Ok::<(), tally::Error>(())
/// ```
pub fn init_with_id(id: &UniqueId, pe: usize, n_pes: usize) -> Result<World> {
    claim("tally::init_with_id", |config| config.embed(*id, pe, n_pes))
}

/// Like [`init_with_id`], for processes that have an all-gather already, as those of an MPI communicator do.
///
/// `all_gather` is called once. It gets this process's bytes, and returns those of all in the order of their PEs.
///
/// # Errors
/// As for [`init_with_id`], and if `all_gather` fails.
///
/// ```
/// let world = tally::init_with_all_gather(0, 1, |own| Ok::<_, std::io::Error>(own.to_vec()))?;
/// world.finalize();
/// # Ok::<(), tally::Error>(())
/// ```
pub fn init_with_all_gather<E: Display>(
    pe: usize,
    n_pes: usize,
    all_gather: impl FnOnce(&[u8]) -> std::result::Result<Vec<u8>, E>,
) -> Result<World> {
    let failure = |cause| Error::new(ErrorKind::Launch, format_args!("the all-gather has failed: {cause}"));
    init_with_id(&UniqueId::from_all_gather(pe, |own| all_gather(own).map_err(failure))?, pe, n_pes)
}

impl World {
    /// Makes each PE's vector a symmetric array, where it is. All must have the same length. Collective.
    ///
    /// Within a node, small operations on it are much slower than on an array from [`alloc`](Self::alloc).
    ///
    /// # Errors
    /// On every PE, if too many are registered or the way to them cannot be opened. The vector is then dropped.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let array = world.register(vec![1u32, 2, 3])?;
    /// world.put_value(&array[0], 7, 0);
    /// assert_eq!(array.into_vec(), [7, 2, 3]);
    /// # Ok::<(), tally::Error>(())
    /// ```
    #[track_caller]
    pub fn register<T: Pod>(&self, values: Vec<T>) -> Result<Symmetric<'_, Slot<T>>> {
        Block::register("World::register", self, values, ("atomic", 0)).map(Symmetric)
    }

    /// Like [`register`](Self::register), for atomic words.
    ///
    /// # Errors
    /// As for that.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let counts = world.register_atomic(vec![5u64])?;
    /// world.fetch_add(&counts[0], 2, 0);
    /// assert_eq!(counts.into_vec(), [7]);
    /// # Ok::<(), tally::Error>(())
    /// ```
    #[track_caller]
    pub fn register_atomic<T: Word>(&self, values: Vec<T>) -> Result<Symmetric<'_, Atomic<T>>> {
        Block::register("World::register_atomic", self, values, ("atomic", 1)).map(Symmetric)
    }
}

impl<E: Element> Symmetric<'_, E> {
    /// Like [`free`](Self::free), but returns this PE's elements. A registered vector comes back without a copy.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.alloc::<u8>(2).unwrap().into_vec(), [0, 0]);
    /// ```
    #[track_caller]
    pub fn into_vec(self) -> Vec<E::Value> {
        self.0.into_vec("Symmetric::into_vec")
    }
}
