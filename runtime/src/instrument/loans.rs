//! Checking mode's rule that the source of a non-blocking put stays unchanged until the context's next quiet.
//!
//! The source is hashed when the put is issued and again when the quiet begins. After the quiet it would be too late,
//! because a completed put may lead another PE to overwrite the source.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use backtrace::Backtrace;
use parking_lot::Mutex;

use super::event::{ArgumentRole, Location, ObjectId, ProgramEvent, SyncObject, Timing, Until};
use crate::base::error::Routine;
use crate::fatal::{fatal, source_line};

/// These bound the memory and the time that a long stream of puts costs.
const MOST_LOANS: usize = 1 << 20;
const MOST_BACKTRACES: usize = 64;

/// For each context, the sources of its non-blocking puts since its last quiet.
static LOANS: Mutex<BTreeMap<ObjectId, Vec<LentSource>>> = Mutex::new(BTreeMap::new());

struct LentSource {
    routine: Routine,
    source: usize,
    bytes: usize,
    digest: u64,
    caller: Option<Backtrace>,
}

pub(super) fn consume(routine: Routine, event: &ProgramEvent<'_>) {
    match event {
        // A triggered put's source may change until the put fires. A bound counter may tell the program that a put is
        // complete long before any quiet.
        ProgramEvent::Rma(operation)
            if operation.timing == Timing::Immediate && !operation.context_has_counter =>
        {
            if let Some(source) =
                operation.access(ArgumentRole::Source).filter(|source| source.until == Until::Quiet)
                && let Location::Local(address) = source.location
            {
                lend(routine, operation.context, address.expose_provenance(), source.span());
            }
        }
        ProgramEvent::Release(SyncObject::Quiet { context }) => verify(routine, context),
        _ => {}
    }
}

/// Called between jobs, since a later context may get an earlier one's identity.
pub(super) fn forget_all() {
    LOANS.lock().clear();
}

fn lend(routine: Routine, context: ObjectId, source: usize, bytes: usize) {
    let earlier = LOANS.lock().get(&context).map_or(0, Vec::len);
    if earlier < MOST_LOANS {
        let caller = (earlier < MOST_BACKTRACES).then(Backtrace::new_unresolved);
        // SAFETY: the put that is being issued reads the same bytes.
        let digest = unsafe { digest(source, bytes) };
        LOANS.lock().entry(context).or_default().push(LentSource { routine, source, bytes, digest, caller });
    }
}

fn verify(quiet: Routine, context: &ObjectId) {
    let loans = LOANS.lock().remove(context).unwrap_or_default();
    // SAFETY: a non-blocking put borrows its source until this quiet returns.
    let has_changed = |loan: &&LentSource| unsafe { digest(loan.source, loan.bytes) } != loan.digest;
    if let Some(loan) = loans.iter().find(has_changed) {
        let place =
            loan.caller.as_ref().and_then(source_line).map_or_else(String::new, |line| format!(" at {line}"));
        fatal(
            quiet,
            format_args!(
                "the source of {}{place} ({} bytes) was changed before the put was complete; leave it alone until a quiet",
                loan.routine, loan.bytes
            ),
        );
    }
}

/// # Safety
/// The bytes are readable.
unsafe fn digest(source: usize, bytes: usize) -> u64 {
    let (mut hasher, mut buffer) = (DefaultHasher::new(), [0u8; 16 << 10]);
    for start in (0..bytes).step_by(buffer.len()) {
        let length = buffer.len().min(bytes - start);
        // SAFETY: part of the bytes; the copy tolerates the very race that is being looked for.
        unsafe { crate::memory::copy_anywhere(buffer.as_mut_ptr(), (source + start) as *const u8, length) };
        hasher.write(&buffer[..length]);
    }
    hasher.finish()
}
