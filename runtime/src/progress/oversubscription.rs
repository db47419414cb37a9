//! Barriers among all PEs of an oversubscribed machine, with as few context switches as possible.
//!
//! Yielding helps only while a PE that shares this core has yet to arrive. After that it runs a PE that can only yield
//! back, and disturbs the round-robin order in which each PE is scheduled once per barrier. So the last PE to arrive on
//! a core spins instead.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::base::os::{machine, syscall};
use crate::job::Job;
use crate::progress::background;

/// The number of PEs if the job is oversubscribed, has at most 64 PEs, is not being profiled, and has no peer that
/// needs polling. Otherwise it is 0.
static PES: AtomicUsize = AtomicUsize::new(0);
/// The most PEs that a core has if they are spread evenly.
static PES_PER_CORE: AtomicUsize = AtomicUsize::new(0);

/// A wait that outlasts these is left to [`crate::progress::wait`], which sleeps and shows in hang reports.
const YIELDS: u32 = 8;
const SPINS: u32 = 1024;

/// The kernel is slow to balance processes that keep yielding, so the PEs move themselves if this many steps take less
/// than `QUICK_STEPS`. Slower steps contain real work, whose load only the kernel can judge.
const STEPS_BETWEEN_BALANCES: u64 = 32;
const QUICK_STEPS: Duration = Duration::from_millis(4);

pub(crate) fn configure(job: Option<&Job>) {
    let oversubscribed =
        job.filter(|job| job.oversubscribed && job.waits_plainly() && job.n_pes <= u64::BITS as usize);
    PES.store(oversubscribed.map_or(0, |job| job.n_pes), Relaxed);
    PES_PER_CORE.store(oversubscribed.map_or(0, |job| job.pes_per_core), Relaxed);
}

/// Whether a group of this many PEs is the whole of an oversubscribed job. A smaller group must not spin, since that
/// would take time from the PEs outside it.
#[inline(always)]
pub(crate) fn covers_job(pes: usize) -> bool {
    pes == PES.load(Relaxed)
}

/// Which PEs shared this PE's core in the last step.
#[derive(Default)]
pub(crate) struct CoreMap {
    /// A bit for each PE that was on another core.
    far: Cell<u64>,
    last_balance: Cell<Option<Instant>>,
}

impl CoreMap {
    /// Waits a short while for the PEs on this core, then for the rest. Says whether all have arrived.
    #[inline(always)]
    pub fn await_arrivals(&self, pes: usize, has_arrived: impl Fn(usize) -> bool) -> bool {
        let far = self.far.get();
        let near = !far & (u64::MAX >> (u64::BITS as usize - pes));
        background::is_idle()
            && all_arrive(near, &has_arrived, YIELDS, syscall::yield_core)
            && all_arrive(far, &has_arrived, SPINS, std::hint::spin_loop)
    }

    /// Records the cores on which the PEs arrived at `step`, and may move this PE, `me`, to another core.
    #[inline(always)]
    pub fn update(&self, step: u64, pes: usize, me: usize, core_of: impl Fn(usize) -> usize) {
        let own = core_of(me);
        self.far.set((0..pes).fold(0, |far, pe| far | u64::from(core_of(pe) != own) << pe));
        if step.is_multiple_of(STEPS_BETWEEN_BALANCES) {
            self.balance(pes, me, &core_of);
        }
    }

    #[cold]
    #[inline(never)]
    fn balance(&self, pes: usize, me: usize, core_of: &dyn Fn(usize) -> usize) {
        let now = Instant::now();
        let is_quick = self.last_balance.replace(Some(now)).is_some_and(|last| now - last < QUICK_STEPS);
        if is_quick && (0..me).filter(|&pe| core_of(pe) == core_of(me)).count() >= PES_PER_CORE.load(Relaxed)
        {
            let core_of_pe: Vec<usize> = (0..pes).map(core_of).collect();
            if let Some(core) = better_core(&core_of_pe, me, machine::allowed_cpus()) {
                machine::move_to(core);
            }
        }
    }
}

#[inline(always)]
fn all_arrive(mut pes: u64, has_arrived: impl Fn(usize) -> bool, mut tries: u32, pause: impl Fn()) -> bool {
    while pes != 0 {
        if has_arrived(pes.trailing_zeros() as usize) {
            pes &= pes - 1;
        } else if tries == 0 {
            return false;
        } else {
            tries -= 1;
            pause();
        }
    }
    true
}

/// Where PE `me` should go so that none of `cores` has more than its share. All PEs work out the same moves.
fn better_core(core_of_pe: &[usize], me: usize, cores: impl Iterator<Item = usize>) -> Option<usize> {
    let mut loads: BTreeMap<usize, usize> = cores.map(|core| (core, 0)).collect();
    let share =
        core_of_pe.iter().filter(|current| loads.contains_key(current)).count().div_ceil(loads.len().max(1));
    let mut surplus = Vec::new();
    for (pe, current) in core_of_pe.iter().enumerate() {
        match loads.get_mut(current) {
            Some(load) if *load == share => surplus.push(pe),
            Some(load) => *load += 1,
            None => {}
        }
    }
    let mut vacancies = loads.into_iter().flat_map(|(core, load)| std::iter::repeat_n(core, share - load));
    vacancies.nth(surplus.iter().position(|&pe| pe == me)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_moves_of_all_pes_leave_no_core_above_its_share() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let cores: Vec<usize> = (0..random.usize(1..6)).map(|index| 3 * index + 1).collect();
            let core_of_pe: Vec<usize> =
                (0..random.usize(1..40)).map(|_| *random.choice(&cores).unwrap()).collect();
            let moves: Vec<_> =
                (0..core_of_pe.len()).map(|pe| better_core(&core_of_pe, pe, cores.iter().copied())).collect();
            let after: Vec<usize> =
                moves.iter().zip(&core_of_pe).map(|(to, &from)| to.unwrap_or(from)).collect();
            let share = core_of_pe.len().div_ceil(cores.len());
            let surplus = |core_of_pe: &[usize]| -> usize {
                let load = |core| core_of_pe.iter().filter(|&current| current == core).count();
                cores.iter().map(|core| load(core).saturating_sub(share)).sum()
            };
            assert!(after.iter().all(|current| cores.contains(current)));
            assert_eq!(surplus(&after), 0, "{core_of_pe:?} became {after:?}");
            assert_eq!(
                moves.iter().flatten().count(),
                surplus(&core_of_pe),
                "needless moves from {core_of_pe:?}"
            );
        }
    }

    #[test]
    fn a_bound_pe_stays_where_it_is() {
        assert_eq!(better_core(&[0, 0, 0, 1], 2, [0].into_iter()), None);
        assert_eq!(better_core(&[0, 0, 0, 1], 2, [0, 1].into_iter()), Some(1));
    }

    #[test]
    fn a_wait_ends_when_all_have_arrived_or_its_tries_are_spent() {
        let pauses = Cell::new(0);
        let pause = || pauses.set(pauses.get() + 1);
        assert!(all_arrive(1 << 63 | 0b101, |pe| pe != 1 && pe <= 21 * pauses.get(), 8, pause));
        assert_eq!(pauses.replace(0), 3);
        assert!(!all_arrive(u64::MAX, |pe| pe != 63, 8, pause));
        assert_eq!(pauses.get(), 8);
    }
}
