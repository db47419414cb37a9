//! Mailboxes.

use std::ptr;
use std::sync::Arc;

use tally::ErrorKind;
use tally::raw::error::Routine;
use tally::raw::fatal::fatal;
use tally::raw::mailbox::{self, Mailbox};
use tally::raw::{instrument, log};

use crate::arguments::{bytes_of_each, input, output};
use crate::constants::{SHMEMX_FAILED, SHMEMX_INVALID};
use crate::handles::{CounterHandle, TeamHandle};

/// `shmemx_handler_t`.
pub type Handler = Option<unsafe extern "C-unwind" fn(items: *const u8, count: usize, argument: *mut u8)>;

/// `shmemx_mailbox_t`, which owns one reference to its mailbox.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct MailboxHandle(*const Mailbox);

impl MailboxHandle {
    #[inline]
    unsafe fn get<'a>(self, routine: Routine) -> &'a Mailbox {
        // SAFETY: a handle that is not null came from `create`, and has not been freed.
        unsafe { self.0.as_ref() }.unwrap_or_else(|| {
            fatal(
                routine,
                "the handle is SHMEMX_MAILBOX_INVALID; check that the call that made it succeeded here",
            )
        })
    }
}

pub unsafe fn create(
    routine: Routine,
    team: TeamHandle,
    item_bytes: usize,
    handler: Handler,
    argument: *mut u8,
    handle: *mut MailboxHandle,
) -> i32 {
    // SAFETY: the caller's promise.
    let (team, handle) = unsafe { (team.try_get(routine), output(routine, "box", handle)) };
    *handle = MailboxHandle(ptr::null());
    let Some(team) = team else { return SHMEMX_INVALID };
    let handler = handler.unwrap_or_else(|| fatal(routine, "the argument `handler` is NULL"));
    // SAFETY: the program allows any of its threads that makes a mailbox call to run the handler.
    let created = unsafe {
        mailbox::create(
            routine,
            team,
            item_bytes,
            Box::new(move |items, count, _| handler(items, count, argument)),
        )
    };
    match created {
        Ok(mailbox) => {
            *handle = MailboxHandle(Arc::into_raw(mailbox));
            0
        }
        Err(error) => {
            if team.my_pe() == 0 {
                log::warn(format_args!("{routine} fails on every member: {error}"));
            }
            if error.kind() == ErrorKind::InvalidArgument { SHMEMX_INVALID } else { SHMEMX_FAILED }
        }
    }
}

pub unsafe fn destroy(routine: Routine, handle: MailboxHandle) {
    if handle.0.is_null() {
        return;
    }
    // SAFETY: the caller's promise. In checking mode the mailbox's shell stays, so that a later use is caught.
    unsafe {
        mailbox::destroy(routine, handle.get(routine));
        if !instrument::is_checking() {
            drop(Arc::from_raw(handle.0));
        }
    }
}

#[inline]
pub unsafe fn send(routine: Routine, handle: MailboxHandle, item: *const u8, pe: i32) {
    // SAFETY: the caller's promise.
    unsafe {
        let mailbox = handle.get(routine);
        mailbox.send(routine, input(routine, "item", item, mailbox.item_bytes()).as_ptr(), 1, pe.into());
    }
}

pub unsafe fn send_many(routine: Routine, handle: MailboxHandle, items: *const u8, count: usize, pe: i32) {
    // SAFETY: the caller's promise.
    let mailbox = unsafe { handle.get(routine) };
    // SAFETY: as above.
    let items =
        unsafe { input(routine, "items", items, bytes_of_each(routine, count, mailbox.item_bytes())) };
    // SAFETY: the slice holds that many items.
    unsafe { mailbox.send(routine, items.as_ptr(), count, pe.into()) }
}

pub unsafe fn finish(routine: Routine, handles: *const MailboxHandle, count: usize) {
    // SAFETY: the caller's promise.
    let mailboxes: Vec<&Mailbox> =
        unsafe { input(routine, "boxes", handles, count).iter().map(|handle| handle.get(routine)).collect() };
    mailbox::finish(routine, &mailboxes, &[]);
}

pub unsafe fn poll(routine: Routine, handle: MailboxHandle) -> usize {
    // SAFETY: the caller's promise.
    unsafe { handle.get(routine) }.poll(routine)
}

pub unsafe fn flush(routine: Routine, handle: MailboxHandle) {
    // SAFETY: the caller's promise.
    unsafe { handle.get(routine) }.flush(routine);
}

pub unsafe fn sender(routine: Routine, handle: MailboxHandle) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { handle.get(routine) }.sender(routine) as i32
}

pub unsafe fn bind(routine: Routine, handle: MailboxHandle, counter: CounterHandle) -> i32 {
    // SAFETY: the caller's promise.
    let (mailbox, counter) = unsafe { (handle.get(routine), counter.try_get(routine)) };
    mailbox.bind(routine, counter.map(|counter| counter.writable(routine)));
    0
}
