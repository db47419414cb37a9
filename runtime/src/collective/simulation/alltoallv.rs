//! All-to-all-v: calls that share one `dest`, the trips that a call takes, and teams that outgrow their scratch.

use super::machine::{Machine, SimulatedPe};
use super::model::{Case, CaseKind, RULES, UNTOUCHED};
use crate::collective::algorithms::{Blocks, Failure, TeamState, UserBuffers};

const WORD: usize = size_of::<u32>();

/// Makes the call, and checks its verdict and the sizes that it reports.
pub async unsafe fn perform(case: &Case, pe: &SimulatedPe<'_>, state: &TeamState, buffers: UserBuffers) {
    let (UserBuffers { dest, source }, counts) = (buffers, &case.sent(pe.number));
    let (capacity, reach) = (case.capacity(pe.number) * WORD, case.words() * WORD);
    let blocks = Blocks { dest, capacity, reach, source, counts, element_bytes: WORD };
    let mut received = vec![usize::MAX; case.members];
    // SAFETY: the caller's promise.
    let outcome = unsafe { state.alltoallv(pe, &blocks, &mut received).await };
    assert_eq!(outcome.err(), case.overflow().map(|member| Failure::Overflow { member }), "{case:?}");
    assert!(
        received.into_iter().eq(case.received(pe.number).into_iter().map(|words| words * WORD)),
        "{case:?}"
    );
}

/// Runs the cases from private memory into the same `dest`. Each PE wipes that just before its call, which would undo
/// anything that had been written there early.
async fn play(cases: &[Case], pe: &SimulatedPe<'_>, state: &TeamState) {
    let dest = pe.user_memory();
    for case in cases {
        let source = case.source(pe.number);
        // SAFETY: the user memory has the case's words.
        unsafe {
            std::slice::from_raw_parts_mut(dest.cast(), case.words()).fill(UNTOUCHED);
            perform(case, pe, state, UserBuffers { dest, source: source.as_ptr().cast() }).await;
            case.assert_result(pe.number, std::slice::from_raw_parts(dest.cast(), case.words()));
        }
    }
}

fn case(members: usize, count: usize, salt: u32) -> Case {
    Case { kind: CaseKind::Alltoallv { cramped: None }, members, count, in_place: false, salt }
}

fn machine(cases: &[Case], node_of: Vec<usize>, rules: &str, bulk_areas: usize) -> Machine {
    Machine::new(node_of, rules, bulk_areas, cases.iter().map(Case::words).max().unwrap() * WORD)
}

#[test]
fn calls_follow_each_other_into_one_dest() {
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (members, rules) = (1 + seed as usize % 5, RULES[seed as usize % RULES.len()]);
        let random_case = |_| {
            let cramped = (random.u8(..5) == 0).then(|| random.usize(..members));
            let bits = random.u32(..16);
            Case {
                kind: CaseKind::Alltoallv { cramped },
                ..case(members, random.usize(..1 << bits), random.u32(..))
            }
        };
        let cases = Vec::from_iter((0..12).map(random_case));
        let nodes = random.usize(1..=members);
        println!("seed {seed}, {members} PEs on {nodes} nodes, rules {rules:?}");
        let mut machine =
            machine(&cases, (0..members).map(|pe| pe % nodes).collect(), rules, random.usize(..3));
        (machine.first_lent_area, machine.shares_user_memory) = (random.usize(..2), random.u8(..4) > 0);
        machine.run_shuffled(&machine.pes(), &mut random, async |pe, state| play(&cases, pe, state).await);
    }
}

/// The rounds of a call between nodes, and the most messages that any PE sends. The team has found its scratch before.
fn cost(members: usize, count: usize) -> (usize, usize) {
    let run = |cases: &[Case]| {
        let machine = machine(cases, (0..members).collect(), "", 1);
        let pes = machine.pes();
        let rounds = machine.run_in_rounds(&pes, async |pe, state| play(cases, pe, state).await);
        (rounds, pes.iter().map(|pe| pe.messages_sent.get()).max().unwrap())
    };
    // With this salt, two members have blocks of the full count for each other.
    let salt = (0..).find(|&salt| case(2, 3, salt).sent(0)[1] + case(2, 3, salt).sent(1)[0] == 6).unwrap();
    let cases = [case(members, 0, 0), case(members, count, salt)];
    let (first, both) = (run(&cases[..1]), run(&cases));
    (both.0 - first.0, both.1 - first.1)
}

#[test]
fn a_small_team_takes_one_trip_for_short_blocks_and_two_for_long_ones() {
    assert_eq!(cost(2, 1 << 10), (1, 1));
    assert_eq!(cost(2, 16 << 10), (1, 3));
    assert_eq!(cost(2, 256 << 10), (2, 2));
    assert_eq!(cost(32, 1 << 10), (1, 31));
}

#[test]
fn a_large_team_spends_log_n_rounds_on_sizes_and_no_message_on_an_empty_block() {
    assert_eq!(cost(256, 0), (2 * 8, 2 * 8));
    let (rounds, messages) = cost(100, 3);
    assert!(rounds == 2 * 7 + 1 && messages < 2 * 7 + 99, "{rounds} rounds, {messages} messages");
}

#[test]
fn sizes_that_outgrow_the_scratch_go_in_passes() {
    let cases =
        [case(100, 3, 1), Case { kind: CaseKind::Alltoallv { cramped: Some(99) }, ..case(100, 3, 2) }];
    let machine = machine(&cases, (0..100).map(|pe| pe / 40).collect(), "", 0);
    machine.run_in_rounds(&machine.pes(), async |pe, state| play(&cases, pe, state).await);
}

#[test]
fn a_sender_writes_nothing_beyond_its_reach() {
    for node_of in [vec![0, 0], vec![0, 1]] {
        let machine = Machine::new(node_of, "node-alltoallv=direct,alltoallv=direct", 0, 64);
        machine.run_in_rounds(&machine.pes(), async |pe, state| {
            let (dest, source, counts) = (pe.user_memory(), [1_u8; 16], &[8, 8]);
            let blocks =
                Blocks { dest, capacity: 16, reach: 7, source: source.as_ptr(), counts, element_bytes: 1 };
            // SAFETY: the user memory has the capacity, and the source has the blocks.
            unsafe {
                assert_eq!(state.alltoallv(pe, &blocks, &mut [0; 2]).await, Err(Failure::OutOfReach));
                assert_eq!(dest.cast::<[u8; 16]>().read(), [0; 16]);
            }
        });
    }
}
