//! The right bytes arrive, nothing beside them changes, and every call is counted once.

use tally::raw::context::{Atomic, Strided, default_context};

use crate::rig::{ROUTINE, Rig, boundary_sizes, pattern, post};

const GUARD: usize = 64;

pub fn sizes(rig: &Rig) {
    let counted = rig.counted();
    let mut calls = 0;
    for (round, bytes) in boundary_sizes(rig.largest).into_iter().enumerate() {
        // The largest sizes go only to the next PE, which is on this node for some PEs and not for others.
        for distance in if bytes > 1 << 20 { 1..2 } else { 0..rig.n_pes } {
            let (pe, offset) = (rig.right(distance), GUARD + round % 9);
            let data = |from: usize, nbi: bool| pattern(round * 1000 + from * 2 + usize::from(nbi), bytes);
            for nbi in [false, true] {
                [offset - GUARD, offset + bytes]
                    .into_iter()
                    .for_each(|guard| rig.write(guard, &[0xA5; GUARD]));
                rig.barrier();
                let (mut source, mut back) =
                    (rig.local(0, data(rig.pe, nbi)), rig.local(1, vec![0xA5; bytes + GUARD]));
                // SAFETY: both buffers outlive their quiet.
                unsafe {
                    if nbi {
                        counted.context.put_nbi(ROUTINE, rig.at(offset), source.as_ptr(), bytes, pe);
                        counted.context.quiet(ROUTINE);
                        counted.context.get_nbi(ROUTINE, back.as_ptr(), rig.at(offset), bytes, pe);
                    } else {
                        counted.context.put(ROUTINE, rig.at(offset), source.as_ptr(), bytes, pe);
                        source.spoil();
                        counted.context.quiet(ROUTINE);
                        counted.context.get(ROUTINE, back.as_ptr(), rig.at(offset), bytes, pe);
                    }
                }
                counted.context.quiet(ROUTINE);
                let back = back.read();
                calls += 1;
                counted.assert_counts([calls, calls, 0]);
                assert!(
                    back[..bytes] == data(rig.pe, nbi) && back[bytes..] == [0xA5; GUARD],
                    "get of {bytes} bytes from PE {pe}"
                );
                rig.barrier();
                assert!(rig.read(offset, bytes) == data(rig.left(distance), nbi), "put of {bytes} bytes");
                assert_eq!(
                    [rig.read(offset - GUARD, GUARD), rig.read(offset + bytes, GUARD)],
                    [[0xA5; GUARD]; 2]
                );
            }
        }
    }
}

/// Local buffers of every kind, including ones whose address is reused for other pages.
pub fn buffers(rig: &Rig) {
    const BYTES: usize = 200_000;
    static READ_ONLY: [u8; BYTES] = [0x3C; BYTES];
    let (context, pe) = (default_context(), rig.right(rig.n_pes - 1));
    let round_trip = |source: &[u8], dest: &mut [u8]| {
        rig.put(context, 0, source, pe);
        context.quiet(ROUTINE);
        rig.get(context, dest, 0, pe);
        assert!(source == dest, "{} bytes", source.len());
    };
    for bytes in [1, 100, 5000, BYTES] {
        let (mut first, mut second) = ([0u8; BYTES], [0u8; BYTES]);
        round_trip(&READ_ONLY[..bytes], &mut first[..bytes]);
        first[..bytes].copy_from_slice(&pattern(bytes, bytes));
        round_trip(&first[..bytes], &mut second[..bytes]);
        // SAFETY: parts of the area that no other PE touches.
        let (source, dest) = unsafe {
            (
                std::slice::from_raw_parts_mut(rig.at(BYTES), bytes),
                std::slice::from_raw_parts_mut(rig.at(2 * BYTES), bytes),
            )
        };
        source.copy_from_slice(&pattern(bytes + 1, bytes));
        round_trip(source, dest);
    }
    for round in 0..4 {
        // SAFETY: a fresh mapping, used as two halves and then removed.
        unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let pages =
                libc::mmap(std::ptr::null_mut(), 2 * BYTES, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            let (source, dest) =
                std::slice::from_raw_parts_mut(pages.cast::<u8>(), 2 * BYTES).split_at_mut(BYTES);
            source.copy_from_slice(&pattern(round, BYTES));
            round_trip(source, dest);
            libc::munmap(pages, 2 * BYTES);
        }
    }
}

