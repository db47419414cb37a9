//! A worker's channels. They are made on first use, so a PE that is never spoken to costs one pointer.

use std::collections::HashMap;

use super::channel::Channel;
use crate::fabric::Address;

struct Entry {
    channel: Channel,
    is_active: bool,
}

pub struct Channels {
    /// To the first worker of each PE, by PE, and then to the other workers that have sent to this one.
    entries: Vec<Option<Box<Entry>>>,
    /// The indexes of those others.
    others: HashMap<Address, usize>,
    /// The indexes of the channels that exist.
    used: Vec<u32>,
    /// The indexes of those that may have output.
    active: Vec<u32>,
}

impl Channels {
    pub fn new(n_pes: usize) -> Self {
        let (others, used, active) = Default::default();
        Self { entries: (0..n_pes).map(|_| None).collect(), others, used, active }
    }

    /// The channel to `address`, which the next [`Self::pump`] then visits.
    #[inline(always)]
    pub fn activate(&mut self, address: Address) -> &mut Channel {
        let index = if address.worker() == 0 { address.pe() } else { self.index_of_other(address) };
        if !self.entries[index].as_ref().is_some_and(|entry| entry.is_active) {
            self.add_to_active(index, address);
        }
        &mut self.entries[index].as_mut().expect("an active channel exists").channel
    }

    #[inline(never)]
    fn index_of_other(&mut self, address: Address) -> usize {
        *self.others.entry(address).or_insert_with(|| {
            self.entries.push(None);
            self.entries.len() - 1
        })
    }

    #[inline(never)]
    fn add_to_active(&mut self, index: usize, address: Address) {
        let entry = self.entries[index].get_or_insert_with(|| {
            self.used.push(index as u32);
            Box::new(Entry { channel: Channel::new(address), is_active: false })
        });
        entry.is_active = true;
        self.active.push(index as u32);
    }

    /// Visits the active channels. Those that have no output afterwards stop being active.
    #[inline(always)]
    pub fn pump(&mut self, mut visit: impl FnMut(&mut Channel)) {
        self.active.retain(|&index| {
            self.entries[index as usize].as_mut().is_some_and(|entry| {
                visit(&mut entry.channel);
                entry.is_active = entry.channel.has_output();
                entry.is_active
            })
        });
    }

    /// The channel to the first worker of `pe`, if there is one yet.
    pub fn to_pe(&self, pe: usize) -> Option<&Channel> {
        self.at(pe as u32)
    }

    pub fn all(&self) -> impl Iterator<Item = &Channel> {
        self.used.iter().filter_map(|&index| self.at(index))
    }

    pub fn active(&self) -> impl Iterator<Item = &Channel> {
        self.active.iter().filter_map(|&index| self.at(index))
    }

    pub fn for_each(&mut self, mut visit: impl FnMut(&mut Channel)) {
        for &index in &self.used {
            self.entries[index as usize].iter_mut().for_each(|entry| visit(&mut entry.channel));
        }
    }

    fn at(&self, index: u32) -> Option<&Channel> {
        self.entries[index as usize].as_ref().map(|entry| &entry.channel)
    }
}
