//! Whether a buffer is in host or in device memory.

use tally::domain::Domain;
use tally::{Pod, Slot, Source};

/// The elements that are written or checked at a time, so that a large buffer needs no twin on the host.
const CHUNK: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Host,
    Device,
}

impl Placement {
    /// As OSU's headers spell it.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Host => "HOST (H)",
            Self::Device => "DEVICE (D)",
        }
    }
}

/// Collectively allocates an array with the method that suits `placement`, evaluates `body` on its cells, and frees it.
/// This is a macro because the cells' type depends on the placement.
macro_rules! with_array {
    ($placement:expr, $world:ident.($host:ident | $device:ident)::<$type:ty>($len:expr), |$cells:ident| $body:expr) => {
        match $placement {
            $crate::placement::Placement::Host => with_array!(@ $world.$host::<$type>($len)?, $cells, $body),
            $crate::placement::Placement::Device => with_array!(@ $world.$device::<$type>($len)?, $cells, $body),
        }
    };
    (@ $array:expr, $cells:ident, $body:expr) => {{
        let array = $array;
        let $cells = &array[..];
        let result = $body;
        array.free();
        result
    }};
}

pub(crate) use with_array;

pub fn fill<T: Pod>(slots: &[Slot<T, true, impl Domain>], value: impl Fn(usize) -> T) {
    for (chunk, first) in slots.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
        tally::copy(chunk, &Vec::from_iter((first..first + chunk.len()).map(&value)));
    }
}

/// Whether this PE's cells, which may be slots or atomic words, have the expected values.
pub fn holds<T: Pod + PartialEq, C>(cells: &[C], expected: impl Fn(usize) -> T) -> bool
where
    [C]: Source<T>,
{
    cells.chunks(CHUNK).zip((0..).step_by(CHUNK)).all(|(chunk, first)| {
        let mut values = vec![T::zeroed(); chunk.len()];
        tally::copy(&mut values, chunk);
        values.into_iter().zip(first..).all(|(value, index)| value == expected(index))
    })
}
