//! The RDMA devices of this node, and whether their ports can carry reliable connections.

use std::ffi::{CStr, c_char};
use std::io;
use std::net::Ipv6Addr;
use std::path::PathBuf;

use tally_rdma_core_sys::*;

use super::gid::{self, Gid, GidKind};
use super::network::Network;
use super::object::{IbvObject, check, verbs};
use super::partition::{self, Partition};
use crate::base::os::descriptors;
use crate::base::settings::Settings;
use crate::fabric::NicAtomics;

#[derive(Clone)]
pub(super) struct Device {
    pub name: String,
    pub sysfs: PathBuf,
    transport: ibv_transport_type,
}

/// A port that is up, with what its device can do and how the settings have it used.
#[derive(Clone)]
pub(super) struct Port {
    pub device: Device,
    pub abilities: ibv_device_attr,
    pub number: u8,
    pub link: ibv_port_attr,
    pub gid: Gid,
    pub partition: Partition,
    pub service_level: u8,
    pub traffic_class: u8,
}

/// Calls `visit` on each device, which is valid only during the call.
fn each_device(mut visit: impl FnMut(Device, *mut ibv_device)) {
    // SAFETY: the library terminates the strings of a device.
    let text = |field: &[c_char]| unsafe { CStr::from_ptr(field.as_ptr()) }.to_string_lossy().into_owned();
    let mut count = 0;
    // SAFETY: the list holds `count` devices until it is freed.
    unsafe {
        let list = (verbs().ibv_get_device_list)(&mut count);
        if list.is_null() {
            return;
        }
        for &raw in std::slice::from_raw_parts(list, count as usize) {
            let (name, sysfs) = (text(&(*raw).name), text(&(*raw).ibdev_path).into());
            visit(Device { name, sysfs, transport: (*raw).transport_type }, raw);
        }
        (verbs().ibv_free_device_list)(list);
    }
}

impl Device {
    pub(super) fn all() -> Vec<Self> {
        let mut devices = Vec::new();
        each_device(|device, _| devices.push(device));
        devices
    }

    pub(super) fn open(&self) -> io::Result<IbvObject<ibv_context>> {
        let mut context = Err(io::Error::from_raw_os_error(libc::ENODEV));
        each_device(|device, raw| {
            if device.name == self.name {
                // SAFETY: a listed device, whose context outlives the list.
                context = unsafe { IbvObject::own((verbs().ibv_open_device)(raw), verbs().ibv_close_device) };
            }
        });
        context
    }

    /// Each port by number, or the requirement that it, or the whole device, fails.
    #[allow(clippy::type_complexity)]
    pub(super) fn ports(&self, settings: &Settings) -> Result<Vec<(u8, Result<Port, String>)>, String> {
        match self.transport {
            IBV_TRANSPORT_IB => {}
            IBV_TRANSPORT_IWARP => return Err("iWARP connects only through rdmacm; use libfabric".to_owned()),
            _ => return Err("it has no reliable connections; use libfabric".to_owned()),
        }
        let context = self.open().map_err(|cause| format!("cannot open it: {cause}"))?;
        let mut abilities = ibv_device_attr::default();
        // SAFETY: an open device and a structure to fill.
        check(unsafe { (verbs().ibv_query_device)(context.raw(), &mut abilities) })
            .map_err(|cause| format!("cannot query it: {cause}"))?;
        if abilities.max_srq == 0 {
            return Err("it has no shared receive queue; use libfabric".to_owned());
        }
        let numbers = 1..=abilities.phys_port_cnt;
        let mut links = vec![ibv_port_attr::default(); numbers.len()];
        for (number, link) in numbers.clone().zip(&mut links) {
            // SAFETY: as above.
            check(unsafe { (verbs().ibv_query_port)(context.raw(), number, link) })
                .map_err(|cause| format!("cannot query port {number}: {cause}"))?;
        }
        let entries = gid_entries(&context, links.iter().map(|link| link.gid_tbl_len as usize).sum())
            .map_err(|cause| format!("cannot read its GID table: {cause}"))?;
        let port = |number: u8, link: ibv_port_attr| {
            if link.state != IBV_PORT_ACTIVE {
                return Err("the port is not active; check its cable and the subnet manager".to_owned());
            }
            let own = entries.iter().filter(|entry| entry.port_num == u32::from(number));
            let gid = gid::choose(&own.filter_map(to_gid).collect::<Vec<Gid>>(), settings.gid_index)?;
            let partition = match gid.protocol {
                GidKind::InfiniBand => partition::choose(
                    partitions(&context, number, link.pkey_tbl_len),
                    settings.partition_key,
                )?,
                GidKind::RoceV1 | GidKind::RoceV2 => Partition::ROCE,
            };
            let Settings { service_level, traffic_class, .. } = *settings;
            Ok(Port {
                device: self.clone(),
                abilities,
                number,
                link,
                gid,
                partition,
                service_level,
                traffic_class,
            })
        };
        Ok(numbers.zip(links).map(|(number, link)| (number, port(number, link))).collect())
    }
}

