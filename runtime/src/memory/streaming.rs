//! Copies too large for the cache. Stores that bypass it spare the memory a read of the destination.
//!
//! The C library does this too, but from a size that it derives from the whole socket's cache.

use std::arch::asm;
use std::arch::x86_64::{__cpuid, _MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm256_zeroupper};
use std::sync::LazyLock;

use super::memmove::memmove;

/// No smaller copy is worth a look at [`THRESHOLD`].
pub(super) const LEAST_BYTES: usize = 4 << 20;
const LINE: usize = 64;
const PREFETCH_DISTANCE: usize = 32 * LINE;

/// From half of the last-level cache, source and destination no longer fit in it together.
static THRESHOLD: LazyLock<usize> = LazyLock::new(|| {
    let text: Option<String> = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size").ok();
    let cache: Option<usize> = text.and_then(|text| crate::settings::parse_size(text.trim()).ok());
    cache.filter(|_| is_x86_feature_detected!("avx")).map_or(usize::MAX, |bytes| bytes / 2)
});

/// One core of Intel's moves little through either kind of store, and most through both at once.
static MIXES_STORES: LazyLock<bool> = LazyLock::new(|| __cpuid(0).ebx == u32::from_le_bytes(*b"Genu"));

/// # Safety
/// As for [`super::copy`], with at least [`LEAST_BYTES`].
#[inline(never)]
pub(super) unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller's promise; there is a threshold only where the CPU has AVX.
    unsafe {
        if bytes < *THRESHOLD || dest.addr().abs_diff(source.addr()) < bytes {
            memmove(dest, source, bytes)
        } else {
            stream(dest, source, bytes, *MIXES_STORES)
        }
    }
}

/// # Safety
/// The ranges are valid, disjoint and at least a line long, and the CPU has AVX.
#[target_feature(enable = "avx")]
unsafe fn stream(dest: *mut u8, source: *const u8, bytes: usize, mixes_stores: bool) {
    let head: usize = dest.align_offset(LINE);
    let half: usize = (bytes - head) / (2 * LINE) * LINE;
    let (middle, tail) = (head + half, head + 2 * half);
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
    // SAFETY: the four parts cover the range. The fence orders these stores as ordinary ones are.
    unsafe {
        memmove(dest, source, head);
        if mixes_stores {
            for at in (head..middle).step_by(LINE) {
                for ahead in
                    [source.wrapping_add(at), source.wrapping_add(half + at), dest.wrapping_add(half + at)]
                {
                    _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(PREFETCH_DISTANCE).cast());
                }
                line!("vmovntdq", at);
                line!("vmovdqa", half + at);
            }
        } else {
            for at in (head..tail).step_by(LINE) {
                line!("vmovntdq", at);
            }
        }
        _mm_sfence();
        _mm256_zeroupper();
        memmove(dest.add(tail), source.add(tail), bytes - tail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alignment_copies_exactly_its_bytes() {
        if !is_x86_feature_detected!("avx") {
            return;
        }
        let source: Vec<u8> = (0..600).map(|index| (index % 251 + 1) as u8).collect();
        for (start, bytes) in (0..LINE).flat_map(|start| (LINE..6 * LINE).map(move |bytes| (start, bytes))) {
            for mixes_stores in [false, true] {
                let (mut copied, mut expected) = ([0u8; 500], [0u8; 500]);
                expected[start..][..bytes].copy_from_slice(&source[3..][..bytes]);
                // SAFETY: within both buffers.
                unsafe {
                    stream(copied.as_mut_ptr().add(start), source.as_ptr().add(3), bytes, mixes_stores)
                };
                assert_eq!(copied, expected);
            }
        }
    }
}
