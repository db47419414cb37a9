//! Checks that need an RDMA device. `tests/rdma.rs` runs them in the Soft-RoCE guest, and `tests/verbs.rs` on the
//! stand-in for libibverbs.

mod back_end;
mod endpoints;
mod limits;
mod networks;
mod resources;
mod teardown;
mod traffic;
mod transfers;

/// A check with its name.
type Check = (&'static str, fn());

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("back-end") => back_end::check_all(),
        Some("teardown") => teardown::check(),
        Some("any adapter") => back_end::ON_ANY_ADAPTER.into_iter().for_each(|(_, check)| check()),
        name => {
            let mut checks =
                back_end::ON_ANY_ADAPTER.into_iter().chain(networks::CHECKS).chain(limits::CHECKS);
            checks.find(|check| Some(check.0) == name).expect("the check is known").1()
        }
    }
}
