//! Copies that are too large for the cache. They use non-temporal stores, which save a read of the destination.
//!
//! The C library does this too, but only above a size that it derives from the whole socket's cache. The fastest
//! access pattern differs between processors, even of one maker, by up to a third. So some copies time all patterns,
//! and the others use the winner.

use std::arch::asm;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm256_zeroupper};
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::memmove::memmove;

/// Smaller copies never stream, and so need not read [`THRESHOLD`].
pub(super) const LEAST_BYTES: usize = 4 << 20;
const LINE: usize = 64;
const PAGE: usize = 4096;
/// Every pattern moves a whole number of these.
const BLOCK: usize = 8 * PAGE;
/// The pieces that each pattern copies in a trial.
const TURNS: usize = 3;

/// The size from which a copy streams: half of the last-level cache, where source and destination no longer fit in it
/// together.
static THRESHOLD: LazyLock<usize> = LazyLock::new(|| {
    let text =
        crate::base::os::descriptors::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size").ok();
    let cache = text.and_then(|text| crate::base::settings::parse_size(text.trim()).ok());
    cache.filter(|_| is_x86_feature_detected!("avx")).map_or(usize::MAX, |bytes| bytes / 2)
});

/// The number of streaming copies so far. Copies 1, 2, 4, 8 and so on are trials, so a result that page faults or
/// another process distorted is soon replaced.
static COPIES: AtomicUsize = AtomicUsize::new(0);
/// The index in [`PATTERNS`] of the last trial's winner.
static FASTEST: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
enum Pattern {
    InOrder,
    /// Eight pages at once, which keeps as many of the processor's prefetchers going.
    Pages,
    /// Half of the stores go through the cache, for cores that cannot fill the memory bus with either kind of store
    /// alone.
    Mixed,
}

const PATTERNS: [Pattern; 3] = [Pattern::InOrder, Pattern::Pages, Pattern::Mixed];

/// # Safety
/// As for [`super::copy`], with at least [`LEAST_BYTES`].
#[inline(never)]
pub(super) unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller's promise; there is a threshold only where the CPU has AVX.
    unsafe {
        if bytes < *THRESHOLD || dest.addr().abs_diff(source.addr()) < bytes {
            memmove(dest, source, bytes)
        } else if (COPIES.fetch_add(1, Relaxed) + 1).is_power_of_two() {
            FASTEST.store(copy_in_trial(dest, source, bytes), Relaxed)
        } else {
            PATTERNS[FASTEST.load(Relaxed)].copy(dest, source, bytes)
        }
    }
}

/// Copies the range in pieces, using the patterns in turn. Returns the index of the pattern with the best median
/// time.
///
/// # Safety
/// As for [`Pattern::copy`].
unsafe fn copy_in_trial(dest: *mut u8, source: *const u8, bytes: usize) -> usize {
    let piece = bytes / (TURNS * PATTERNS.len()) / BLOCK * BLOCK;
    let mut times = [[Duration::ZERO; TURNS]; PATTERNS.len()];
    let mut done = dest.align_offset(LINE).min(bytes - piece * TURNS * PATTERNS.len());
    // SAFETY: the head, the pieces and the rest cover the range.
    unsafe {
        memmove(dest, source, done);
        for turn in 0..TURNS {
            for (pattern, times) in PATTERNS.iter().zip(&mut times) {
                let start = Instant::now();
                pattern.copy(dest.add(done), source.add(done), piece);
                (times[turn], done) = (start.elapsed(), done + piece);
            }
        }
        memmove(dest.add(done), source.add(done), bytes - done);
    }
    times.iter_mut().for_each(|times| times.sort_unstable());
    (0..PATTERNS.len()).min_by_key(|&index| times[index][TURNS / 2]).unwrap_or(0)
}

impl Pattern {
    /// # Safety
    /// The ranges are valid and disjoint, and the CPU has AVX.
    #[target_feature(enable = "avx")]
    unsafe fn copy(self, dest: *mut u8, source: *const u8, bytes: usize) {
        let head = dest.align_offset(LINE).min(bytes);
        let tail = head + (bytes - head) / BLOCK * BLOCK;
        let prefetch = |base: *const u8, at: usize| _mm_prefetch::<_MM_HINT_T0>(base.wrapping_add(at).cast());
        macro_rules! line {
            ($store:literal, $at:expr) => {
                asm!(
                    "vmovdqu {low}, [{source} + {at}]",
                    "vmovdqu {high}, [{source} + {at} + 32]",
                    concat!($store, " [{dest} + {at}], {low}"),
                    concat!($store, " [{dest} + {at} + 32], {high}"),
                    source = in(reg) source, dest = in(reg) dest, at = in(reg) $at,
                    low = out(ymm_reg) _, high = out(ymm_reg) _,
                    options(nostack, preserves_flags),
                )
            };
        }
        // SAFETY: head, lines and tail cover the range. The fence orders these stores as ordinary ones are.
        unsafe {
            memmove(dest, source, head);
            match self {
                Self::InOrder => (head..tail).step_by(LINE).for_each(|at| line!("vmovntdq", at)),
                Self::Pages => {
                    for block in (head..tail).step_by(BLOCK) {
                        for first in (block..block + PAGE).step_by(2 * LINE) {
                            // Near the end of a page, prefetch the start of the corresponding page of the next block.
                            let is_ending = first + 4 * LINE >= block + PAGE;
                            let ahead = 4 * LINE + if is_ending { BLOCK - PAGE } else { 0 };
                            for at in (0..BLOCK / PAGE).map(|page| first + page * PAGE) {
                                prefetch(source, at + ahead);
                                prefetch(source, at + ahead + LINE);
                                line!("vmovntdq", at);
                                line!("vmovntdq", at + LINE);
                            }
                        }
                    }
                }
                Self::Mixed => {
                    let half = (tail - head) / 2;
                    for at in (head..head + half).step_by(LINE) {
                        let ahead = at + 32 * LINE;
                        prefetch(source, ahead);
                        prefetch(source, half + ahead);
                        prefetch(dest, half + ahead);
                        line!("vmovntdq", at);
                        line!("vmovdqa", half + at);
                    }
                }
            }
            _mm_sfence();
            _mm256_zeroupper();
            memmove(dest.add(tail), source.add(tail), bytes - tail);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_and_a_trial_copy_exactly_their_bytes() {
        if !is_x86_feature_detected!("avx") {
            return;
        }
        let mut random = fastrand::Rng::with_seed(3);
        let mut source = vec![0u8; 21 * BLOCK];
        random.fill(&mut source);
        for (start, blocks) in (0..LINE).flat_map(|start| [0, 1, 2, 9, 19].map(|blocks| (start, blocks))) {
            let bytes = blocks * BLOCK + [0, random.usize(..2 * LINE), random.usize(..BLOCK)][start % 3];
            let mut expected = vec![0u8; bytes + 2 * LINE];
            expected[start..][..bytes].copy_from_slice(&source[3..][..bytes]);
            for pattern in PATTERNS.map(Some).into_iter().chain([None]) {
                let mut copied = vec![0u8; expected.len()];
                let (dest, source) = (copied[start..].as_mut_ptr(), source[3..].as_ptr());
                // SAFETY: within both buffers.
                unsafe {
                    match pattern {
                        Some(pattern) => pattern.copy(dest, source, bytes),
                        None => assert!(copy_in_trial(dest, source, bytes) < PATTERNS.len()),
                    }
                }
                assert!(copied == expected, "{bytes} bytes at {start}");
            }
        }
    }
}
