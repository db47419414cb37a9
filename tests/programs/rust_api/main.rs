//! Programs over the safe Rust API: `rust_api working` runs every correct one, `rust_api NAME` a wrong one,
//! an outage or a panic.
#![deny(unsafe_code)]

mod aligned;
mod collectives;
mod counters;
mod devices;
mod environment;
mod events;
mod graphs;
mod mailboxes;
mod mistakes;
mod outages;
mod panics;
mod transfers;

use tally::World;

type Program = fn(&World) -> tally::Result<()>;

const WORKING: &[(&str, Program)] = &[
    ("structs", transfers::structs),
    ("empty_literals", transfers::empty_literals),
    ("windows", transfers::windows),
    ("strided", transfers::strided),
    ("atomics", transfers::atomics),
    ("waits", transfers::waits),
    ("locks", transfers::locks),
    ("phases", transfers::phases),
    ("leaked_contexts", transfers::leaked_contexts),
    ("distributed", transfers::distributed),
    ("graph_atomics", graphs::atomics),
    ("halves", graphs::halves),
    ("atomic_arrays", graphs::atomic_arrays),
    ("distributed_phases", graphs::distributed),
    ("loans", graphs::loans),
    ("workers", transfers::workers),
    ("bound", counters::bound),
    ("chained_triggers", counters::chained_triggers),
    ("triggers_while_asleep", counters::triggers_while_asleep),
    ("futures", counters::futures),
    ("leaked_future", counters::leaked_future),
    ("many_pending", counters::many_pending),
    ("teams", collectives::teams),
    ("racing_threads", collectives::racing_threads),
    ("non_blocking", collectives::non_blocking),
    ("mailbox_threads", mailboxes::threads_and_phases),
    ("mailbox_team", mailboxes::on_a_team),
    ("together", mailboxes::together),
    ("registered", collectives::registered),
    ("extremes", collectives::extremes),
    ("heap", collectives::heap),
];

fn main() -> tally::Result<()> {
    let scenario = std::env::args().nth(1).expect("a scenario");
    if scenario == "exit_from_thread" {
        let exit = || tally::init().map(World::finalize).map(|()| std::process::exit(0));
        return std::thread::spawn(exit).join().unwrap();
    }
    if scenario == "environment" {
        return environment::read_during_init();
    }
    if scenario == "counter_events" {
        return events::of_counters();
    }
    if let Some(scenario) = scenario.strip_prefix("device_") {
        return devices::run(scenario);
    }
    let world = tally::init()?;
    if let Some(scenario) = scenario.strip_prefix("panic_") {
        return panics::run(scenario, world);
    }
    match (scenario.as_str(), scenario.strip_prefix("lost_")) {
        ("working", _) => return work(world),
        ("aligned", _) => aligned::all(&world)?,
        ("team_mailboxes", _) => mailboxes::on_a_team(&world)?,
        ("reduce_pages", _) => aligned::reduce_pages(&world),
        ("slow_drop", _) => outages::slow_drop(&world)?,
        (_, Some(call)) => outages::lose(call, &world)?,
        (mistake, None) => mistakes::make(mistake, &world)?,
    }
    world.finalize();
    Ok(())
}

fn work(world: World) -> tally::Result<()> {
    assert_eq!(tally::init().unwrap_err().kind(), tally::ErrorKind::InvalidArgument);
    for (name, program) in WORKING {
        program(&world)?;
        world.barrier();
        if world.pe() == 0 {
            println!("{name}: ok");
        }
    }
    outlive(world)
}

/// Handles that go out of scope after finalize, and even during the next job, touch neither job.
fn outlive(world: World) -> tally::Result<()> {
    let (old_data, old_context, _old_counter) =
        (world.alloc::<u64>(1)?, world.private_context(), world.counter());
    let _old_teams = world.split_2d(2)?;
    old_context.put_value(&old_data[0], 1, next(&world));
    world.finalize();

    let world = tally::init()?;
    let (data, context) = (world.alloc::<usize>(1)?, world.private_context());
    assert_eq!(data[0].get(), 0);
    world.sync();
    context.put_value(&data[0], world.pe(), next(&world));
    context.quiet();
    world.sync();
    assert_eq!(data[0].get(), previous(&world));
    world.finalize();
    Ok(())
}

fn next(world: &World) -> usize {
    (world.pe() + 1) % world.n_pes()
}

fn previous(world: &World) -> usize {
    (world.pe() + world.n_pes() - 1) % world.n_pes()
}

fn values<T: tally::Pod>(slots: &[tally::Slot<T>]) -> Vec<T> {
    slots.iter().map(tally::Slot::get).collect()
}
