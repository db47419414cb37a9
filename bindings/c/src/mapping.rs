//! What `include/tally/inline.h` reads to reach a PE of this node without a call.
//!
//! These hold only constant pointers, so that a copy which the linker makes in the program does as well.

use tally::raw::context::{Context, DEFAULT, count_reached};
use tally::raw::counter::Counts;
use tally::raw::memory::{LOCAL_SEGMENTS, LocalSegments};

#[repr(C)]
struct Tables {
    own: &'static LocalSegments,
    default_context: &'static Context,
}

const TABLES: Tables = Tables { own: LOCAL_SEGMENTS.get(), default_context: &DEFAULT };

#[repr(C)]
struct Mapping {
    tables: Tables,
    count_reached: unsafe extern "C" fn(*const Counts),
}

/// For programs that were compiled against release 0.1.
#[unsafe(export_name = "tally_mapping_v1")]
static MAPPING_V1: Tables = TABLES;

#[unsafe(export_name = "tally_mapping_v2")]
static MAPPING: Mapping = Mapping { tables: TABLES, count_reached };
