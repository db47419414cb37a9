//! Teams: splitting them, numbering their PEs, and opening contexts on them.

use std::fmt::{self, Debug, Display};
use std::ops::Deref;

use super::digest::{Digest, NameHash, named};
use super::lent::Lent;
use super::misuse::misuse;
use super::turn::BiasedMutex;
use super::{Context, mode};
use crate::base::bias::Hold;
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::context::Options;
use crate::{collective, instrument, team};

/// An ordered set of PEs that do collectives together.
///
/// It dereferences to a [`Context`] of its own, whose PE numbers are the team's. All members must call a
/// team's collectives in the same order; threads of one PE take turns. Dropping a team is not collective,
/// so it lasts until finalize unless [`destroy`](Self::destroy)ed.
///
/// ```
/// # let world = tally::init().unwrap();
/// let (row, column) = world.split_2d(1).unwrap();
/// assert_eq!(row.n_pes() * column.n_pes(), world.n_pes());
/// row.barrier();
/// ```
pub struct Team<'w> {
    core: Lent<team::Team>,
    context: Context<'w>,
    /// Held by the thread that is in one of the team's collectives.
    turn: BiasedMutex,
    digest: Digest,
}

impl<'w> Team<'w> {
    pub(super) fn with_context(core: &team::Team, context: Context<'w>) -> Self {
        // SAFETY: the runtime keeps every team until `destroy` consumes this handle or finalize ends `'w`.
        let core = unsafe { Lent::new(core) };
        Self { core, context, turn: BiasedMutex::default(), digest: Digest::default() }
    }

    pub(super) fn new(routine: Routine, core: &team::Team) -> Self {
        Self::with_context(core, Context::open(routine, core.members(), core.my_pe(), Options::default()))
    }

    #[inline]
    pub(super) fn core_team(&self) -> &team::Team {
        &self.core
    }

