//! The tables in device memory by which a kernel finds the other PEs' heaps, and the PEs of a context.

use std::ptr;
use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::RwLock;

use super::layout::{ContextEntry, DEFAULT_CONTEXT, Request, SLOTS, State};
use crate::base::error::{Error, ErrorKind, Result};
use crate::context::{Context, Members};
use crate::fatal::fatal;
use crate::job::Job;
use crate::memory::device::DeviceHeap;
use crate::memory::device::cuda::{Gpu, call};
use crate::memory::{Buffer, MemoryDomain, Segment, Strided, SymmetricAddress};
use crate::team;

const MOST_CONTEXTS: usize = 256;
/// The queue's counts come first, in a cache line of their own. The contexts end with an empty entry.
const CONTEXTS_OFFSET: usize = 128;
const HEAPS_OFFSET: usize = CONTEXTS_OFFSET + (MOST_CONTEXTS + 1) * size_of::<ContextEntry>();

pub struct Tables {
    pub gpu: Arc<Gpu>,
    state: State,
    /// A copy of the device's. An entry stays until a new context takes its place.
    contexts: RwLock<Vec<ContextEntry>>,
}

/// # Safety
/// `dest` is device memory with room for the values.
unsafe fn upload<T: Pod>(dest: u64, values: &[T]) {
    // SAFETY: passed on from our caller, and neither address is null.
    unsafe {
        let to = Buffer::in_domain(MemoryDomain::Device, ptr::with_exposed_provenance_mut(dest as usize));
        let from = Buffer::in_domain(MemoryDomain::Host, values.as_ptr().cast_mut().cast());
        to.copy_from(from, Strided::contiguous(size_of_val(values)));
    }
}

impl Tables {
    /// `slots` is the address of the queue.
    pub fn new(job: &Job, heap: &DeviceHeap, gpu: &Arc<Gpu>, slots: *mut u8) -> Result<Self> {
        let heap_of = |pe| {
            let start = job.mapping.address(pe, SymmetricAddress { segment: Segment::Device, offset: 0 });
            start.map_or(0, |start| start.addr() as u64 + u64::from(job.mapping.maps_device(pe, true)))
        };
        let mut words = vec![0; HEAPS_OFFSET / size_of::<u64>()];
        words.extend((0..job.n_pes).map(heap_of));
        let mut start = 0;
        // SAFETY: the call has a place for its result.
        unsafe { call!(gpu, cuMemAlloc(&mut start, size_of_val(&words[..]))) }?;
        let state = State {
            my_pe: job.pe as i32,
            n_pes: job.n_pes as i32,
            heap: heap.start().addr() as u64,
            heap_bytes: heap.limit() as u64,
            heaps: start + HEAPS_OFFSET as u64,
            contexts: start + CONTEXTS_OFFSET as u64,
            queue_counts: start,
            slots: slots.addr() as u64,
            slots_log2: SLOTS.ilog2(),
            has_split_paths: words.iter().any(|&heap| heap != 0 && heap % 2 == 0).into(),
        };
        // SAFETY: that much has been allocated.
        unsafe { upload(start, &words) };
        Ok(Self { gpu: gpu.clone(), state, contexts: RwLock::default() })
    }

    /// Tells a module where everything is.
    ///
    /// # Safety
    /// `variable` is the device address of the module's state.
    pub unsafe fn attach(&self, variable: u64) {
        // SAFETY: passed on from our caller.
        unsafe { upload(variable, &[self.state]) }
    }

    pub fn add_context(&self, context: &Context) -> Result<()> {
        let refusal = |cause| Error::new(ErrorKind::Resource, cause);
        let (members, handle) = (context.members(), ptr::from_ref(context).addr() as u64);
        let (first, size) = (members.world_pe(0), members.len());
        let stride = members.world_pe(1 % size) as isize - first as isize;
        if *members != Members::strided(first, stride, size) {
            return Err(refusal(
                "the team's PEs are not evenly spaced; use one from shmem_team_split_strided".into(),
            ));
        }
        let mut entries = self.contexts.write();
        let is_stale =
            |entry: &ContextEntry| !team::is_live_context(ptr::without_provenance(entry.handle as usize));
        let same = entries.iter().position(|entry| entry.handle == handle);
        let index = same.or_else(|| entries.iter().position(is_stale)).unwrap_or(entries.len());
        if index == MOST_CONTEXTS {
            return Err(refusal(format!("{MOST_CONTEXTS} device contexts exist already; destroy some")));
        }
        let entry = ContextEntry {
            handle,
            first_pe: first as i32,
            stride: stride as i32,
            n_pes: size as i32,
            unused: 0,
        };
        let replaced = index..entries.len().min(index + 1);
        entries.splice(replaced, [entry]);
        // SAFETY: the table has room for that many entries.
        unsafe { upload(self.state.contexts + (index * size_of_val(&entry)) as u64, &[entry]) };
        Ok(())
    }

    pub fn has_context(&self, context: &Context) -> bool {
        self.contexts.read().iter().any(|entry| entry.handle == ptr::from_ref(context).addr() as u64)
    }

    /// The world number of a request's target. Ends the job if there is none.
    pub fn target_of(&self, request: &Request) -> usize {
        let (routine, pe) = (request.routine(), request.pe);
        let numbering = |entry: &ContextEntry| (entry.first_pe, entry.stride, entry.n_pes);
        let found = match request.context {
            DEFAULT_CONTEXT => Some((0, 1, self.state.n_pes)),
            handle => self.contexts.read().iter().find(|entry| entry.handle == handle).map(numbering),
        };
        let Some((first, stride, size)) = found else {
            fatal(routine, "the context is not for kernels; create it with SHMEM_DEVICE_CTX")
        };
        if !(0..size).contains(&pe) {
            fatal(routine, format_args!("PE {pe} is out of range; the PEs are numbered 0 to {}", size - 1));
        }
        (first + pe * stride) as usize
    }
}

impl Drop for Tables {
    fn drop(&mut self) {
        // SAFETY: the job has waited for its kernels.
        let _ = unsafe { call!(self.gpu, cuMemFree(self.state.queue_counts)) };
    }
}
