//! The references that C code holds, and the frames of local ones.

use std::mem::{self, ManuallyDrop};
use std::num::NonZeroU32;
use std::ptr::{self, NonNull};

use ijen_runtime::{ClassRef, Context, Exception, Global, Handle, HandleMark, Obj, Thread, Thrown};

/// A `jobject`: null, a tagged handle of the current thread, or the address of a [`Global`] that has not been released.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Ref(usize);

const LOCAL_TAG: usize = 1;

impl Ref {
    /// The reference that these bits stand for.
    ///
    /// # Safety
    /// C code gave these bits as a `jobject`.
    #[inline]
    pub unsafe fn from_bits(bits: u64) -> Self {
        Self(bits as usize)
    }

    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        self.0 as u64
    }

    #[inline]
    pub(crate) fn local(handle: Handle) -> Self {
        Self((handle.to_bits().get() as usize) << 1 | LOCAL_TAG)
    }

    pub(crate) fn global(global: Global) -> Self {
        Self(global.into_raw().as_ptr().expose_provenance())
    }

    pub(crate) fn is_local(self) -> bool {
        self.0 & LOCAL_TAG != 0
    }

    #[inline]
    pub(crate) fn as_local(self, context: &Context) -> Option<Handle> {
        context.handle_from_bits(NonZeroU32::new((self.0 >> 1) as u32).filter(|_| self.0 & LOCAL_TAG != 0)?)
    }

    #[inline]
    pub(crate) fn as_global(self) -> Option<ManuallyDrop<Global>> {
        let raw = NonNull::new(ptr::with_exposed_provenance_mut(self.0)).filter(|_| self.0 & LOCAL_TAG == 0)?;
        // SAFETY: the promise of the type.
        Some(ManuallyDrop::new(unsafe { Global::from_raw(raw) }))
    }

    /// The object, unless this is null or has been deleted.
    #[inline]
    pub fn get(self, context: &Context) -> Option<Obj<'_>> {
        match self.as_local(context) {
            Some(handle) => context.try_obj(handle),
            None => self.as_global()?.get(context),
        }
    }

    /// A new handle for that object.
    #[inline]
    pub fn handle(self, context: &Context) -> Option<Handle> {
        self.get(context).map(|object| context.root(object))
    }

    /// The object, or a `NullPointerException`.
    #[inline]
    pub fn require(self, t: &mut Thread) -> Result<Handle, Thrown> {
        self.handle(t).ok_or_else(|| t.raise(Exception::NullPointerException))
    }

    /// The class that this `jclass` stands for.
    pub fn class(self, t: &mut Thread) -> Result<ClassRef, Thrown> {
        let mirror = self.require(t)?;
        let class = t.mirrored(t.obj(mirror));
        class.ok_or_else(|| t.throw(Exception::IllegalArgumentException, "a JNI function needs a class here"))
    }
}

struct Frame {
    start: HandleMark,
    /// Where the frame's part of [`Locals::free`] starts.
    first_free: usize,
    /// Whether `PushLocalFrame` made it.
    pushed: bool,
    /// For `-Xcheck:jni`, the slot of the function that has called Java, until C code has looked for an exception.
    unchecked_call: Option<u8>,
}

/// A thread's local references: its handles, divided into frames, with the deleted ones kept for reuse.
#[derive(Default)]
pub(crate) struct Locals {
    frames: Vec<Frame>,
    free: Vec<Handle>,
}

impl Locals {
    /// Starts a frame; `pushed` is false for that of a native call, or of an attached thread.
    #[inline]
    pub fn open(&mut self, context: &Context, pushed: bool) {
        self.frames.push(Frame {
            start: context.handle_mark(),
            first_free: self.free.len(),
            pushed,
            unchecked_call: None,
        });
    }

    /// The number of frames that `PushLocalFrame` has not made.
    pub fn open_calls(&self) -> usize {
        self.frames.iter().filter(|frame| !frame.pushed).count()
    }

    /// Sets [`Frame::unchecked_call`] for the innermost native call, and returns what it was.
    pub fn replace_unchecked_call(&mut self, slot: Option<u8>) -> Option<u8> {
        mem::replace(&mut self.frames.iter_mut().rfind(|frame| !frame.pushed)?.unchecked_call, slot)
    }

    /// Ends the innermost frame, if `PushLocalFrame` made it.
    #[inline]
    pub fn close_pushed(&mut self, context: &Context) -> bool {
        let Some(frame) = self.frames.pop_if(|frame| frame.pushed) else { return false };
        self.release(context, &frame);
        true
    }

    /// Ends the frame of a native call, with those that it left open.
    #[inline]
    pub fn close_call(&mut self, context: &Context) {
        while self.close_pushed(context) {}
        let frame = self.frames.pop().expect("each call opens a frame");
        self.release(context, &frame);
    }

    #[inline]
    fn release(&mut self, context: &Context, frame: &Frame) {
        self.free.truncate(frame.first_free);
        // SAFETY: these are the local references of the frame that is ending.
        unsafe { context.release_to(frame.start) };
    }

    #[inline]
    pub fn add(&mut self, context: &Context, object: Option<Obj<'_>>) -> Ref {
        let Some(object) = object else { return Ref::default() };
        let has_free = self.frames.last().is_some_and(|frame| self.free.len() > frame.first_free);
        let Some(handle) = self.free.pop_if(|_| has_free) else { return Ref::local(context.root(object)) };
        // SAFETY: C code has deleted this local reference, so nothing reads it.
        unsafe { context.reassign(handle, Some(object)) };
        Ref::local(handle)
    }

    pub fn delete(&mut self, context: &Context, handle: Handle) {
        if context.try_obj(handle).is_some() {
            // SAFETY: C code is deleting this local reference, and does not read it again.
            unsafe { context.reassign(handle, None) };
            if self.frames.last().is_some_and(|frame| frame.start.precedes(handle)) {
                self.free.push(handle);
            }
        }
    }
}
