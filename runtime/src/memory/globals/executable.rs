//! Where the executable keeps its global variables, from its program headers.

use std::ffi::{c_int, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use libc::{Elf64_Phdr, PF_W, PT_GNU_RELRO, PT_INTERP, PT_LOAD, PT_NOTE, dl_phdr_info};

use super::constants::Constants;

#[derive(Clone, Debug, Default)]
pub struct Executable {
    /// The writable pages, in ascending order. The medium code model makes more than one range.
    pub(super) writable: Vec<Range<usize>>,
    /// Where each writable segment stops coming from the executable's file.
    file_ends: Vec<usize>,
    pub(crate) constants: Constants,
    /// The executable is linked statically, so the C library's own variables are among the globals.
    pub(super) is_static: bool,
    /// A hash of the layout and the build ID, by which PEs check that they run the same executable.
    pub(crate) fingerprint: u64,
}

impl Executable {
    pub(crate) fn inspect() -> Self {
        unsafe extern "C" fn first(info: *mut dl_phdr_info, _size: usize, program: *mut c_void) -> c_int {
            // SAFETY: the loader describes the executable first, with headers that it has mapped,
            // and `program` is the value that `inspect` passed.
            unsafe {
                let headers = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                *program.cast::<Executable>() = Executable::from_headers((*info).dlpi_addr as usize, headers);
            }
            1
        }
        let mut program = Self::default();
        // SAFETY: the callback writes only to `program`.
        unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut program).cast()) };
        program
    }

    /// # Safety
    /// The headers describe an object that is loaded at `bias`.
    unsafe fn from_headers(bias: usize, headers: &[Elf64_Phdr]) -> Self {
        let page = rustix::param::page_size();
        let range = |header: &Elf64_Phdr| {
            bias + header.p_vaddr as usize..bias + (header.p_vaddr + header.p_memsz) as usize
        };
        let of_type = |kind: u32| headers.iter().filter(move |header| header.p_type == kind);
        // The loader makes the whole pages below the end of RELRO read-only.
        let relro_end = of_type(PT_GNU_RELRO).map(|header| range(header).end).max().unwrap_or(0);
        let (writable, constant): (Vec<&Elf64_Phdr>, Vec<&Elf64_Phdr>) =
            of_type(PT_LOAD).partition(|header| header.p_flags & PF_W != 0);
        let file_ends =
            writable.iter().map(|header| bias + (header.p_vaddr + header.p_filesz) as usize).collect();
        // A linker may pad RELRO beyond the segment that holds it.
        let relocated = of_type(PT_GNU_RELRO).map(range).find_map(|relro| {
            let segment =
                writable.iter().map(|header| range(header)).find(|segment| segment.contains(&relro.start))?;
            Some(relro.start / 8 * 8..relro.end.min(segment.end).next_multiple_of(8))
        });
        let writable = writable.into_iter().map(range).filter(|range| range.end > relro_end);
        let mut hasher = DefaultHasher::new();
        of_type(PT_LOAD).for_each(|header| (header.p_vaddr, header.p_memsz).hash(&mut hasher));
        for note in of_type(PT_NOTE).map(range) {
            // SAFETY: notes lie within a loaded, read-only segment.
            unsafe { std::slice::from_raw_parts(note.start as *const u8, note.len()) }.hash(&mut hasher);
        }
        Self {
            writable: writable
                .map(|range| range.start.max(relro_end) / page * page..range.end.next_multiple_of(page))
                .collect(),
            file_ends,
            constants: Constants {
                plain: constant.into_iter().map(range).collect(),
                relocated: relocated.unwrap_or_default(),
            },
            is_static: of_type(PT_INTERP).next().is_none(),
            fingerprint: hasher.finish(),
        }
    }

    /// The same executable, for a job in which none of its variables is symmetric.
    pub(crate) fn without_variables(self) -> Self {
        Self { fingerprint: self.fingerprint, ..Self::default() }
    }

    /// The globals segment, from the first writable byte to the last.
    pub(crate) fn globals(&self) -> Range<usize> {
        self.writable.first().map_or(0, |range| range.start)
            ..self.writable.last().map_or(0, |range| range.end)
    }

    /// The address in one of the writable ranges from which untouched pages hold zeros.
    pub(super) fn zeroed_from(&self, range: &Range<usize>) -> usize {
        self.file_ends.iter().copied().filter(|&end| end <= range.end).max().unwrap_or(range.end)
    }

    /// Whether the bytes lie within the executable's `const` variables.
    pub fn is_constant(&self, address: *const u8, bytes: usize) -> bool {
        self.constants.find(address, bytes).is_some()
    }
}
