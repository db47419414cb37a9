//! Packets that are truncated, out of bounds, from another job, or fuzzed.

use super::super::wire::{HEADER_BYTES, Header, Record, Urgency};
use super::network::Network;
use super::pe::{MARGIN, Pe, Setup, TOKEN, heap_address};
use crate::fabric::Address;
use crate::memory::{Atomic, Buffer, Segment, Spacing, SymmetricAddress};
use crate::peer::{CompletionHandle, Drive, Operation};

const HEAP_BYTES: usize = 1024;

fn packet(token: u64, records: &[Record]) -> Vec<u8> {
    let mut packet = vec![0; HEADER_BYTES];
    for record in records {
        record.write(&mut packet);
        if let Record::Put { bytes, .. } | Record::Reply { bytes } = record {
            packet.resize(packet.len() + bytes, 0x77);
        }
    }
    Header {
        token,
        source: Address::new(1, 0),
        sequence: 1,
        acknowledged: 0,
        urgency: Urgency::None,
        refusal: false,
    }
    .write(&mut packet);
    packet
}

const HARMLESS: Record =
    Record::PutWord { to: SymmetricAddress { segment: Segment::Heap, offset: 0 }, value: 5, bytes: 8 };

fn every_kind() -> [Record; 11] {
    let spacing = Spacing { stride: 24, block: 8 };
    [
        HARMLESS,
        Record::Ping,
        Record::AwaitWrites(0),
        Record::Transferring(true),
        Record::Put { to: heap_address(900), spacing: Spacing::DENSE, skip: 0, bytes: 40 },
        Record::Put { to: heap_address(800), spacing, skip: 12, bytes: 30 },
        Record::Get { from: heap_address(700), spacing, bytes: 64 },
        Record::Atomic {
            at: heap_address(1016),
            width: 8,
            update: Atomic::CompareSwap { expected: 0, new: 9 },
            fetch: true,
        },
        Record::Atomic { at: heap_address(1012), width: 4, update: Atomic::Add(1), fetch: false },
        Record::Reply { bytes: 4 },
        Record::AskWindow { at: heap_address(16), rails: 2 },
    ]
}

/// Delivers a packet to a PE that awaits a 4-byte answer. Returns whether any memory changed.
fn changes_memory(packet: Vec<u8>) -> bool {
    let network = Network::new(&mut fastrand::Rng::with_seed(1), 2);
    let setup = Setup::new(2, HEAP_BYTES, network.clone());
    let mut pe = Pe::new(0, &setup);
    let mut answer = [0u8; 12];
    let fetch = Operation::Atomic {
        at: heap_address(0),
        width: 4,
        update: Atomic::Fetch,
        fetch: Buffer::at(answer[4..].as_mut_ptr()),
    };
    pe.workers[0].post(1, fetch, CompletionHandle::ABSENT);
    network.lock().inject(Address::new(0, 0), packet);
    for _ in 0..4 {
        pe.workers[0].progress(Drive::Flush);
        network.lock().intercept();
    }
    let memory = bytemuck::cast_slice(&pe.memory);
    let outside = [&memory[..MARGIN], &memory[MARGIN + HEAP_BYTES..], &answer[..4], &answer[8..]];
    assert!(outside.concat().iter().all(|&byte| byte == 0), "a byte outside the heap changed");
    let has_changed = memory.iter().chain(&answer).any(|&byte| byte != 0);
    assert!(!has_changed || pe.workers[0].protocol.failure(1).is_none(), "a refused packet changed memory");
    has_changed
}

#[test]
fn a_truncated_or_foreign_packet_changes_nothing() {
    let whole = packet(TOKEN, &every_kind());
    assert!(changes_memory(whole.clone()));
    let mut lengths = (0..whole.len()).step_by(if cfg!(miri) { 53 } else { 1 });
    assert!(lengths.all(|length| !changes_memory(whole[..length].to_vec())));
    assert!(!changes_memory(packet(TOKEN ^ 1, &every_kind())));
}

#[test]
fn one_record_out_of_bounds_spoils_its_whole_packet() {
    let spaced = |stride: usize, block: usize| Spacing { stride, block };
    for bad in [
        Record::PutWord { to: heap_address(HEAP_BYTES - 7), value: 1, bytes: 8 },
        Record::PutWord { to: SymmetricAddress { segment: Segment::Globals, offset: 0 }, value: 1, bytes: 1 },
        Record::Put { to: heap_address(usize::MAX), spacing: Spacing::DENSE, skip: 0, bytes: 8 },
        Record::Put { to: heap_address(0), spacing: spaced(1 << 63, 1), skip: 0, bytes: 3 },
        Record::Put { to: heap_address(0), spacing: spaced(0, 8), skip: usize::MAX, bytes: 8 },
        Record::Put { to: heap_address(0), spacing: spaced(8, 0), skip: 0, bytes: 8 },
        Record::Get { from: heap_address(1), spacing: Spacing::DENSE, bytes: HEAP_BYTES },
        Record::Atomic { at: heap_address(4), width: 8, update: Atomic::Add(1), fetch: false },
        Record::Reply { bytes: 5 },
        Record::AskWindow { at: heap_address(HEAP_BYTES), rails: 1 },
        Record::AskWindow { at: heap_address(0), rails: 33 },
        Record::WritesPlaced(1),
    ] {
        assert!(!changes_memory(packet(TOKEN, &[HARMLESS, bad])), "{bad:?}");
    }
}

#[test]
fn fuzzed_packets_stay_within_bounds() {
    let rounds = std::env::var("TEST_FUZZ_ROUNDS")
        .map_or(if cfg!(miri) { 15 } else { 30_000 }, |rounds| rounds.parse().unwrap());
    let applied = (0..rounds).filter(|&seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut records = every_kind();
        random.shuffle(&mut records);
        let mut packet = packet(TOKEN, &records[..random.usize(1..=records.len())]);
        for _ in 0..random.usize(1..4) {
            let at = random.usize(8..packet.len());
            match random.u8(..3) {
                0 => packet[at] ^= 1 << random.u8(..8),
                1 => packet[at] = random.u8(..),
                _ => packet[at..]
                    .iter_mut()
                    .take(8)
                    .for_each(|byte| *byte = if seed % 2 == 0 { 0 } else { 0xFF }),
            }
        }
        changes_memory(packet)
    });
    assert!(applied.count() as u64 > rounds / 20, "too few packets got past the header to show anything");
}
