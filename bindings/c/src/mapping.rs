//! What `include/tally/inline.h` reads to reach a PE of this node without a call.

use tally::raw::context::{Context, DEFAULT, SHORTCUTS, Shortcuts};
use tally::raw::memory::{OWN, Segments};

/// Only constant pointers, so that a copy which the linker makes in the program does as well.
#[repr(C)]
struct Mapping {
    segments: &'static Segments,
    default_context: &'static Context,
    shortcuts: &'static Shortcuts,
}

#[unsafe(export_name = "tally_mapping_v1")]
static MAPPING: Mapping =
    Mapping { segments: OWN.get(), default_context: &DEFAULT, shortcuts: SHORTCUTS.get() };
