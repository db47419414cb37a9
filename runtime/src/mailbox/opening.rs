//! Making a mailbox and ending it.
//!
//! Each member takes a region of its own control segment, wherever it has room, and the members then tell each other
//! where. So a mailbox on any team needs no call on the heap.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::definition::{CACHE_PLACES, Handler, Mailbox, State};
use super::link::Region;
use super::routes::Routes;
use super::sizes::{self, MAX_ITEM_BYTES, Sizes};
use super::station::{FIRST_THREAD, Station};
use super::{dispatcher, finishing};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::base::log::debug;
use crate::collective::{self, Reduction, Team};
use crate::context::{self, Context};
use crate::fatal::fatal;
use crate::memory::Allocator;
use crate::{instrument, team};

/// Regions start at multiples of this, so that 16 bits say where.
const UNIT: usize = 8 << 10;
const NO_ROOM: u16 = u16::MAX;

/// Makes a mailbox for items of `item_bytes`. Collective over `team`, and it fails on all members or on none.
///
/// # Safety
/// Any thread may run `handler`, one at a time, until the mailbox has been destroyed or the job has ended.
pub unsafe fn create(
    routine: Routine,
    team: &Team,
    item_bytes: usize,
    handler: Handler,
) -> Result<Arc<Mailbox>> {
    static MADE: AtomicU64 = AtomicU64::new(0);
    let _call = instrument::enter(routine);
    let (routes, sizes) = plan(routine, team, item_bytes)?;
    let mut hasher = DefaultHasher::new();
    team.state.calls().hash(&mut hasher);
    let offsets = place(routine, team, &sizes)?;

    let (job, routes, offset) = (team.job, Arc::new(routes), usize::from(offsets[team.my_pe()]) * UNIT);
    let region_of = |member: usize| {
        let symmetric = job.memory.mailbox_space().0.wrapping_add(usize::from(offsets[member]) * UNIT);
        let mapped = job.mapped(symmetric, team.members().world_pe(member));
        Region { start: mapped.unwrap_or(symmetric), is_mapped: mapped.is_some() }
    };
    let context = Context::for_runtime(routine, team.members().clone());
    // SAFETY: every member has zeroed a region of these sizes, and keeps it until all have stopped using it.
    let station = unsafe { Station::new(context, sizes, routes.clone(), region_of) };
    let number = MADE.fetch_add(1, Relaxed) + 1;
    let form = if sizes.is_routed() { "routed" } else { "direct" };
    let (links, slots, buffer) = (station.links.len(), sizes.slots, sizes.buffer);
    debug(format_args!(
        "mailbox {number} is {form}: {links} links, each with {slots} slots of {buffer} bytes"
    ));

    let lanes = station.lanes(FIRST_THREAD).as_ptr();
    let (owner, threads, handled, counter, feeds, first_link, idle_position) = Default::default();
    let dispatcher = dispatcher::lock();
    let is_free =
        |place: &usize| dispatcher.mailboxes.borrow().iter().all(|other| other.cache_place != *place);
    let mailbox = Arc::new(Mailbox {
        owner,
        lanes,
        n_pes: team.n_pes() as u32,
        first_thread: 0.into(),
        number,
        identity: hasher.finish(),
        cache_place: (0..CACHE_PLACES).find(is_free).unwrap_or(number as usize % CACHE_PLACES),
        generation: context::generation(),
        sizes,
        routes,
        stamps: (0..if instrument::detects_races() { team.n_pes() } else { 0 }).map(|_| 0.into()).collect(),
        team,
        _team_owner: team::retain(routine, team),
        state: Some(State {
            station,
            offset,
            threads,
            handled,
            counter,
            feeds,
            batch_limit: dispatcher::FIRST_BATCH_LIMIT,
            first_link,
            idle_position,
        })
        .into(),
        handler: Some(handler).into(),
    });
    dispatcher.add(mailbox.clone());
    Ok(mailbox)
}

