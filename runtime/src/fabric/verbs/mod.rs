//! The native back end for InfiniBand and RoCE: reliable connections on libibverbs.

mod adapter;
mod buffers;
mod connection;
mod connections;
mod directory;
mod endpoint;
mod fork;
mod gid;
mod handshake;
mod hardware;
mod network;
mod object;
mod opened;
mod partition;
mod pool;
mod port;
mod queue_pair;
mod queues;
mod send_queue;
pub(crate) mod sizes;

use super::{Candidate, Opener, Rank};
use crate::base::os::descriptors;
use crate::base::settings::Settings;
use opened::Opened;
use port::{Device, Port};

const FABRIC: &str = "verbs";

/// Whether the kernel knows an RDMA device of any kind.
pub(super) fn has_device() -> bool {
    // libibverbs reads this variable too.
    let sysfs = std::env::var("SYSFS_PATH").unwrap_or_else(|_| "/sys".to_owned());
    !descriptors::list_directory(&format!("{sysfs}/class/infiniband")).is_empty()
}

/// One candidate for each port of each RDMA device.
pub fn candidates(settings: &Settings) -> Vec<Candidate> {
    let absent = |reason: &str| vec![Candidate::absent(FABRIC, Rank::NativeVerbs, reason)];
    // Asking the kernel first spares most machines from loading the library.
    if !has_device() {
        return absent("this node has no RDMA device");
    }
    if let Err(reason) = tally_rdma_core_sys::library() {
        return absent(reason);
    }
    let candidates: Vec<Candidate> =
        Device::all().iter().flat_map(|device| candidates_of(device, settings)).collect();
    if candidates.is_empty() {
        return absent(
            "libibverbs can use none of this node's RDMA devices; install their drivers \
             (ibverbs-providers), and give a container /dev/infiniband",
        );
    }
    candidates
}

fn candidates_of(device: &Device, settings: &Settings) -> Vec<Candidate> {
    let candidate = |name: String, port: Result<Port, String>| Candidate {
        fabric: FABRIC.to_owned(),
        rank: Rank::NativeVerbs,
        device: name,
        sysfs: Some(device.sysfs.join("device")),
        network: port.as_ref().map(|port| port.network().to_string()).unwrap_or_default(),
        rate: port.as_ref().ok().and_then(Port::rate),
        opener: port
            .map(|port| -> Opener { Box::new(move |n_pes| Ok(Box::new(Opened::new(port.clone(), n_pes)?))) }),
    };
    match device.ports(settings) {
        Ok(ports) => ports
            .into_iter()
            .map(|(number, port)| candidate(format!("{}:{number}", device.name), port))
            .collect(),
        Err(reason) => vec![candidate(device.name.clone(), Err(reason))],
    }
}
