//! Finds out, within a time limit, whether rails carry a message to other PEs and an answer back.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::os::limits;
use crate::base::os::signals::without_signals;
use crate::base::settings::Settings;
use crate::bootstrap::Exchange;
use crate::fabric::{Address, Endpoint, Event, Posted};

/// How long the first answer may take, unless `TALLY_PEER_TIMEOUT` is shorter. Later ones get half of that.
const PATIENCE: Duration = Duration::from_secs(5);
/// The time is counted in these pauses, so a job that is stopped or starved of CPU does not blame its network.
const PAUSE: Duration = Duration::from_micros(500);
/// Longer than a jumbo frame, since a link whose ends disagree on the MTU carries only short messages.
const PROBE_BYTES: usize = 10_000;
/// Mixed into the job's token, so that nothing else starts like a probe.
const MARK: u64 = u64::from_le_bytes(*b"probing.");

/// A rail of another PE.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub pe: usize,
    pub rail: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Message {
    mark: u64,
    from: u32,
    /// Private networks reuse addresses, so a message may reach another PE than the one that it is meant for.
    to: u32,
    rail: u32,
    is_answer: u32,
}

struct Prober<'a> {
    endpoint: &'a mut dyn Endpoint,
    pe: u32,
    mark: u64,
    unsent: Vec<Message>,
    unanswered: HashSet<Target>,
    packet: Vec<u8>,
}

impl Prober<'_> {
    /// Failures are ignored, since they show as missing answers.
    fn step(&mut self) {
        self.endpoint.poll(&mut |event| {
            let Event::Packet(packet) = event else { return };
            let message = packet.get(..size_of::<Message>()).map(bytemuck::pod_read_unaligned::<Message>);
            match message.filter(|message| (message.mark, message.to) == (self.mark, self.pe)) {
                Some(probe @ Message { is_answer: 0, .. }) => {
                    self.unsent.push(Message { from: probe.to, to: probe.from, is_answer: 1, ..probe })
                }
                Some(Message { from, rail, .. }) => {
                    self.unanswered.remove(&Target { pe: from as usize, rail: rail as usize });
                }
                None => {}
            }
        });
        self.unsent.retain(|message| {
            self.packet[..size_of::<Message>()].copy_from_slice(bytemuck::bytes_of(message));
            let to = Address::new(message.to as usize, 0);
            let posted = match message.rail {
                0 => self.endpoint.send(to, &self.packet),
                rail => self.endpoint.further_rail(rail as usize).send(to, &self.packet),
            };
            matches!(posted, Posted::Busy)
        });
    }

    fn await_answers(&mut self, patience: Duration) {
        let mut left = patience;
        while !self.unanswered.is_empty() && !left.is_zero() {
            let before = self.unanswered.len();
            self.step();
            if self.unanswered.len() < before {
                left = patience / 2;
            } else {
                thread::sleep(PAUSE);
                left = left.saturating_sub(PAUSE);
            }
        }
    }
}

/// Probes this PE's `targets`, and answers other PEs' probes. Collective, and nothing else may use `endpoint` before.
///
/// Returns, for each PE, the indexes of its targets that did not answer. If there are any, messages may still be under
/// way, and the endpoint should be dropped.
pub fn probe(
    settings: &Settings,
    exchange: &Exchange,
    endpoint: &mut dyn Endpoint,
    targets: &[Target],
) -> Result<Vec<Vec<u32>>> {
    let (pe, mark) = (exchange.pe() as u32, exchange.token() ^ MARK);
    let message = |target: &Target| Message {
        mark,
        from: pe,
        to: target.pe as u32,
        rail: target.rail as u32,
        is_answer: 0,
    };
    let mut prober = Prober {
        packet: vec![0; endpoint.limits().packet.min(PROBE_BYTES)],
        endpoint,
        pe,
        mark,
        unsent: targets.iter().map(message).collect(),
        unanswered: targets.iter().copied().collect(),
    };
    prober.await_answers(settings.peer_timeout.map_or(PATIENCE, |limit| limit.min(PATIENCE)));
    let silent = (0..=u32::MAX).zip(targets).filter(|(_, target)| prober.unanswered.contains(target));
    let silent: Vec<u8> = silent.flat_map(|(index, _)| index.to_le_bytes()).collect();
    // The exchange blocks, and other PEs may still be waiting for this one's answers.
    let has_gathered = AtomicBool::new(false);
    let gathered = thread::scope(|scope| {
        let answer = || {
            while !has_gathered.load(Relaxed) {
                prober.step();
                thread::sleep(PAUSE);
            }
        };
        without_signals(|| thread::Builder::new().spawn_scoped(scope, answer)).map_err(|cause| {
            let advice = limits::explain_thread_failure();
            Error::new(ErrorKind::Resource, format_args!("cannot start a thread: {cause}; {advice}"))
        })?;
        scopeguard::defer!(has_gathered.store(true, Relaxed));
        exchange.all_gather(&silent)
    })?;
    let indexes = |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    Ok(gathered.into_iter().map(indexes).collect())
}
