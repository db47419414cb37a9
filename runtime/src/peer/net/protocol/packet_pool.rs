//! The packet buffers of a worker's channels. An idle channel holds none, and a buffer grows only as it is filled.

/// Every channel may have a buffer this large, so that none can keep another from sending.
const SMALLEST: usize = 256;
/// Buffers stop growing when they take this much between them. Packets then leave smaller.
const BUDGET: usize = 8 << 20;
const MOST_SPARES: usize = 16;

pub struct PacketPool {
    packet_bytes: usize,
    /// The capacity of all buffers, spare or in use.
    held_bytes: usize,
    spare: Vec<Vec<u8>>,
}

impl PacketPool {
    pub fn new(packet_bytes: usize) -> Self {
        Self { packet_bytes, held_bytes: 0, spare: Vec::new() }
    }

    /// Raises the capacity of `buffer` to `wanted`, as far as the largest packet and the budget allow.
    #[inline(never)]
    pub fn grow(&mut self, buffer: &mut Vec<u8>, wanted: usize) {
        if buffer.capacity() == 0 {
            *buffer = self.spare.pop().unwrap_or_default();
        }
        let before = buffer.capacity();
        if wanted > before {
            let affordable = before + BUDGET.saturating_sub(self.held_bytes);
            let after = wanted.max(2 * before).min(affordable).max(SMALLEST).min(self.packet_bytes);
            buffer.reserve_exact(after - buffer.len());
            self.held_bytes += buffer.capacity() - before;
        }
    }

    /// Takes back a buffer that [`Self::grow`] has given its capacity.
    pub fn give_back(&mut self, mut buffer: Vec<u8>) {
        if self.spare.len() < MOST_SPARES && buffer.capacity() > 0 {
            buffer.clear();
            self.spare.push(buffer);
        } else {
            self.held_bytes -= buffer.capacity();
        }
    }
}
