//! Threads that may touch the heap.

mod async_exception;
mod attachment;
mod continuation;
mod downcall;
mod fault;
mod handles;
mod handshake;
mod lock_stack;
mod monitor;
mod park;
mod safepoint;
mod sampling;
mod spawn;
mod stack;
mod statistics;

use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::mem::offset_of;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use ijen_heap::{Boundaries, Heap, Obj, RawRef, Tlab};

pub use attachment::Attachment;
pub use continuation::{ParkedFrames, ParkedStack, Pinned};
pub use downcall::DirectDowncall;
pub use handles::{Handle, HandleMark, ThreadRoot};
pub use lock_stack::{HeldLock, LockLayout, LockOwner};
pub(crate) use monitor::Monitors;
pub use monitor::Ticket;
pub use park::ThreadStatus;
pub(crate) use safepoint::Registry;
pub use safepoint::World;
pub use spawn::name_os_thread;
pub use stack::{Anchor, JavaStack};
pub use statistics::WaitCounts;

use crate::{ClassEntries, Meta, Runtime, StartError, ThreadId, Uncaught};

/// A thread's own state. Nothing that takes `&Context` can collect, so an [`Obj`] may borrow it.
///
/// The cells are touched by their thread while it runs, and while it is stopped by the one thread that has stopped the
/// world or has a handshake with it.
#[repr(C)]
pub struct Context {
    /// The engine takes its slow path when a frame lies at or above this address: the stack's limit, or 0 to stop.
    poll: AtomicUsize,
    pub(crate) tlab: Tlab,
    pub(crate) boundaries: Cell<Boundaries>,
    /// For the engine to count down between samples.
    pub sample_countdown: Cell<i32>,
    /// Like `poll`, for compiled code and the native stack, which grows downward: `usize::MAX` makes it stop.
    compiled_poll: AtomicUsize,
    /// Compiled code makes no call while the native stack is below this address.
    compiled_stack_limit: Cell<usize>,
    /// For the engine: the owner of the monitors that the running compiled code enters.
    pub compiled_owner: Cell<LockOwner>,
    /// Set by a handshake: compiled code that waits at a poll must not rely on what it has read before.
    pub must_deoptimize: Cell<bool>,
    /// For the engine, under a debugger: whether each probe that this thread reaches asks the debugger what to do.
    pub probes_all: Cell<bool>,
    /// For the engine: whether it is allocating where an `OutOfMemoryError` would skip the handlers of compiled code.
    pub insists: Cell<bool>,
    /// Whether the thread has stopped at a poll, and so is not blocked.
    pub is_at_poll: Cell<bool>,
    is_in_downcall: Cell<bool>,
    pub(crate) entries: ClassEntries,
    /// See [`Heap::remembered_bits`].
    remembered_bits: usize,
    heap: Meta<Heap>,
    stack: JavaStack,
    locks: UnsafeCell<lock_stack::LockStack>,
    handles: UnsafeCell<handles::HandleStack>,
    own_roots: [Cell<RawRef>; ThreadRoot::COUNT],
    pub(crate) pending: Cell<RawRef>,
    pub(crate) uncaught: RefCell<Option<Uncaught>>,
    pub(crate) nested_throws: Cell<u8>,
    pub(crate) hash_state: Cell<u64>,
    native_stack_limit: Cell<usize>,
    native_stack_size: usize,
    extension: OnceCell<(TypeId, Box<dyn Any + Send>)>,
    id: ThreadId,
    state: AtomicU8,
    is_running: AtomicBool,
    has_fault: AtomicBool,
    permit: AtomicBool,
    /// Set by the thread that takes this one off a monitor's entry queue.
    signalled: AtomicBool,
    /// The last thread that has set `signalled`, and the last that has notified this one. 0 stands for none.
    signaller: AtomicU64,
    notifier: AtomicU64,
    os_thread: OnceLock<std::thread::Thread>,
    system_id: OnceLock<i32>,
    statistics: statistics::Statistics,
    sampling: sampling::Sampling,
    is_ending: Cell<bool>,
    continuations: continuation::Continuations,
    runtime: Arc<Runtime>,
}

/// The byte offsets in a [`Context`] that machine code uses.
#[allow(missing_docs)]
impl Context {
    pub const TLAB_TOP: usize = offset_of!(Self, tlab.top);
    pub const TLAB_END: usize = offset_of!(Self, tlab.end);
    pub const LOCKS_TOP: usize = offset_of!(Self, locks) + offset_of!(lock_stack::LockStack, top);
    pub const LOCKS_END: usize = offset_of!(Self, locks) + offset_of!(lock_stack::LockStack, end);
    pub const YOUNG_START: usize = offset_of!(Self, boundaries) + offset_of!(Boundaries, young_start);
    pub const REMEMBER_FROM: usize = offset_of!(Self, boundaries) + offset_of!(Boundaries, remember_from);
    pub const REMEMBERED_BITS: usize = offset_of!(Self, remembered_bits);
    pub const COMPILED_POLL: usize = offset_of!(Self, compiled_poll);
    pub const COMPILED_STACK_LIMIT: usize = offset_of!(Self, compiled_stack_limit);
    pub const COMPILED_OWNER: usize = offset_of!(Self, compiled_owner);
    pub const CLASS_ENTRIES: usize = offset_of!(Self, entries);

