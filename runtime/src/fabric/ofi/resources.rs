//! The libfabric objects behind one endpoint, opened in order and closed in reverse.

use std::ffi::{c_int, c_void};
use std::ptr;

use tally_libfabric_sys::*;

use super::counter::TransferCounter;
use super::discovery::Info;
use super::events::EventQueue;
use super::object::{Failure, Fid, call, check, status};
use super::options;
use super::providers::{Completion, Provider, Vendor};
use super::queue::{CompletionQueue, Waking};
use crate::fabric::Sleep;

/// Fields are dropped, and so closed, in this order.
pub(super) struct Resources {
    /// `None` only during teardown, where regions may have to outlive it.
    endpoint: Option<Fid<fid_ep>>,
    pub counter: Option<TransferCounter>,
    pub queue: CompletionQueue,
    pub events: Option<EventQueue>,
    addresses: Fid<fid_av>,
    pub domain: Fid<fid_domain>,
    fabric: Fid<fid_fabric>,
    /// Local buffers must be registered, or are slow unless they are.
    pub takes_descriptors: bool,
    /// A receive's buffer takes messages until it is full (`FI_MULTI_RECV`).
    pub packs_receives: bool,
    /// No number of immediates can overrun the completion queue.
    pub bounds_arrivals: bool,
}

impl Resources {
    /// `operations` is the most that are ever outstanding, so the queue cannot overrun. The address vector grows
    /// beyond `peers` as it must.
    pub(super) fn open(
        info: &Info,
        provider: &Provider,
        peers: usize,
        operations: usize,
        packet: usize,
        is_for_device: bool,
    ) -> Result<Self, Failure> {
        let nothing = ptr::null_mut();
        let (is_efa, is_cxi) = (provider.vendor == Vendor::Efa, provider.vendor == Vendor::Cxi);
        // SAFETY: each call gets the open object that it belongs to, and attributes that outlive it.
        let (fabric, domain) = unsafe {
            let fabric = Fid::open("fi_fabric", |new| {
                (info.library.fabric)(info.get().fabric_attr, new, nothing) as isize
            })?;
            let domain =
                Fid::open("fi_domain", |new| call!(fabric.raw() => ops.domain(info.raw(), new, nothing)))?;
            (fabric, domain)
        };
        let takes_descriptors = (is_cxi && options::set_on_cxi(&domain)) || info.needs(FI_MR_LOCAL);
        let mut table = fi_av_attr { type_: FI_AV_TABLE, count: peers, ..Default::default() };
        // SAFETY: as above.
        let addresses = unsafe {
            Fid::open("fi_av_open", |new| call!(domain.raw() => ops.av_open(&mut table, new, nothing)))
        }?;
        let events = is_efa.then(|| EventQueue::open(&fabric)).transpose()?;
        let wakes = provider.wakes_from.is_some_and(|first| info.library.version >= first);
        let waking = match wakes {
            false => Waking::Never,
            true if provider.has_sockets => Waking::BySpareQueue,
            true => Waking::ByQueue,
        };
        // On cxi one receive gives any number of entries.
        let entries = if is_cxi { 0 } else { operations };
        let queue = CompletionQueue::open(&domain, entries, waking)?;
        let counter = open_counter(info, provider, &domain);
        // SAFETY: as above.
        let endpoint = unsafe {
            Fid::open("fi_endpoint", |new| call!(domain.raw() => ops.endpoint(info.raw(), new, nothing)))
        }?;
        if is_efa && is_for_device {
            options::require_peer_to_peer(&endpoint)?;
        }
        // The queues of other providers grow.
        let bounds_arrivals = !is_efa || options::set_on_efa(&endpoint);
        // SAFETY: the option is a `size_t`.
        let packs_receives =
            is_cxi && unsafe { options::set(&endpoint, FI_OPT_MIN_MULTI_RECV as c_int, packet) };
        let resources = Self {
            endpoint: Some(endpoint),
            counter,
            queue,
            events,
            addresses,
            domain,
            fabric,
            takes_descriptors,
            packs_receives,
            bounds_arrivals,
        };
        resources.enable()?;
        Ok(resources)
    }

