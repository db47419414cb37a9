//! Starting and ending the runtime, and what is known of the whole job.

use std::fmt::{self, Debug};
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::outstanding::Outstanding;
use super::{Context, Counter, Team, context};
use crate::base::bias::Hold;
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::language::Language;
use crate::base::settings::DeviceKind;
use crate::lifecycle::panics;
use crate::lifecycle::{self, ThreadLevel};
use crate::symmetric::heap;
use crate::{bootstrap, device, instrument, job, team};

/// The running job, as one PE sees it. It dereferences to the [`Team`] of all PEs, and that to a [`Context`].
///
/// Everything else borrows from it, so nothing can be used after [`finalize`](Self::finalize).
/// Where a `'static` borrow is needed, keep it in a `LazyLock` and exit without finalizing:
/// ```
/// static WORLD: std::sync::LazyLock<tally::World> = std::sync::LazyLock::new(|| tally::init().unwrap());
/// let data = WORLD.alloc::<u8>(1).unwrap();
/// std::thread::spawn(move || data[0].set(1)).join().unwrap();
/// WORLD.barrier();
/// ```
#[must_use = "dropping the world does not finalize it"]
pub struct World {
    all: Team<'static>,
    node: Team<'static>,
    /// A private team of all PEs. It runs nothing but comparisons, so a user's collective cannot imitate agreement on it.
    agreement_team: Arc<team::Team>,
    /// This must be the last field, so that the others are dropped before it ends the runtime.
    unwinding: Unwinding,
}

/// Handles a panic that drops the world outside `finalize`: it finalizes a job of one PE, and abandons a larger one.
struct Unwinding {
    n_pes: usize,
    is_finalizing: bool,
}

impl Drop for Unwinding {
    fn drop(&mut self) {
        if self.is_finalizing || !thread::panicking() || bootstrap::is_forked_child() {
            return;
        }
        if self.n_pes > 1 {
            return panics::abandon();
        }
        // With no other PE to wait for, the runtime can end here, and the next test can start it again.
        context::close_all();
        release("World::drop");
    }
}

/// Ends the runtime, once every handle and context is gone.
fn release(routine: Routine) {
    lifecycle::finalize(routine);
    IS_CLAIMED.store(false, Ordering::Release);
}

/// Set from `init` to `finalize`. A second `World` would have its own lock and digest for the same team, so two
/// threads could be in that team's collectives at once.
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);

/// Joins the job; a program started with no launcher is a job of one PE. Collective.
///
/// A panic unwinds as usual, and can be caught. It ends the job if it ends the process or leaves other PEs waiting. In
/// a job of one PE, a panic that drops the `World` finalizes it. For tests, see [`TestJob`](crate::TestJob).
///
/// # Errors
/// If a setting is malformed, the job or its network cannot be formed, or this process has a `World` already.
///
/// ```
/// let world = tally::init()?;
/// println!("PE {} of {}", world.pe(), world.n_pes());
/// world.finalize();
/// # Ok::<(), tally::Error>(())
/// ```
pub fn init() -> Result<World> {
    claim("tally::init", |_| {})
}

/// The kind of device that [`init_with_device`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accelerator {
    /// The kind that `TALLY_ACCELERATOR` names, or else the first whose driver works.
    Any,
    /// An NVIDIA GPU: the one that is current on this thread, or else one near this PE's cores.
    Cuda,
    /// An AWS Neuron device.
    Neuron,
}

/// Like [`init`], but each PE takes its device before the network starts, so that adapters are chosen and opened for the
/// device's memory. Collective.
///
/// # Errors
/// As for [`init`]; and on all PEs if any has no such device. Then no job is running, and [`init`] can start one.
///
/// ```
/// let world = tally::init_with_device(tally::Accelerator::Any).or_else(|cause| {
///     eprintln!("staying on the host: {cause}");
///     tally::init()
/// })?;
/// world.finalize();
/// # Ok::<(), tally::Error>(())
/// ```
pub fn init_with_device(accelerator: Accelerator) -> Result<World> {
    let routine = "tally::init_with_device";
    let world = claim(routine, |config| {
        config.expects_device = true;
        match accelerator {
            Accelerator::Any => {}
            Accelerator::Cuda => config.settings.accelerator = Some(DeviceKind::Cuda),
            Accelerator::Neuron => config.settings.accelerator = Some(DeviceKind::Neuron),
        }
    })?;
    match device::open(routine) {
        Ok(()) => Ok(world),
        Err(cause) => {
            world.finalize();
            Err(cause)
        }
    }
}

pub(super) fn claim(routine: Routine, configure: impl FnOnce(&mut job::JobConfig)) -> Result<World> {
    if IS_CLAIMED.swap(true, Ordering::Acquire) {
        let cause = format_args!(
            "{routine}: this process has a World already; share it, finalize it first, \
             or give each test a job of its own with tally::TestJob"
        );
        return Err(Error::new(ErrorKind::InvalidArgument, cause));
    }
    World::start(routine, configure).inspect_err(|_| IS_CLAIMED.store(false, Ordering::Release))
}

