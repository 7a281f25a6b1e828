//! What a signal handler needs: the current thread, and a record that it has missed a page of a mapped file.
//!
//! The handler steps over the access. The thread gets its `InternalError` at the access in the interpreter. After one
//! in compiled or native code, it gets it at its next poll or return to the interpreter, and before it initializes a
//! class.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::{Context, Thread};
use crate::{Exception, Thrown};

thread_local! {
    pub(super) static CURRENT: Cell<*const Context> = const { Cell::new(ptr::null()) };
}

impl Context {
    /// Runs `work` with the context of the current OS thread, if it is attached.
    ///
    /// # Safety
    /// The thread may be anywhere, even stopped. `work` uses the heap and the frames only if the process is ending. The
    /// last attachment that ran on this OS thread has not been dropped on another.
    pub unsafe fn with_interrupted<T>(work: impl FnOnce(&Self) -> T) -> Option<T> {
        // SAFETY: an attachment clears the pointer before it frees the context.
        unsafe { CURRENT.get().as_ref() }.map(work)
    }

    /// Makes the thread throw soon, for an access to `address` that has found no page of a mapped file. False if the VM
    /// cannot do without that page. A signal handler may call it.
    pub fn record_missing_page(&self, address: usize) -> bool {
        // The start of the heap can be a snapshot's file.
        if address.wrapping_sub(self.heap.base().addr()) < self.heap.limit() {
            return false;
        }
        self.has_fault.store(true, Relaxed);
        self.request_poll();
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
        Err(self.throw(Exception::InternalError, "a fault occurred in an unsafe memory access operation"))
    }
}
