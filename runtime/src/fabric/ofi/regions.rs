//! Registered memory, by the rules of the provider's `mr_mode`.

use std::ffi::c_void;
use std::hash::{BuildHasher, RandomState};
use std::ptr;

use rustix::mm::{Advice, madvise};
use tally_libfabric_sys::*;

use super::discovery::Info;
use super::hmem;
use super::object::{Failure, Fid, call, check};
use super::resources::Resources;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fabric::registrations::Registrations;
use crate::fabric::{Remote, memlock};
use crate::memory::Buffer;

pub(super) struct OfiRegion(Fid<fid_mr>);

impl OfiRegion {
    pub(super) fn descriptor(&self) -> *mut c_void {
        // SAFETY: the region is open.
        unsafe { (*self.0.raw()).mem_desc }
    }
}

/// Registers symmetric memory and the endpoint's own buffers. A user's private buffer is never registered, so no
/// registration can outlast one.
pub(super) struct Regions {
    library: Library,
    mode: u32,
    key_mask: u64,
    next_key: u64,
    takes_dma_buf: bool,
    registered: Registrations<OfiRegion>,
    buffers: Vec<OfiRegion>,
}

impl Regions {
    /// `secret_keys` are random, so that a stranger who reaches a port cannot guess them. Others count
    /// up from 1: cxi is quickest below 100 (fi_cxi(7)).
    pub(super) fn new(info: &Info, secret_keys: bool, takes_dma_buf: bool) -> Self {
        let key_bytes = info.domain().mr_key_size.clamp(1, 8) as u32;
        Self {
            library: info.library,
            mode: info.domain().mr_mode as u32,
            // Without the top bit, so that no key is FI_KEY_NOTAVAIL.
            key_mask: u64::MAX >> (65 - 8 * key_bytes),
            next_key: if secret_keys { RandomState::new().hash_one(0) } else { 0 },
            takes_dma_buf,
            registered: Registrations::default(),
            buffers: Vec::new(),
        }
    }

    pub(super) fn needs(&self, mode: u32) -> bool {
        self.mode & mode != 0
    }

    fn new_key(&mut self) -> u64 {
        self.next_key = self.next_key.wrapping_add(1);
        self.next_key & self.key_mask
    }

    fn enable(&self, resources: &Resources, region: &Fid<fid_mr>) -> Result<(), Failure> {
        if !self.needs(FI_MR_ENDPOINT) {
            return Ok(());
        }
        region.bind("fi_mr_bind", resources.endpoint(), 0)?;
        // SAFETY: the command takes no argument.
        check("fi_mr_enable", unsafe { region.control::<c_void>(FI_ENABLE, ptr::null_mut()) })
    }

    /// # Safety
    /// The range stays mapped while the region lives.
    unsafe fn register_device(
        &mut self,
        resources: &Resources,
        start: *mut u8,
        bytes: usize,
        access: u64,
    ) -> Result<OfiRegion> {
        let attributes = fi_mr_attr { access, requested_key: self.new_key(), ..Default::default() };
        let range = iovec { iov_base: start.cast(), iov_len: bytes };
        let enable = |region: &_| self.enable(resources, region);
        // SAFETY: the caller's promise.
        unsafe {
            hmem::register(&self.library, &resources.domain, range, attributes, self.takes_dma_buf, enable)
        }
        .map(OfiRegion)
    }

    /// # Safety
    /// The range stays mapped while the region lives.
    unsafe fn register(
        &mut self,
        resources: &Resources,
        start: *mut u8,
        bytes: usize,
        access: u64,
    ) -> Result<OfiRegion, Failure> {
        let (key, domain) = (self.new_key(), resources.domain.raw());
        // SAFETY: the domain is open; the rest is the caller's promise.
        let region = unsafe {
            Fid::open(
                "fi_mr_reg",
                |new| call!(domain => mr.reg(start.cast(), bytes, access, 0, key, 0, new, ptr::null_mut())),
            )
        }?;
        self.enable(resources, &region)?;
        if self.needs(FI_MR_MMU_NOTIFY) {
            back_and_refresh(&region, start, bytes, access)?;
        }
        Ok(OfiRegion(region))
    }

