//! The choice of an InfiniBand port's partition. Two ports talk only within a partition, and only if one of them is a
//! full member. A managed fabric often makes every node a limited member of the partition at index 0.

pub(super) const FULL_MEMBER: u16 = 0x8000;

/// One entry of a port's table.
#[derive(Clone, Copy)]
pub(super) struct Partition {
    pub index: u16,
    pub key: u16,
}

impl Partition {
    /// RoCE has no partitions, and puts this key in every packet.
    pub(super) const ROCE: Self = Self { index: 0, key: 0xffff };
}

/// The first entry with full membership, or else the first in use. `forced` names a partition, with either membership.
pub(super) fn choose(table: &[Partition], forced: Option<u16>) -> Result<Partition, String> {
    let in_use = table.iter().filter(|entry| entry.key & !FULL_MEMBER != 0);
    let is_allowed =
        |entry: &&Partition| forced.is_none_or(|key| key | FULL_MEMBER == entry.key | FULL_MEMBER);
    let chosen = in_use.clone().filter(is_allowed).min_by_key(|entry| entry.key & FULL_MEMBER == 0);
    chosen.copied().ok_or_else(|| {
        let keys: Vec<_> = in_use.map(|entry| format!("{:#06x}", entry.key)).collect();
        match keys[..] {
            [] => "the port is in no partition; check the subnet manager".to_owned(),
            _ => format!("TALLY_PKEY names no partition of the port, which has {}", keys.join(", ")),
        }
    })
}
