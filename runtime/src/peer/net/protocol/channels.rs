//! A worker's channels. They are made on first use, so a PE that is never spoken to costs one pointer. When there
//! are very many, the idle ones are reduced to their counts.

use std::collections::HashMap;

use super::channel::{Channel, Dormant};
use crate::fabric::Address;

/// Up to this many channels stay whole. If more than this many await answers, posting waits.
const MOST_CHANNELS: usize = 2048;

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
    /// What is left of the channels that have been swept, by index.
    dormant: Vec<Dormant>,
    /// The number of channels at which the next sweep is due.
    sweep_at: usize,
    is_overloaded: bool,
}

impl Channels {
    pub fn new(n_pes: usize) -> Self {
        let (others, used, active, dormant, is_overloaded) = Default::default();
        let entries = (0..n_pes).map(|_| None).collect();
        Self { entries, others, used, active, dormant, sweep_at: MOST_CHANNELS, is_overloaded }
    }

    pub fn len(&self) -> usize {
        self.used.len()
    }

    /// Whether the last sweep found too many channels that await answers.
    #[inline(always)]
    pub fn is_overloaded(&self) -> bool {
        self.is_overloaded
    }

    /// Reduces the idle channels to their counts.
    #[cold]
    pub fn sweep(&mut self) {
        self.dormant.resize(self.entries.len(), Dormant::default());
        self.used.retain(|&index| {
            let entry = &mut self.entries[index as usize];
            let dormant = entry.as_ref().and_then(|entry| entry.channel.as_dormant());
            dormant.inspect(|&dormant| (self.dormant[index as usize], *entry) = (dormant, None)).is_none()
        });
        self.active.retain(|&index| self.entries[index as usize].is_some());
        let most_waiting = if self.is_overloaded { MOST_CHANNELS / 2 } else { MOST_CHANNELS };
        self.is_overloaded = self.all().filter(|channel| channel.is_waiting()).count() > most_waiting;
        self.sweep_at = self.used.len() + (self.used.len() / 4).max(MOST_CHANNELS / 2);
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
        if self.entries[index].is_none() && self.used.len() >= self.sweep_at {
            self.sweep();
        }
        let entry = self.entries[index].get_or_insert_with(|| {
            self.used.push(index as u32);
            let dormant = self.dormant.get(index).copied().unwrap_or_default();
            Box::new(Entry { channel: Channel::new(address, dormant), is_active: false })
        });
        entry.is_active = true;
        self.active.push(index as u32);
    }

    /// Visits the active channels. Those for which `visit` returns false stop being active.
    #[inline(always)]
    pub fn pump(&mut self, mut visit: impl FnMut(&mut Channel) -> bool) {
        self.active.retain(|&index| {
            self.entries[index as usize].as_mut().is_some_and(|entry| {
                entry.is_active = visit(&mut entry.channel);
                entry.is_active
            })
        });
    }

    /// The channel to the first worker of `pe`, if there is one yet.
    pub fn to_pe(&self, pe: usize) -> Option<&Channel> {
        self.at(pe as u32)
    }

    /// The same, without making it active. A channel with an open packet is so already.
    #[inline(always)]
    pub fn to_pe_mut(&mut self, pe: usize) -> Option<&mut Channel> {
        self.entries.get_mut(pe)?.as_mut().map(|entry| &mut entry.channel)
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
