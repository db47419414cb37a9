//! One real PE in a simulated job of any size. Its launcher answers for all other nodes.

use std::collections::HashMap;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use parking_lot::Mutex;

use super::directory;
use super::exchange::Exchange;
use super::launcher::{Launcher, LauncherKind};
use crate::base::counting_allocator::uncounted;
use crate::base::error::Result;

/// PE 0 is alone on its node. Each PE of the other nodes contributes to a gather what PE 0 does.
struct Echo {
    n_pes: usize,
    pes_on_node: usize,
    /// PE 0's values, by key, each with how many it had put before.
    store: Mutex<HashMap<String, (usize, Vec<u8>)>>,
    /// Its other end is closed, so it is always readable: the other PEs never keep a fence waiting.
    fence: UnixStream,
}

/// Joins, as PE 0, a job whose other nodes have `pes_on_node` each.
#[allow(clippy::disallowed_methods)]
pub(crate) fn join(n_pes: usize, pes_on_node: usize) -> Exchange {
    let (fence, _) = UnixStream::pair().unwrap();
    let launcher = Box::leak(Box::new(Echo { n_pes, pes_on_node, store: Mutex::default(), fence }));
    Exchange::meet(launcher, None, 0).unwrap()
}

impl Launcher for Echo {
    fn pe(&self) -> usize {
        0
    }

    fn n_pes(&self) -> usize {
        self.n_pes
    }

    fn put(&self, key: &str, value: &[u8]) -> Result<()> {
        let mut store = self.store.lock();
        let earlier = store.len();
        uncounted(|| store.insert(key.to_owned(), (earlier, value.to_vec())));
        Ok(())
    }

    fn get(&self, owner: usize, key: &str) -> Result<Vec<u8>> {
        let (earlier, own) = &self.store.lock()[key];
        let members = owner as u32..self.n_pes.min(owner + self.pes_on_node) as u32;
        Ok(match earlier {
            _ if owner == 0 => own.clone(),
            // The first value is the job's secret, and the second is the node's entry.
            1 => directory::describe_node(owner, &Vec::from_iter(members)),
            _ => own.repeat(members.len()),
        })
    }

    fn enter_fence(&self) -> Result<BorrowedFd<'_>> {
        Ok(self.fence.as_fd())
    }

    fn leave_fence(&self) -> Result<()> {
        Ok(())
    }

    fn abort(&self, _status: i32) -> bool {
        false
    }

    fn finalize(&self) {}

    fn has_vanished(&self) -> bool {
        false
    }

    fn kind(&self) -> LauncherKind {
        LauncherKind::Other
    }
}
