//! Waiting for, and testing, values that other PEs write into this PE's memory.

use std::cell::Cell;
use std::fmt::Debug;
use std::panic::Location;

use super::{Context, Element};
use crate::base::error::Routine;
use crate::instrument::{self, Observation, ProgramEvent};
use crate::progress::wait;
use crate::symmetric::wait_until;

/// Repeats `attempt` until it gives a value. `seen` describes the memory for a hang report.
#[inline(always)]
#[track_caller]
fn wait_for<R>(routine: Routine, seen: impl Fn() -> String, mut attempt: impl FnMut() -> Option<R>) -> R {
    let mut found = None;
    wait::briefly(|| {
        found = attempt();
        found.is_some()
    });
    match found {
        Some(found) => found,
        None => wait_with_progress(routine, seen, attempt),
    }
}

/// The rest of [`wait_for`]. It takes the closures by value, so that a short wait keeps them in registers.
#[inline(never)]
#[track_caller]
fn wait_with_progress<R>(
    routine: Routine,
    seen: impl Fn() -> String,
    mut attempt: impl FnMut() -> Option<R>,
) -> R {
    let caller = Location::caller();
    let mut found = None;
    let is_found = || {
        found = attempt();
        found.is_some()
    };
    wait::until(routine, || format!("at {caller}{}", seen()), is_found);
    found.expect("the wait ends only with a value")
}

/// The indices of the cells that meet the condition.
fn meeting<E: Element>(
    cells: &[E],
    mut condition: impl FnMut(usize, E::Value) -> bool,
) -> impl Iterator<Item = usize> {
    (0..cells.len()).filter(move |&index| meets(&cells[index], |value| condition(index, value)).is_some())
}

/// The cell's value, if it meets the condition. Whatever its writer put before a fence is then visible too.
#[inline]
fn meets<E: Element>(cell: &E, condition: impl FnOnce(E::Value) -> bool) -> Option<E::Value> {
    let value = cell.read();
    std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
    condition(value).then(|| {
        wait_until::fire_triggers(cell, 1);
        instrument::saw_word("a wait", cell);
        value
    })
}

/// # Waiting and testing
///
/// These watch this PE's own cells. Where there are several, the condition also gets the index, with which
/// it can leave some out or give each a target of its own. Prefer [`Atomic`](crate::Atomic) cells: a
/// [`Slot`](crate::Slot) can be seen half written.
impl<M> Context<'_, M> {
    /// Waits until the cell meets the condition, and returns the value that did.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let arrived = world.alloc_atomic::<u32>(1).unwrap();
    /// world.add(&arrived[0], 1, 0);
    /// assert_eq!(world.wait_until(&arrived[0], |count| count >= 1), 1);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn wait_until<E: Element<Value: Debug>>(
        &self,
        cell: &E,
        mut condition: impl FnMut(E::Value) -> bool,
    ) -> E::Value {
        let seen = move || format!(", sees {:?}", cell.read());
        wait_for("wait_until", seen, move || meets(cell, &mut condition))
    }

    /// Waits until each cell has met the condition.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let ready = world.alloc_atomic::<u32>(world.n_pes()).unwrap();
    /// world.store(&ready[world.pe()], 1, 0);
    /// world.wait_all(&ready, |_, flag| flag == 1);
    /// ```
    #[track_caller]
    pub fn wait_all<E: Element>(&self, cells: &[E], mut condition: impl FnMut(usize, E::Value) -> bool) {
        let next = Cell::new(0);
        wait_for(
            "wait_all",
            || format!(", for element {}", next.get()),
            || {
                while let Some(cell) = cells.get(next.get()) {
                    meets(cell, |value| condition(next.get(), value))?;
                    next.set(next.get() + 1);
                }
                Some(())
            },
        )
    }

    /// Waits until a cell meets the condition, and returns the lowest such index; `None` if `cells` is empty.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let ready = world.alloc_atomic::<u32>(3).unwrap();
    /// world.store(&ready[2], 1, 0);
    /// assert_eq!(world.wait_any(&ready, |_, flag| flag == 1), Some(2));
    /// ```
    #[track_caller]
    pub fn wait_any<E: Element>(
        &self,
        cells: &[E],
        mut condition: impl FnMut(usize, E::Value) -> bool,
    ) -> Option<usize> {
        if cells.is_empty() {
            return None;
        }
        Some(wait_for("wait_any", String::new, || meeting(cells, &mut condition).next()))
    }

    /// Waits until a cell meets the condition, and returns every such index; none if `cells` is empty.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let steps = world.alloc_atomic::<u32>(3).unwrap();
    /// let targets = [0, 1, 0];
    /// assert_eq!(world.wait_some(&steps, |index, step| step >= targets[index]), [0, 2]);
    /// ```
    #[track_caller]
    pub fn wait_some<E: Element>(
        &self,
        cells: &[E],
        mut condition: impl FnMut(usize, E::Value) -> bool,
    ) -> Vec<usize> {
        wait_for("wait_some", String::new, || {
            let found: Vec<usize> = meeting(cells, &mut condition).collect();
            (!found.is_empty() || cells.is_empty()).then_some(found)
        })
    }

    /// Waits until `attempt` gives a value, for conditions that the other waits cannot state.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let ends = world.alloc_atomic::<u64>(2).unwrap();
    /// world.add(&ends[1], 4, 0);
    /// let queued = world.wait_for(|| Some(ends[1].get() - ends[0].get()).filter(|&queued| queued > 0));
    /// assert_eq!(queued, 4);
    /// ```
    #[inline]
    #[track_caller]
    pub fn wait_for<R>(&self, attempt: impl FnMut() -> Option<R>) -> R {
        let found = wait_for("wait_for", String::new, attempt);
        instrument::announce("wait_for", || ProgramEvent::Observed(Observation::Everything));
        found
    }

    /// Drives the runtime once without waiting, then yields the index of each cell that meets the condition.
    ///
    /// `next`, `count` and `collect` on the result are OpenSHMEM's `test_any`, `test_all` and `test_some`.
    ///
    /// ```
    /// # let world = tally::init().unwrap();
    /// let ready = world.alloc_atomic::<u32>(3).unwrap();
    /// ready[1].set(1);
    /// assert_eq!(world.test(&ready, |_, flag| flag == 1).next(), Some(1));
    /// assert!(world.test(&ready, |_, flag| flag == 1).count() < ready.len());
    /// ```
    pub fn test<E: Element>(
        &self,
        cells: &[E],
        condition: impl FnMut(usize, E::Value) -> bool,
    ) -> impl Iterator<Item = usize> {
        wait::poll();
        meeting(cells, condition)
    }
}
