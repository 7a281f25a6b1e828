//! References that outlive a collection.

use std::num::NonZeroU32;

use ijen_heap::{Obj, RawRef};

use super::{Context, Thread};
use crate::value::raw;

/// A root of one thread that refers to an object. It ends with the enclosing native call or [`Thread::scope`], and any
/// later use panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    /// One more than its position in the stack.
    number: NonZeroU32,
    /// Distinguishes the handle from others that have had that position. It repeats only after 2^32 handles.
    serial: u32,
}

impl Handle {
    /// A number for native code to hold; see [`Context::handle_from_bits`].
    #[inline]
    pub fn to_bits(self) -> NonZeroU32 {
        self.number
    }

    #[inline]
    fn index(self) -> usize {
        self.number.get() as usize - 1
    }
}

pub(super) struct Entry {
    pub object: RawRef,
    serial: u32,
}

#[derive(Default)]
pub(super) struct HandleStack {
    pub entries: Vec<Entry>,
    last_serial: u32,
}

impl HandleStack {
    #[inline]
    fn entry(&mut self, handle: Handle) -> Option<&mut Entry> {
        self.entries.get_mut(handle.index()).filter(|entry| entry.serial == handle.serial)
    }
}

/// A point to which a thread's handles can be released.
#[derive(Clone, Copy, Debug)]
pub struct HandleMark(usize);

impl HandleMark {
    /// Whether the handle was made after this point.
    #[inline]
    pub fn precedes(self, handle: Handle) -> bool {
        self.0 <= handle.index()
    }
}

/// The objects that a thread holds for the class library.
#[derive(Clone, Copy, Debug)]
pub enum ThreadRoot {
    /// The `Thread` object of this OS thread.
    Carrier,
    /// What `Thread.currentThread()` returns.
    Current,
    /// The cache of scoped values.
    ScopedValueCache,
    /// The object whose monitor the thread is waiting on or waiting to enter.
    Blocker,
    /// The mirror of the class whose initialization by another thread this one is waiting for.
    AwaitedClass,
    /// What another thread has made this one throw, until it does.
    AsyncException,
}

impl ThreadRoot {
    pub(super) const COUNT: usize = 6;
}

impl Context {
    #[inline]
    pub(super) fn with_handles<T>(&self, work: impl FnOnce(&mut HandleStack) -> T) -> T {
        // SAFETY: one thread at a time reaches the cell (see `Context`), and no `work` comes back here.
        work(unsafe { &mut *self.handles.get() })
    }

    /// Makes a handle for an object.
    #[inline]
    pub fn root(&self, object: Obj<'_>) -> Handle {
        self.with_handles(|handles| {
            let serial = handles.last_serial.wrapping_add(1);
            handles.last_serial = serial;
            handles.entries.push(Entry { object: object.raw(), serial });
            Handle { number: NonZeroU32::new(handles.entries.len() as u32).expect("fewer than 2^32 handles"), serial }
        })
    }

    /// The handle in scope that has this number from [`Handle::to_bits`], if there is one.
    #[inline]
    pub fn handle_from_bits(&self, number: NonZeroU32) -> Option<Handle> {
        let serial = self.with_handles(|handles| Some(handles.entries.get(number.get() as usize - 1)?.serial))?;
        Some(Handle { number, serial })
    }

    /// The object that a handle refers to now.
    #[inline]
    pub fn obj(&self, handle: Handle) -> Obj<'_> {
        self.try_obj(handle).expect("a handle was used after its scope")
    }

    /// Like [`Context::obj`], but `None` for a handle that has been released.
    #[inline]
    pub fn try_obj(&self, handle: Handle) -> Option<Obj<'_>> {
        let raw = self.with_handles(|handles| Some(handles.entry(handle)?.object))?;
        // SAFETY: the collector updates every handle.
        unsafe { self.obj_at(raw) }
    }

    /// Makes a handle that is still in scope refer to another object, or to none.
    ///
    /// # Safety
    /// Nothing relies on the type of the object that it referred to.
    #[inline]
    pub unsafe fn reassign(&self, handle: Handle, object: Option<Obj<'_>>) {
        self.with_handles(|handles| {
            handles.entry(handle).expect("a handle was used after its scope").object = raw(object)
        });
    }

    /// The point after all present handles.
    #[inline]
    pub fn handle_mark(&self) -> HandleMark {
        HandleMark(self.with_handles(|handles| handles.entries.len()))
    }

    /// Releases the handles made since `mark`. [`Thread::scope`] is the safe form.
    ///
    /// ```compile_fail,E0133
    /// # fn release(context: &ijen_runtime::Context, mark: ijen_runtime::HandleMark) {
    /// context.release_to(mark);
    /// # }
    /// ```
    ///
    /// # Safety
    /// No caller relies on the type of a released handle's object. Serial numbers repeat, so its use may not panic.
    #[inline]
    pub unsafe fn release_to(&self, mark: HandleMark) {
        self.with_handles(|handles| handles.entries.truncate(mark.0));
    }

    /// One of the objects that the thread holds for the class library.
    #[inline]
    pub fn own(&self, root: ThreadRoot) -> Option<Obj<'_>> {
        // SAFETY: the collector updates these roots.
        unsafe { self.obj_at(self.own_roots[root as usize].get()) }
    }

    /// Sets what [`Context::own`] returns.
    pub fn set_own(&self, root: ThreadRoot, object: Option<Obj<'_>>) {
        self.own_roots[root as usize].set(raw(object));
    }
}

impl Thread {
    /// Runs `work` and releases the handles that it made, so its result must hold none.
    #[inline]
    pub fn scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.handle_mark();
        let result = work(self);
        // SAFETY: only `work` has made these handles, and it has returned.
        unsafe { self.release_to(mark) };
        result
    }
}
