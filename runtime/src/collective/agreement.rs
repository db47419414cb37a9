//! Members verify that they are making the same call: on request, and before every call in checking mode.

use std::fmt::{self, Display};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::algorithms::TeamState;
use super::messenger::Messenger;
use super::{ReduceOp, Reduction};
use crate::base::error::{Error, ErrorKind, Result, Routine};
use crate::fatal::fatal;

/// The arguments of a call that must be equal on all members.
#[derive(Hash)]
pub(crate) struct CallSummary {
    operation: &'static str,
    values: Vec<(&'static str, u64)>,
}

impl CallSummary {
    pub fn new<const N: usize>(values: [(&'static str, usize); N]) -> Self {
        Self { operation: "", values: values.map(|(label, value)| (label, value as u64)).into() }
    }

    pub fn and(mut self, value: Option<(&'static str, usize)>) -> Self {
        self.values.extend(value.map(|(label, value)| (label, value as u64)));
        self
    }

    pub fn reduction(count: usize, reduction: &Reduction) -> Self {
        let call = Self::new([("count", count), ("element bytes", reduction.element_bytes)]);
        Self { operation: reduction.name, ..call }
    }

    /// Ends the job unless every member is making this call.
    pub async fn require_agreement(
        &self,
        routine: Routine,
        state: &TeamState,
        messenger: &impl Messenger,
        pe: usize,
    ) {
        let signature = Signature { routine, operation: self.operation, values: &self.values };
        signature.compare(state, messenger, pe).await.unwrap_or_else(|mismatch| fatal(routine, mismatch));
    }
}

#[derive(Hash)]
struct Signature<'a> {
    routine: Routine,
    operation: &'static str,
    values: &'a [(&'static str, u64)],
}

impl Display for Signature<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.routine)?;
        if !self.operation.is_empty() {
            write!(formatter, " ({})", self.operation)?;
        }
        self.values.iter().enumerate().try_for_each(|(index, (label, value))| {
            write!(formatter, "{} {label} = {}", if index == 0 { " with" } else { "," }, *value as i64)
        })
    }
}

/// The lowest and highest hash of the members' signatures, and a PE that has each. It is small enough to share a cache
/// line with a flag.
#[derive(Clone, Copy)]
#[repr(C)]
struct Extremes {
    /// The team's count of collectives, or 0 if the members' counts differ. A member that is in a plain sync writes no
    /// payload, so the others read its stale bytes, and this count exposes them.
    calls: u64,
    hashes: [u64; 2],
    pes: [u32; 2],
}

impl ReduceOp for Extremes {
    type Element = Self;
    const NAME: &'static str = "extremes";

    fn apply(left: Self, right: Self) -> Self {
        let lowest = if right.hashes[0] < left.hashes[0] { right } else { left };
        let highest = if right.hashes[1] > left.hashes[1] { right } else { left };
        Self {
            calls: if left.calls == right.calls { left.calls } else { 0 },
            hashes: [lowest.hashes[0], highest.hashes[1]],
            pes: [lowest.pes[0], highest.pes[1]],
        }
    }
}

const TEXT_BYTES: usize = 256;

impl Signature<'_> {
    async fn compare(&self, state: &TeamState, messenger: &impl Messenger, pe: usize) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let mine = Extremes { calls: state.calls(), hashes: [hasher.finish(); 2], pes: [pe as u32; 2] };
        // SAFETY: the reduction is of this type, for which any bytes are valid.
        let all = unsafe { state.reduce_value(messenger, mine, &Reduction::of::<Extremes>()).await };
        let difference = if all.calls != mine.calls {
            format!("PE {pe} called {self} while another member was in a different collective")
        } else if all.hashes != mine.hashes {
            self.describe_both(state, messenger, pe, all.pes).await
        } else {
            return Ok(());
        };
        let message =
            format!("{difference}; all members must make the same collective calls in the same order");
        Err(Error::new(ErrorKind::Mismatch, message))
    }

    /// Has two PEs whose calls differ send everyone a description of their calls.
    #[cold]
    async fn describe_both(
        &self,
        state: &TeamState,
        messenger: &impl Messenger,
        pe: usize,
        mut pes: [u32; 2],
    ) -> String {
        pes.sort_unstable();
        let mut texts = [[0; TEXT_BYTES]; 2];
        if let Some(side) = pes.iter().position(|&reporter| reporter as usize == pe) {
            texts[side].iter_mut().zip(self.to_string().bytes()).for_each(|(place, byte)| *place = byte);
        }
        // SAFETY: the value is made of bytes.
        let texts = unsafe { state.reduce_value(messenger, texts, &Reduction::or::<u8>()).await };
        let [first, second] =
            texts.map(|text| String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned());
        format!("PE {} called {first}, but PE {} called {second}", pes[0], pes[1])
    }
}

/// Tells every member whether all passed the same routine and labelled values.
pub(super) async fn compare(
    routine: Routine,
    values: &[(&'static str, u64)],
    state: &TeamState,
    messenger: &impl Messenger,
    pe: usize,
) -> Result<()> {
    Signature { routine, operation: "", values }.compare(state, messenger, pe).await
}