/// The entries in use, of all ports.
fn gid_entries(context: &IbvObject<ibv_context>, capacity: usize) -> io::Result<Vec<ibv_gid_entry>> {
    let mut entries = vec![ibv_gid_entry::default(); capacity];
    // SAFETY: there is room for `capacity` entries of the size that we state.
    let count = unsafe {
        (verbs()._ibv_query_gid_table)(
            context.raw(),
            entries.as_mut_ptr(),
            capacity,
            0,
            size_of::<ibv_gid_entry>(),
        )
    };
    check(count.min(0) as i32)?;
    entries.truncate(count as usize);
    Ok(entries)
}

/// The entries of a port's partition table that can be read.
fn partitions(context: &IbvObject<ibv_context>, number: u8, entries: u16) -> impl Iterator<Item = Partition> {
    let entry = move |index: u16| {
        let mut key = 0;
        // SAFETY: an open device and a word to fill.
        check(unsafe { (verbs().ibv_query_pkey)(context.raw(), number, index.into(), &mut key) }).ok()?;
        Some(Partition { index, key: u16::from_be(key) })
    };
    (0..entries).filter_map(entry)
}

fn to_gid(entry: &ibv_gid_entry) -> Option<Gid> {
    let protocol = match entry.gid_type {
        IBV_GID_TYPE_IB => GidKind::InfiniBand,
        IBV_GID_TYPE_ROCE_V1 => GidKind::RoceV1,
        IBV_GID_TYPE_ROCE_V2 => GidKind::RoceV2,
        _ => return None,
    };
    // SAFETY: both members of the union are plain bytes.
    let value = Ipv6Addr::from(unsafe { entry.gid.raw });
    Some(Gid { index: entry.gid_index.try_into().ok()?, value, protocol })
}

impl Port {
    pub(super) fn name(&self) -> String {
        format!("{}:{}", self.device.name, self.number)
    }

    pub(super) fn network(&self) -> Network {
        Network::new(&self.gid, self.partition.key, self.link.lid)
    }

    /// In bits a second. The kernel says "400 Gb/sec (4X NDR)", and knows newer speeds than the port's attributes do.
    pub(super) fn rate(&self) -> Option<u64> {
        let text = descriptors::read_to_string(self.device.sysfs.join(format!("ports/{}/rate", self.number)))
            .ok()?;
        let gigabits: f64 = text.split_once(" Gb/sec")?.0.parse().ok()?;
        Some((gigabits * 1e9) as u64).filter(|rate| *rate > 0)
    }

    pub(super) fn atomics(&self) -> NicAtomics {
        match self.abilities.atomic_cap {
            IBV_ATOMIC_HCA => NicAtomics::AdapterOnly,
            IBV_ATOMIC_GLOB => NicAtomics::Coherent,
            _ => NicAtomics::None,
        }
    }
}
