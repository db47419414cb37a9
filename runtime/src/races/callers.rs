//! Finds the line from which the program has called the library, without unwinding the stack for every call.
//!
//! Unwinding shows where on the stack each return address lies. If the same addresses lie at the same distances in a
//! later call, that came the same way.

use rustc_hash::FxHashMap;

use super::record::SiteId;
use crate::base::error::Routine;
use crate::base::symbols::{self, MOST_FRAMES};
use crate::memory;

const WORD: usize = size_of::<usize>();

/// The frames from [`Callers::site`] up to the program's.
struct Chain {
    /// Each return address, innermost first, and its distance from the anchor.
    slots: Vec<(usize, usize)>,
    site: SiteId,
}

impl Chain {
    fn leads_to(&self, anchor: *const u8) -> bool {
        // SAFETY: each return address that matches shows that the frame which holds the next one is on the stack.
        let holds = |&(address, distance)| unsafe { load(anchor, distance) } == address;
        self.slots.iter().all(holds)
    }
}

/// # Safety
/// The word lies in this thread's stack.
unsafe fn load(anchor: *const u8, distance: usize) -> usize {
    // SAFETY: passed on from our caller.
    unsafe { memory::load(std::ptr::with_exposed_provenance(anchor.addr() + distance)) }
}

/// One thread's known calls.
#[derive(Default)]
pub(super) struct Callers {
    /// By the address of the routine's name, with the latest first.
    chains: FxHashMap<usize, Vec<Chain>>,
    /// For stacks on which a return address is not stored as it is, as with pointer authentication.
    unchained: FxHashMap<(usize, Vec<usize>), SiteId>,
}

impl Callers {
    /// `define` makes a site from the description of a line.
    #[inline(never)]
    pub fn site(&mut self, routine: Routine, define: &mut dyn FnMut(&str) -> SiteId) -> SiteId {
        let anchor = 0usize;
        let anchor = std::hint::black_box(&raw const anchor).cast::<u8>();
        let chains = self.chains.entry(routine.as_ptr().addr()).or_default();
        let site = match chains.iter().position(|chain| chain.leads_to(anchor)) {
            Some(position) => {
                chains[..=position].rotate_right(1);
                chains[0].site
            }
            None => self.learn(routine, anchor, define),
        };
        // This keeps the anchor's frame on the stack while `learn` runs.
        std::hint::black_box(anchor);
        site
    }

    #[cold]
    fn learn(
        &mut self,
        routine: Routine,
        anchor: *const u8,
        define: &mut dyn FnMut(&str) -> SiteId,
    ) -> SiteId {
        let (mut addresses, mut distances, mut bottom) = (Vec::new(), Vec::new(), 0);
        backtrace::trace(|frame| {
            // A function's return address lies between its own stack pointer and its caller's.
            if let Some(top) = frame.sp().addr().checked_sub(anchor.addr() + 1) {
                let address = frame.ip().addr();
                // SAFETY: the words lie in a live frame of this thread.
                let is_slot = |&distance: &usize| unsafe { load(anchor, distance) } == address;
                distances.push((bottom..top).step_by(WORD).rev().find(is_slot));
                addresses.push(address);
                bottom = top + 1;
            }
            addresses.len() < MOST_FRAMES
        });
        let key = (routine.as_ptr().addr(), addresses);
        if let Some(&site) = self.unchained.get(&key) {
            return site;
        }
        let Some(caller) = symbols::caller(&key.1) else { return define("an unknown line") };
        let site = define(&symbols::describe_code(key.1[caller.depth]));
        let slots = key.1.iter().zip(distances).map(|(&address, distance)| Some((address, distance?)));
        match slots.take(caller.depth + 1).collect() {
            Some(slots) => self.chains.entry(key.0).or_default().push(Chain { slots, site }),
            None => _ = self.unchained.insert(key, site),
        }
        site
    }
}