/// Ends the job unless all members ask for the same mailbox, and chooses its form.
fn plan(routine: Routine, team: &Team, item_bytes: usize) -> Result<(Routes, Sizes)> {
    let (job, members) = (team.job, team.n_pes());
    let is_routed = job
        .settings
        .mailbox_routing
        .unwrap_or(!sizes::affords_direct_links(members, item_bytes.min(MAX_ITEM_BYTES)));
    collective::agree(routine, team, &[("item bytes", item_bytes as u64), ("routing", is_routed.into())])
        .unwrap_or_else(|mismatch| fatal(routine, mismatch));
    if !(1..=MAX_ITEM_BYTES).contains(&item_bytes) {
        let cause = format_args!("items have {item_bytes} bytes; a mailbox takes 1 to {MAX_ITEM_BYTES}");
        return Err(Error::new(ErrorKind::InvalidArgument, cause));
    }
    let world_pe = |member| team.members().world_pe(member);
    let routes = match is_routed {
        true => Routes::through_nodes(team.my_pe(), members, |member| job.layout().node_of(world_pe(member))),
        false => Routes::direct(team.my_pe(), members),
    };
    let is_all_mapped = (0..members).all(|member| job.mapping.maps(world_pe(member)));
    let sizes = Sizes::new(item_bytes, is_routed, routes.most_links, is_all_mapped);
    Ok((routes, sizes))
}

/// Takes a region on every member, or on none. Returns their offsets, in units.
fn place(routine: Routine, team: &Team, sizes: &Sizes) -> Result<Vec<u16>> {
    let (start, bytes) = team.job.memory.mailbox_space();
    let allocator = || Allocator::new(bytes.min(usize::from(NO_ROOM) * UNIT), UNIT);
    let offset = dispatcher::lock()
        .space
        .borrow_mut()
        .get_or_insert_with(allocator)
        .allocate(sizes.region_bytes(), UNIT);
    // SAFETY: the region is this mailbox's, and no other member knows of it yet.
    offset.inspect(|&offset| unsafe { start.add(offset).write_bytes(0, sizes.control_bytes()) });
    let mut offsets = vec![0; team.n_pes()];
    offsets[team.my_pe()] = offset.map_or(NO_ROOM, |offset| (offset / UNIT) as u16);
    // SAFETY: the vector has that many elements, of the reduction's type.
    unsafe {
        collective::reduce_private(
            routine,
            team,
            offsets.as_mut_ptr().cast(),
            offsets.len(),
            Reduction::max::<u16>(),
        )
    };

    let is_full =
        |&offset: &u16| offset == NO_ROOM || usize::from(offset) * UNIT + sizes.region_bytes() > bytes;
    let Some(member) = offsets.iter().position(is_full) else { return Ok(offsets) };
    free(offset);
    let cause = format!(
        "PE {} has no room for a mailbox of {} KiB in its {} KiB for mailboxes; destroy those that are not needed",
        team.members().world_pe(member),
        sizes.region_bytes() >> 10,
        bytes >> 10
    );
    Err(Error::new(ErrorKind::Resource, cause))
}

fn free(offset: Option<usize>) {
    if let Some((space, offset)) = dispatcher::lock().space.borrow_mut().as_mut().zip(offset) {
        space.free(offset);
    }
}

/// Finishes a mailbox and frees its memory. Collective over its team. After finalize there is nothing left to do.
pub fn destroy(routine: Routine, mailbox: &Mailbox) {
    if mailbox.generation != context::generation() {
        return;
    }
    let _call = instrument::enter(routine);
    finishing::finish(routine, &[mailbox], &[]);
    destroy_finished(routine, mailbox);
}

/// The rest of [`destroy`], for a mailbox that has been finished and not used since.
pub(crate) fn destroy_finished(routine: Routine, mailbox: &Mailbox) {
    let offset = abandon(mailbox);
    // Until every member's last credits have arrived, the region must not serve another mailbox.
    collective::sync(routine, mailbox.team());
    free(offset);
}

/// Ends a mailbox on this PE alone, and returns the offset of its region, which the other members may still write.
pub(crate) fn abandon(mailbox: &Mailbox) -> Option<usize> {
    dispatcher::lock().remove(mailbox)
}