pub fn strided(rig: &Rig) {
    const SPAN: usize = 400_000;
    let counted = rig.counted();
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..24 {
        let block = [1, 2, 4, 8, 16, 24, 1000, 70_001][round % 8];
        let (dest_stride, source_stride) = (block + random.usize(..20), block + random.usize(..20));
        let count = random.usize(1..=SPAN.min(block * 20_000) / (block + 20));
        let pe = rig.right(round % rig.n_pes);
        rig.write(0, &[0; SPAN]);
        rig.barrier();
        let source = pattern(round, SPAN);
        let (mut expected_back, mut expected) = (vec![0u8; SPAN], vec![0u8; SPAN]);
        for index in 0..count {
            let piece = &source[index * source_stride..][..block];
            expected[index * dest_stride..][..block].copy_from_slice(piece);
            expected_back[index * source_stride..][..block].copy_from_slice(piece);
        }
        let shape = Strided { dest_stride, source_stride, block, count };
        let reverse = Strided { dest_stride: source_stride, source_stride: dest_stride, ..shape };
        let (mut source, mut back) = (rig.local(0, source), rig.local(1, vec![0; SPAN]));
        // SAFETY: blocking calls on buffers that hold the span.
        unsafe {
            counted.context.put_strided(ROUTINE, rig.at(0), source.as_ptr(), shape, pe);
            counted.context.quiet(ROUTINE);
            counted.context.get_strided(ROUTINE, back.as_ptr(), rig.at(0), reverse, pe);
        }
        counted.assert_counts([round as u64 + 1, round as u64 + 1, 0]);
        rig.barrier();
        assert!(rig.read(0, SPAN) == expected && back.read() == expected_back, "{shape:?}");
    }
}

/// Streams to every PE at once on one context, with one quiet at the end.
pub fn mixed_targets(rig: &Rig) {
    let each = (1 << 20) / 8 / rig.n_pes.max(16);
    let counted = rig.counted();
    let value = |from: usize, index: usize| ((from as u64) << 32) + index as u64 + 1;
    let slot = |from: usize, index: usize| rig.at((from * each + index) * 8);
    let targets = || (0..each).flat_map(|index| (0..rig.n_pes).map(move |pe| (index, pe as i32)));
    rig.reset_words();
    for (index, pe) in targets() {
        // SAFETY: a put by value.
        unsafe { counted.context.put_value(ROUTINE, slot(rig.pe, index).cast(), value(rig.pe, index), pe) };
        post(&counted.context, rig.word(0), Atomic::Add(1), pe);
    }
    counted.context.quiet(ROUTINE);
    let calls = (each * rig.n_pes) as u64;
    counted.assert_counts([calls, 0, calls]);
    let mut back = vec![0; each * rig.n_pes];
    for ((index, pe), dest) in targets().zip(&mut back) {
        // SAFETY: `back` outlives the wait.
        unsafe {
            counted.context.get_nbi(ROUTINE, std::ptr::from_mut(dest).cast(), slot(rig.pe, index), 8, pe)
        };
    }
    tally::raw::wait::for_counters(ROUTINE, &[(&counted.counters[1], calls)], None).unwrap();
    assert!(targets().zip(&back).all(|((index, _), &seen)| seen == value(rig.pe, index)));
    counted.context.quiet(ROUTINE);
    counted.assert_counts([calls, calls, calls]);
    rig.barrier();
    assert_eq!(rig.word(0).load(std::sync::atomic::Ordering::SeqCst), calls);
}
