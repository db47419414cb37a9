//! The collective operations that start-up is built from.

use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use super::choice::LauncherChoice;
use super::directory::{self, Parts};
use super::launcher::{Launcher, LauncherKind};
use super::layout::Layout;
use super::node::{LocalNode, Rendezvous, random, words};
use super::session;
use super::socket::NodeSocket;
use crate::base::error::Result;
use crate::base::settings::Settings;

/// How much of a gather a hub reads before it passes that on to its node.
const BATCH_BYTES: usize = 256 << 10;

/// This PE's identity in the job, and a slow channel to all other PEs that uses only the launcher and Unix sockets.
pub struct Exchange {
    /// `None` in a job of one node, where the sockets are enough.
    launcher: Option<&'static dyn Launcher>,
    node: LocalNode,
    layout: Layout,
    /// The hub of each node.
    hubs: Vec<u32>,
    token: u64,
    /// Locked during every collective call.
    keys: Mutex<Keys>,
}

/// Generates unused keys for the launcher's store. All PEs ask in the same order, so they get the same keys.
#[derive(Default)]
struct Keys {
    join: u32,
    used: u32,
}

impl Keys {
    fn next(&mut self) -> String {
        self.used += 1;
        format!("tally{}x{}", self.join, self.used)
    }
}

impl Exchange {
    /// Connects to the other PEs. It is collective, and may be repeated for a later job.
    pub fn join(launcher: &LauncherChoice, settings: &Settings) -> Result<Self> {
        static JOINS: AtomicU32 = AtomicU32::new(0);
        match session::connect(launcher, settings)? {
            Some(launcher) if launcher.n_pes() > 1 => {
                // Only a launcher's store outlives its job.
                let is_new = launcher.kind() == LauncherKind::Rendezvous;
                Self::meet(
                    launcher,
                    settings.virtual_node,
                    if is_new { 0 } else { JOINS.fetch_add(1, Ordering::Relaxed) },
                )
            }
            _ => Ok(Self::new(None, LocalNode::alone(), &[0], random()?)),
        }
    }

    pub(super) fn meet(
        launcher: &'static dyn Launcher,
        virtual_node: Option<u32>,
        join: u32,
    ) -> Result<Self> {
        let mut keys = Keys { join, used: 0 };
        let key = keys.next();
        let (pe, n_pes) = (launcher.pe(), launcher.n_pes());
        if pe == 0 {
            launcher.put(&key, bytemuck::bytes_of(&random::<Rendezvous>()?))?;
        }
        launcher.fence()?;
        let rendezvous =
            bytemuck::try_pod_read_unaligned(&launcher.get(0, &key)?).map_err(|_| directory::damaged())?;
        let (node, members) = LocalNode::form(launcher, &rendezvous, virtual_node)?;
        if members.len() == n_pes {
            let hub_of = vec![node.hub as u32; n_pes];
            return Ok(Self::new(None, node, &hub_of, rendezvous.token));
        }
        let key = keys.next();
        if members[0] as usize == pe {
            launcher.put(&key, &directory::describe_node(node.hub, &members))?;
        }
        let hub_of = read_after_fence(launcher, &node, || {
            Ok(bytemuck::cast_slice(&directory::find_hubs(n_pes, |lowest| launcher.get(lowest, &key))?)
                .to_vec())
        })?;
        Ok(Self {
            keys: Mutex::new(keys),
            ..Self::new(Some(launcher), node, &words(&hub_of), rendezvous.token)
        })
    }

    fn new(launcher: Option<&'static dyn Launcher>, node: LocalNode, hub_of: &[u32], token: u64) -> Self {
        let layout = Layout::from_nodes(hub_of);
        let hubs: Vec<u32> =
            (0..layout.n_nodes()).map(|node| hub_of[layout.members(node)[0] as usize]).collect();
        Self { launcher, node, layout, hubs, token, keys: Mutex::default() }
    }

    pub fn pe(&self) -> usize {
        self.node.pe
    }

    pub fn n_pes(&self) -> usize {
        self.layout.n_pes()
    }

    /// A random number that only this job's PEs know.
    pub fn token(&self) -> u64 {
        self.token
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The hub of each node, which is the PE that the node's other PEs have a socket to.
    pub(crate) fn hubs(&self) -> &[u32] {
        &self.hubs
    }

    /// The sockets to node-local PEs. Once they are used directly, no more collective calls may be made on the
    /// exchange.
    pub(crate) fn sockets(&self) -> &[NodeSocket] {
        &self.node.sockets
    }

    /// Every PE's contribution, by PE. Returns only once all PEs have called it.
    pub fn all_gather(&self, contribution: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut keys = self.keys.lock();
        let bundle = if self.node.is_hub() {
            directory::bundle(&self.node.gather(contribution)?)
        } else {
            self.node.broadcast(contribution).map(|()| Vec::new())?
        };
        let mut parts = Parts::new(&self.layout);
        match self.launcher {
            Some(launcher) => self.trade_bundles(launcher, &keys.next(), &bundle, &mut parts)?,
            None if self.node.is_hub() => self.node.broadcast(&bundle).and_then(|()| parts.add(&bundle))?,
            None => parts.add(&self.node.receive_from_hub()?)?,
        }
        parts.finish()
    }

    /// Like [`read_after_fence`], but the hub passes on what it has read in batches, so that no PE holds it all twice.
    fn trade_bundles(
        &self,
        launcher: &dyn Launcher,
        key: &str,
        bundle: &[u8],
        parts: &mut Parts,
    ) -> Result<()> {
        if !self.node.is_hub() {
            launcher.enter_fence()?;
            while !parts.is_complete() {
                parts.add(&self.node.receive_from_hub()?)?;
            }
            return launcher.leave_fence();
        }
        launcher.put(key, bundle)?;
        launcher.fence()?;
        let mut batch = Vec::new();
        for (node, &hub) in self.hubs.iter().enumerate() {
            if hub as usize == self.pe() {
                batch.extend_from_slice(bundle);
            } else {
                batch.append(&mut launcher.get(hub as usize, key)?);
            }
            if batch.len() >= BATCH_BYTES || node + 1 == self.hubs.len() {
                self.node.broadcast(&batch)?;
                parts.add(&std::mem::take(&mut batch))?;
            }
        }
        Ok(())
    }

    /// One PE of each node calls `make`, and all PEs of that node get the descriptor.
    pub fn share_descriptor(&self, make: impl FnOnce() -> Result<OwnedFd>) -> Result<OwnedFd> {
        let _in_use = self.keys.lock();
        self.node.share_descriptor(make)
    }
}

/// Fences all PEs; then each hub alone reads the store, and passes the result to its node.
fn read_after_fence(
    launcher: &dyn Launcher,
    node: &LocalNode,
    read: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    if node.is_hub() {
        launcher.fence()?;
        let result = read()?;
        return node.broadcast(&result).map(|()| result);
    }
    launcher.enter_fence()?;
    // Wait for the hub before leaving the fence. That detects its death, after which the fence would never complete.
    let result = node.receive_from_hub()?;
    launcher.leave_fence().map(|()| result)
}
