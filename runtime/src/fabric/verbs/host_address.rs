//! The IP address at which other nodes reach this one, for ports that have none of their own.

use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};

/// The address of the host's name, as launchers use it, or else that of the first interface.
pub(super) fn host_address() -> Option<IpAddr> {
    let interfaces: Vec<IpAddr> = interface_addresses();
    let name: String = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let named = (name, 0).to_socket_addrs().into_iter().flatten().map(|socket| socket.ip());
    named.chain(interfaces.iter().copied()).find(|address| interfaces.contains(address))
}

/// The routable IPv4 addresses of the interfaces that are running.
fn interface_addresses() -> Vec<IpAddr> {
    let mut addresses: Vec<IpAddr> = Vec::new();
    let mut list: *mut libc::ifaddrs = std::ptr::null_mut();
    // SAFETY: the list is valid until it is freed, and an address has the type that its family names.
    unsafe {
        if libc::getifaddrs(&mut list) != 0 {
            return addresses;
        }
        for interface in std::iter::successors(list.as_ref(), |interface| interface.ifa_next.as_ref()) {
            let is_ipv4 =
                interface.ifa_addr.as_ref().is_some_and(|any| i32::from(any.sa_family) == libc::AF_INET);
            if is_ipv4 && interface.ifa_flags & libc::IFF_RUNNING as u32 != 0 {
                let socket: libc::sockaddr_in =
                    interface.ifa_addr.cast::<libc::sockaddr_in>().read_unaligned();
                let address = Ipv4Addr::from(u32::from_be(socket.sin_addr.s_addr));
                if !address.is_loopback() && !address.is_link_local() {
                    addresses.push(address.into());
                }
            }
        }
        libc::freeifaddrs(list);
    }
    addresses
}
