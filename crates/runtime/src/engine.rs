//! What the runtime asks of whatever runs bytecode.

use std::ops::ControlFlow;

use ijen_heap::RawRef;

use crate::{
    Anchor, Args, Assumption, Collected, Context, Dependent, HeldLock, LockOwner, MethodRef, ParkedFrames, ParkedStack,
    Runtime, Thread, Thrown, Value, World,
};

/// One activation of a method on a thread's stack.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The running method.
    pub method: MethodRef,
    /// The offset of the current instruction; 0 in a native method.
    pub bci: u16,
    /// The variables that began as the arguments. Only one that the method never assigns is sure to be intact.
    /// `None` in compiled code.
    pub args: Option<Args>,
    /// The owner of the monitors that it has entered.
    pub lock_owner: LockOwner,
    /// An owner that compiled frames share, and how many of its entries are this frame's; see [`Frame::claim_locks`].
    pub shared_locks: (LockOwner, u16),
    /// The frame's position in the engine's terms. `frame` is on the Java stack, or in a copy if the frame is parked.
    pub anchor: Anchor,
}

impl Frame {
    /// Gives this frame's own [`LockOwner`] to those of a thread's locks that it has entered under a shared one. The
    /// frames inside it must have claimed theirs.
    pub fn claim_locks<T>(&self, locks: &mut [(T, LockOwner)]) {
        let (shared, count) = self.shared_locks;
        for lock in locks.iter_mut().rev().filter(|lock| lock.1 == shared).take(count.into()) {
            lock.1 = self.lock_owner;
        }
    }
}

/// Runs methods, and owns the format of the frames on each thread's [`crate::JavaStack`].
///
/// # Safety
/// It runs verified bytecode as the JVMS says, and reports every reference in its frames to the collector.
pub unsafe trait Engine: std::any::Any + Send + Sync {
    /// Runs exactly `method`, with the receiver first among `args`.
    ///
    /// # Safety
    /// As for [`Thread::call_unchecked`].
    unsafe fn invoke(&self, t: &mut Thread, method: MethodRef, args: &[Value]) -> Result<Value, Thrown>;

    /// Visits the frames that are on the stack of the current or a stopped thread, innermost first.
    fn walk(&self, context: &Context, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>);

    /// See [`Context::frame_values`].
    ///
    /// # Safety
    /// As for [`Context::frame_values`].
    unsafe fn frame_values(&self, context: &Context, frame: Frame) -> [Vec<Value>; 2];

    /// Visits every slot that holds a reference in the frames of a stopped thread.
    ///
    /// # Safety
    /// `visit` leaves a reference to the same object.
    unsafe fn visit_references(&self, context: &Context, visit: &mut dyn FnMut(&mut RawRef));

    /// Visits classes that must stay loaded for the code that a stopped thread is in, besides those of its frames.
    fn visit_code_classes(&self, _context: &Context, _visit: &mut dyn FnMut(crate::ClassRef)) {}

    /// The anchor that the thread had at the innermost call from Rust among the frames from `anchor` down.
    ///
    /// # Safety
    /// The anchor is that of frames that are on a stack now.
    unsafe fn caller_of_rust(&self, anchor: Anchor) -> Anchor;

    /// # Safety
    /// As for [`Thread::park_frames`], which this does.
    unsafe fn park(&self, t: &mut Thread) -> Result<ParkedStack, Thrown>;

    /// # Safety
    /// As for [`ParkedStack::discard`], which this does.
    unsafe fn discard(&self, context: &Context, stack: ParkedStack);

    /// # Safety
    /// As for [`Thread::resume_frames`], which this does.
    unsafe fn resume(
        &self,
        t: &mut Thread,
        stack: ParkedStack,
        arrive: &mut dyn FnMut(&mut Thread) -> Result<(), Thrown>,
    ) -> Result<(), Thrown>;

    /// The lock entries of a parked continuation, for an origin of zero, and its frames.
    ///
    /// # Safety
    /// As for [`ParkedStack::walk`].
    unsafe fn parked_contents(&self, context: &Context, stack: ParkedStack) -> (Vec<HeldLock>, ParkedFrames);

