//! Runs one scenario of the tests of collectives, teams, locks and the heap. A failed assertion fails the job.

mod calls;
mod events;
mod locks;
mod memory;
mod misuse;
#[expect(dead_code, reason = "the rules are for the test that launches this")]
#[path = "../../../runtime/src/collective/simulation/model.rs"]
mod model;
#[path = "../placement.rs"]
mod placement;
mod teams;

use tally::raw::lifecycle::{self, ThreadLevel};
use tally::raw::team::{self, Team};
use tally::raw::{bootstrap, heap};

const R: &str = "scenario";

fn world() -> &'static Team {
    team::world(R)
}

/// A zeroed symmetric array that lasts until finalize.
fn array<T>(count: usize) -> *mut T {
    let block = heap::allocate_zeroed(R, count, size_of::<T>());
    assert!(!block.is_null());
    block.cast()
}

fn main() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        bootstrap::abort(101)
    }));
    if std::env::args().any(|scenario| scenario == "events") {
        events::subscribe();
    }
    if let Err(error) = lifecycle::init(R, ThreadLevel::Multiple, placement::config()) {
        tally::raw::fatal::fatal(R, error);
    }
    for scenario in std::env::args().skip(1) {
        match scenario.split_once('=').unwrap_or((&scenario, "")) {
            ("model", seed) => calls::match_the_model(seed.parse().unwrap()),
            ("background", _) => calls::in_the_background(),
            ("barriers", count) => calls::barriers(count.parse().unwrap()),
            ("short-scratch", _) => calls::with_scratch_short_on_some(),
            ("long-calls-on-sets", _) => calls::long_calls_on_many_sets(),
            ("odd-buffers", _) => calls::buffers_that_only_seem_wrong(),
            ("agree", _) => calls::agree(),
            ("agree-with-a-sync", _) => calls::agree_with_a_sync(),
            ("splits", _) => teams::splits(),
            ("many-teams", _) => teams::run_out(),
            ("many-sets", _) => teams::more_sets_than_are_kept(),
            ("threads", _) => teams::threads(),
            ("heap", _) => memory::blocks(),
            ("capped-heap", _) => memory::capped(),
            ("huge-heap", _) => memory::more_than_the_node_has(),
            ("huge-alignment", _) => memory::aligned_too_strictly(),
            ("locks", _) => locks::exclude_and_queue(),
            ("events", _) => events::match_the_calls(),
            ("misuse", name) => misuse::commit(name),
            _ => panic!("no scenario {scenario}"),
        }
    }
    lifecycle::finalize(R);
}
