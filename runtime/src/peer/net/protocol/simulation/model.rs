//! Random programs, and what they would do if each operation finished before the next began.
//!
//! Each worker has its own slots on every PE. Its operations on one slot are separated by a fence or,
//! after a read, by a quiet, so the standard allows only the sequential result.

use std::cmp::{max_by_key, min_by_key};
use std::rc::Rc;

use parking_lot::Mutex;

use super::super::config::Rule;
use super::network::{Network, WORKERS};
use super::pe::{Pe, Setup, Worker, heap_address};
use crate::memory::{Atomic, Buffer, Strided};
use crate::peer::{CompletionHandle, Drive, LocalCompletion, Operation};

const SLOTS: usize = 3;
/// A slot's data, then its signal word.
const DATA_BYTES: usize = 1016;
const SLOT_BYTES: usize = DATA_BYTES + 8;
const CALLS: usize = 40;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Needs {
    #[default]
    Nothing,
    Fence,
    Quiet,
}

#[derive(Clone, Default)]
struct Slot {
    expected: Vec<u8>,
    needs: Needs,
    /// Once the signal word has this value, the data must be in place.
    signalled: Option<u64>,
}

/// A buffer that an operation borrows, and what it must hold afterwards if it is a destination.
struct Loan {
    buffer: Vec<u8>,
    expected: Option<Vec<u8>>,
    completion: Option<Rc<LocalCompletion>>,
}

struct Program {
    pe: usize,
    worker: usize,
    /// By target and number.
    slots: Vec<Slot>,
    loans: Vec<Loan>,
    calls: usize,
    is_quieting: bool,
}

fn copy_blocks(dest: &mut [u8], source: &[u8], shape: Strided) {
    for index in 0..shape.count {
        dest[index * shape.dest_stride..][..shape.block]
            .copy_from_slice(&source[index * shape.source_stride..][..shape.block]);
    }
}

fn random_shape(random: &mut fastrand::Rng) -> Strided {
    let block = random.usize(1..40);
    match random.u8(..4) {
        0 => Strided {
            dest_stride: block + random.usize(..9),
            source_stride: block + random.usize(..9),
            block,
            count: random.usize(1..20),
        },
        1 => Strided::contiguous(random.usize(1..=8)),
        2 => Strided::contiguous(block),
        _ => Strided::contiguous(random.usize(1..=DATA_BYTES)),
    }
}

impl Program {
    fn offset(&self, slot: usize) -> usize {
        ((self.pe * WORKERS + self.worker) * SLOTS + slot % SLOTS) * SLOT_BYTES
    }

    /// Makes the next call, unless the last is still blocking.
    fn step(&mut self, worker: &mut Worker, random: &mut fastrand::Rng) {
        if self.is_quieting || self.loans.last().is_some_and(|loan| loan.completion.is_some()) {
            return;
        }
        let index = random.usize(..self.slots.len());
        match self.slots[index].needs {
            _ if self.calls == CALLS => self.is_quieting = true,
            Needs::Quiet => self.is_quieting = random.u8(..4) == 0,
            Needs::Fence => {
                worker.protocol.fence();
                self.slots
                    .iter_mut()
                    .filter(|slot| slot.needs == Needs::Fence)
                    .for_each(|slot| slot.needs = Needs::Nothing);
            }
            Needs::Nothing => {
                let (operation, mut loan) = self.operation(index, random);
                loan.completion = (random.u8(..5) == 0).then(Rc::default);
                // SAFETY: it lives until it has an outcome. Unlike a box, an `Rc` may move while others point into it.
                let caller = loan.completion.as_ref().map_or(CompletionHandle::ABSENT, |completion| unsafe {
                    CompletionHandle::waiting_on(completion)
                });
                self.slots[index].needs =
                    if matches!(operation, Operation::Get { .. }) { Needs::Quiet } else { Needs::Fence };
                self.loans.push(loan);
                self.calls += 1;
                worker.post(index / SLOTS, operation, caller);
            }
        }
    }

