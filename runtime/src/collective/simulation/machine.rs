//! PEs as futures in one thread, over a network that orders nothing but a signal behind its own data.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{self, Poll, Waker};

use crate::collective::algorithms::{Grouping, TeamState};
use crate::collective::messenger::Messenger;
use crate::collective::pool::ScratchPool;
use crate::collective::scratch::{BULK_AREAS, BULK_BANK_BYTES, TEAM_STATE_BYTES};
use crate::collective::table::AlgorithmTable;
use crate::context::{Members, Signal, SignalOp, Strided};

const FRAGMENT_BYTES: usize = 1500;

/// A put-with-signal under way, with addresses as its target sees them.
struct Message {
    fragments: Vec<(*mut u8, Vec<u8>)>,
    signal: Signal,
    /// For a posted message, its source and what that must hold until the signal arrives.
    loan: Option<(*const u8, Vec<u8>)>,
}

impl Message {
    /// Delivers one fragment, or the signal once all have arrived; true when nothing is left.
    fn advance(&mut self, random: &mut fastrand::Rng) -> bool {
        // SAFETY: both addresses were checked to lie in the target's memory.
        unsafe {
            if self.fragments.is_empty() {
                if let Some((source, bytes)) = &self.loan {
                    assert!(
                        std::slice::from_raw_parts(*source, bytes.len()) == bytes,
                        "a lent source has changed"
                    );
                }
                let old = if matches!(self.signal.op, SignalOp::Add) { *self.signal.address } else { 0 };
                *self.signal.address = old + self.signal.value;
                return true;
            }
            let (dest, bytes) = self.fragments.swap_remove(random.usize(..self.fragments.len()));
            dest.copy_from(bytes.as_ptr(), bytes.len());
        }
        false
    }
}

pub struct Machine {
    node_of: Vec<usize>,
    table: AlgorithmTable,
    bulk_areas: usize,
    pub first_lent_area: usize,
    /// Whether the PEs of a node map each other's user memory.
    pub shares_user_memory: bool,
    /// For each PE, its team state, then its bulk areas, then its user memory.
    memory: Box<[Cell<u64>]>,
    pe_bytes: usize,
    in_flight: RefCell<Vec<Message>>,
    advanced: Cell<bool>,
}

/// One simulated PE, which is its own messenger.
pub struct SimulatedPe<'a> {
    machine: &'a Machine,
    pub number: usize,
    pub bulk_pool: ScratchPool,
    pub messages_sent: Cell<usize>,
    /// Overrides the machine's table with the default one, as start-up does.
    pub is_starting: Cell<bool>,
}

type Program<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

fn is_done(program: &mut Program) -> bool {
    program.as_mut().poll(&mut task::Context::from_waker(Waker::noop())).is_ready()
}

impl Machine {
    pub fn new(node_of: Vec<usize>, rules: &str, bulk_areas: usize, user_bytes: usize) -> Self {
        let pe_bytes =
            (TEAM_STATE_BYTES + bulk_areas * 2 * BULK_BANK_BYTES + user_bytes).next_multiple_of(64);
        let zeroed: Box<[u64]> = vec![0; pe_bytes / 8 * node_of.len()].into();
        // SAFETY: a cell has the layout of its contents; going through `u64` leaves unused pages untouched.
        let memory = unsafe { Box::from_raw(Box::into_raw(zeroed) as *mut [Cell<u64>]) };
        let table = AlgorithmTable::with_rules(rules).unwrap();
        Self {
            node_of,
            table,
            bulk_areas,
            first_lent_area: BULK_AREAS.end,
            shares_user_memory: true,
            memory,
            pe_bytes,
            in_flight: RefCell::default(),
            advanced: Cell::new(true),
        }
    }

    fn memory_of(&self, pe: usize) -> *mut u8 {
        self.memory.as_ptr().cast::<u8>().cast_mut().wrapping_add(pe * self.pe_bytes)
    }

