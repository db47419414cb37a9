//! Tests of the real algorithms, on a simulated network that reorders messages and has more PEs than a machine can run.

mod alltoallv;
mod machine;
mod model;

use std::cell::Cell;

use super::algorithms::{Placement, Strides, TeamState, UserBuffers};
use super::messenger::Messenger;
use super::scratch::BULK_AREAS;
use super::{Reduction, RootDest, Scan};
use machine::{Machine, SimulatedPe};
use model::{Case, CaseKind, RULES, UNTOUCHED};

const WORD: usize = size_of::<u32>();

/// A sequence of back-to-back calls. Each has its own `dest`, which is ready from the start. All share one `source`,
/// which is filled just before a call and overwritten right after it.
struct Script {
    cases: Vec<Case>,
    /// How many members have begun each case.
    begun: Vec<Cell<usize>>,
    /// One member in this many checks its results.
    check_every: usize,
}

impl Script {
    fn new(cases: Vec<Case>) -> Self {
        Self { begun: vec![Cell::new(0); cases.len()], cases, check_every: 1 }
    }

    fn dest_words(&self) -> usize {
        self.cases.iter().map(Case::words).sum()
    }

    fn machine(&self, node_of: Vec<usize>, rules: &str, bulk_areas: usize) -> Machine {
        let source_words = self.cases.iter().map(Case::words).max().unwrap();
        let machine = Machine::new(node_of, rules, bulk_areas, (self.dest_words() + source_words) * WORD);
        let untouched = vec![UNTOUCHED; self.dest_words()];
        for pe in machine.pes() {
            // SAFETY: the user memory starts with the dests.
            unsafe { pe.user_memory().cast::<u32>().copy_from(untouched.as_ptr(), untouched.len()) };
        }
        machine
    }

    async fn play(&self, pe: &SimulatedPe<'_>, state: &TeamState) {
        let mut dest: *mut u32 = pe.user_memory().cast();
        let shared_source: *mut u32 = dest.wrapping_add(self.dest_words());
        for (case, begun) in self.cases.iter().zip(&self.begun) {
            let (source, input) = (if case.in_place { dest } else { shared_source }, case.source(pe.number));
            begun.set(begun.get() + 1);
            // SAFETY: both buffers have the case's words.
            unsafe {
                source.copy_from(input.as_ptr(), input.len());
                perform(case, pe, state, UserBuffers { dest: dest.cast(), source: source.cast() }).await;
                shared_source.write_bytes(0x55, input.len());
                if pe.number.is_multiple_of(self.check_every) {
                    case.assert_result(pe.number, std::slice::from_raw_parts(dest, case.words()));
                }
                dest.write_bytes(0x55, case.words());
                dest = dest.add(case.words());
            }
            assert!(case.kind != CaseKind::Sync || begun.get() == case.members, "left a sync early");
        }
    }
}

async unsafe fn perform(case: &Case, pe: &SimulatedPe<'_>, state: &TeamState, buffers: UserBuffers) {
    let (bytes, sum) = (case.count_of(pe.number) * WORD, Reduction::sum::<u32>());
    // SAFETY: the caller's promise.
    unsafe {
        match case.kind {
            CaseKind::Sync => state.sync(pe).await,
            CaseKind::Alltoallv { .. } => alltoallv::perform(case, pe, state, buffers).await,
            _ if case.count == 0 => (),
            CaseKind::Broadcast { root, writes_root } => {
                let root_dest = if writes_root { RootDest::Written } else { RootDest::Untouched };
                state.broadcast(pe, buffers, bytes, root, root_dest).await;
            }
            CaseKind::Fcollect => {
                let block = Placement {
                    offset: bytes * pe.number,
                    bytes,
                    total: bytes * case.members,
                    uniform: true,
                };
                state.collect(pe, buffers, block).await;
            }
            CaseKind::Collect => {
                let total = state.reduce_value(pe, bytes, &Reduction::sum::<usize>()).await;
                let offset = state.sum_before(pe, bytes).await;
                state.collect(pe, buffers, Placement { offset, bytes, total, uniform: false }).await;
            }
            CaseKind::Alltoall => state.alltoall(pe, buffers, bytes).await,
            CaseKind::Alltoalls { dst, sst } => {
                let strides =
                    Strides { element: WORD, dest: dst * WORD, source: sst * WORD, count: case.count };
                state.alltoall_strided(pe, buffers, strides).await;
            }
            CaseKind::Sum => state.reduce(pe, buffers, bytes, &sum).await,
            CaseKind::Scan { inclusive } => {
                state
                    .scan(pe, buffers, bytes, &sum, if inclusive { Scan::Inclusive } else { Scan::Exclusive })
                    .await;
            }
        }
    }
}

