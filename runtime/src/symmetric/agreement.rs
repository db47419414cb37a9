//! The small collectives with which PEs reach one decision.

use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::collective::{self, ActiveCollective, CallSummary, Reduction};
use crate::team;

/// The most bytes of a message that travel between PEs.
const MESSAGE_BYTES: usize = 1024;
/// The kinds of error that travel. Any other becomes the first.
const KINDS: [ErrorKind; 3] = [ErrorKind::Resource, ErrorKind::OutOfMemory, ErrorKind::InvalidArgument];

pub(crate) fn minimum(routine: Routine, value: usize) -> usize {
    ActiveCollective::begin(routine, team::world(routine), || CallSummary::new([])).minimum(value)
}

/// Gives every PE the bytes that any PE has set. The others leave them zero.
pub(crate) fn merge(routine: Routine, bytes: &mut [u8]) {
    // SAFETY: the buffer holds that many elements of the reduction.
    unsafe {
        collective::reduce_private(
            routine,
            team::world(routine),
            bytes.as_mut_ptr(),
            bytes.len(),
            Reduction::or::<u8>(),
        )
    }
}

/// The outcome of a step that must succeed on every PE. Otherwise all get the error of the lowest PE that has one.
pub(crate) fn everywhere<T>(routine: Routine, outcome: Result<T>) -> Result<T> {
    let me = team::world(routine).my_pe();
    let first = minimum(routine, if outcome.is_ok() { usize::MAX } else { me });
    if first == usize::MAX {
        return outcome;
    }
    let mut shared = [0; 1 + MESSAGE_BYTES];
    if let Some(error) = outcome.err().filter(|_| first == me) {
        shared[0] = KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0) as u8;
        shared[1..].iter_mut().zip(error.to_string().bytes()).for_each(|(place, byte)| *place = byte);
    }
    merge(routine, &mut shared);
    let kind = KINDS[usize::from(shared[0])];
    let cause = String::from_utf8_lossy(&shared[1..]);
    Err(Error::new(kind, format_args!("on PE {first}, {}", cause.trim_end_matches('\0'))))
}
