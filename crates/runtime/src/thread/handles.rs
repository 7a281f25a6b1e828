//! References that outlive a collection.

use std::num::NonZeroU32;

use ijen_heap::{Obj, RawRef};

use super::{Context, Thread};
use crate::value::raw;

/// A root of one thread that refers to an object. It ends with the enclosing native call or [`Thread::scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(NonZeroU32);

impl Handle {
    /// A number for native code to hold.
    pub fn to_bits(self) -> NonZeroU32 {
        self.0
    }

    /// The handle that [`Handle::to_bits`] gave this number for.
    pub fn from_bits(bits: NonZeroU32) -> Self {
        Self(bits)
    }

    fn index(self) -> usize {
        self.0.get() as usize - 1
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
    pub(super) fn with_handles<T>(&self, work: impl FnOnce(&mut Vec<RawRef>) -> T) -> T {
        // SAFETY: one thread at a time reaches the cell (see `Context`), and no `work` comes back here.
        work(unsafe { &mut *self.handles.get() })
    }

    /// Makes a handle for an object.
    #[inline]
    pub fn root(&self, object: Obj<'_>) -> Handle {
        self.with_handles(|handles| {
            handles.push(object.raw());
            Handle(NonZeroU32::new(handles.len() as u32).expect("fewer than 2^32 handles"))
        })
    }

    /// The object that a handle refers to now.
    #[inline]
    pub fn obj(&self, handle: Handle) -> Obj<'_> {
        self.try_obj(handle).expect("a handle was used after its scope")
    }

    /// Like [`Context::obj`], but `None` for a handle that has been released.
    #[inline]
    pub fn try_obj(&self, handle: Handle) -> Option<Obj<'_>> {
        let raw = self.with_handles(|handles| handles.get(handle.index()).copied())?;
        // SAFETY: the collector updates every handle.
        unsafe { self.obj_at(raw) }
    }

    /// Makes a handle that is still in scope refer to another object, or to none.
    #[inline]
    pub fn reassign(&self, handle: Handle, object: Option<Obj<'_>>) {
        self.with_handles(|handles| handles[handle.index()] = raw(object));
    }

    /// The point after all present handles.
    #[inline]
    pub fn handle_mark(&self) -> HandleMark {
        HandleMark(self.with_handles(|handles| handles.len()))
    }

    /// Releases the handles made since `mark`.
    #[inline]
    pub fn release_to(&self, mark: HandleMark) {
        self.with_handles(|handles| handles.truncate(mark.0));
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
        self.release_to(mark);
        result
    }
}