impl World {
    fn start(routine: Routine, configure: impl FnOnce(&mut job::JobConfig)) -> Result<Self> {
        let mut config = job::JobConfig::from_environment(Language::Rust)?;
        configure(&mut config);
        lifecycle::init(routine, ThreadLevel::Multiple, config)?;
        let all = team::world(routine);
        let agreement_team = all
            .split_strided(routine, 0, 1, all.n_pes() as i32)
            .inspect_err(|_| lifecycle::finalize(routine))?;
        panics::watch(job::current(routine));
        Ok(Self {
            all: Team::with_context(all, Context::of_world(all.my_pe(), all.n_pes())),
            node: Team::new(routine, team::shared(routine)),
            agreement_team: agreement_team.expect("every PE is in a split of all PEs"),
            unwinding: Unwinding { n_pes: all.n_pes(), is_finalizing: false },
        })
    }

    /// Takes the world team's turn, and ends the job unless all PEs have called `routine` with these values.
    #[track_caller]
    pub(super) fn agree(&self, routine: Routine, values: &[(&'static str, u64)]) -> Hold<'_> {
        // Compare on the world team to detect mismatched calls, then on a private team, where a user's collective
        // cannot imitate agreement.
        let turn = self.all.compare_call(routine, values);
        self.all.confirm_on(&self.agreement_team, routine, values);
        turn
    }

    /// Like `agree`, and also waits until no PE has an operation in flight on these addresses.
    ///
    /// The caller must have given up its cells at those addresses, so that it cannot start a new one.
    #[track_caller]
    pub(super) fn drain(
        &self,
        routine: Routine,
        addresses: &Range<usize>,
        values: &[(&'static str, u64)],
    ) -> Hold<'_> {
        let turn = self.all.compare(routine, values);
        Outstanding::finish(routine, addresses);
        // A leaked future may still be polling a signal word at these addresses.
        crate::context::quiet_and_retire(routine, addresses.clone());
        self.all.confirm_on(&self.agreement_team, routine, values);
        turn
    }

    /// Completes all operations, waits for all PEs, and frees the heap, the teams and the network.
    /// Collective. [`init`] may be called again afterwards.
    ///
    /// ```
    /// tally::init().unwrap().finalize();
    /// tally::init().unwrap().finalize();
    /// ```
    #[track_caller]
    pub fn finalize(mut self) {
        self.unwinding.is_finalizing = true;
        let routine = "World::finalize";
        let call = instrument::enter(routine);
        drop(self.drain(routine, &(0..usize::MAX), &[]));
        context::close_all();
        let agreement_team = Arc::as_ptr(&self.agreement_team);
        drop(self);
        // SAFETY: all PEs are here, and the one handle is gone.
        unsafe { team::destroy(routine, agreement_team) };
        drop(call);
        release(routine);
    }

    /// Ends every PE of the job with this exit status. Not collective.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// world.exit_all(0);
    /// ```
    pub fn exit_all(&self, status: i32) -> ! {
        lifecycle::global_exit(status)
    }

    /// A new counter at zero. Not collective.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.counter().read(), 0);
    /// ```
    pub fn counter(&self) -> Counter<'_> {
        Counter::of_program()
    }

    /// The team of the PEs that share memory with this one.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let is_leader = world.node_team().pe() == 0;
    /// # assert!(is_leader);
    /// ```
    pub fn node_team(&self) -> &Team<'_> {
        &self.node
    }

    /// The number of nodes in the job.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert!(world.n_nodes() <= world.n_pes());
    /// ```
    pub fn n_nodes(&self) -> usize {
        job::current("World::n_nodes").layout().n_nodes()
    }

    /// The node of `pe`. Nodes are numbered from 0, in the order of their lowest PEs.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert_eq!(world.node_of(0), 0);
    /// ```
    #[track_caller]
    pub fn node_of(&self, pe: usize) -> usize {
        let routine = "World::node_of";
        self.member(routine, pe);
        job::current(routine).layout().node_of(pe)
    }

    /// The bytes of this PE's symmetric heap that are allocated.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let data = world.alloc::<u64>(1000).unwrap();
    /// assert!(world.heap_used() >= 8000);
    /// ```
    pub fn heap_used(&self) -> usize {
        heap::used("World::heap_used")
    }

    /// The bytes by which this PE's symmetric heap may still grow, if the node has the memory.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// assert!(world.alloc::<u8>(world.heap_available() + 1).is_err());
    /// ```
    pub fn heap_available(&self) -> usize {
        heap::available("World::heap_available")
    }
}

impl Deref for World {
    /// The team is only ever borrowed, and whatever is made from it takes the borrow's lifetime, never `'static`.
    type Target = Team<'static>;

    #[inline(always)]
    fn deref(&self) -> &Team<'static> {
        // With this, `world.put(..)` compiles to the default context's fast path alone, as `shmem_putmem` does.
        // SAFETY: `start` gives this team the default context, and nothing replaces it.
        unsafe { std::hint::assert_unchecked(self.all.is_default()) };
        &self.all
    }
}

impl Debug for World {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.all.fmt(formatter)
    }
}
