//! How a caller names the PE that an operation goes to.

/// A PE number that has not been checked yet. The fast path finds no mapping for one that is out of range, so only the
/// slow path needs to check it.
pub trait TargetPe: Copy {
    /// Whether this kind of caller can name global variables. If not, the fast path looks only at the heap.
    const HAS_GLOBALS: bool;

    /// The number as an index into the tables of mappings.
    fn index(self) -> usize;

    /// The number for the slow path. A caller with an error message of its own checks the range here.
    fn for_slow_path(self) -> i32;
}

/// A number from C or from the runtime itself.
impl TargetPe for i32 {
    const HAS_GLOBALS: bool = true;

    #[inline(always)]
    fn index(self) -> usize {
        self as u32 as usize
    }

    #[inline(always)]
    fn for_slow_path(self) -> i32 {
        self
    }
}