    pub const fn own_root_offset(root: ThreadRoot) -> usize {
        offset_of!(Self, own_roots) + root as usize * size_of::<RawRef>()
    }
}

/// A thread that is running in the VM. Whatever may collect takes it by `&mut`, which ends every [`Obj`]:
///
/// ```compile_fail,E0502
/// # fn stale(t: &mut ijen_runtime::Thread, handle: ijen_runtime::Handle) {
/// let object = t.obj(handle);
/// t.collect_garbage();
/// object.class_id();
/// # }
/// ```
#[repr(transparent)]
pub struct Thread(NonNull<Context>);

impl Thread {
    /// Makes the `Thread` again from its context, in a function that machine code has called.
    ///
    /// # Safety
    /// `context` is the current thread's, and no [`Obj`] of it is in use while the result is.
    #[inline]
    pub unsafe fn from_context(context: &Context) -> Self {
        Self(NonNull::from(context))
    }
}

// SAFETY: whatever collects takes `&mut Thread`, or has stopped this thread; all roots are this runtime's.
unsafe impl ijen_metadata::Mutator for Context {
    #[inline]
    fn heap(&self) -> &Heap {
        &self.heap
    }
}

// SAFETY: as for its context.
unsafe impl ijen_metadata::Mutator for Thread {
    #[inline]
    fn heap(&self) -> &Heap {
        &self.heap
    }
}

impl Deref for Thread {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        // SAFETY: the thread's `Attachment` keeps the context alive.
        unsafe { self.0.as_ref() }
    }
}

impl Context {
    /// The runtime, which outlives its threads.
    #[inline]
    pub fn runtime(&self) -> Meta<Runtime> {
        // SAFETY: a standalone runtime is never freed, and the rest is the promise of `Runtime::with_library`.
        unsafe { Meta::from_ref(&*self.runtime) }
    }

    /// The heap.
    #[inline]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// Whether a store of a reference that does not go through [`Obj`] needs [`Heap::remember`].
    #[inline(always)]
    pub fn must_remember(&self, holder: RawRef, value: RawRef) -> bool {
        self.boundaries.get().must_remember(holder, value)
    }

    /// This thread's id.
    #[inline]
    pub fn id(&self) -> ThreadId {
        self.id
    }

    /// The operating system's id for the thread, once it has run.
    pub fn system_id(&self) -> Option<i32> {
        self.system_id.get().copied()
    }

    /// The stack that holds this thread's Java frames.
    #[inline]
    pub fn stack(&self) -> &JavaStack {
        &self.stack
    }

    /// The class library's own state for this thread, made at first use. A library has one such type.
    #[inline(always)]
    pub fn extension<T: Any + Send>(&self, make: impl FnOnce() -> T) -> &T {
        // Each call of C code comes here, and `downcast_ref` would make a virtual call.
        let (type_id, extension) = self.extension.get_or_init(|| (TypeId::of::<T>(), Box::new(make())));
        assert!(*type_id == TypeId::of::<T>(), "a library has one extension type");
        // SAFETY: the box has a value of that type.
        unsafe { &*(&raw const **extension).cast() }
    }

    /// [`Context::extension`], if that has been made.
    pub fn existing_extension<T: Any>(&self) -> Option<&T> {
        self.extension.get()?.1.downcast_ref()
    }

    /// The object that `raw` refers to; `None` for null.
    ///
    /// # Safety
    /// `raw` is null or a reference that no collection has outdated.
    #[inline]
    pub unsafe fn obj_at(&self, raw: RawRef) -> Option<Obj<'_>> {
        // SAFETY: it is current now, and stays so while the context is borrowed.
        unsafe { self.heap.obj(raw) }
    }

    /// Registers another thread, for a new OS thread to run; see [`Runtime::attach`].
    pub fn attach_another(&self, stack_size: Option<usize>) -> Result<Attachment, StartError> {
        self.runtime.attach(stack_size)
    }

    /// Visits every root that this thread holds outside its frames. `visit` must not use the thread's handles or locks.
    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for cell in self.own_roots.iter().chain([&self.pending]) {
            let mut root = cell.get();
            visit(&mut root);
            cell.set(root);
        }
        self.with_handles(|handles| {
            for entry in &mut handles.entries {
                visit(&mut entry.object);
            }
        });
        self.with_locks(|locks| {
            for lock in locks.iter_mut() {
                visit(&mut lock.object);
            }
        });
    }
}

/// A handle to a thread that any other thread may hold, to wake it or to have a handshake with it.
#[derive(Clone)]
pub struct Peer(Arc<Context>);

// SAFETY: a peer reaches the context's cells only through `World` or a handshake, while their thread is stopped.
unsafe impl Send for Peer {}
// SAFETY: as above.
unsafe impl Sync for Peer {}

impl Peer {
    /// The thread's id.
    pub fn id(&self) -> ThreadId {
        self.0.id
    }

    /// The operating system's id for the thread, once it has run.
    pub fn system_id(&self) -> Option<i32> {
        self.0.system_id()
    }
}
