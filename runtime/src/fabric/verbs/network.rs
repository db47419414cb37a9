//! The network that a port is on, and whether it reaches another port.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv6Addr};

use bytemuck::{Pod, Zeroable};

use super::gid::{Gid, GidKind};
use super::partition::FULL_MEMBER;

/// A port's place in the fabric, as it travels. It displays as the name that all ports of its network share.
///
/// RoCE's IP subnet is no part of that, since a routed fabric gives each node or rack its own.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Network {
    /// InfiniBand's subnet prefix, and otherwise zero.
    subnet: [u8; 8],
    partition_key: u16,
    lid: u16,
    /// 0 on InfiniBand.
    roce_version: u8,
    /// 0 unless the GID is a routable IP address.
    ip_version: u8,
}

impl Network {
    pub(super) fn new(gid: &Gid, partition_key: u16, lid: u16) -> Self {
        let (roce_version, subnet) = match gid.protocol {
            GidKind::InfiniBand => (0, (gid.value.to_bits() >> 64) as u64),
            GidKind::RoceV1 => (1, 0),
            GidKind::RoceV2 => (2, 0),
        };
        let ip_version =
            gid.routable_address().map_or(0, |ip| if matches!(ip, IpAddr::V4(_)) { 4 } else { 6 });
        Self { subnet: subnet.to_be_bytes(), partition_key, lid, roce_version, ip_version }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        let name = |of: &Self| (of.subnet, of.partition_key | FULL_MEMBER, of.roce_version, of.ip_version);
        name(self) == name(other)
    }

    pub(super) fn is_limited_member(&self) -> bool {
        self.partition_key & FULL_MEMBER == 0
    }

    /// Whether both are one InfiniBand port, given that they are on the same network.
    pub(super) fn is_same_port(&self, other: &Self) -> bool {
        self.lid == other.lid
    }
}

impl Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.roce_version, self.ip_version) {
            (0, _) => {
                let subnet = Ipv6Addr::from_bits(u128::from(u64::from_be_bytes(self.subnet)) << 64);
                write!(
                    formatter,
                    "InfiniBand subnet {subnet}, partition {:#06x}",
                    self.partition_key | FULL_MEMBER
                )
            }
            (roce, 0) => write!(formatter, "RoCE v{roce} with link-local addresses"),
            (roce, ip) => write!(formatter, "RoCE v{roce} over IPv{ip}"),
        }
    }
}
