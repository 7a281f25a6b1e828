//! Registering a thread with a runtime, and running it there.

use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use ijen_heap::Tlab;

use super::statistics::Statistics;
use super::{Context, JavaStack, Peer, Thread, fault, stack};
use crate::{Meta, Runtime, StartError};

/// Keeps a thread registered with its runtime. Outside [`Attachment::run`] the thread counts as stopped.
pub struct Attachment(pub(super) Peer);

impl Runtime {
    /// Registers a thread, with the configured stack size unless one is given.
    pub fn attach(self: &Arc<Self>, stack_size: Option<usize>) -> Result<Attachment, StartError> {
        let stack_size = stack_size.unwrap_or(self.config.stack_size);
        let stack = JavaStack::new(stack_size)?;
        let peer = self.threads.register(|id| Context {
            poll: AtomicUsize::new(stack.limit()),
            must_deoptimize: Cell::new(false),
            insists: Cell::new(false),
            probes_all: Cell::new(false),
            is_at_poll: Cell::new(false),
            is_in_downcall: Cell::new(false),
            compiled_poll: AtomicUsize::new(usize::MAX),
            compiled_owner: Cell::new(crate::LockOwner::NATIVE),
            tlab: Tlab::default(),
            // Everything counts as young until `run`, which is the first moment that no collection can interfere.
            boundaries: Cell::default(),
            remembered_bits: self.heap.remembered_bits(),
            sample_countdown: Cell::new(0),
            compiled_stack_limit: Cell::new(0),
            // SAFETY: the context keeps the runtime, which has the class table.
            entries: unsafe { self.classes.entries() },
            // SAFETY: the context keeps the runtime, which has the heap.
            heap: unsafe { Meta::from_ref(&self.heap) },
            stack,
            locks: UnsafeCell::default(),
            handles: UnsafeCell::default(),
            own_roots: Default::default(),
            pending: Cell::default(),
            uncaught: RefCell::default(),
            nested_throws: Cell::new(0),
            hash_state: Cell::new(id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1),
            native_stack_limit: Cell::new(0),
            native_stack_size: stack::native_size(stack_size),
            extension: OnceCell::new(),
            id,
            state: AtomicU8::new(0),
            is_running: AtomicBool::new(false),
            has_fault: AtomicBool::new(false),
            permit: AtomicBool::new(false),
            signalled: AtomicBool::new(false),
            signaller: AtomicU64::new(0),
            notifier: AtomicU64::new(0),
            os_thread: OnceLock::new(),
            system_id: OnceLock::new(),
            statistics: Statistics::new(),
            sampling: Default::default(),
            is_ending: Cell::new(false),
            continuations: Default::default(),
            runtime: Arc::clone(self),
        });
        Ok(Attachment(peer))
    }
}

impl Attachment {
    /// The thread, for others to wake.
    pub fn peer(&self) -> &Peer {
        &self.0
    }

    /// Runs `work` in the VM. `stack_left` is how many bytes of the current native stack the VM may use.
    ///
    /// # Panics
    /// If an earlier call came from another OS thread. In a standalone runtime, also inside any other `run`.
    pub fn run<T>(&mut self, stack_left: usize, work: impl FnOnce(&mut Thread) -> T) -> T {
        let context = &*self.0.0;
        let current = std::thread::current();
        assert_eq!(context.os_thread.get_or_init(|| current.clone()).id(), current.id(), "threads cannot migrate");
        context.system_id.get_or_init(|| {
            ijen_os::signal::unblock(ijen_os::signal::Signal::FAULTS);
            ijen_os::thread::current_id()
        });
        // With two `&mut Thread` at hand, safe code could swap them, and so keep one past its attachment.
        assert!(!(context.runtime.is_standalone && IS_IN_RUN.get()), "this OS thread is in the VM already");
        fault::CURRENT.set(context);
        let _running = Running::enter(context);
        context.boundaries.set(context.heap.boundaries());
        // Compiled code does not probe its frames, so with a false size it could step over the stack's guard page.
        let measured = if context.runtime.is_standalone { ijen_os::thread::stack_left() } else { None };
        context.set_native_stack(measured.map_or(stack_left, |measured| measured.min(stack_left)));
        work(&mut Thread(NonNull::from(context)))
    }
}

thread_local! {
/// Whether this OS thread is inside [`Attachment::run`].
static IS_IN_RUN: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a thread running in the VM. It stops the thread even on a panic, so that no collection waits for it forever.
struct Running {
    thread: Thread,
    was_in_run: bool,
}

impl Running {
    fn enter(context: &Context) -> Self {
        let mut thread = Thread(NonNull::from(context));
        // SAFETY: the thread is stopped outside `run`.
        unsafe { thread.enter_vm() };
        Self { thread, was_in_run: IS_IN_RUN.replace(true) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        IS_IN_RUN.set(self.was_in_run);
        // SAFETY: `run` is ending, and with it the only other `Thread` for this context.
        unsafe { self.thread.leave_vm() };
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if fault::CURRENT.get() == Arc::as_ptr(&self.0.0) {
            fault::CURRENT.set(std::ptr::null());
        }
        self.0.0.runtime.threads.unregister(self.0.id());
    }
}
