//! This host's IP interfaces.

use std::collections::BTreeMap;
use std::net::{IpAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use if_addrs::{IfAddr, Interface};

use super::descriptors;

/// An entry for each address that another host could use, or loopback.
fn interfaces() -> impl Iterator<Item = Interface> {
    #[allow(clippy::disallowed_methods)]
    let all = descriptors::guarded(if_addrs::get_if_addrs).unwrap_or_default();
    all.into_iter().filter(|interface| !interface.is_link_local())
}

/// Each address that another host could use, or loopback, with the name of its running interface.
pub(crate) fn addresses() -> Vec<(String, IpAddr)> {
    interfaces()
        .filter(Interface::is_oper_up)
        .map(|interface| (interface.name, interface.addr.ip()))
        .collect()
}

/// An interface, as its first address describes it. IPv4 comes first.
pub(crate) struct Link {
    pub address: IpAddr,
    /// Such as `10.0.1.0/24`.
    pub subnet: String,
    pub is_running: bool,
}

/// The interfaces that have an address, by name.
pub(crate) fn links() -> BTreeMap<String, Link> {
    let mut all = Vec::from_iter(interfaces());
    all.sort_by_key(|interface| interface.ip().is_ipv6());
    let mut links = BTreeMap::new();
    for interface in all {
        let subnet = match &interface.addr {
            IfAddr::V4(address) => format!("{}/{}", address.ip & address.netmask, address.prefixlen),
            IfAddr::V6(address) => format!("{}/{}", address.ip & address.netmask, address.prefixlen),
        };
        let link = Link { address: interface.ip(), subnet, is_running: interface.is_oper_up() };
        links.entry(interface.name).or_insert(link);
    }
    links
}

/// The link's nominal rate in bits a second, if its driver knows it.
pub(crate) fn rate(interface: &str) -> Option<u64> {
    let text = descriptors::read_to_string(Path::new("/sys/class/net").join(interface).join("speed")).ok()?;
    // An unknown rate reads as -1.
    let megabits = text.trim().parse::<i32>().ok().filter(|&megabits| megabits > 0)?;
    Some(megabits as u64 * 1_000_000)
}

/// The IPv4 address of the host's name, as launchers use it, or else that of the first interface.
pub(crate) fn host_address() -> Option<IpAddr> {
    let routable = addresses().into_iter().map(|(_, address)| address);
    let own: Vec<IpAddr> = routable.filter(|address| address.is_ipv4() && !address.is_loopback()).collect();
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[allow(clippy::disallowed_methods)]
    let named =
        descriptors::guarded(|| (name, 0).to_socket_addrs()).into_iter().flatten().map(|socket| socket.ip());
    named.chain(own.iter().copied()).find(|address| own.contains(address))
}

/// The directory of the hardware behind an interface.
pub(crate) fn sysfs(interface: &str) -> Option<PathBuf> {
    Some(Path::new("/sys/class/net").join(interface).join("device")).filter(|path| path.exists())
}

/// Applies libfabric's `FI_TCP_IFACE` to an interface, for the native TCP back end too.
pub(crate) fn check_tcp_interface(interface: &str) -> Result<(), String> {
    match std::env::var("FI_TCP_IFACE") {
        Ok(name) if !name.is_empty() && name != interface => Err("FI_TCP_IFACE names another".to_owned()),
        _ => Ok(()),
    }
}
