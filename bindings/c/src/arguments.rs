//! Checks and conversions of plain arguments.

use tally::raw::error::Routine;
use tally::raw::fatal::fatal;

use crate::constants::ALIGNMENTS;

/// How a routine's elements must be aligned, from the `long` of `shmem_long_p` or the `64` of `shmem_put64`.
pub fn element_alignment(routine: Routine) -> usize {
    let of =
        |name: &str| ALIGNMENTS.iter().find(|(known, _)| *known == name).map(|(_, alignment)| *alignment);
    let bits = |word| str::trim_start_matches(word, char::is_alphabetic);
    routine.split('_').find_map(|word| of(word).or_else(|| of(bits(word)))).unwrap_or(1)
}

/// The size of `count` elements.
#[inline(always)]
pub fn bytes<T>(routine: Routine, count: usize) -> usize {
    count.checked_mul(size_of::<T>()).unwrap_or_else(|| too_many(routine, count))
}

/// The same, for elements whose size is known only at run time.
pub fn bytes_of_each(routine: Routine, count: usize, size: usize) -> usize {
    count
        .checked_mul(size)
        .filter(|&bytes| isize::try_from(bytes).is_ok())
        .unwrap_or_else(|| too_many(routine, count))
}

#[cold]
#[inline(never)]
fn too_many(routine: Routine, count: usize) -> ! {
    fatal(routine, format_args!("{count} elements are more than memory can hold; is the count negative?"))
}

/// What the parameter `name` points to, for a result to be stored in.
pub unsafe fn output<'a, T>(routine: Routine, name: &str, pointer: *mut T) -> &'a mut T {
    // SAFETY: a pointer that is not null is the user's own variable.
    unsafe { pointer.as_mut() }.unwrap_or_else(|| is_null(routine, name))
}

/// The `count` elements that the parameter `name` points to. It may be null only if there are none.
pub unsafe fn input<'a, T>(routine: Routine, name: &str, pointer: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        _ if pointer.is_null() => is_null(routine, name),
        // SAFETY: the user's array has that many elements.
        _ => unsafe { std::slice::from_raw_parts(pointer, count) },
    }
}

fn is_null(routine: Routine, name: &str) -> ! {
    fatal(routine, format_args!("the argument `{name}` is NULL"))
}
