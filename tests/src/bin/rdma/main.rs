//! Checks of the verbs back end that need a device; `tests/rdma.rs` runs them in the Soft-RoCE guest.

mod back_end;
mod endpoints;
mod resources;

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("back-end") => back_end::check_all(),
        other => panic!("unknown scenario {other:?}"),
    }
}