    /// A random operation on a slot, applied to the model at once.
    fn operation(&mut self, index: usize, random: &mut fastrand::Rng) -> (Operation, Loan) {
        let place = heap_address(self.offset(index));
        let (slot, shape) = (&mut self.slots[index], random_shape(random));
        let mut loan = Loan { buffer: vec![0; DATA_BYTES], expected: None, completion: None };
        random.fill(&mut loan.buffer);
        let local = Buffer::at(loan.buffer.as_mut_ptr()).unwrap();
        slot.signalled = None;
        let operation = match random.u8(..8) {
            0..3 => {
                copy_blocks(&mut slot.expected, &loan.buffer, shape);
                Operation::Put { to: place, from: local, shape }
            }
            3 => {
                copy_blocks(loan.expected.insert(loan.buffer.clone()), &slot.expected, shape);
                Operation::Get { to: local, from: place, shape }
            }
            4..6 => {
                let (bytes, value) =
                    (random.usize(..=DATA_BYTES) * usize::from(random.u8(..8) > 0), random.u64(1..));
                slot.expected[..bytes].copy_from_slice(&loan.buffer[..bytes]);
                slot.expected[DATA_BYTES..].copy_from_slice(&value.to_le_bytes());
                slot.signalled = Some(value);
                Operation::PutSignal {
                    to: place,
                    from: local,
                    bytes,
                    signal: place.after(DATA_BYTES),
                    update: Atomic::Swap(value),
                }
            }
            _ => {
                let (width, fetches, value) = (4 << random.u8(..2), random.bool(), random.u64(..));
                let mut word = [0u8; 8];
                word[..width].copy_from_slice(&slot.expected[..width]);
                let old = u64::from_le_bytes(word);
                let spare = 64 - 8 * width as u32;
                let (unsigned, signed) = (|bits: &u64| bits << spare, |bits: &u64| (bits << spare) as i64);
                let float = |bits: u64| {
                    if width == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
                };
                let beats = |is_better: bool| !float(value).is_nan() && (is_better || float(old).is_nan());
                let (update, new) = match random.u8(..15) {
                    0 => (Atomic::Fetch, old),
                    1 => (Atomic::Swap(value), value),
                    2 => (Atomic::CompareSwap { expected: old, new: value }, value),
                    3 => (Atomic::CompareSwap { expected: old ^ 1, new: value }, old),
                    4 => (Atomic::Add(value), old.wrapping_add(value)),
                    5 => (Atomic::And(value), old & value),
                    6 => (Atomic::Or(value), old | value),
                    7 => (Atomic::UnsignedMin(value), min_by_key(old, value, unsigned)),
                    8 => (Atomic::UnsignedMax(value), max_by_key(old, value, unsigned)),
                    9 => (Atomic::SignedMin(value), min_by_key(old, value, signed)),
                    10 => (Atomic::SignedMax(value), max_by_key(old, value, signed)),
                    11 => {
                        (Atomic::FloatMin(value), if beats(float(value) < float(old)) { value } else { old })
                    }
                    12 => {
                        (Atomic::FloatMax(value), if beats(float(value) > float(old)) { value } else { old })
                    }
                    // Which NaN a sum gives is up to the CPU.
                    13 if !(float(old) + float(value)).is_nan() => {
                        let sum = float(old) + float(value);
                        (
                            Atomic::FloatAdd(value),
                            if width == 4 { (sum as f32).to_bits().into() } else { sum.to_bits() },
                        )
                    }
                    _ => (Atomic::Xor(value), old ^ value),
                };
                slot.expected[..width].copy_from_slice(&new.to_le_bytes()[..width]);
                loan.expected = fetches.then(|| [&word[..width], &loan.buffer[width..]].concat());
                Operation::Atomic { at: place, width, update, fetch: fetches.then_some(local) }
            }
        };
        (operation, loan)
    }

    /// Holds the PEs to every promise that has come due.
    fn check(&mut self, pes: &[Pe], compares: bool) -> Result<(), &'static str> {
        let mut fault = None;
        let mut require =
            |holds: bool, what: &'static str| fault = fault.or((compares && !holds).then_some(what));
        let is_answered =
            |loan: &Loan| loan.expected.as_ref().is_none_or(|expected| *expected == loan.buffer);
        if let Some(loan) = self
            .loans
            .last_mut()
            .filter(|loan| loan.completion.as_ref().is_some_and(|completion| completion.outcome().is_some()))
        {
            require(is_answered(loan), "wrong result of a blocking call");
            // The program may now reuse the buffer, and the peer may not touch it.
            loan.buffer.fill(0xDD);
            (loan.expected, loan.completion) = (Some(loan.buffer.clone()), None);
        }
        let is_quiet = self.is_quieting && pes[self.pe].workers[self.worker].ledger.is_drained();
        for (index, slot) in self.slots.iter().enumerate() {
            let actual = &pes[index / SLOTS].heap()[self.offset(index)..][..SLOT_BYTES];
            if slot.signalled.is_some_and(|value| actual[DATA_BYTES..] == value.to_le_bytes()) {
                require(actual == slot.expected, "wrong data behind a signal");
            }
            require(!is_quiet || actual == slot.expected, "wrong data after a quiet");
        }
        if is_quiet {
            require(self.loans.iter().all(is_answered), "wrong result after a quiet");
            let bound = &pes[self.pe].workers[self.worker].bound;
            if bound.read() + bound.read_errors() != self.calls as u64
                || (compares && bound.read_errors() > 0)
            {
                return Err(fault.unwrap_or("counted differs from issued"));
            }
            if self.loans.drain(..).any(|loan| loan.completion.is_some()) {
                return Err("a blocking call was never released");
            }
            self.slots.iter_mut().for_each(|slot| slot.needs = Needs::Nothing);
            self.is_quieting = self.calls == CALLS;
        }
        fault.map_or(Ok(()), Err)
    }
}

