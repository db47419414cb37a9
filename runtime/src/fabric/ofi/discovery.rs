//! Asks libfabric which devices of a provider meet our needs, and if none does, why.

use std::ffi::{CString, c_char, c_int};
use std::path::PathBuf;
use std::ptr::{self, NonNull};

use tally_libfabric_sys::*;

use super::object::text;
use super::providers::{Provider, Vendor};

/// The API version to ask for. 1.18 turns on EFA's device RDMA, and later ones lengthen structures that we pass.
const USUAL_API: u32 = version(1, 18);
/// The one for device memory, which brings `FI_MR_DMABUF`. It lengthens `fi_mr_attr` and `fi_cq_err_entry`. Every
/// `fi_info` comes from the library, and so has the library's own length.
pub(super) const DMA_BUF_API: u32 = version(1, 20);

/// The mode bits that we can obey: every operation has a context and keeps its I/O vectors valid, and a receive
/// that an immediate has used up is posted again.
const MODES: u64 = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV | FI_RX_CQ_DATA;

const MEMORY_MODES: u32 = FI_MR_LOCAL
    | FI_MR_RAW
    | FI_MR_VIRT_ADDR
    | FI_MR_ALLOCATED
    | FI_MR_PROV_KEY
    | FI_MR_MMU_NOTIFY
    | FI_MR_RMA_EVENT
    | FI_MR_ENDPOINT
    | FI_MR_HMEM
    | FI_MR_COLLECTIVE;

const MESSAGES: u64 = FI_MSG | FI_SEND | FI_RECV;
const RMA: u64 = FI_RMA | FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE;

/// What follows a write stays behind it.
const AFTER_WRITES: u64 = FI_ORDER_WAW | FI_ORDER_RAW | FI_ORDER_SAW;

/// An owned `fi_info`: hints, a list of answers or one of them.
pub(super) struct Info {
    raw: NonNull<fi_info>,
    pub library: Library,
}

// SAFETY: an `fi_info` is plain data that no thread owns, and only `&mut self` changes it.
unsafe impl Send for Info {}
// SAFETY: as for `Send`.
unsafe impl Sync for Info {}

impl Clone for Info {
    fn clone(&self) -> Self {
        // SAFETY: we own a valid one.
        unsafe { Self::copy(self.library, self.raw()) }
    }
}

impl Info {
    /// # Safety
    /// `source` is null, for a blank one, or valid.
    unsafe fn copy(library: Library, source: *const fi_info) -> Self {
        // SAFETY: the caller's promise.
        let raw = unsafe { (library.dupinfo)(source) };
        Self { raw: NonNull::new(raw).expect("memory for an fi_info"), library }
    }

    pub(super) fn raw(&self) -> *mut fi_info {
        self.raw.as_ptr()
    }

    pub(super) fn get(&self) -> &fi_info {
        // SAFETY: we own it.
        unsafe { self.raw.as_ref() }
    }

    pub(super) fn domain(&self) -> &fi_domain_attr {
        // SAFETY: libfabric fills in every attribute of an answer.
        unsafe { &*self.get().domain_attr }
    }

    pub(super) fn endpoint(&self) -> &fi_ep_attr {
        // SAFETY: as in `domain`.
        unsafe { &*self.get().ep_attr }
    }

    /// How many transmit and how many receive operations may be outstanding.
    pub(super) fn depths(&self) -> (usize, usize) {
        // SAFETY: as in `domain`.
        unsafe { ((*self.get().tx_attr).size, (*self.get().rx_attr).size) }
    }

    /// The longest message that the provider takes without raising a completion.
    pub(super) fn inject_bytes(&self) -> usize {
        // SAFETY: as in `domain`.
        unsafe { (*self.get().tx_attr).inject_size }
    }

    /// Asks for queues of at most these depths.
    pub(super) fn limit_depths(&mut self, transmit: usize, receive: usize) {
        let offered = self.depths();
        // SAFETY: as in `domain`.
        unsafe {
            ((*self.get().tx_attr).size, (*self.get().rx_attr).size) =
                (transmit.min(offered.0), receive.min(offered.1))
        };
    }

    /// Says that the provider need not treat the PEs of this node specially.
    pub(super) fn forgo_local_path(&mut self) {
        // SAFETY: we own it.
        let info = unsafe { self.raw.as_mut() };
        info.caps = info.caps & !FI_LOCAL_COMM | FI_REMOTE_COMM;
    }

