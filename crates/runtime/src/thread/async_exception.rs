//! Exceptions that one thread throws in another (JVMS §2.10). The target throws at its next poll, or when it returns
//! from native code or from waiting.

use ijen_heap::Obj;

use super::{Context, ThreadRoot};
use crate::Thrown;

impl Context {
    /// Makes a thread that is stopped for a handshake throw soon after it goes on; false if it is ending.
    pub fn post_async_exception(&self, throwable: Obj<'_>) -> bool {
        if self.is_ending.get() {
            return false;
        }
        self.set_own(ThreadRoot::AsyncException, Some(throwable));
        self.request_poll();
        true
    }

    /// Throws what another thread has posted, instead of any pending exception.
    #[inline]
    pub fn check_async_exception(&self) -> Result<(), Thrown> {
        let Some(throwable) = self.own(ThreadRoot::AsyncException) else { return Ok(()) };
        self.set_own(ThreadRoot::AsyncException, None);
        Err(self.throw_object(throwable))
    }

    /// Drops what has been posted and refuses any more, so that the thread's clean-up runs to its end.
    pub fn refuse_async_exceptions(&self) {
        self.is_ending.set(true);
        self.set_own(ThreadRoot::AsyncException, None);
    }
}
