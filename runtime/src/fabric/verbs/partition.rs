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
///
/// Reading an entry can be a command to the adapter's firmware, so the table is read no further than it must be.
pub(super) fn choose(
    table: impl Iterator<Item = Partition>,
    forced: Option<u16>,
) -> Result<Partition, String> {
    let (mut limited, mut keys) = (None, Vec::new());
    for entry in table.filter(|entry| entry.key & !FULL_MEMBER != 0) {
        if forced.is_none_or(|key| key | FULL_MEMBER == entry.key | FULL_MEMBER) {
            if entry.key & FULL_MEMBER != 0 {
                return Ok(entry);
            }
            limited.get_or_insert(entry);
        }
        keys.push(format!("{:#06x}", entry.key));
    }
    limited.ok_or_else(|| match keys[..] {
        [] => "the port is in no partition; check the subnet manager".to_owned(),
        _ => format!("TALLY_PKEY names no partition of the port, which has {}", keys.join(", ")),
    })
}
