//! This host's IP interfaces.

use std::net::{IpAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use crate::base::os::descriptors;

/// Each address that another host could use, or loopback, with the name of its running interface.
pub(super) fn addresses() -> Vec<(String, IpAddr)> {
    #[allow(clippy::disallowed_methods)]
    let all = descriptors::guarded(if_addrs::get_if_addrs).unwrap_or_default().into_iter();
    all.filter(|interface| interface.is_oper_up() && !interface.is_link_local())
        .map(|interface| (interface.name, interface.addr.ip()))
        .collect()
}

/// The IPv4 address of the host's name, as launchers use it, or else that of the first interface.
pub(super) fn host_address() -> Option<IpAddr> {
    let routable = addresses().into_iter().map(|(_, address)| address);
    let own: Vec<IpAddr> = routable.filter(|address| address.is_ipv4() && !address.is_loopback()).collect();
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[allow(clippy::disallowed_methods)]
    let named =
        descriptors::guarded(|| (name, 0).to_socket_addrs()).into_iter().flatten().map(|socket| socket.ip());
    named.chain(own.iter().copied()).find(|address| own.contains(address))
}

/// The directory of the hardware behind an interface.
pub(super) fn sysfs(interface: &str) -> Option<PathBuf> {
    Some(Path::new("/sys/class/net").join(interface).join("device")).filter(|path| path.exists())
}

/// Applies libfabric's `FI_TCP_IFACE` to an interface, for the native TCP back end too.
pub(super) fn check_tcp_interface(interface: &str) -> Result<(), String> {
    match std::env::var("FI_TCP_IFACE") {
        Ok(name) if !name.is_empty() && name != interface => Err("FI_TCP_IFACE names another".to_owned()),
        _ => Ok(()),
    }
}
