//! A job on one node has no network. It opens this one when its PEs come to have memory that they cannot map.

use std::sync::Arc;

use super::agreement::{everywhere, merge};
use crate::base::error::{Result, Routine};
use crate::base::os::descriptors;
use crate::fabric;
use crate::job::Job;
use crate::peer::net::NetPeer;

/// The room for a PE's address: its length, and then its bytes.
const ADDRESS_BYTES: usize = 64;

/// Collective.
pub(crate) fn open(routine: Routine, job: &Job) -> Result<Arc<NetPeer>> {
    let listening = everywhere(routine, descriptors::guarded(|| fabric::listen_on_loopback(job.n_pes)))?;
    let (own, mut all) = (listening.address(), vec![[0; ADDRESS_BYTES]; job.n_pes]);
    all[job.pe][0] = own.len() as u8;
    all[job.pe][1..=own.len()].copy_from_slice(&own);
    merge(routine, all.as_flattened_mut());
    let addresses: Vec<_> = all.iter().map(|entry| entry[1..=usize::from(entry[0])].to_vec()).collect();
    let endpoint = listening.connect(job.pe, &addresses, job.exchange.token());
    everywhere(routine, endpoint.and_then(|endpoint| job.late_network(endpoint)).map(Arc::new))
}