fn case(kind: CaseKind, members: usize, count: usize) -> Case {
    Case { kind, members, count, in_place: false, salt: count as u32 }
}

/// One node, a node for each PE, runs of PEs, or any assignment at all.
fn random_layout(random: &mut fastrand::Rng, n_pes: usize) -> Vec<usize> {
    let (style, width) = (random.u8(..6), random.usize(1..=n_pes));
    let node_of = |pe: usize| match style {
        0 => 0,
        1 => pe,
        2 | 3 => pe / width.min(3),
        _ => random.usize(..width),
    };
    (0..n_pes).map(node_of).collect()
}

#[test]
fn every_algorithm_matches_the_model_on_a_reordering_network() {
    for seed in 0..156 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (n_pes, rules) = (1 + seed as usize % 13, RULES[seed as usize % RULES.len()]);
        let script = Script::new((0..30).map(|_| Case::random(&mut random, n_pes, 11)).collect());
        let layout = random_layout(&mut random, n_pes);
        println!("seed {seed}, nodes {layout:?}, rules {rules:?}");
        let mut machine = script.machine(layout, rules, random.usize(..3));
        machine.first_lent_area = random.usize(..2);
        machine.run_shuffled(&machine.pes(), &mut random, async |pe, state| script.play(pe, state).await);
    }
}

#[test]
fn a_root_may_run_far_ahead_of_the_others() {
    for (seed, rules) in RULES.into_iter().enumerate() {
        let broadcast = |index: usize| {
            case(CaseKind::Broadcast { root: index / 150, writes_root: true }, 5, 1 + index % 7)
        };
        let script = Script::new((0..300).map(broadcast).collect());
        let machine = script.machine(vec![0, 1, 2, 2, 3], rules, 0);
        let mut random = fastrand::Rng::with_seed(seed as u64);
        machine.run_shuffled(&machine.pes(), &mut random, async |pe, state| script.play(pe, state).await);
    }
}

/// Start-up uses the nested hierarchy's slots whatever the layout, and slow PEs may still be reading them afterwards.
#[test]
fn the_first_collective_leaves_the_slots_of_start_up_alone() {
    for seed in 0..240 {
        let mut random = fastrand::Rng::with_seed(seed);
        let script = Script::new(vec![Case::random(&mut random, 3, 6)]);
        let machine = script.machine(vec![0; 3], "layout=flat", 0);
        machine.run_shuffled(&machine.pes(), &mut random, async |pe, state| {
            pe.is_starting.set(true);
            // SAFETY: a number and its own reduction.
            let members: usize = unsafe { state.reduce_value(pe, 1, &Reduction::sum::<usize>()).await };
            assert_eq!(members, 3, "seed {seed}");
            pe.is_starting.set(false);
            script.play(pe, state).await;
        });
    }
}

#[test]
fn vectors_longer_than_the_bulk_scratch_go_in_pieces() {
    let kinds = [
        CaseKind::Sum,
        CaseKind::Scan { inclusive: false },
        CaseKind::Broadcast { root: 2, writes_root: false },
    ];
    let script = Script::new(kinds.map(|kind| case(kind, 4, 300_001)).into());
    let machine = script.machine(vec![0, 1, 1, 2], "", 2);
    machine.run_in_rounds(&machine.pes(), async |pe, state| script.play(pe, state).await);
}

#[test]
fn all_fall_back_when_one_pe_has_no_bulk_scratch() {
    let rounds_with_taken = |taken_on_pe_2: usize| {
        let script = Script::new(vec![case(CaseKind::Sum, 3, 20_000)]);
        let machine = script.machine(vec![0, 1, 2], "", 2);
        let pes = machine.pes();
        (0..taken_on_pe_2).for_each(|_| _ = pes[2].bulk_pool.reserve(BULK_AREAS));
        let rounds = machine.run_in_rounds(&pes, async |pe, state| script.play(pe, state).await);
        (
            rounds,
            pes[0].bulk_pool().reserve(BULK_AREAS).index,
            pes[1].bulk_pool().reserve(1..BULK_AREAS.end).index,
        )
    };
    let [plenty, another_area, none] = [0, 1, 2].map(rounds_with_taken);
    assert_eq!((plenty.1, plenty.2), (1, 1), "all took the first area");
    assert_eq!((another_area.1, another_area.2), (0, BULK_AREAS.end), "all moved on to the second");
    assert_eq!((none.1, none.2), (0, 1), "nobody kept one");
    assert!(plenty.0 < 10 && another_area.0 < 20 && none.0 > 100, "{plenty:?} {another_area:?} {none:?}");
}

