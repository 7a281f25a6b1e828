//! Calls of C functions that compiled code makes by itself.

use ijen_classfile::BasicType;

use super::{Context, Thread};

/// A `linkToNative` that takes a function's address and then its arguments, all of which go in registers, in order. An
/// array and the offset after it stand for one address.
#[derive(Clone, Copy)]
pub struct DirectDowncall {
    /// The number of those arguments. The function needs none that follows them.
    pub arguments: u8,
    /// The type of its result, which is in the first register for that type.
    pub result: BasicType,
}

impl DirectDowncall {
    /// The registers for integer arguments.
    pub const INTEGERS: usize = 6;
}

impl Thread {
    /// Runs C code while the thread counts as stopped.
    ///
    /// # Safety
    /// `code` uses the thread only between [`Thread::enter_vm`] and [`Thread::leave_vm`], and does not unwind.
    #[inline(always)]
    pub unsafe fn in_direct_downcall<T>(&mut self, code: impl FnOnce() -> T) -> T {
        let outer = self.is_in_downcall.replace(true);
        // SAFETY: the thread is running, and the rest is the caller's promise.
        unsafe { self.leave_vm() };
        let result = code();
        // SAFETY: it has just left.
        unsafe { self.enter_vm() };
        self.is_in_downcall.set(outer);
        result
    }
}

impl Context {
    /// Runs `work` with the context of the current OS thread, if that is inside [`Thread::in_direct_downcall`].
    ///
    /// # Safety
    /// As for [`Context::with_interrupted`].
    pub unsafe fn with_downcalling<T>(work: impl FnOnce(&Self) -> T) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { Self::with_interrupted(|context| context.is_in_downcall.get().then(|| work(context))) }?
    }
}
