//! What `include/tally/inline.h` reads to reach a PE of this node without a call.

use tally::raw::context::{Context, DEFAULT};
use tally::raw::memory::{LOCAL_SEGMENTS, LocalSegments};

/// Only constant pointers, so that a copy which the linker makes in the program does as well.
#[repr(C)]
struct Mapping {
    own: &'static LocalSegments,
    default_context: &'static Context,
}

#[unsafe(export_name = "tally_mapping_v1")]
static MAPPING: Mapping = Mapping { own: LOCAL_SEGMENTS.get(), default_context: &DEFAULT };
