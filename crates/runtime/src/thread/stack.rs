//! The two stacks of a thread: the VM's own for Java frames, and the system's for Rust and C.

use std::cell::Cell;
use std::io;
use std::ops::ControlFlow;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use memmap2::{MmapOptions, MmapRaw};

use super::{Context, Thread};
use crate::{Exception, Slot, Thrown};

/// A smaller stack size is raised to this.
const MIN_STACK_SIZE: usize = 128 << 10;
/// A larger stack size is lowered to this.
const MAX_STACK_SIZE: usize = 1 << 30;
/// Slots are twice as wide as the `int`s and references of compiled frames, which programs have sized their stacks for.
const JAVA_STACK_FACTOR: usize = 2;
/// Room past the limit for two frames of the greatest size, so that only a frame's start needs checking.
const SLACK: usize = 2 * (u16::MAX as usize + 64) * size_of::<Slot>();
/// Room past the limit that only critical sections of the library may use (JEP 270).
const RESERVED_ZONE: usize = 32 << 10;
/// How many frames are searched for the start of such a section.
const MAX_CRITICAL_DEPTH: usize = 64;
/// Native stack kept free below the deepest call into Java, for native code and for raising the error.
const NATIVE_RESERVE: usize = 192 << 10;

pub(super) fn native_size(stack_size: usize) -> usize {
    // Unoptimized Rust frames are several times larger.
    let factor = if cfg!(debug_assertions) { 8 } else { 1 };
    stack_size.clamp(1 << 20, MAX_STACK_SIZE) * factor + NATIVE_RESERVE
}

/// Where the innermost Java frame is, in the engine's terms, while the thread is outside the engine.
#[derive(Clone, Copy)]
pub struct Anchor {
    /// The frame's current instruction; null if there is no frame.
    pub instruction: *const u64,
    /// The frame.
    pub frame: *mut Slot,
}

/// The memory for a thread's Java frames, which grow upward.
pub struct JavaStack {
    /// The innermost frame.
    pub(crate) top: Cell<Anchor>,
    memory: MmapRaw,
}

impl JavaStack {
    /// The innermost frame that the engine has recorded.
    #[inline(always)]
    pub fn top(&self) -> Anchor {
        self.top.get()
    }

    /// Records the innermost frame.
    ///
    /// # Safety
    /// `anchor` names a frame of this stack, with whole frames below it, or none.
    #[inline(always)]
    pub unsafe fn set_top(&self, anchor: Anchor) {
        self.top.set(anchor);
    }

    pub(super) fn new(size: usize) -> io::Result<Self> {
        let size = size.clamp(MIN_STACK_SIZE, MAX_STACK_SIZE) * JAVA_STACK_FACTOR + RESERVED_ZONE + SLACK;
        let memory = MmapOptions::new().len(size).no_reserve_swap().map_anon()?.into();
        Ok(Self { top: Cell::new(Anchor { instruction: ptr::null(), frame: ptr::null_mut() }), memory })
    }

    /// The alternate stack for the handler of fatal signals: the end of the slack, which only a huge last frame
    /// reaches.
    pub(super) fn signal_stack(&self) -> (*mut std::ffi::c_void, usize) {
        (self.memory.as_mut_ptr().wrapping_add(self.memory.len() - SLACK / 2).cast(), SLACK / 2)
    }

    /// The first slot.
    #[inline]
    pub fn base(&self) -> *mut Slot {
        self.memory.as_mut_ptr().cast()
    }

    /// The address at which no ordinary frame may start. One of 65,535 slots that starts below it fits, and so do the
    /// arguments of the next.
    #[inline]
    pub fn limit(&self) -> usize {
        self.memory.as_ptr() as usize + self.memory.len() - SLACK - RESERVED_ZONE
    }
}

#[inline(never)]
fn native_stack_pointer() -> usize {
    let marker = 0u8;
    ptr::from_ref(std::hint::black_box(&marker)) as usize
}

impl Context {
    /// Whether the innermost frames are in a section, such as taking a lock, that an overflow would leave half done.
    fn is_in_critical_section(&self) -> bool {
        let mut depth = 0;
        let mut found = false;
        self.walk_all(|frame, _| {
            depth += 1;
            found = self.runtime.library.threads.may_use_reserved_stack(frame.method);
            if found || depth == MAX_CRITICAL_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found
    }

    /// Lets a frame that [`Thread::check_java_stack`] has accepted pass its polls, until the next [`Thread::poll`].
    ///
    /// # Safety
    /// `check_java_stack` has accepted `frame`. This raises the address at which a stack overflow is detected.
    pub unsafe fn admit_frame(&self, frame: *const Slot) {
        let limit = self.stack.limit();
        if frame.addr() >= limit {
            // This fails if there is a request to stop, which then comes first.
            _ = self.poll.compare_exchange(limit, frame.addr() + 1, SeqCst, Relaxed);
        }
    }

    /// The address below which compiled code must make no call.
    pub fn compiled_stack_limit(&self) -> usize {
        self.compiled_stack_limit.get()
    }

    pub(super) fn set_native_stack(&self, left: usize) {
        let usable = left - NATIVE_RESERVE.min(left / 2);
        self.native_stack_limit.set(native_stack_pointer().saturating_sub(usable));
        self.compiled_stack_limit.set(native_stack_pointer().saturating_sub(usable / 2));
    }
}

impl Thread {
    /// Throws `StackOverflowError` unless a Java frame may start at this address.
    pub fn check_java_stack(&mut self, frame: *const Slot) -> Result<(), Thrown> {
        let limit = self.stack.limit();
        if frame.addr() < limit || frame.addr() < limit + RESERVED_ZONE && self.is_in_critical_section() {
            return Ok(());
        }
        Err(self.raise(Exception::StackOverflowError))
    }

    /// Throws `StackOverflowError` if recursion through Rust or C has nearly used up the system's stack.
    pub fn check_native_stack(&mut self) -> Result<(), Thrown> {
        if native_stack_pointer() < self.native_stack_limit.get() {
            return Err(self.raise(Exception::StackOverflowError));
        }
        Ok(())
    }
}
