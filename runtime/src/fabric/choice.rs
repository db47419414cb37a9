//! Starts the best fabric that works on every PE.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;

use super::Endpoint;
use super::ofi::ProviderDefaults;
use super::outcomes::{share, start_error};
use super::rails::{self, Network, Reach};
use super::survey::Survey;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::log;
use crate::base::os::{descriptors, limits, machine};
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;

/// How many of the adapters that are left out a warning names.
const NAMED_OMISSIONS: usize = 8;

/// Opens the fabric between nodes. Collective; an error on any PE is an error on all.
pub fn open(settings: &Settings, exchange: &Exchange) -> Result<Box<dyn Endpoint>> {
    let network = open_network(settings, exchange)?;
    warn_of_omissions(exchange, &network)?;
    Ok(network.endpoint)
}

/// Like [`open`], but returns the adapters that are used and left out, instead of a warning.
pub fn open_network(settings: &Settings, exchange: &Exchange) -> Result<Network> {
    descriptors::make_room(limits::LIBRARY_DESCRIPTORS);
    let hosts = exchange.all_gather(network_identity().as_bytes())?;
    let one_host = hosts.iter().all(|host| *host == hosts[0]);
    drop(hosts);
    let _defaults = ProviderDefaults::between_nodes(settings, exchange.n_pes(), exchange.token());
    start(settings, exchange, Survey::between_nodes(settings, one_host, false), Reach::Job)
}

/// Opens libfabric's shm provider among the PEs of each node. Collective over the whole job.
pub fn open_local(settings: &Settings, exchange: &Exchange) -> Result<Box<dyn Endpoint>> {
    descriptors::make_room(limits::LIBRARY_DESCRIPTORS);
    let (layout, pe) = (exchange.layout(), exchange.pe());
    // libfabric reads its environment once, whichever fabric is opened first.
    let _defaults = ProviderDefaults::set(exchange.n_pes(), exchange.token());
    let survey = Survey::within_node(settings, layout.neighbours(pe).len(), layout.local_rank(pe));
    Ok(start(settings, exchange, Ok(survey), Reach::Node)?.endpoint)
}

/// A text that is equal for exactly those processes that share a loopback interface.
fn network_identity() -> String {
    let namespace = fs::metadata("/proc/self/ns/net").map_or(0, |file| file.ino());
    format!("{}{namespace}{:?}", machine::boot_id(), rustix::system::uname().nodename())
}

/// The usable fabrics of every PE.
struct Offers {
    /// For each PE, a line for each fabric, best first.
    fabrics: Vec<String>,
    /// Some PE has not loaded libfabric.
    are_partial: bool,
}

impl Offers {
    fn gather(exchange: &Exchange, survey: Result<&Survey>) -> Result<Self> {
        let offer = survey.and_then(|survey| match survey.usable_fabrics() {
            fabrics if fabrics.is_empty() => Err(start_error(format_args!("no fabric is usable:{survey}"))),
            fabrics => Ok([fabrics.join("\n").as_bytes(), &[survey.defers_libfabric().into()]].concat()),
        });
        let mut offers = share(exchange, offer)??;
        let are_partial = offers.iter_mut().filter_map(Vec::pop).max() == Some(1);
        let fabrics = offers.iter().map(|offer| String::from_utf8_lossy(offer).into_owned()).collect();
        Ok(Self { fabrics, are_partial })
    }

    /// The first PE that cannot use `fabric`.
    fn lacking(&self, fabric: &str) -> Option<usize> {
        self.fabrics.iter().position(|offer| !offer.lines().any(|name| name == fabric))
    }

    /// PE 0's fabrics, after those that other PEs prefer and it lacks.
    fn in_order(&self) -> impl Iterator<Item = &str> {
        let favourites: BTreeSet<&str> =
            self.fabrics.iter().filter_map(|offer| offer.lines().next()).collect();
        favourites.into_iter().filter(|name| self.lacking(name) == Some(0)).chain(self.fabrics[0].lines())
    }
}