    fn enable(&self) -> Result<(), Failure> {
        let endpoint = self.endpoint();
        if let Some(events) = &self.events {
            endpoint.bind("fi_ep_bind", &events.object, 0)?;
        }
        endpoint.bind("fi_ep_bind", &self.addresses, 0)?;
        if let Some(counter) = &self.counter {
            endpoint.bind("fi_ep_bind", &counter.object, FI_WRITE | FI_READ)?;
            endpoint.bind("fi_ep_bind", &self.queue.object, FI_SEND | FI_SELECTIVE_COMPLETION)?;
            endpoint.bind("fi_ep_bind", &self.queue.object, FI_RECV)?;
        } else {
            endpoint.bind("fi_ep_bind", &self.queue.object, FI_SEND | FI_RECV)?;
        }
        // SAFETY: the command takes no argument.
        check("fi_enable", unsafe { endpoint.control::<c_void>(FI_ENABLE, ptr::null_mut()) })
    }

    pub(super) fn endpoint(&self) -> &Fid<fid_ep> {
        self.endpoint.as_ref().expect("the endpoint is open until teardown")
    }

    pub(super) fn close_endpoint(&mut self) {
        self.endpoint = None;
    }

    /// An option of the endpoint, if the provider knows it.
    ///
    /// # Safety
    /// The option's type is `T`.
    pub(super) unsafe fn option<T: Default>(&self, name: c_int) -> Option<T> {
        let (mut value, mut bytes) = (T::default(), size_of::<T>());
        let place = ptr::from_mut(&mut value).cast();
        // SAFETY: the caller's promise.
        let status = unsafe {
            call!(self.endpoint().raw() => ops.getopt(FI_OPT_ENDPOINT as c_int, name, place, &mut bytes))
        };
        (status == 0).then_some(value)
    }

    pub(super) fn name(&self) -> Result<Vec<u8>, Failure> {
        let mut name = vec![0; FI_PATH_MAX as usize];
        let mut bytes = name.len();
        // SAFETY: the buffer has that many bytes.
        check("fi_getname", unsafe {
            call!(self.endpoint().raw() => cm.getname(name.as_mut_ptr().cast(), &mut bytes))
        })?;
        name.truncate(bytes);
        Ok(name)
    }

    /// Enters another endpoint's name, in the format of our own, into the address vector.
    pub(super) fn insert(&self, name: &[u8]) -> Result<fi_addr_t, Failure> {
        // Aligned for any format, and terminated for those that are text.
        let mut padded = [0u64; FI_PATH_MAX as usize / 8 + 1];
        bytemuck::bytes_of_mut(&mut padded).iter_mut().zip(name).for_each(|(to, from)| *to = *from);
        let mut route = FI_ADDR_UNSPEC;
        // SAFETY: one name and one result.
        let inserted = unsafe {
            call!(self.addresses.raw() => ops.insert(padded.as_ptr().cast(), 1, &mut route, 0, ptr::null_mut()))
        };
        check("fi_av_insert", if inserted == 0 { status(FI_EADDRNOTAVAIL) } else { inserted })?;
        Ok(route)
    }

    /// The descriptor to sleep on, if the provider has one.
    pub(super) fn prepare_sleep(&mut self) -> Sleep {
        if self.events.as_mut().is_some_and(EventQueue::has_error) {
            return Sleep::No;
        }
        self.queue.prepare_sleep(&self.fabric)
    }
}

/// The best counter that the provider grants. Without one, the completion queue reports every transfer.
fn open_counter(info: &Info, provider: &Provider, domain: &Fid<fid_domain>) -> Option<TransferCounter> {
    if provider.completion != Completion::PeerCounter {
        return None;
    }
    (info.library.version >= version(1, 19))
        .then(|| TransferCounter::open(domain, true).ok())
        .flatten()
        .or_else(|| TransferCounter::open(domain, false).ok())
}
