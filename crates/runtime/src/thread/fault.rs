//! What a signal handler needs: the current thread, and surviving an access to a mapped file that has shrunk.
//!
//! The access cannot be abandoned half way, so a page of zeros stands in for the missing one until the thread next
//! polls, and gets its `InternalError`. Every stop of the world puts the pages back too, since a buffer is unmapped only
//! after one of those or after a call.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use libc::{MAP_FAILED, MREMAP_DONTUNMAP, MREMAP_FIXED, MREMAP_MAYMOVE};
use parking_lot::Mutex;

use super::{Context, Thread};
use crate::{Exception, Thrown};

/// A long copy has the earliest of its pages put back as it goes.
const MAX_STAND_INS: usize = 64;

static STAND_INS: Mutex<VecDeque<StandIn>> = Mutex::new(VecDeque::new());

thread_local! {
    pub(super) static CURRENT: Cell<*const Context> = const { Cell::new(ptr::null()) };
}

/// A page of zeros in the place of a file's, which is mapped at `saved` until this is dropped.
struct StandIn {
    page: *mut c_void,
    saved: *mut c_void,
    size: usize,
}

// SAFETY: mappings belong to the process.
unsafe impl Send for StandIn {}

impl StandIn {
    /// # Safety
    /// The page is part of a mapped file, and nothing relies on its content.
    unsafe fn new(page: *mut c_void, size: usize) -> Option<Self> {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the caller's promise. No step leaves a hole for another thread to fall into.
        unsafe {
            // An old size of 0 maps a shared page a second time. A private one needs Linux 5.13.
            let saved = match libc::mremap(page, 0, size, MREMAP_MAYMOVE) {
                MAP_FAILED => libc::mremap(page, size, size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, ptr::null::<u8>()),
                saved => saved,
            };
            let stand_in = (saved != MAP_FAILED).then(|| Self { page, saved, size })?;
            (libc::mmap(page, size, access, flags | libc::MAP_FIXED, -1, 0) != MAP_FAILED).then_some(stand_in)
        }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // SAFETY: the file is still mapped around the page, as the module's text explains.
        unsafe { libc::mremap(self.saved, self.size, self.size, MREMAP_MAYMOVE | MREMAP_FIXED, self.page) };
    }
}

pub(super) fn restore_pages() {
    STAND_INS.lock().clear();
}

impl Context {
    /// Runs `work` with the context of the current OS thread, if it is attached.
    ///
    /// # Safety
    /// The thread may be anywhere, even stopped. `work` uses the heap and the frames only if the process is ending.
    pub unsafe fn with_interrupted<T>(work: impl FnOnce(&Self) -> T) -> Option<T> {
        // SAFETY: an attachment clears the pointer before it frees the context.
        unsafe { CURRENT.get().as_ref() }.map(work)
    }

    /// Lets an access that has raised SIGBUS go on, and the thread throw soon after. False if it cannot.
    ///
    /// # Safety
    /// The system has found no page of a mapped file for this thread's access to `address`.
    pub unsafe fn survive_missing_page(&self, address: *mut c_void, page_size: usize) -> bool {
        // The start of the heap can be a snapshot's file.
        if address.addr().wrapping_sub(self.heap.base().addr()) < self.heap.limit() {
            return false;
        }
        let (mut stand_ins, page) = (STAND_INS.lock(), address.map_addr(|it| it / page_size * page_size));
        if stand_ins.iter().all(|it| it.page != page) {
            // SAFETY: the caller's promise.
            let Some(stand_in) = (unsafe { StandIn::new(page, page_size) }) else { return false };
            if stand_ins.len() == MAX_STAND_INS {
                stand_ins.pop_front();
            }
            stand_ins.push_back(stand_in);
        }
        self.has_fault.store(true, Relaxed);
        self.poll.store(0, SeqCst);
        true
    }

    /// Whether [`Thread::check_fault`] would throw.
    #[inline(always)]
    pub fn has_fault(&self) -> bool {
        self.has_fault.load(Relaxed)
    }
}

impl Thread {
    /// Throws `InternalError` if the thread has missed a page of a mapped file since it last asked.
    #[inline]
    pub fn check_fault(&mut self) -> Result<(), Thrown> {
        if !self.has_fault() {
            return Ok(());
        }
        self.has_fault.store(false, Relaxed);
        restore_pages();
        Err(self.throw(Exception::InternalError, "a fault occurred in an unsafe memory access operation"))
    }
}
