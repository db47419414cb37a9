//! Triggered operations, ordered by what makes them due and not by when they happened to fire.
//!
//! One that has fired is issued by a *chain*: a strand of its context, whose earlier operations are due whenever it is. A fence
//! or a quiet covers it only if the caller can know that it is due.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::access::Access;
use super::clock::{Epoch, Stamp, Strand};
use super::counters::Counters;
use super::history::{History, entry};
use crate::instrument::{CounterId, ObjectId};
use crate::races::record::{Arming, Extent, Place, Sight, Update};

/// Beyond these limits, operations count as ordered and as due with others.
const MOST_CHAINS: usize = 16;
const MOST_FIRED: usize = 32;
const MOST_FREES: usize = 64;

/// An operation that has not fired.
pub(super) struct Armed {
    pub arming: Arming,
    pub stamp: Stamp,
    /// The fences and quiets of its context before it.
    pub fences: u64,
    /// How many frees had been noted by then.
    frees: usize,
    /// Its word, if it waits for one, has held only what signals would have made of it.
    pub has_only_signals: bool,
}

/// What rises until an operation is due.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Counter(CounterId),
    Word(Place),
}

struct Fired {
    /// Its chain's, when it was issued.
    stamp: Stamp,
    /// `None` if it stands for others too, which any strand may have armed.
    armed: Option<Epoch>,
    fences: u64,
    /// `None` if the log does not show what has raised it.
    source: Option<Source>,
    threshold: u64,
}

struct Chain {
    strand: usize,
    /// The latest of its operations. The first stands for all before it too.
    fired: VecDeque<Fired>,
}

/// A word that has been signalled.
#[derive(Default)]
struct Word {
    signals: History,
    /// The least values that waits on its own PE have shown it to have.
    sightings: History,
}

#[derive(Default)]
pub(super) struct Triggers {
    armed: FxHashMap<(u32, ObjectId), Armed>,
    /// By the index of their context, with the one that was last used at the end.
    chains: FxHashMap<u32, Vec<Chain>>,
    words: BTreeMap<Place, Word>,
    /// The latest memory that was freed while some operation was armed, and how many such frees there have been.
    frees: (VecDeque<(Extent, Access)>, usize),
}

impl Triggers {
    pub fn note_signal(&mut self, word: Place, signal: Access) {
        self.words.entry(word).or_default().signals.push(signal);
    }

    pub fn note_sighting(&mut self, word: Place, least: u64, strand: &mut Strand) {
        if let Some(word) = self.words.get_mut(&word) {
            word.sightings.push(entry(Update::Set(least), strand.now()));
        }
    }

    fn signals_for(&self, arming: &Arming) -> Option<&History> {
        self.words.get(&arming.word()?).map(|word| &word.signals)
    }

    pub fn note_free(&mut self, memory: Extent, freeing: Option<Access>) {
        if self.words.extract_if(memory.first_block(), |_, _| true).count() > 0 {
            for fired in self.chains.values_mut().flatten().flat_map(|chain| &mut chain.fired) {
                fired.source.take_if(|source| matches!(*source, Source::Word(word) if memory.holds(word)));
            }
        }
        if let Some(freeing) = freeing.filter(|_| !self.armed.is_empty()) {
            let (frees, count) = &mut self.frees;
            frees.drain(..frees.len().saturating_sub(MOST_FREES - 1));
            frees.push_back((memory, freeing));
            *count += 1;
        }
    }

    /// The memory that has been freed since an operation was armed.
    pub fn freed_since(&self, armed: &Armed) -> impl Iterator<Item = &(Extent, Access)> {
        let (frees, count) = &self.frees;
        frees.iter().rev().take(count - armed.frees).filter(|(_, freeing)| !armed.stamp.knows(freeing.issued))
    }

    pub fn arm(&mut self, pe: u32, arming: Arming, stamp: Stamp, fences: u64) {
        let signals = self.signals_for(&arming);
        let possible = signals.map_or(0..=0, |signals| signals.known(&stamp)..=signals.total());
        let has_only_signals = possible.contains(&arming.value);
        self.armed.insert(
            (pe, arming.trigger),
            Armed { arming, stamp, fences, frees: self.frees.1, has_only_signals },
        );
    }

