//! Thin layers over Linux and the C library.

pub(crate) mod descriptors;
pub(crate) mod environment;
pub(crate) mod epoll_set;
pub(crate) mod ip;
pub(crate) mod limits;
pub(crate) mod machine;
pub(crate) mod program_threads;
pub(crate) mod scheduling;
pub(crate) mod signals;
pub(crate) mod sleep;
pub(crate) mod syscall;
mod thread;
pub(crate) mod timer;

pub(crate) use thread::thread_pointer;
