//! Finds the moment at which every item has been handled.
//!
//! The members sum the items that they have sent and handled, in *waves*. In every second wave no handler runs, from a
//! member's count to the wave's end. All counts then hold at one moment, so equal sums prove that no item is left. That
//! wave also keeps a member from handling what another sends after it has returned.

use std::hash::BuildHasher;
use std::ptr;

use rustc_hash::FxBuildHasher;

use super::definition::Mailbox;
use super::dispatcher;
use crate::base::error::Routine;
use crate::collective::{ActiveCollective, CallSummary, ReduceOp, Reduction, Team};
use crate::context::{self, Context};
use crate::fatal::fatal;
use crate::instrument::{self, ProgramEvent};
use crate::progress::{mailbox_hook, wait};

#[derive(Clone, Copy)]
#[repr(C)]
struct Counts {
    /// The items sent, less those handled.
    unhandled: u64,
    /// It sums to zero if each mailbox of a narrower team is named by all members of that, or by none.
    balance: u64,
    /// The lowest and the highest of the numbers by which the members name this wave and its mailboxes.
    signatures: [u64; 2],
}

impl ReduceOp for Counts {
    type Element = Self;
    const NAME: &'static str = "mailbox counts";

    fn apply(left: Self, right: Self) -> Self {
        let [[left_low, left_high], [right_low, right_high]] = [left.signatures, right.signatures];
        Self {
            unhandled: left.unhandled.wrapping_add(right.unhandled),
            balance: left.balance.wrapping_add(right.balance),
            signatures: [left_low.min(right_low), left_high.max(right_high)],
        }
    }
}

/// Returns when all items of these mailboxes have been handled on every member, including those that handlers have sent.
/// The operations of the default context and of `contexts` are then complete too. Collective over the largest of the
/// mailboxes' teams.
pub fn finish(routine: Routine, mailboxes: &[&Mailbox], contexts: &[&Context]) {
    let _call = instrument::enter(routine);
    mailbox_hook::forbid_in_handler(routine);
    let Some(team) = widest_team(routine, mailboxes) else { return };
    let own_mailboxes = mailboxes.iter().filter(|mailbox| ptr::eq(mailbox.team(), team));
    let signature = own_mailboxes.fold(0u64, |sum, mailbox| sum.wrapping_add(mailbox.identity));
    let balance = mailboxes.iter().fold(0u64, |sum, mailbox| sum.wrapping_add(share_of_balance(mailbox)));
    loop {
        settle(routine, mailboxes);
        dispatcher::handling_in_waits(|| wave(routine, team, [signature, balance], 0));
        dispatcher::serve(true);

        let dispatcher = dispatcher::lock();
        dispatcher.freezes.update(|count| count + 1);
        let unhandled = send_all(routine, mailboxes);
        drop(dispatcher);
        // Another thread may have run handlers, and the wave must pass on what those did.
        instrument::announce(routine, || ProgramEvent::Acquire(dispatcher::own_mailboxes()));
        context::default_context().quiet(routine);
        contexts.iter().for_each(|context| context.quiet(routine));
        let unhandled =
            dispatcher::handling_in_waits(|| wave(routine, team, [!signature, balance], unhandled));
        dispatcher::lock().freezes.update(|count| count - 1);
        if unhandled == 0 {
            return;
        }
    }
}

/// The first member's share cancels those of all the others.
fn share_of_balance(mailbox: &Mailbox) -> u64 {
    let weight = if mailbox.routes.me == 0 { 1 - mailbox.n_pes() as i64 } else { 1 };
    FxBuildHasher
        .hash_one((mailbox.identity, mailbox.n_pes, mailbox.team().members().world_pe(0)))
        .wrapping_mul(weight as u64)
}

/// Serves until this PE has nothing to do.
fn settle(routine: Routine, mailboxes: &[&Mailbox]) {
    // While another thread counts, no handler can run. Going on regardless could starve both threads.
    let is_thawed = || dispatcher::lock().freezes.get() == 0;
    dispatcher::serve_until(routine, || "for another thread to count its mailboxes' items".into(), is_thawed);
    let handled = || {
        let _dispatcher = dispatcher::lock();
        send_all(routine, mailboxes);
        mailboxes.iter().map(|mailbox| mailbox.state(routine).handled).sum::<u64>()
    };
    // Only these mailboxes count, because others may be busy for ever.
    let mut before = handled();
    loop {
        dispatcher::serve(true);
        if std::mem::replace(&mut before, handled()) == before {
            return wait::step_once();
        }
    }
}

/// Sends the partly filled buffers, and returns this PE's part of [`Counts::unhandled`]. The caller holds the dispatcher.
fn send_all(routine: Routine, mailboxes: &[&Mailbox]) -> u64 {
    mailboxes.iter().fold(0, |sum, mailbox| {
        let mut state = mailbox.state(routine);
        let own = state.own_sender();
        state.station.send_partial(own, true);
        sum.wrapping_add(state.station.sent()).wrapping_sub(state.handled)
    })
}

fn wave(routine: Routine, team: &Team, [signature, balance]: [u64; 2], unhandled: u64) -> u64 {
    let active = ActiveCollective::begin(routine, team, || CallSummary::new([]));
    let signatures = [signature.wrapping_add(team.state.calls()); 2];
    // SAFETY: the reduction is of this type, for which any bytes are valid.
    let all =
        unsafe { active.reduce_value(Counts { unhandled, balance, signatures }, Reduction::of::<Counts>()) };
    if all.signatures != signatures || all.balance != 0 {
        let remedy = "all members must finish the same mailboxes, in the same order among their collectives";
        fatal(
            routine,
            format_args!("another member names other mailboxes, or is in a different collective; {remedy}"),
        );
    }
    all.unhandled
}

/// The first of the mailboxes' teams that has all members of the others.
fn widest_team<'a>(routine: Routine, mailboxes: &[&'a Mailbox]) -> Option<&'a Team> {
    let _dispatcher = dispatcher::lock();
    let teams = mailboxes.iter().map(|mailbox| {
        drop(mailbox.state(routine));
        if mailbox.team().is_destroyed() {
            fatal(routine, "the mailbox's team has been destroyed; destroy a mailbox before its team");
        }
        mailbox.team()
    });
    let widest = teams.clone().min_by_key(|team| usize::MAX - team.n_pes())?;
    for team in teams.filter(|&team| !ptr::eq(team, widest)) {
        if (0..team.n_pes()).any(|member| team.translate(member as i32, widest).is_none()) {
            fatal(
                routine,
                "none of the mailboxes' teams has all members of the others; add a mailbox on a team that has",
            );
        }
    }
    Some(widest)
}
