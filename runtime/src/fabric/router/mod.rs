//! Routing by node, for jobs that are too large to connect every pair of PEs. `docs/scale.md` has the figures.
//!
//! A `Router` wraps the fabric's endpoint. It keeps connections, called links, to the PEs of its own row and column of
//! a `Grid`, and reaches any other PE through one relay. Only bulk transfers connect to other PEs, within a budget.

mod closing;
mod endpoint;
mod grid;
mod link;
mod plan;
#[cfg(test)]
pub(crate) mod simulation;
mod switch;
mod wire;

use std::sync::Arc;

use super::Endpoint;
use crate::base::error::Result;
use crate::base::log::{debug, warn};
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;
pub use closing::RelayDuty;
use endpoint::Router;
use plan::{Budget, Plan};

/// The endpoint to use and, if it is a router, the duty that must end before it closes.
type MaybeRouted = (Box<dyn Endpoint>, Option<Arc<RelayDuty>>);

/// Wraps `endpoint` in a router if the job needs one. Collective; all PEs decide alike.
pub fn route_if_needed(
    endpoint: Box<dyn Endpoint>,
    settings: &Settings,
    exchange: &Exchange,
) -> Result<MaybeRouted> {
    let budget = Budget::agree(&endpoint.limits(), settings, exchange)?;
    let Some(plan) = budget.and_then(|budget| Plan::choose(exchange.layout(), budget)) else {
        return Ok((endpoint, None));
    };
    let warn_once = |message: String| (exchange.pe() == 0).then(|| warn(message));
    if settings.nic_atomics {
        // An atomic in a relayed packet would run on the target's CPU, and race with those of its adapter.
        warn_once(format!(
            "{}; TALLY_ATOMICS=nic rules out relays, so connections may run out",
            plan.reason()
        ));
        return Ok((endpoint, None));
    }
    debug(format_args!("packets are relayed, because {}; {plan}", plan.reason()));
    if let Some(shortfall) = plan.shortfall() {
        warn_once(shortfall);
    }
    let router = Router::new(endpoint, &plan, exchange.pe(), exchange.token());
    let duty = router.duty();
    Ok((Box::new(router), Some(duty)))
}
