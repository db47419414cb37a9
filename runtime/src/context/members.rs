//! An ordered set of world PEs, by which a team or a context numbers its targets.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Members(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    Strided { start: usize, stride: isize, size: usize },
    Listed(Arc<[u32]>),
}

impl Members {
    /// World PEs `start + i * stride` for `i` below `size`.
    pub fn strided(start: usize, stride: isize, size: usize) -> Self {
        Self(Form::Strided { start, stride: if size > 1 { stride } else { 1 }, size })
    }

    /// Takes no memory if the list happens to be evenly spaced.
    pub fn listed(pes: Vec<u32>) -> Self {
        let step = |pair: &[u32]| pair[1] as isize - pair[0] as isize;
        let stride = pes.windows(2).next().map_or(1, step);
        match pes.first() {
            Some(&start) if pes.windows(2).all(|pair| step(pair) == stride) => {
                Self::strided(start as usize, stride, pes.len())
            }
            _ => Self(Form::Listed(pes.into())),
        }
    }

    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "a team is never empty")]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Strided { size, .. } => *size,
            Form::Listed(pes) => pes.len(),
        }
    }

    /// `index` is below [`Self::len`].
    #[inline]
    pub fn world_pe(&self, index: usize) -> usize {
        match &self.0 {
            Form::Strided { start, stride, .. } => start.wrapping_add_signed(index as isize * stride),
            Form::Listed(pes) => pes[index] as usize,
        }
    }

    pub fn index_of(&self, world_pe: usize) -> Option<usize> {
        match &self.0 {
            Form::Strided { start, stride, size } => {
                let distance = world_pe as isize - *start as isize;
                usize::try_from(distance.checked_div(*stride)?)
                    .ok()
                    .filter(|index| distance % stride == 0 && index < size)
            }
            Form::Listed(pes) => pes.iter().position(|&pe| pe as usize == world_pe),
        }
    }

    /// The first PE, if the members are consecutive world PEs in order.
    pub(super) fn consecutive_from(&self) -> Option<usize> {
        match self.0 {
            Form::Strided { start, stride: 1, .. } => Some(start),
            _ => None,
        }
    }
}