    fn explain(&self, purpose: &str, bytes: usize, failure: Failure) -> Error {
        let cause = failure.explain(&self.library);
        if failure.lacks_locked_memory() {
            return memlock::exhausted(purpose, bytes, cause);
        }
        let advice = "FI_LOG_LEVEL=warn shows the provider's reason";
        Error::new(ErrorKind::Fabric, format_args!("cannot register {purpose}: {cause}; {advice}"))
    }

    /// Registers buffers of the endpoint's for good, and gives their descriptor.
    ///
    /// # Safety
    /// The range stays mapped while `self` lives.
    pub(super) unsafe fn keep(
        &mut self,
        resources: &Resources,
        purpose: &str,
        start: *mut u8,
        bytes: usize,
        access: u64,
    ) -> Result<*mut c_void> {
        // SAFETY: the caller's promise.
        let region = unsafe { self.register(resources, start, bytes, access) };
        let region = region.map_err(|failure| self.explain(purpose, bytes, failure))?;
        let descriptor = region.descriptor();
        self.buffers.push(region);
        Ok(descriptor)
    }

    /// Only a range that `is_target` is opened to other PEs.
    ///
    /// # Safety
    /// The range stays mapped until it is withdrawn.
    pub(super) unsafe fn register_symmetric(
        &mut self,
        resources: &Resources,
        memory: Buffer,
        bytes: usize,
        is_target: bool,
    ) -> Result<Remote> {
        let start = memory.as_ptr();
        let region = match self.registered.get(start.addr(), bytes) {
            Some(region) => region,
            None => {
                let remote = if is_target { FI_REMOTE_READ | FI_REMOTE_WRITE } else { 0 };
                let access = FI_READ | FI_WRITE | remote;
                // SAFETY: the caller's promise.
                let region = unsafe {
                    if memory.is_on_device() {
                        self.register_device(resources, start, bytes, access)?
                    } else {
                        let region = self.register(resources, start, bytes, access);
                        region.map_err(|failure| self.explain("symmetric memory", bytes, failure))?
                    }
                };
                self.registered.insert(start.addr(), bytes, region)
            }
        };
        // SAFETY: the region is open and enabled.
        let key = unsafe { (*region.0.raw()).key };
        Ok(Remote { address: if self.needs(FI_MR_VIRT_ADDR) { start.addr() as u64 } else { 0 }, key })
    }

    /// The registered region that holds all of these bytes.
    pub(super) fn covering(&self, start: *mut u8, bytes: usize) -> Option<&OfiRegion> {
        self.registered.covering(start.addr(), bytes)
    }

    pub(super) fn withdraw(&mut self, start: usize, bytes: usize) {
        self.registered.withdraw(start, bytes);
    }
}

/// Under `FI_MR_MMU_NOTIFY`, the provider sees only pages that exist when the region is refreshed, so fault them in.
fn back_and_refresh(region: &Fid<fid_mr>, start: *mut u8, bytes: usize, access: u64) -> Result<(), Failure> {
    let written = access & (FI_READ | FI_RECV | FI_REMOTE_WRITE) != 0;
    let advice = if written { Advice::LinuxPopulateWrite } else { Advice::LinuxPopulateRead };
    let lead = start.addr() % rustix::param::page_size();
    // SAFETY: populating changes no byte.
    let populated = unsafe { madvise(start.wrapping_sub(lead).cast(), lead + bytes, advice) };
    check("madvise", populated.map_or_else(|errno| -errno.raw_os_error() as isize, |()| 0))?;
    let pages = iovec { iov_base: start.cast(), iov_len: bytes };
    let mut change =
        fi_mr_modify { flags: 0, attr: fi_mr_attr { mr_iov: &pages, iov_count: 1, ..Default::default() } };
    // SAFETY: the command takes an `fi_mr_modify`.
    check("fi_mr_refresh", unsafe { region.control(FI_REFRESH, &raw mut change) })
}