    pub fn pes(&self) -> Vec<SimulatedPe<'_>> {
        let pe = |number: usize| {
            let bulk_pool = ScratchPool::default();
            (self.bulk_areas..BULK_AREAS.end)
                .for_each(|absent| _ = bulk_pool.reserve(absent..BULK_AREAS.end));
            SimulatedPe {
                machine: self,
                number,
                bulk_pool,
                messages_sent: Cell::new(0),
                is_starting: Cell::new(false),
            }
        };
        (0..self.node_of.len()).map(pe).collect()
    }

    fn programs<'a>(
        &'a self,
        pes: &'a [SimulatedPe],
        program: &'a impl AsyncFn(&SimulatedPe, &TeamState),
    ) -> Vec<Program<'a>> {
        let members = Members::strided(0, 1, pes.len());
        let grouping = Arc::new(Grouping::by_node(&members, pes.len(), |pe| self.node_of[pe]));
        let start = |pe: &'a SimulatedPe| -> Program<'a> {
            let memory = self.memory_of(pe.number);
            let state = TeamState::new(pe, &members, pe.number, &grouping, memory, 0, self.first_lent_area);
            Box::pin(async move { program(pe, &state).await })
        };
        pes.iter().map(start).collect()
    }

    /// Runs PEs and delivers fragments in a random order. Favouring the newest message, and the same PE for
    /// a while, lets some get far ahead of others.
    pub fn run_shuffled(
        &self,
        pes: &[SimulatedPe],
        random: &mut fastrand::Rng,
        program: impl AsyncFn(&SimulatedPe, &TeamState),
    ) {
        let mut programs = self.programs(pes, &program);
        let mut idle_turns: usize = 0;
        while !programs.is_empty() {
            let chosen = random.usize(..programs.len()).min(random.usize(..programs.len()));
            if (0..random.usize(1..20)).any(|_| is_done(&mut programs[chosen])) {
                drop(programs.remove(chosen));
            }
            let mut in_flight = self.in_flight.borrow_mut();
            idle_turns = if self.advanced.take() || !in_flight.is_empty() { 0 } else { idle_turns + 1 };
            assert!(idle_turns < 100_000, "deadlock");
            for _ in 0..random.usize(..4) {
                let Some(newest) = in_flight.len().checked_sub(1) else { break };
                let chosen = if random.u8(..8) == 0 { random.usize(..=newest) } else { newest };
                if (0..random.usize(1..20)).any(|_| in_flight[chosen].advance(random)) {
                    in_flight.remove(chosen);
                }
            }
        }
        assert!(self.in_flight.borrow().is_empty(), "a message was never awaited");
    }

    /// Runs in rounds, in each of which all PEs go as far as they can and then all messages arrive.
    /// Returns the number of rounds.
    pub fn run_in_rounds(
        &self,
        pes: &[SimulatedPe],
        program: impl AsyncFn(&SimulatedPe, &TeamState),
    ) -> usize {
        let mut programs = self.programs(pes, &program);
        let (mut rounds, mut random) = (0, fastrand::Rng::with_seed(0));
        while !programs.is_empty() {
            programs.retain_mut(|program| !is_done(program));
            if !self.advanced.take() && !programs.is_empty() {
                let arriving = self.in_flight.take();
                assert!(!arriving.is_empty(), "deadlock");
                arriving.into_iter().for_each(|mut message| while !message.advance(&mut random) {});
                rounds += 1;
            }
        }
        rounds
    }
}

impl SimulatedPe<'_> {
    pub fn user_memory(&self) -> *mut u8 {
        self.bulk_area(self.machine.bulk_areas)
    }

    /// The address on `pe` of a symmetric range of this PE.
    fn translate(&self, address: *const u8, bytes: usize, pe: usize) -> *mut u8 {
        let offset = address.addr().wrapping_sub(self.machine.memory_of(self.number).addr());
        assert!(offset.saturating_add(bytes) <= self.machine.pe_bytes, "not symmetric");
        self.machine.memory_of(pe).wrapping_add(offset)
    }

    /// Lets other PEs run.
    async fn pause(&self) {
        let mut paused = false;
        self.machine.advanced.set(true);
        poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
        self.machine.advanced.set(true);
    }
}

impl Messenger for SimulatedPe<'_> {
    fn table(&self) -> &AlgorithmTable {
        if self.is_starting.get() { &AlgorithmTable::DEFAULT } else { &self.machine.table }
    }

    fn bulk_pool(&self) -> &ScratchPool {
        &self.bulk_pool
    }

    fn bulk_area(&self, index: usize) -> *mut u8 {
        self.machine.memory_of(self.number).wrapping_add(TEAM_STATE_BYTES + index * 2 * BULK_BANK_BYTES)
    }

    fn is_shared(&self, _address: *const u8) -> bool {
        self.machine.shares_user_memory
    }

    fn mapped(&self, address: *const u8, pe: usize) -> *mut u8 {
        assert_eq!(self.machine.node_of[pe], self.machine.node_of[self.number], "another node's memory");
        self.translate(address, 0, pe)
    }

    unsafe fn start_send(&self, dest: *mut u8, source: *const u8, bytes: usize, signal: Signal, pe: usize) {
        let fragment = |offset: usize| {
            let length = FRAGMENT_BYTES.min(bytes - offset);
            // SAFETY: the caller's promise.
            let data = unsafe { std::slice::from_raw_parts(source.add(offset), length) };
            (self.translate(dest.wrapping_add(offset), length, pe), data.to_vec())
        };
        let signal = Signal { address: self.translate(signal.address.cast(), 8, pe).cast(), ..signal };
        let message = Message {
            fragments: (0..bytes).step_by(FRAGMENT_BYTES).map(fragment).collect(),
            signal,
            loan: None,
        };
        self.machine.in_flight.borrow_mut().push(message);
        self.messages_sent.set(self.messages_sent.get() + 1);
        self.machine.advanced.set(true);
    }

    unsafe fn post(&self, dest: *mut u8, source: *const u8, bytes: usize, signal: Signal, pe: usize) {
        // SAFETY: the caller's promise.
        let loan = unsafe {
            self.start_send(dest, source, bytes, signal, pe);
            (source, std::slice::from_raw_parts(source, bytes).to_vec())
        };
        self.machine.in_flight.borrow_mut().last_mut().unwrap().loan = Some(loan);
    }

    /// A message holds a copy of its source from the start.
    async fn finish_sends(&self) {}

    unsafe fn put_strided(&self, dest: *mut u8, source: *const u8, shape: Strided, pe: usize) {
        // SAFETY: the caller's promise.
        unsafe { shape.copy(self.translate(dest, shape.block, pe), source) }
    }

    async fn wait(&self, flag: &AtomicU64, value: u64, _pe: Option<usize>) {
        let raised = || flag.load(Ordering::Relaxed) >= value;
        poll_fn(|_| if raised() { Poll::Ready(()) } else { Poll::Pending }).await;
        self.pause().await;
    }
}