    /// Like [`Engine::walk`], with the lock owners that the frames have for this [origin](Context::continuation_origin).
    ///
    /// # Safety
    /// The frames have been parked, and not thawed since.
    unsafe fn walk_parked(
        &self,
        context: &Context,
        frames: ParkedFrames,
        origin: usize,
        visit: &mut dyn FnMut(Frame) -> ControlFlow<()>,
    ) -> ControlFlow<()>;

    /// Stops `dependent` from relying on an assumption that has just broken.
    ///
    /// # Safety
    /// The world is stopped.
    unsafe fn invalidate(&self, runtime: &Runtime, dependent: Dependent, broken: Assumption);

    /// Repeats each call of [`Runtime::assume_lazily`] that the code of `method` still relies on.
    ///
    /// # Safety
    /// The world is stopped.
    unsafe fn restate_assumptions(&self, runtime: &Runtime, method: MethodRef);

    /// Updates the sizes of objects and the places of fields in the code of `method`, after members have been added.
    ///
    /// # Safety
    /// The world is stopped.
    unsafe fn follow_layouts(&self, method: MethodRef);

    /// Called after each collection, to update the references in compiled code and to free what no thread is in.
    ///
    /// # Safety
    /// The world is still stopped. Unless all was `collected`, no old object that a root holds has moved.
    unsafe fn collected(&self, _context: &Context, _world: &World, _collected: Collected) {}

    /// Serializes the engine's translation of a method, for [`Runtime::cached_for`] to return in another process of
    /// this build. Returns false if there is nothing to write.
    fn save_code(&self, _method: MethodRef, _intrinsic: Option<crate::Intrinsic>, _out: &mut crate::Writer) -> bool {
        false
    }

    /// Does now what the first call of a method would, short of running it. Any failure is left to that call.
    ///
    /// # Safety
    /// The method's class is linked or trusted, and the method is no class initializer.
    unsafe fn prepare(&self, _t: &mut Thread, _method: MethodRef) {}

    /// Frees the code of a class initializer that has ended.
    ///
    /// # Safety
    /// No thread is running it, and none will.
    unsafe fn retire(&self, _runtime: &Runtime, _initializer: MethodRef) {}
}

impl Thread {
    /// Does now what the first call of a method would, short of running it. It does nothing if the class is unverified.
    ///
    /// # Panics
    /// If the method is a class initializer.
    pub fn prepare_code(&mut self, method: MethodRef) {
        assert!(method.name() != "<clinit>");
        if method.class().state() != crate::ClassState::Loaded || method.class().is_trusted() {
            // SAFETY: both conditions have just been checked.
            unsafe { self.runtime().engine.prepare(self, method) };
        }
    }
}

impl Context {
    /// The local variables and the operand stack of a frame, slot by slot. Each is a reference, or else its bits as a
    /// `long`; a value of two slots is in the second. One that compiled code no longer needs may be null or outdated.
    ///
    /// # Safety
    /// A walk is visiting the frame now.
    pub unsafe fn frame_values(&self, frame: Frame) -> [Vec<Value>; 2] {
        // SAFETY: the caller's promise.
        unsafe { self.runtime().engine.frame_values(self, frame) }
    }

    /// Visits the frames of the running Java thread, which may be virtual, innermost first, until `visit` breaks with a
    /// result.
    pub fn walk<T>(&self, mut visit: impl FnMut(Frame) -> ControlFlow<T>) -> Option<T> {
        let mut found = None;
        let carrier_top = self.carrier_top();
        self.walk_all(|frame, address| {
            if address > carrier_top {
                visit(frame).map_break(|result| found = Some(result))
            } else {
                ControlFlow::Break(())
            }
        });
        found
    }

    /// Like [`Context::walk`] for the platform thread, without the frames of a virtual thread that it carries.
    pub fn walk_carrier<T>(&self, mut visit: impl FnMut(Frame) -> ControlFlow<T>) -> Option<T> {
        let mut found = None;
        let top = if self.carries_virtual_thread() { self.carrier_top() } else { usize::MAX };
        self.walk_all(|frame, address| {
            if address > top {
                ControlFlow::Continue(())
            } else {
                visit(frame).map_break(|result| found = Some(result))
            }
        });
        found
    }
}
