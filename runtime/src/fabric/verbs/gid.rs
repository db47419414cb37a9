//! The choice of a port's source address (GID). On RoCE, index 0 is link-local and does not route,
//! and the index of the one that does depends on the driver.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv6Addr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GidKind {
    InfiniBand,
    RoceV1,
    RoceV2,
}

/// One entry of a port's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Gid {
    pub index: u8,
    pub value: Ipv6Addr,
    pub protocol: GidKind,
}

impl Gid {
    /// The address of the port's network interface that this entry mirrors, unless it is link-local.
    pub(super) fn routable_address(&self) -> Option<IpAddr> {
        let address = self.value.to_canonical();
        let link_local = match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        (self.protocol != GidKind::InfiniBand && !link_local).then_some(address)
    }
}

impl Display for Gid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protocol = match self.protocol {
            GidKind::InfiniBand => "InfiniBand",
            GidKind::RoceV1 => "RoCE v1",
            GidKind::RoceV2 => "RoCE v2",
        };
        write!(formatter, "GID {} ({protocol}, {})", self.index, self.value.to_canonical())
    }
}

/// The `forced` entry, or else the one that reaches furthest.
pub(super) fn choose(table: &[Gid], forced: Option<u32>) -> Result<Gid, String> {
    if table.is_empty() {
        return Err("the port has no GID; give its network interface an address".to_owned());
    }
    let drawbacks = |gid: &&Gid| {
        let address = gid.routable_address();
        (
            gid.protocol == GidKind::RoceV1,
            address.is_none(),
            address.is_some_and(|ip| ip.is_ipv6()),
            gid.index,
        )
    };
    let allowed = table.iter().filter(|gid| forced.is_none_or(|index| index == u32::from(gid.index)));
    allowed.min_by_key(drawbacks).copied().ok_or_else(|| {
        let entries: Vec<String> = table.iter().map(Gid::to_string).collect();
        format!("TALLY_GID_INDEX names no entry of the port, which has {}", entries.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::GidKind::*;
    use super::*;

    fn table(entries: &[(GidKind, &str)]) -> Vec<Gid> {
        let gid = |(index, &(protocol, text)): (u8, &(GidKind, &str))| Gid {
            index,
            value: text.parse().unwrap(),
            protocol,
        };
        (0..).zip(entries).map(gid).collect()
    }

    fn mlx5() -> Vec<Gid> {
        let (link_local, ipv4) = ("fe80::ba59:9fff:fe1a:e3ea", "::ffff:10.1.2.3");
        table(&[(RoceV1, link_local), (RoceV2, link_local), (RoceV1, ipv4), (RoceV2, ipv4)])
    }

    #[test]
    fn the_ipv4_roce_v2_entry_wins_wherever_the_driver_puts_it() {
        assert_eq!(choose(&mlx5(), None).unwrap().to_string(), "GID 3 (RoCE v2, 10.1.2.3)");
        let irdma = table(&[(RoceV2, "fe80::4001:aff:fe00:2"), (RoceV2, "::ffff:10.0.0.2")]);
        assert_eq!(choose(&irdma, None).unwrap().to_string(), "GID 1 (RoCE v2, 10.0.0.2)");
    }

    #[test]
    fn a_routable_address_beats_a_link_local_one_of_either_family() {
        let mut entries = vec![(RoceV2, "fe80::1"), (RoceV2, "::ffff:169.254.0.7"), (RoceV2, "fd00::7")];
        assert_eq!(choose(&table(&entries), None).unwrap().index, 2);
        entries.push((RoceV2, "::ffff:192.168.0.7"));
        assert_eq!(choose(&table(&entries), None).unwrap().index, 3);
    }

    #[test]
    fn an_infiniband_gid_is_not_an_ip_address() {
        let gid = choose(&table(&[(InfiniBand, "fec0::2:c903:1:1"), (InfiniBand, "fec0::9")]), None).unwrap();
        assert_eq!((gid.index, gid.routable_address()), (0, None));
    }

    #[test]
    fn the_override_is_obeyed_or_refused_with_the_table() {
        assert_eq!(choose(&mlx5(), Some(2)).unwrap().to_string(), "GID 2 (RoCE v1, 10.1.2.3)");
        let refusal = choose(&mlx5(), Some(259)).unwrap_err();
        assert!(refusal.contains("TALLY_GID_INDEX") && refusal.contains("GID 3 (RoCE v2"), "{refusal}");
        assert!(choose(&[], None).unwrap_err().contains("no GID"));
    }
}