    /// Waits until no other thread is in a collective on this team, and adds this call to the digest.
    /// All members must pass the same `name` and `arguments`.
    #[inline(always)]
    pub(super) fn turn<const N: usize>(
        &self,
        routine: Routine,
        name: NameHash,
        arguments: [u64; N],
    ) -> Hold<'_> {
        let guard = self.turn.enter(routine, "for another thread to leave this team's collective");
        self.digest.record(name, arguments);
        guard
    }

    /// Takes the team's turn, and ends the job unless all members have called `routine` with these values.
    #[track_caller]
    pub(super) fn compare_call(&self, routine: Routine, values: &[(&'static str, u64)]) -> Hold<'_> {
        let turn = self.turn(routine, named(routine).1, []);
        if let Err(error) = collective::agree(routine, &self.core, values) {
            misuse(routine, error);
        }
        turn
    }

    /// Like `compare_call`, and the members must also have made the same collective calls so far.
    #[track_caller]
    pub(super) fn compare(&self, routine: Routine, values: &[(&'static str, u64)]) -> Hold<'_> {
        let turn = self.compare_call(routine, values);
        self.confirm_on(&self.core, routine, values);
        turn
    }

    /// Compares the call a second time, now with the digest of this team's collectives so far. Call it after
    /// `compare_call`. The comparison runs on `channel`, which is this team or one with the same members.
    #[track_caller]
    pub(super) fn confirm_on(&self, channel: &team::Team, routine: Routine, values: &[(&'static str, u64)]) {
        let digest = ("digest", self.digest.value());
        if collective::agree(routine, channel, &[values, &[digest]].concat()).is_err() {
            misuse(
                routine,
                "before this call, the PEs made different collective calls on this team, or passed different \
                 arguments; run with TALLY_CHECK=1 to see which",
            );
        }
    }

    /// Makes a team of `size` members: `start`, `start + stride` and so on. Collective over this team;
    /// PEs left out get `None`.
    ///
    /// # Errors
    /// On all PEs, [`InvalidArgument`](ErrorKind::InvalidArgument) if those are not distinct members, or
    /// [`Resource`](ErrorKind::Resource) if there are too many teams.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Some(evens) = world.split_strided(0, 2, world.n_pes().div_ceil(2)).unwrap() {
    ///     assert_eq!(evens.pe(), world.pe() / 2);
    /// }
    /// ```
    #[track_caller]
    pub fn split_strided(&self, start: usize, stride: isize, size: usize) -> Result<Option<Team<'_>>> {
        let routine: Routine = "Team::split_strided";
        let _call = instrument::enter(routine);
        let _turn = self
            .compare(routine, &[("start", start as u64), ("stride", stride as u64), ("size", size as u64)]);
        let (start, stride, size) = (narrow(start)?, narrow(stride)?, narrow(size)?);
        Ok(self.core.split_strided(routine, start, stride, size)?.map(|core| Team::new(routine, &core)))
    }

    /// Lays the members out in rows of `width`, and returns this PE's row and column. Collective.
    ///
    /// # Errors
    /// As for [`split_strided`](Self::split_strided).
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let (row, column) = world.split_2d(4).unwrap();
    /// assert_eq!((row.pe(), column.pe()), (world.pe() % 4, world.pe() / 4));
    /// ```
    #[track_caller]
    pub fn split_2d(&self, width: usize) -> Result<(Team<'_>, Team<'_>)> {
        let routine: Routine = "Team::split_2d";
        let _call = instrument::enter(routine);
        let _turn = self.compare(routine, &[("width", width as u64)]);
        let (row, column) = self.core.split_2d(routine, narrow(width.min(self.n_pes()))?)?;
        Ok((Team::new(routine, &row), Team::new(routine, &column)))
    }

    /// Frees the team's resources. Collective over it.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// if let Some(first) = world.split_strided(0, 1, 1).unwrap() {
    ///     first.destroy();
    /// }
    /// ```
    #[track_caller]
    pub fn destroy(self) {
        let routine: Routine = "Team::destroy";
        let _call = instrument::enter(routine);
        drop(self.compare(routine, &[]));
        let core: *const team::Team = &*self.core;
        drop(self);
        // SAFETY: only a split gives a team by value, and this was its one handle.
        unsafe { team::destroy(routine, core) }
    }

    /// The number in `other` of this team's member `pe`, if it is in both.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let node = world.node_team();
    /// assert_eq!(node.translate(node.pe(), &world), Some(world.pe()));
    /// ```
    pub fn translate(&self, pe: usize, other: &Team) -> Option<usize> {
        self.core.translate(pe.try_into().ok()?, &other.core)
    }

    /// A new context that threads can share. Not collective.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.shared_context().n_pes(), world.n_pes());
    /// ```
    pub fn shared_context(&self) -> Context<'_, mode::Shared> {
        self.open("Team::shared_context", Options::default())
    }

    /// A new context that can move between threads. Not collective.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.serialized_context().pe(), world.pe());
    /// ```
    pub fn serialized_context(&self) -> Context<'_, mode::Serialized> {
        self.open("Team::serialized_context", Options { serialized: true, ..Options::default() })
    }

    /// A new context for this thread alone. Not collective.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.private_context().pe(), world.pe());
    /// ```
    pub fn private_context(&self) -> Context<'_, mode::Private> {
        self.open("Team::private_context", Options { private: true, ..Options::default() })
    }

    fn open<M>(&self, routine: Routine, options: Options) -> Context<'_, M> {
        Context::open(routine, self.core.members(), self.core.my_pe(), options)
    }
}

fn narrow(number: impl TryInto<i32> + Display + Copy) -> Result<i32> {
    let error =
        |_| Error::new(ErrorKind::InvalidArgument, format_args!("{number} is out of range for any team"));
    number.try_into().map_err(error)
}

impl<'w> Deref for Team<'w> {
    type Target = Context<'w>;

    #[inline]
    fn deref(&self) -> &Context<'w> {
        &self.context
    }
}

impl Debug for Team<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.context.fmt(formatter)
    }
}