/// Tries the fabrics that all PEs have, in PE 0's order.
fn start(settings: &Settings, exchange: &Exchange, survey: Result<Survey>, reach: Reach) -> Result<Network> {
    let mut offers = Offers::gather(exchange, survey.as_ref().map_err(Error::clone))?;
    let mut survey = survey?;
    // Each fabric that some PE would have preferred, with the reason that it is not used.
    let (mut tried, mut setbacks) = (Vec::new(), Vec::new());
    if reach == Reach::Job && survey.falls_short() {
        let advice = "`oshinfo` says why, and TALLY_FABRIC=tcp accepts it";
        setbacks.push(format!("no RDMA device of this node is usable ({advice})"));
    }
    loop {
        let next = offers.in_order().find(|name| tried.iter().all(|old| old != name)).map(str::to_owned);
        let Some(fabric) = next else { break };
        let attempt = match offers.lacking(&fabric) {
            Some(pe) => Err(format!("PE {pe} has only {}", offers.fabrics[pe].replace('\n', ", "))),
            None => {
                rails::start(settings, exchange, &mut survey, &fabric, reach)?.map_err(|it| it.to_string())
            }
        };
        match attempt {
            Ok(network) => {
                log::debug(format_args!("fabric: {}", network.endpoint.describe()));
                if exchange.pe() == 0 && !setbacks.is_empty() {
                    log::warn(format_args!("using {fabric}, because {}", setbacks.join("; and ")));
                }
                return Ok(network);
            }
            // The PE may have this fabric once it has loaded libfabric.
            Err(_) if offers.are_partial && offers.lacking(&fabric).is_some() => {}
            Err(cause) => {
                setbacks.push(format!("{fabric} cannot start: {cause}"));
                tried.push(fabric);
            }
        }
        if offers.are_partial {
            survey.load_libfabric();
            offers = Offers::gather(exchange, Ok(&survey))?;
        }
    }
    Err(Error::new(
        ErrorKind::Fabric,
        format_args!("no fabric works on every PE: {}. This PE has:{survey}", setbacks.join("; ")),
    ))
}

/// PE 0 prints one warning for the whole job, however many nodes have left out an adapter.
fn warn_of_omissions(exchange: &Exchange, network: &Network) -> Result<()> {
    let (pe, host) = (exchange.pe(), rustix::system::uname().nodename().to_string_lossy().into_owned());
    // Every PE of a node sees the same links down, so only the first reports those.
    let own = network.omissions.iter().filter(|it| it.has_failed || exchange.layout().local_rank(pe) == 0);
    let lines: Vec<String> =
        own.map(|it| format!("{} on {host}\t{}", it.device, it.reason.replace('\n', " "))).collect();
    let all = exchange.all_gather(lines[..lines.len().min(NAMED_OMISSIONS + 1)].join("\n").as_bytes())?;
    if pe != 0 {
        return Ok(());
    }
    let (mut seen, mut named) = (BTreeSet::new(), Vec::new());
    for (pe, text) in all.iter().enumerate() {
        for (adapter, reason) in
            String::from_utf8_lossy(text).lines().filter_map(|line| line.split_once('\t'))
        {
            if seen.insert((exchange.layout().node_of(pe), adapter.to_owned())) {
                named.push(format!("{adapter} (PE {pe}): {reason}"));
            }
        }
    }
    if named.len() > NAMED_OMISSIONS {
        named.truncate(NAMED_OMISSIONS);
        named.push("and more, which `oshinfo --self-test` lists".to_owned());
    }
    if !named.is_empty() {
        log::warn(format_args!(
            "the job does without these adapters if it can; repair them, or exclude them with TALLY_DEVICES:\n  {}",
            named.join("\n  ")
        ));
    }
    Ok(())
}