/// Where the job is in unregistering its memory, which it then registers again.
enum Phase {
    Running,
    Quieting,
    /// These programs have yet to forget the windows.
    Forgetting(Vec<usize>),
}

impl Phase {
    fn advance(
        &mut self,
        programs: &mut [Program],
        pes: &mut [Pe],
        network: &Mutex<Network>,
        random: &mut fastrand::Rng,
    ) -> Result<(), &'static str> {
        match self {
            Self::Running if random.u8(..20) == 0 => *self = Self::Quieting,
            Self::Running => {}
            Self::Quieting if programs.iter().all(|program| program.loans.is_empty()) => {
                *self = Self::Forgetting((0..programs.len()).collect())
            }
            Self::Quieting => programs.iter_mut().for_each(|program| program.is_quieting = true),
            Self::Forgetting(left) if left.is_empty() => {
                if network.lock().registrations() > 0 {
                    return Err("a registration outlives its buffer");
                }
                *self = Self::Running;
            }
            Self::Forgetting(left) => {
                let program = &programs[left.swap_remove(random.usize(..left.len()))];
                pes[program.pe].workers[program.worker].forget_heap();
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    CutLink,
    StoppedRelay,
}

/// Returns how many transfers took the RDMA lane, and how many operations only continued a stream.
pub fn run(seed: u64, dropped_rule: Option<Rule>, fault: Option<Fault>) -> Result<[usize; 2], &'static str> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (n_pes, adapter_atomics) = (random.usize(1..=2) + usize::from(random.bool()), random.u8(..4) == 0);
    let network = Network::new(&mut random, n_pes);
    let (cuts_link, has_relays) = (fault == Some(Fault::CutLink), fault == Some(Fault::StoppedRelay));
    // The last of an odd number of changes leaves a relay stopped for good.
    let relay_changes =
        Vec::from_iter((0..if has_relays { random.usize(1..4) } else { 0 }).map(|_| random.usize(..3000)));
    if has_relays {
        let mut network = network.lock();
        (network.relays, network.limits.is_ordered) = (Some(Default::default()), false);
    }
    let heap_bytes = n_pes * WORKERS * SLOTS * SLOT_BYTES;
    let setup = Setup { adapter_atomics, dropped_rule, ..Setup::new(n_pes, heap_bytes, network.clone()) };
    let mut pes: Vec<Pe> = (0..n_pes).map(|pe| Pe::new(pe, &setup)).collect();
    let slots = vec![Slot { expected: vec![0; SLOT_BYTES], ..Slot::default() }; n_pes * SLOTS];
    let program = |index: usize| {
        let (pe, worker) = (index / WORKERS, index % WORKERS);
        Program { pe, worker, slots: slots.clone(), loans: Vec::new(), calls: 0, is_quieting: false }
    };
    let mut programs: Vec<Program> = (0..n_pes * WORKERS).map(program).collect();
    let (cut_at, network_share) = (cuts_link.then(|| random.usize(..600)), random.u8(1..8));
    let mut phase = (!cuts_link && random.bool()).then_some(Phase::Running);
    for time in 0..2_000_000 {
        if let Some(phase) = phase.as_mut().filter(|_| random.bool()) {
            phase.advance(&mut programs, &mut pes, &network, &mut random)?;
        }
        let program = &mut programs[random.usize(..n_pes * WORKERS)];
        let worker = &mut pes[program.pe].workers[program.worker];
        if cut_at == Some(time) {
            network.lock().cut_link([program.pe, random.usize(..n_pes)]);
        }
        if relay_changes.contains(&time) {
            network.lock().stop_or_resume_relay();
        }
        match random.u8(..10) {
            turn if turn < network_share => network.lock().tick(),
            8 if random.u8(..50) == 0 => worker.protocol.sweep(),
            8 if has_relays && random.u8(..30) == 0 => worker.look_for_detours(),
            9 if random.bool() => worker.serve(random.bool()),
            9 => worker.progress([Drive::Reap, Drive::Flush, Drive::Complete][random.usize(..3)]),
            _ if matches!(phase, None | Some(Phase::Running)) => program.step(worker, &mut random),
            _ => {}
        }
        program.check(&pes, !cuts_link)?;
        if programs.iter().all(|program| program.calls == CALLS && program.loans.is_empty()) {
            let has_pieces = pes.iter().flat_map(|pe| &pe.workers).any(|worker| worker.protocol.has_pieces());
            return if has_pieces {
                Err("a transfer is left over")
            } else {
                Ok([
                    network.lock().rdma_transfers,
                    pes.iter().flat_map(|pe| &pe.workers).map(|worker| worker.streamed).sum(),
                ])
            };
        }
    }
    Err("it hangs")
}
