//! The machine that this process runs on.

use std::ops::Range;
use std::path::Path;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::base::os::descriptors;

/// Identifies the machine. It is the same for all processes under one kernel, whatever their namespaces.
pub(crate) fn boot_id() -> String {
    descriptors::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

/// The CPUs that the calling thread may run on; all, if the kernel does not say.
pub(crate) fn allowed_cpus() -> impl Iterator<Item = usize> {
    let allowed = sched_getaffinity(None).ok();
    (0..CpuSet::MAX_CPU).filter(move |&cpu| allowed.is_none_or(|allowed| allowed.is_set(cpu)))
}

/// Whether the device with this directory in sysfs is attached near any of these CPUs.
pub(crate) fn is_near(device: &Path, cpus: &[usize]) -> bool {
    let list = descriptors::read_to_string(device.join("local_cpulist")).unwrap_or_default();
    list.trim().split(',').any(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        matches!((first.parse(), last.parse()), (Ok(first), Ok(last)) if cpus.iter().any(|cpu| (first..=last).contains(cpu)))
    })
}

#[inline]
pub(crate) fn current_cpu() -> usize {
    rustix::thread::sched_getcpu()
}

/// Moves the calling thread to one of its allowed CPUs, and leaves the kernel free to move it again.
pub(crate) fn move_to(cpu: usize) {
    let Ok(allowed) = sched_getaffinity(None) else { return };
    let mut only = CpuSet::new();
    only.set(cpu);
    if sched_setaffinity(None, &only).is_ok() {
        let _ = sched_setaffinity(None, &allowed);
    }
}

/// Whether the process may store to every byte of a range.
pub(crate) fn is_writable(range: Range<usize>) -> bool {
    is_all_mapped(range, |permissions, _| permissions.starts_with("rw"))
}

/// Whether a range is all private memory, as `malloc` gives it.
pub(crate) fn is_anonymous(range: Range<usize>) -> bool {
    is_all_mapped(range, |permissions, name| permissions == "rw-p" && ["", "[heap]"].contains(&name))
}

/// Asks the kernel to back a range with huge pages now, as far as it can. A refusal gives false, and sets `errno`.
pub(crate) fn collapse_into_huge_pages(pages: Range<usize>) -> bool {
    /// From Linux 6.1 on.
    const MADV_COLLAPSE: libc::c_int = 25;
    // SAFETY: the advice changes no address and no contents.
    unsafe { libc::madvise(std::ptr::without_provenance_mut(pages.start), pages.len(), MADV_COLLAPSE) == 0 }
}

/// `suits` gets the permissions and the name of a mapping.
fn is_all_mapped(range: Range<usize>, suits: impl Fn(&str, &str) -> bool) -> bool {
    let maps = descriptors::read_to_string("/proc/self/maps").unwrap_or_default();
    let suitable = maps.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        let (start, end) = fields.next()?.split_once('-')?;
        suits(fields.next()?, fields.nth(3).unwrap_or_default()).then_some(())?;
        Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
    });
    suitable.fold(range.start, |next, mapping| if mapping.contains(&next) { mapping.end } else { next })
        >= range.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_leaves_the_allowed_cpus_as_they_were() {
        let allowed: Vec<usize> = allowed_cpus().collect();
        for &cpu in &allowed {
            // The kernel may move the thread on at any time.
            assert!((0..100).any(|_| {
                move_to(cpu);
                current_cpu() == cpu
            }));
            assert_eq!(allowed_cpus().collect::<Vec<_>>(), allowed);
        }
    }
}
