//! What the runtime asks of an interpreter that runs the program, as Python does.

use std::sync::OnceLock;

/// The callbacks of a binding. Each runs on the thread that has called the runtime.
pub struct Interpreter {
    /// The file and line of the thread's current call, if known. The stack only shows the interpreter's own code.
    pub source_line: fn() -> Option<String>,
    /// Called at each turn of a long wait, so that the interpreter can handle signals. The argument says that the wait
    /// ends whatever other PEs' programs do. If it is false in a wait for a word or a counter, the callback may unwind.
    pub while_waiting: fn(bool),
    /// Whether `while_waiting` will end the thread's wait at a deadline, in which case that is no hang.
    pub has_deadline: fn() -> bool,
}

/// Joins the description of a wait and its line, so that the line travels to the PE that makes a hang report.
pub(crate) const CALLED_AT: &str = ", called at ";

static INSTALLED: OnceLock<Interpreter> = OnceLock::new();

impl Interpreter {
    /// Only the first call has an effect.
    pub fn install(self) {
        _ = INSTALLED.set(self);
    }

    #[inline]
    pub(crate) fn current() -> Option<&'static Self> {
        INSTALLED.get()
    }
}

/// The line of an interpreted program from which this thread has called the runtime.
pub(crate) fn source_line() -> Option<String> {
    (Interpreter::current()?.source_line)()
}
