//! Methods whose bodies are Rust.

use ijen_heap::Obj;

use crate::{Context, MethodRef, Slot, SlotValue, Thread, Thrown};

/// The body of a native method. It runs in a frame of its own and may do anything; its handles end with the call.
/// A reference result is the slot of an object at the moment of return.
pub type NativeFn = fn(&mut Thread, MethodRef, Args) -> Result<Slot, Thrown>;

/// A shortcut for a method, native or not, that runs without a frame. It cannot collect, block or throw: where that is
/// needed it returns `None`, having changed nothing, and the method's real body runs.
pub type Intrinsic = fn(&Context, Args) -> Option<Slot>;

/// The arguments of a call, one slot each, the receiver first. They stay current across collections.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Args(*const Slot);

impl Args {
    /// # Safety
    /// `first` points to the arguments of a running call, and the result is used only during that call and only as the
    /// callee's descriptor allows.
    #[inline]
    pub unsafe fn new(first: *const Slot) -> Self {
        Self(first)
    }

    /// Where they are on the Java stack.
    #[inline]
    pub(crate) fn address(self) -> usize {
        self.0 as usize
    }

    /// The argument at `index`, untyped.
    #[inline]
    pub fn slot(self, index: usize) -> Slot {
        // SAFETY: the callee reads only the arguments that its descriptor has; see `new`.
        unsafe { self.0.add(index).read() }
    }

    /// The primitive argument at `index`.
    #[inline]
    pub fn get<T: SlotValue>(self, index: usize) -> T {
        self.slot(index).get()
    }

    /// The reference argument at `index`.
    #[inline]
    pub fn obj(self, context: &Context, index: usize) -> Option<Obj<'_>> {
        // SAFETY: the descriptor makes this a reference, and the collector updates the frame that holds it.
        unsafe { context.obj_at(self.get(index)) }
    }
}
