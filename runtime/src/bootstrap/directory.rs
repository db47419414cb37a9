//! The format of what nodes publish in the launcher's store. Each node publishes one value, which one PE of every
//! node reads.

use super::error::launch_error;
use super::layout::Layout;
use super::node::words;
use crate::base::error::{Error, Result};

/// A node's entry: its hub, then its members.
pub(super) fn describe_node(hub: usize, members: &[u32]) -> Vec<u8> {
    bytemuck::cast_slice(&[&[hub as u32], members].concat()).to_vec()
}

/// The hub of every PE. A node's entry belongs to its lowest PE, which is the first that no earlier entry lists.
pub(super) fn find_hubs(
    n_pes: usize,
    mut entry_of: impl FnMut(usize) -> Result<Vec<u8>>,
) -> Result<Vec<u32>> {
    let mut hubs = vec![None; n_pes];
    for pe in 0..n_pes {
        if hubs[pe].is_none() {
            let entry = words(&entry_of(pe)?);
            let (&hub, members) = entry.split_first().ok_or_else(damaged)?;
            for &member in members {
                *hubs.get_mut(member as usize).ok_or_else(damaged)? = Some(hub);
            }
        }
    }
    hubs.into_iter().map(|hub| hub.ok_or_else(damaged)).collect()
}

/// Joins the contributions of a node's PEs, each prefixed with its length. Such bundles may in turn be concatenated.
pub(super) fn bundle(parts: &[Vec<u8>]) -> Vec<u8> {
    parts
        .iter()
        .flat_map(|part| (part.len() as u32).to_le_bytes().into_iter().chain(part.iter().copied()))
        .collect()
}

/// Splits the bundles of all nodes, which come in order, into the parts of all PEs.
pub(super) struct Parts<'a> {
    layout: &'a Layout,
    /// By PE.
    parts: Vec<Vec<u8>>,
    nodes_added: usize,
}

impl<'a> Parts<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        Self { layout, parts: vec![Vec::new(); layout.n_pes()], nodes_added: 0 }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.nodes_added == self.layout.n_nodes()
    }

    /// Takes the concatenated bundles of the next nodes.
    pub(super) fn add(&mut self, mut bundles: &[u8]) -> Result<()> {
        while !bundles.is_empty() && !self.is_complete() {
            for &pe in self.layout.members(self.nodes_added) {
                let (length, rest) = bundles.split_first_chunk().ok_or_else(damaged)?;
                let (part, rest) =
                    rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(damaged)?;
                self.parts[pe as usize] = part.to_vec();
                bundles = rest;
            }
            self.nodes_added += 1;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Vec<Vec<u8>>> {
        if self.is_complete() { Ok(self.parts) } else { Err(damaged()) }
    }
}

pub(super) fn damaged() -> Error {
    launch_error("start-up data from another PE is damaged; check that all PEs use the same build of Tally")
}