    /// Takes an operation that fires.
    pub fn disarm(&mut self, pe: u32, trigger: ObjectId) -> Option<Armed> {
        let mut armed = self.armed.remove(&(pe, trigger))?;
        let signals = self.signals_for(&armed.arming);
        armed.has_only_signals &= signals.is_some_and(|signals| signals.total() >= armed.arming.threshold);
        Some(armed)
    }

    pub fn awaits(&self, id: CounterId) -> bool {
        self.armed
            .values()
            .any(|armed| matches!(armed.arming.awaited, Sight::Count { counter, .. } if counter == id))
    }

    /// Takes the strand of the chain for an operation that fires, unless it needs a new one.
    pub fn chain_for(&mut self, context: u32, armed: &Armed) -> Option<usize> {
        let (chains, source) = (self.chains.entry(context).or_default(), source_of(armed));
        let fits = |chain: &Chain| {
            chain.fired.back().is_none_or(|last| {
                let follows =
                    source.is_some() && last.source == source && last.threshold <= armed.arming.threshold;
                armed.stamp.knows(last.armed.filter(|_| follows).unwrap_or(last.stamp.own))
            })
        };
        let index = chains.iter().rposition(fits).or((chains.len() == MOST_CHAINS).then_some(0))?;
        chains[index..].rotate_left(1);
        chains.last().map(|chain| chain.strand)
    }

    /// The operation has been issued by `strand`, which is new or has just come from [`Self::chain_for`].
    pub fn add_fired(&mut self, context: u32, strand: usize, armed: &Armed, stamp: Stamp) {
        let chains = self.chains.entry(context).or_default();
        if chains.last().is_none_or(|chain| chain.strand != strand) {
            chains.push(Chain { strand, fired: VecDeque::new() });
        }
        let fired = &mut chains.last_mut().expect("there is one now").fired;
        if fired.len() == MOST_FIRED {
            (fired[1].armed, fired[1].source, fired[1].fences) =
                (None, None, fired[0].fences.min(fired[1].fences));
            fired.pop_front();
        }
        let (source, threshold) = (source_of(armed), armed.arming.threshold);
        fired.push_back(Fired {
            stamp,
            armed: Some(armed.stamp.own),
            fences: armed.fences,
            source,
            threshold,
        });
    }

    /// For each chain of a context, the stamp of the last operation that a strand of this PE knows to be due. If the strand is
    /// a chain whose operation was armed after some `fences`, only those count that were armed earlier. Unlike a fence or a
    /// quiet, a chain reads no words, so it must also know that a wait has.
    pub fn due(
        &self,
        (pe, context): (u32, u32),
        stamp: &Stamp,
        fences: Option<u64>,
        counters: &Counters,
    ) -> Vec<Stamp> {
        let has_risen = |fired: &Fired| match fired.source {
            Some(Source::Counter(counter)) => counters.may_know(pe, counter, fired.threshold, stamp),
            Some(Source::Word(word)) => self.words.get(&word).is_none_or(|Word { signals, sightings }| {
                sightings.known(stamp) >= fired.threshold
                    || (fences.is_none() && signals.known(stamp) >= fired.threshold)
            }),
            None => true,
        };
        let is_due = |fired: &&Fired| {
            fences.is_none_or(|fences| fired.fences < fences)
                && (stamp.knows(fired.stamp.own)
                    || (fired.armed.is_none_or(|armed| stamp.knows(armed)) && has_risen(fired)))
        };
        let chains = self.chains.get(&context).into_iter().flatten();
        chains.filter_map(|chain| chain.fired.iter().rfind(is_due)).map(|fired| fired.stamp.clone()).collect()
    }
}

fn source_of(armed: &Armed) -> Option<Source> {
    match armed.arming.awaited {
        Sight::Count { counter, .. } => Some(Source::Counter(counter)),
        _ => armed.arming.word().filter(|_| armed.has_only_signals).map(Source::Word),
    }
}
