//! What the host does for the routines that kernels call.

use tally::raw::context::Context;
use tally::raw::device::kernel_queue;
use tally::raw::error::Routine;
use tally::raw::log;

pub type Locator = Option<kernel_queue::Locator>;

fn succeeds(routine: Routine, outcome: tally::Result<()>) -> bool {
    outcome.inspect_err(|cause| log::warn(format_args!("{routine}: {cause}"))).is_ok()
}

/// Whether the job now serves kernels. Its devices are open.
pub fn open(routine: Routine) -> bool {
    succeeds(routine, kernel_queue::open(routine))
}

/// Whether kernels can now use the context.
pub fn add_context(routine: Routine, context: &Context) -> bool {
    succeeds(routine, kernel_queue::add_context(context))
}

pub unsafe fn attach_module(routine: Routine, module: *mut u8) -> i32 {
    // SAFETY: the caller's promise.
    (!succeeds(routine, unsafe { kernel_queue::attach_module(module.cast()) })).into()
}

pub unsafe fn register(_routine: Routine, unit: Locator) {
    // SAFETY: the caller's promise.
    unit.inspect(|&unit| unsafe { kernel_queue::register(unit) });
}

pub fn unregister(_routine: Routine, unit: Locator) {
    unit.inspect(|&unit| kernel_queue::unregister(unit));
}
