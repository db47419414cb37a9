//! The kinds of memory that Tally can work on.

/// Who owns some memory, and so how it is allocated, copied, shared with the node and registered with an adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryDomain {
    /// Memory that the CPU can address.
    Host,
    /// Memory of the PE's accelerator, or of another that is mapped into it. Only the driver can touch it.
    Device,
}

/// An address with its domain, as a driver takes it.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub start: *mut u8,
    pub domain: MemoryDomain,
}

impl Operand {
    pub fn host(start: *const u8) -> Self {
        Self { start: start.cast_mut(), domain: MemoryDomain::Host }
    }

    pub fn device(start: *const u8) -> Self {
        Self { start: start.cast_mut(), domain: MemoryDomain::Device }
    }

    pub fn is_host(self) -> bool {
        self.domain == MemoryDomain::Host
    }

    pub fn after(self, bytes: usize) -> Self {
        Self { start: self.start.wrapping_add(bytes), ..self }
    }
}