    /// Whether a write of up to `bytes` is in place before a later operation to the same peer takes effect.
    pub(super) fn orders_after_writes(&self, bytes: usize) -> bool {
        // SAFETY: as in `domain`.
        let order = unsafe { (*self.get().tx_attr).msg_order & (*self.get().rx_attr).msg_order };
        let fi_ep_attr { max_order_raw_size, max_order_waw_size, .. } = *self.endpoint();
        order & AFTER_WRITES == AFTER_WRITES && max_order_raw_size.min(max_order_waw_size) >= bytes
    }

    pub(super) fn needs(&self, memory_mode: u32) -> bool {
        self.domain().mr_mode as u32 & memory_mode != 0
    }

    /// Raw keys do not fit the protocol's 64 bits, so a provider that needs them carries only packets.
    pub(super) fn has_rma(&self) -> bool {
        self.get().caps & FI_RMA != 0 && !self.needs(FI_MR_RAW)
    }

    fn has_hmem(&self) -> bool {
        self.get().caps & FI_HMEM != 0
    }

    pub(super) fn device(&self) -> String {
        // SAFETY: libfabric's names are null or C strings.
        unsafe { text(self.domain().name) }
    }

    pub(super) fn fabric(&self) -> String {
        // SAFETY: as in `domain` and `device`.
        unsafe { text((*self.get().fabric_attr).name) }
    }

    fn is_from(&self, provider: &Provider) -> bool {
        // SAFETY: as in `domain` and `device`.
        let name = unsafe { text((*self.get().fabric_attr).prov_name) };
        name.eq_ignore_ascii_case(&provider.provider_name)
            && provider.fabric_name.is_none_or(|wanted| wanted == self.fabric())
    }

    pub(super) fn carries_immediates(&self) -> bool {
        self.domain().cq_data_size >= size_of::<u32>()
    }

    fn nic(&self) -> Option<&fid_nic> {
        // SAFETY: null, or owned by this answer.
        unsafe { self.get().nic.as_ref() }
    }

    fn link(&self) -> Option<&fi_link_attr> {
        // SAFETY: null, or owned by this answer.
        unsafe { self.nic()?.link_attr.as_ref() }
    }

    /// The link's nominal rate in bits a second.
    pub(super) fn rate(&self) -> Option<u64> {
        self.link().map(|link| link.speed as u64).filter(|&rate| rate > 0)
    }

    /// An InfiniBand subnet, after which verbs and psm3 name their fabrics. Other subnets may be routed, so they say
    /// nothing about which devices reach each other.
    pub(super) fn network(&self) -> String {
        // SAFETY: as in `device`.
        let link_layer = self.link().map(|link| unsafe { text(link.network_type) }).unwrap_or_default();
        let fabric = self.fabric();
        if link_layer == "InfiniBand" || fabric.starts_with("IB/OPA-") { fabric } else { String::new() }
    }

    /// The adapter's directory in sysfs.
    pub(super) fn sysfs(&self) -> Option<PathBuf> {
        // SAFETY: null, or owned by this answer.
        let bus = unsafe { self.nic()?.bus_attr.as_ref() }?;
        // SAFETY: the union's only member.
        let fi_pci_attr { domain_id, bus_id, device_id, function_id } = unsafe { bus.attr.pci };
        (bus.bus_type == FI_BUS_PCI).then(|| {
            format!("/sys/bus/pci/devices/{domain_id:04x}:{bus_id:02x}:{device_id:02x}.{function_id:x}")
                .into()
        })
    }

    /// The requirement that this device fails.
    pub(super) fn defect(&self) -> Option<&'static str> {
        if self.link().is_some_and(|link| link.state == FI_LINK_DOWN) {
            return Some("its link is down");
        }
        let address: *const libc::sockaddr_in6 = self.get().src_addr.cast();
        let link_local = self.is_ipv6()
            // SAFETY: the format says what the address is.
            && unsafe { address.as_ref() }.is_some_and(|ip| std::net::Ipv6Addr::from(ip.sin6_addr.s6_addr).is_unicast_link_local());
        link_local.then_some("it has only a link-local address")
    }

    fn is_ipv6(&self) -> bool {
        self.get().addr_format == FI_SOCKADDR_IN6
    }
}

impl Drop for Info {
    fn drop(&mut self) {
        // SAFETY: we own it, and whatever follows it in a list.
        unsafe { (self.library.freeinfo)(self.raw()) }
    }
}

