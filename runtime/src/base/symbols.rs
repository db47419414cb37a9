//! Turns addresses of this process into source lines and names, for messages.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::interpreter::Interpreter;
use crate::base::os::descriptors;

/// The deepest part of a stack that is looked at.
pub(crate) const MOST_FRAMES: usize = 64;

/// A function at a return address. Inlining puts several at one address.
struct Function {
    name: String,
    file: Option<String>,
    line: Option<u32>,
}

impl Function {
    fn source_line(&self) -> Option<String> {
        Some(format!("{}:{}", self.file.as_ref()?, self.line?))
    }

    /// Whether it belongs to Tally or to a standard library, and so is not what a user looks for.
    fn is_library(&self) -> bool {
        const NAMES: [&str; 10] = [
            "backtrace::",
            "tally::",
            "tally_c::",
            "std::",
            "core::",
            "alloc::",
            "scopeguard::",
            "shmem",
            "pshmem",
            "__rust",
        ];
        // An inlined function may have a name without its crate, so it is recognised by its file.
        const RUST_FILES: [&str; 5] =
            ["/rustc/", "/backtrace-", "runtime/src/", "bindings/c/src/", "/tally-shmem-"];
        let file = self.file.as_deref().unwrap_or_default();
        NAMES.iter().any(|prefix| self.name.trim_start_matches(['<', '&']).starts_with(prefix))
            || (file.ends_with(".rs") && RUST_FILES.iter().any(|part| file.contains(part)))
            || ["include/tally/", "include/c++/"].iter().any(|part| file.contains(part))
    }
}

/// The demangler would also take a C name such as `x` for that of a C++ type.
fn readable(name: backtrace::SymbolName<'_>) -> String {
    match name.as_bytes() {
        [b'_', b'Z' | b'R', ..] => format!("{name:#}"),
        plain => String::from_utf8_lossy(plain).into_owned(),
    }
}

/// The functions at the instruction before `address`, innermost first. A stripped program has none.
fn functions_at(address: usize) -> Vec<Function> {
    let mut functions = Vec::new();
    descriptors::guarded(|| {
        backtrace::resolve(std::ptr::without_provenance_mut::<c_void>(address), |symbol| {
            functions.push(Function {
                name: symbol.name().map(readable).unwrap_or_default(),
                file: symbol.filename().map(|file| file.display().to_string()),
                line: symbol.lineno(),
            });
        })
    });
    functions
}

/// The calling thread's return addresses, innermost first.
pub(crate) fn return_addresses() -> Vec<usize> {
    let mut addresses = Vec::new();
    backtrace::trace(|frame| {
        addresses.push(frame.ip().addr());
        addresses.len() < MOST_FRAMES
    });
    addresses
}

/// From a signal handler, stores the stack from the instruction that the signal has interrupted, as return addresses.
pub(crate) fn capture_interrupted(instruction: usize, addresses: &[AtomicUsize]) {
    addresses[0].store(instruction + 1, Ordering::Relaxed);
    let (mut slots, mut is_past_handler) = (addresses[1..].iter(), false);
    let store = |frame: &backtrace::Frame| {
        if !is_past_handler {
            is_past_handler = frame.ip().addr() == instruction;
            return true;
        }
        slots.next().inspect(|slot| slot.store(frame.ip().addr(), Ordering::Relaxed)).is_some()
    };
    // SAFETY: on Linux, the lock that this skips only guards the resolving of symbols.
    unsafe { backtrace::trace_unsynchronized(store) };
}

/// Whether an address lies in the executable or in a library.
pub(crate) fn is_loaded(address: usize) -> bool {
    // SAFETY: the address is only looked up, and the result is writable.
    unsafe { libc::dladdr(std::ptr::without_provenance(address), &mut std::mem::zeroed()) != 0 }
}

/// Writes each address to standard error, with its library and its offset there.
pub(crate) fn print_without_allocating(addresses: &[AtomicUsize]) {
    let count = addresses.iter().take_while(|address| address.load(Ordering::Relaxed) != 0).count();
    // SAFETY: that many addresses are readable, and have the layout of pointers.
    unsafe { libc::backtrace_symbols_fd(addresses.as_ptr().cast(), count as _, libc::STDERR_FILENO) };
}

/// The innermost frame of a stack that is the program's own.
pub(crate) struct Caller {
    /// Its index among the return addresses.
    pub depth: usize,
    /// `file:line`, if the program has debug information.
    pub line: Option<String>,
}

pub(crate) fn caller(return_addresses: &[usize]) -> Option<Caller> {
    return_addresses.iter().enumerate().find_map(|(depth, &address)| {
        let functions = functions_at(address);
        let own = functions.iter().find(|function| !function.is_library());
        (own.is_some() || functions.is_empty())
            .then(|| Caller { depth, line: own.and_then(Function::source_line) })
    })
}

/// The file and line of the program's call, if it has debug information and is not interpreted.
pub(crate) fn source_line(return_addresses: &[usize]) -> Option<String> {
    if Interpreter::current().is_some() {
        return None;
    }
    caller(return_addresses)?.line
}

/// Says where the program's code at a return address is, as well as its symbols allow.
pub(crate) fn describe_code(address: usize) -> String {
    let functions = functions_at(address);
    let own = functions.iter().find(|function| !function.is_library()).or(functions.last());
    own.and_then(Function::source_line).unwrap_or_else(|| {
        // The position within a page is the same wherever the program was loaded.
        let name = own.map_or("a stripped program", |function| &function.name);
        format!("{name} (address ending in {:03x}; build with -g for the line)", address % 4096)
    })
}

/// One numbered line for each function on a stack.
pub(crate) fn describe_stack(return_addresses: &[usize]) -> String {
    let lines = return_addresses.iter().filter(|&&address| address != 0).flat_map(|&address| {
        let describe = |function: &Function| match function.source_line() {
            Some(line) => format!("{} at {line}", function.name),
            None => function.name.clone(),
        };
        let known = Vec::from_iter(functions_at(address).iter().map(describe));
        if known.is_empty() { vec![format!("{address:#x}")] } else { known }
    });
    lines.enumerate().map(|(index, line)| format!("  #{index} {line}\n")).collect()
}

/// The name of the global variable that holds `address`, and the address's offset in it. The search for the variable's
/// start goes no lower than `lowest`.
pub(crate) fn variable(address: usize, lowest: usize) -> Option<(String, usize)> {
    let name_at = |address: usize| functions_at(address + 1).pop().map(|symbol| symbol.name);
    let name = name_at(address)?;
    let (mut low, mut start) = (lowest, address);
    while low < start {
        let middle = low.midpoint(start);
        if name_at(middle).as_ref() == Some(&name) { start = middle } else { low = middle + 1 }
    }
    // A function's static variable is `name.1` to gcc, and `function.name` to clang.
    let plain = name.rsplit('.').find(|part| part.parse::<u32>().is_err())?;
    Some((plain.to_owned(), address - start))
}