/// The rounds of one call, and the most messages that any PE sends.
fn cost(case: Case, pes_per_node: usize) -> (usize, usize) {
    let script = Script { check_every: 1 + case.members / 8, ..Script::new(vec![case]) };
    // Only these two need more than the inbox; the first round of either also agrees on the bulk area.
    let bulk_areas = usize::from(case.kind == CaseKind::Alltoall || case.count > 1);
    let machine: Machine =
        script.machine((0..case.members).map(|pe| pe / pes_per_node).collect(), "", bulk_areas);
    let pes = machine.pes();
    let rounds = machine.run_in_rounds(&pes, async |pe, state| script.play(pe, state).await);
    (rounds, pes.iter().map(|pe| pe.messages_sent.get()).max().unwrap())
}

#[test]
fn two_nodes_need_one_simultaneous_exchange() {
    for (kind, count) in
        [(CaseKind::Sync, 0), (CaseKind::Sum, 2), (CaseKind::Fcollect, 100), (CaseKind::Alltoall, 1024)]
    {
        assert_eq!(cost(case(kind, 2, count), 1), (1, 1), "{kind:?}");
    }
}

#[test]
fn rounds_and_messages_grow_logarithmically_up_to_4096_pes() {
    let broadcast = CaseKind::Broadcast { root: 5, writes_root: true };
    for (n_pes, pes_per_node) in [(64_usize, 1), (100, 4), (4096, 1), (4096, 64)] {
        let [log_pes, log_nodes] =
            [n_pes, n_pes / pes_per_node].map(|size| size.next_power_of_two().ilog2() as usize);
        let mut limits = vec![
            (CaseKind::Sync, 0, log_nodes),
            (broadcast, 1, log_nodes),
            (CaseKind::Sum, 1, log_nodes + 1),
            (CaseKind::Fcollect, 1, 2 * log_nodes),
            (CaseKind::Collect, 1, 4 * log_nodes + log_pes + 2),
            (CaseKind::Scan { inclusive: false }, 1, log_pes + 1),
        ];
        // These move data in proportion to the PEs on every PE, which one thread takes too long to simulate.
        if n_pes <= 100 {
            limits.extend([
                (CaseKind::Sum, 10_000, 3 * log_nodes + 2),
                (CaseKind::Alltoall, 1, 2 * log_pes + 1),
            ]);
        }
        for (kind, count, limit) in limits {
            let (rounds, messages) = cost(case(kind, n_pes, count), pes_per_node);
            println!(
                "{n_pes} PEs, {pes_per_node} a node, {kind:?} of {count}: {rounds} rounds, {messages} messages"
            );
            assert!((1..=limit).contains(&rounds) && messages <= limit);
        }
    }
}

#[test]
fn all_members_get_the_same_floating_point_bits() {
    for (seed, rules) in RULES.into_iter().enumerate() {
        let machine = Machine::new(vec![0, 0, 0, 1, 2, 2, 3, 4, 5, 5, 6], rules, 1, 400 * WORD);
        let results = Cell::default();
        machine.run_shuffled(
            &machine.pes(),
            &mut fastrand::Rng::with_seed(seed as u64),
            async |pe, state| {
                let mut random = fastrand::Rng::with_seed(pe.number as u64);
                // Any bits at all, so NaNs too, and then magnitudes at which the order of additions shows.
                let values = (0..400)
                    .map(|index| if index < 200 { random.u32(..) } else { (random.f32() * 1e6).to_bits() });
                let buffer: *mut u8 = pe.user_memory();
                // SAFETY: the user memory holds 400 words.
                let result: Vec<u32> = unsafe {
                    values
                        .enumerate()
                        .for_each(|(index, value)| buffer.cast::<u32>().add(index).write(value));
                    state
                        .reduce(pe, UserBuffers::in_place(buffer), 400 * WORD, &Reduction::sum::<f32>())
                        .await;
                    std::slice::from_raw_parts(buffer.cast(), 400).to_vec()
                };
                results.set([results.take(), vec![result]].concat());
            },
        );
        let results = results.take();
        assert!(results.len() == 11 && results.iter().all(|result| *result == results[0]), "{rules}");
    }
}
