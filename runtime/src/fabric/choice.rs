//! Starts the best fabric that works on every PE. After each step the PEs exchange its outcome, so that
//! they all go on, fall back or fail together.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::os::unix::fs::MetadataExt;

use super::Endpoint;
use super::ofi::ProviderDefaults;
use super::survey::Survey;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log;
use crate::base::os::{descriptors, limits, machine};
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;

/// Opens the fabric between nodes. Collective; an error on any PE is an error on all.
pub fn open(settings: &Settings, exchange: &Exchange) -> Result<Box<dyn Endpoint>> {
    descriptors::make_room(limits::LIBRARY_DESCRIPTORS);
    let hosts = exchange.all_gather(network_identity().as_bytes())?;
    let one_host = hosts.iter().all(|host| *host == hosts[0]);
    let _defaults = ProviderDefaults::between_nodes(settings, exchange.n_pes(), exchange.token());
    let survey = Survey::between_nodes(settings, exchange.layout().local_rank(exchange.pe()), one_host);
    start(exchange, survey, exchange.n_pes(), |_| true)
}

/// Opens libfabric's shm provider among the PEs of each node. Collective over the whole job.
pub fn open_local(settings: &Settings, exchange: &Exchange) -> Result<Box<dyn Endpoint>> {
    descriptors::make_room(limits::LIBRARY_DESCRIPTORS);
    let layout = exchange.layout();
    let node = layout.node_of(exchange.pe());
    // libfabric reads its environment once, whichever fabric is opened first.
    let _defaults = ProviderDefaults::set(exchange.n_pes(), exchange.token());
    let local_pes = layout.members(node).len();
    let survey = Survey::within_node(settings, local_pes, layout.local_rank(exchange.pe()));
    start(exchange, Ok(survey), local_pes, |pe| layout.node_of(pe) == node)
}

/// A text that is equal for exactly those processes that share a loopback interface.
fn network_identity() -> String {
    let namespace = fs::metadata("/proc/self/ns/net").map_or(0, |file| file.ino());
    format!("{}{namespace}{:?}", machine::boot_id(), rustix::system::uname().nodename())
}

/// Tries the fabrics that all PEs have, in PE 0's order. The endpoint reaches the `n_served` PEs that `serves` accepts.
fn start(
    exchange: &Exchange,
    survey: Result<Survey>,
    n_served: usize,
    serves: impl Fn(usize) -> bool,
) -> Result<Box<dyn Endpoint>> {
    let offer = survey.as_ref().map_err(Error::clone).and_then(|survey| match survey.usable_fabrics() {
        fabrics if fabrics.is_empty() => Err(start_error(format_args!("no fabric is usable:{survey}"))),
        fabrics => Ok(fabrics.join("\n").into_bytes()),
    });
    let offers = share(exchange, offer)??;
    let mut survey = survey?;
    let offers: Vec<String> =
        offers.iter().map(|offer| String::from_utf8_lossy(offer).into_owned()).collect();
    // Each fabric that some PE would have preferred, with the reason that it is not used.
    let mut setbacks = Vec::new();
    if survey.falls_short() {
        let advice = "`oshinfo` says why, and TALLY_FABRIC=tcp accepts it";
        setbacks.push(format!("no RDMA device of this node is usable ({advice})"));
    }
    let favourites = offers.iter().filter_map(|offer| offer.lines().next());
    let lacked_by_first: BTreeSet<&str> = favourites.filter(|name| !has(&offers[0], name)).collect();
    for fabric in lacked_by_first.into_iter().chain(offers[0].lines()) {
        let attempt = match offers.iter().position(|offer| !has(offer, fabric)) {
            Some(pe) => Err(Error::new(
                ErrorKind::Fabric,
                format_args!("PE {pe} has only {}", offers[pe].replace('\n', ", ")),
            )),
            None => attempt(exchange, &mut survey, fabric, n_served, &serves)?,
        };
        match attempt {
            Ok(started) => {
                log::debug(format_args!("fabric: {}", started.describe()));
                if exchange.pe() == 0 && !setbacks.is_empty() {
                    log::warn(format_args!("using {fabric}, because {}", setbacks.join("; and ")));
                }
                return Ok(started);
            }
            Err(cause) => setbacks.push(format!("{fabric} cannot start: {cause}")),
        }
    }
    Err(Error::new(
        ErrorKind::Fabric,
        format_args!("no fabric works on every PE: {}. This PE has:{survey}", setbacks.join("; ")),
    ))
}

fn start_error(cause: impl Display) -> Error {
    Error::new(ErrorKind::Fabric, limits::explain_library_failure(cause))
}

fn has(offer: &str, fabric: &str) -> bool {
    offer.lines().any(|name| name == fabric)
}

/// Opens and connects one fabric. The outer error is the launcher's, and is fatal; the inner one allows a fallback.
fn attempt(
    exchange: &Exchange,
    survey: &mut Survey,
    fabric: &str,
    n_served: usize,
    serves: impl Fn(usize) -> bool,
) -> Result<Result<Box<dyn Endpoint>>> {
    let opened = survey.open(fabric, n_served).map(|(_, endpoint)| endpoint).map_err(start_error);
    let address = opened.as_ref().map(|endpoint| endpoint.address()).map_err(Error::clone);
    let (mut addresses, endpoint) = match (share(exchange, address)?, opened) {
        (Ok(addresses), Ok(endpoint)) => (addresses, endpoint),
        (Err(cause), _) | (_, Err(cause)) => return Ok(Err(cause)),
    };
    addresses.iter_mut().enumerate().filter(|(pe, _)| !serves(*pe)).for_each(|(_, address)| address.clear());
    let connected = endpoint.connect(exchange.pe(), &addresses, exchange.token());
    // This exchange is also a barrier, so no packet leaves before its target knows the sender.
    let all_connected = share(exchange, connected.as_ref().map(|_| Vec::new()).map_err(Error::clone))?;
    Ok(all_connected.and(connected))
}

/// Gathers every PE's value. If any PE failed, returns this PE's error, or else that of the lowest PE that failed.
fn share(exchange: &Exchange, outcome: Result<Vec<u8>>) -> Result<Result<Vec<Vec<u8>>>> {
    let (mut record, succeeded) = match &outcome {
        Ok(value) => (value.clone(), true),
        Err(cause) => (cause.to_string().into_bytes(), false),
    };
    record.push(u8::from(succeeded));
    let mut records = exchange.all_gather(&record)?;
    let failed = records.iter_mut().position(|record| record.pop() != Some(1));
    Ok(outcome.and_then(|_| match failed {
        Some(pe) => Err(Error::new(
            ErrorKind::Fabric,
            format_args!("on PE {pe}, {}", String::from_utf8_lossy(&records[pe])),
        )),
        None => Ok(records),
    }))
}