/// Every answer of `provider` to hints that `fill` has completed.
fn query(library: Library, provider: &Provider, fill: impl FnOnce(&mut fi_info)) -> Vec<Info> {
    let Ok(name) = CString::new(provider.provider_name.as_bytes()) else { return Vec::new() };
    let mut list = ptr::null_mut();
    // SAFETY: blank hints have every attribute, and own the name, which libfabric frees with `free`.
    let status = unsafe {
        let hints = Info::copy(library, ptr::null());
        (*hints.get().fabric_attr).prov_name = libc::strdup(name.as_ptr());
        (*hints.get().domain_attr).mr_mode = MEMORY_MODES as c_int;
        fill(&mut *hints.raw());
        let api = library.version.min(if hints.has_hmem() { DMA_BUF_API } else { USUAL_API });
        (library.getinfo)(api, ptr::null::<c_char>(), ptr::null(), 0, hints.raw(), &mut list)
    };
    let Some(list) = NonNull::new(list).filter(|_| status == 0).map(|raw| Info { raw, library }) else {
        return Vec::new();
    };
    // SAFETY: each entry of the list points to the next, or is null at its end.
    let entries = std::iter::successors(Some(list.get()), |entry| unsafe { entry.next.as_ref() });
    // SAFETY: an entry of the list.
    entries.map(|entry| unsafe { Info::copy(library, entry) }).collect()
}

/// The best answer for each device of `provider`, or the requirement that they all fail.
pub(super) fn devices(library: Library, provider: &Provider) -> Result<Vec<Info>, String> {
    best_answers(library, provider, 0).ok_or_else(|| unmet_requirement(library, provider))
}

/// The best answer for each device of `provider` that can write and read an accelerator's memory.
pub(super) fn devices_with_hmem(library: Library, provider: &Provider) -> Vec<Info> {
    let mut answers = best_answers(library, provider, FI_HMEM).unwrap_or_default();
    answers.retain(|answer| answer.has_rma() && answer.has_hmem());
    answers
}

/// `required` are capabilities beyond the usual ones.
fn best_answers(library: Library, provider: &Provider, required: u64) -> Option<Vec<Info>> {
    let suitable = |(capabilities, order): (u64, u64)| -> Vec<Info> {
        let mut answers = query(library, provider, |hints| {
            (hints.caps, hints.mode) = (capabilities | required, MODES);
            // SAFETY: blank hints have every attribute.
            unsafe {
                (*hints.ep_attr).type_ = FI_EP_RDM;
                ((*hints.tx_attr).msg_order, (*hints.rx_attr).msg_order) = (order, order);
                (*hints.domain_attr).threading = FI_THREAD_DOMAIN;
                (*hints.domain_attr).data_progress = FI_PROGRESS_MANUAL;
                (*hints.domain_attr).av_type = FI_AV_TABLE;
            }
        });
        answers.retain(|answer| answer.is_from(provider));
        answers
    };
    let messages = if provider.vendor == Vendor::Cxi { MESSAGES | FI_MULTI_RECV } else { MESSAGES };
    let ordered = provider.has_connections.then_some((messages | RMA, AFTER_WRITES));
    let wishes = ordered.into_iter().chain([(messages | RMA, 0), (messages, 0)]);
    let mut answers = wishes.map(suitable).find(|answers| !answers.is_empty())?;
    answers.sort_by_cached_key(|answer| {
        // psm3 offers each device first without immediates, and then with them.
        let lacks_immediates = provider.has_immediates && !answer.carries_immediates();
        (answer.device(), answer.defect().is_some(), answer.is_ipv6(), lacks_immediates)
    });
    answers.dedup_by_key(|answer| answer.device());
    Some(answers)
}

/// Compares what the provider offers when nothing is asked of it with what we ask.
fn unmet_requirement(library: Library, provider: &Provider) -> String {
    let mut offers = query(library, provider, |hints| hints.mode = u64::MAX);
    offers.retain(|offer| offer.is_from(provider));
    if offers.is_empty() {
        let filter =
            std::env::var("FI_PROVIDER").map(|value| format!(" (FI_PROVIDER={value:?})")).unwrap_or_default();
        return format!(
            "libfabric {} has no device for it, or lacks the provider{filter}",
            library.version_text()
        );
    }
    offers.retain(|offer| offer.endpoint().type_ == FI_EP_RDM);
    let Some(offer) = offers.first().map(Info::get) else {
        return "it has no reliable-datagram endpoint (FI_EP_RDM)".to_owned();
    };
    if offer.caps & FI_MSG == 0 {
        "it cannot send untagged messages (FI_MSG)".to_owned()
    } else if offer.mode & FI_MSG_PREFIX != 0 {
        "it needs room before every message (FI_MSG_PREFIX)".to_owned()
    } else if offer.mode & !MODES != 0 {
        format!("it needs the mode bits {:#x}", offer.mode & !MODES)
    } else {
        "it refuses FI_THREAD_DOMAIN, FI_PROGRESS_MANUAL or FI_AV_TABLE; FI_LOG_LEVEL=info says which"
            .to_owned()
    }
}
