//! Copies too large for the cache. Stores that bypass it spare the memory a read of the destination.
//!
//! The C library does this too, but from a size that it derives from the whole socket's cache.

use std::arch::asm;
use std::sync::LazyLock;

/// No smaller copy is worth a look at [`THRESHOLD`].
pub(super) const LEAST_BYTES: usize = 4 << 20;
const LINE: usize = 64;

/// From half of the last-level cache, source and destination no longer fit in it together.
static THRESHOLD: LazyLock<usize> = LazyLock::new(|| {
    let text: Option<String> = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index3/size").ok();
    let cache: Option<usize> = text.and_then(|text| crate::settings::parse_size(text.trim()).ok());
    cache.filter(|_| is_x86_feature_detected!("avx")).map_or(usize::MAX, |bytes| bytes / 2)
});

/// # Safety
/// As for [`super::copy`], with at least [`LEAST_BYTES`].
#[inline(never)]
pub(super) unsafe fn copy(dest: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller's promise; there is a threshold only where the CPU has AVX.
    unsafe {
        if bytes < *THRESHOLD || dest.addr().abs_diff(source.addr()) < bytes {
            super::copy::memmove(dest, source, bytes)
        } else {
            stream(dest, source, bytes)
        }
    }
}

/// # Safety
/// The ranges are valid, disjoint and at least two lines long, and the CPU has AVX.
unsafe fn stream(dest: *mut u8, source: *const u8, bytes: usize) {
    let head: usize = dest.align_offset(LINE);
    let tail: usize = bytes - (bytes - head) % LINE;
    // SAFETY: the three parts cover the range. The fence orders these stores as ordinary ones are.
    unsafe {
        super::copy::memmove(dest, source, head);
        asm!(
            "2:",
            "vmovdqu ymm0, [rsi + rcx]",
            "vmovdqu ymm1, [rsi + rcx + 32]",
            "vmovntdq [rdi + rcx], ymm0",
            "vmovntdq [rdi + rcx + 32], ymm1",
            "add rcx, 64",
            "cmp rcx, r8",
            "jb 2b",
            "sfence",
            "vzeroupper",
            in("rsi") source,
            in("rdi") dest,
            inout("rcx") head => _,
            in("r8") tail,
            clobber_abi("C"),
            options(nostack),
        );
        super::copy::memmove(dest.add(tail), source.add(tail), bytes - tail);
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
        for (start, bytes) in
            (0..LINE).flat_map(|start| (2 * LINE..4 * LINE).map(move |bytes| (start, bytes)))
        {
            let (mut copied, mut expected) = ([0u8; 400], [0u8; 400]);
            expected[start..][..bytes].copy_from_slice(&source[3..][..bytes]);
            // SAFETY: within both buffers.
            unsafe { stream(copied.as_mut_ptr().add(start), source.as_ptr().add(3), bytes) };
            assert_eq!(copied, expected);
        }
    }
}
