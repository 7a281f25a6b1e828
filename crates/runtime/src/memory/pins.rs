//! Keeping an object in place while native code has its address.
//!
//! Minor collections and cycles go on around a pinned object. Only a full collection has to wait, and gives way to a
//! cycle if that takes long.

use ijen_heap::RawRef;

use crate::{Context, Handle, Thread};

impl Context {
    /// Ends a pin of [`Thread::pin_array`], which another thread may have begun.
    ///
    /// # Safety
    /// Nothing uses the address that it has taken under that pin any more.
    pub unsafe fn unpin_array(&self, array: RawRef) {
        self.runtime().pins.remove(array);
    }
}

impl Thread {
    /// Keeps an array of primitives alive and in place, even while the thread is stopped. A collection may come first.
    pub fn pin_array(&mut self, array: Handle) -> RawRef {
        let pins = &self.runtime().pins;
        if pins.has_collectors() && !pins.has_own() {
            self.blocking(|| pins.await_collectors());
        }
        let raw = self.obj(array).raw();
        pins.add(raw);
        raw
    }

    /// Runs `collect` once the pins have ended; `None` if they have not in time.
    pub(crate) fn after_pins<T>(&mut self, collect: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let pins = &self.runtime().pins;
        if pins.has_own() {
            return None;
        }
        let result = self.blocking(|| pins.begin_collection()).then(|| collect(self));
        pins.end_collection();
        result
    }
}
