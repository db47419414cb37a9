//! Checks that need an RDMA device; `tests/rdma.rs` runs them in the Soft-RoCE guest.

mod back_end;
mod endpoints;
mod resources;
mod teardown;

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("back-end") => back_end::check_all(),
        Some("teardown") => teardown::check(),
        other => panic!("unknown scenario {other:?}"),
    }
}
