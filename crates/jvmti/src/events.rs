//! The events of the interface, and calling agents back for them.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use ijen_jni::tools::{self, Argument};
use ijen_runtime::Thread;

use crate::environment::{Can, Environment, Phase, environments};
use crate::state::{State, state};
use crate::suspension;
use crate::threads::JavaThread;

/// A `jvmtiEvent`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Event(pub u32);

/// The events that some environment has enabled for some thread.
static WANTED: AtomicU64 = AtomicU64::new(0);

impl Event {
    // The extension events, with HotSpot's numbers.
    pub const VIRTUAL_THREAD_UNMOUNT: Self = Self(47);
    pub const VIRTUAL_THREAD_MOUNT: Self = Self(48);
    pub const CLASS_UNLOAD: Self = Self(49);

    pub const VM_INIT: Self = Self(50);
    pub const VM_DEATH: Self = Self(51);
    pub const THREAD_START: Self = Self(52);
    pub const THREAD_END: Self = Self(53);
    pub const CLASS_FILE_LOAD_HOOK: Self = Self(54);
    pub const CLASS_LOAD: Self = Self(55);
    pub const CLASS_PREPARE: Self = Self(56);
    pub const VM_START: Self = Self(57);
    pub const EXCEPTION: Self = Self(58);
    pub const EXCEPTION_CATCH: Self = Self(59);
    pub const SINGLE_STEP: Self = Self(60);
    pub const FRAME_POP: Self = Self(61);
    pub const BREAKPOINT: Self = Self(62);
    pub const FIELD_ACCESS: Self = Self(63);
    pub const FIELD_MODIFICATION: Self = Self(64);
    pub const METHOD_ENTRY: Self = Self(65);
    pub const METHOD_EXIT: Self = Self(66);
    pub const NATIVE_METHOD_BIND: Self = Self(67);
    pub const COMPILED_METHOD_LOAD: Self = Self(68);
    pub const COMPILED_METHOD_UNLOAD: Self = Self(69);
    pub const DYNAMIC_CODE_GENERATED: Self = Self(70);
    pub const DATA_DUMP_REQUEST: Self = Self(71);
    pub const MONITOR_WAIT: Self = Self(73);
    pub const MONITOR_WAITED: Self = Self(74);
    pub const MONITOR_CONTENDED_ENTER: Self = Self(75);
    pub const MONITOR_CONTENDED_ENTERED: Self = Self(76);
    pub const RESOURCE_EXHAUSTED: Self = Self(80);
    pub const COLLECTION_START: Self = Self(81);
    pub const COLLECTION_FINISH: Self = Self(82);
    pub const OBJECT_FREE: Self = Self(83);
    pub const VM_OBJECT_ALLOC: Self = Self(84);
    pub const SAMPLED_OBJECT_ALLOC: Self = Self(86);
    pub const VIRTUAL_THREAD_START: Self = Self(87);
    pub const VIRTUAL_THREAD_END: Self = Self(88);

    pub const COUNT: usize = Self::VIRTUAL_THREAD_END.index() + 1;
    /// The events for which a thread must stay in the interpreter.
    pub const OF_ALL_CODE: u64 = Self::SINGLE_STEP.bit() | Self::METHOD_ENTRY.bit() | Self::METHOD_EXIT.bit();

    pub fn is_valid(self) -> bool {
        (Self::VIRTUAL_THREAD_UNMOUNT.0..=Self::VIRTUAL_THREAD_END.0).contains(&self.0)
    }

    pub const fn index(self) -> usize {
        (self.0 - Self::VIRTUAL_THREAD_UNMOUNT.0) as usize
    }

    pub const fn bit(self) -> u64 {
        1 << self.index()
    }

    /// The capabilities that enabling it takes.
    pub fn capabilities(self) -> Can {
        match self {
            Self::EXCEPTION | Self::EXCEPTION_CATCH => Can::SEE_EXCEPTIONS,
            Self::SINGLE_STEP => Can::STEP,
            Self::FRAME_POP => Can::SEE_FRAME_POPS,
            Self::BREAKPOINT => Can::SET_BREAKPOINTS,
            Self::FIELD_ACCESS => Can::WATCH_READS,
            Self::FIELD_MODIFICATION => Can::WATCH_WRITES,
            Self::METHOD_ENTRY => Can::SEE_ENTRIES,
            Self::METHOD_EXIT => Can::SEE_EXITS,
            Self::MONITOR_WAIT | Self::MONITOR_WAITED => Can::SEE_MONITORS,
            Self::MONITOR_CONTENDED_ENTER | Self::MONITOR_CONTENDED_ENTERED => Can::SEE_MONITORS,
            Self::COLLECTION_START | Self::COLLECTION_FINISH => Can::SEE_COLLECTIONS,
            Self::OBJECT_FREE => Can::SEE_FREED_OBJECTS,
            Self::VIRTUAL_THREAD_START | Self::VIRTUAL_THREAD_END => Can::SUPPORT_VIRTUAL_THREADS,
            Self::NATIVE_METHOD_BIND => Can::SEE_BINDINGS,
            Self::COMPILED_METHOD_LOAD | Self::COMPILED_METHOD_UNLOAD => Can::SEE_CODE,
            Self::VM_OBJECT_ALLOC => Can::SEE_MADE_OBJECTS,
            Self::SAMPLED_OBJECT_ALLOC => Can::SAMPLE_ALLOCATIONS,
            _ => Can::empty(),
        }
    }

    /// Whether it cannot be enabled for single threads.
    pub fn is_global(self) -> bool {
        let of_life = [Self::VM_INIT, Self::VM_START, Self::VM_DEATH, Self::THREAD_START, Self::VIRTUAL_THREAD_START];
        of_life.contains(&self) || (Self::COMPILED_METHOD_LOAD.0..=Self::DATA_DUMP_REQUEST.0).contains(&self.0)
    }

    /// Whether it is sent in the start phase too.
    fn is_early(self) -> bool {
        (Self::THREAD_START.0..=Self::VM_START.0).contains(&self.0)
            || (Self::NATIVE_METHOD_BIND.0..=Self::DYNAMIC_CODE_GENERATED.0).contains(&self.0)
    }

    /// Whether some agent may want it now.
    #[inline]
    pub fn is_wanted(self) -> bool {
        self.is_enabled_anywhere()
            && match Phase::now() {
                Phase::Primordial | Phase::Start => self.is_early(),
                phase => phase == Phase::Live,
            }
    }

    fn fits_phase_of(self, environment: &Environment) -> bool {
        match environment.phase() {
            Phase::Primordial if self == Self::CLASS_FILE_LOAD_HOOK => {
                environment.capabilities().contains(Can::HOOK_EARLY_CLASSES | Can::HOOK_ALL_CLASSES)
            }
            Phase::Primordial => self == Self::NATIVE_METHOD_BIND,
            Phase::Start => self.is_early(),
            phase => phase == Phase::Live,
        }
    }

    #[inline]
    pub fn is_enabled_anywhere(self) -> bool {
        is_any_enabled(self.bit())
    }

    /// An environment's callback, if the event is enabled there for all threads or for this one.
    pub fn callback(self, environment: &Environment, thread: Option<JavaThread>) -> Option<NonZeroUsize> {
        let is_enabled = environment.enabled.load(SeqCst) & self.bit() != 0
            || thread.is_some_and(|thread| state().slot(thread, environment).enabled & self.bit() != 0);
        let callback = NonZeroUsize::new(environment.callbacks[self.index()].load(SeqCst));
        callback.filter(|_| is_enabled && self.fits_phase_of(environment))
    }
}

/// Whether any of the events with these [bits](Event::bit) is enabled anywhere.
#[inline]
pub(crate) fn is_any_enabled(events: u64) -> bool {
    WANTED.load(SeqCst) & events != 0
}

/// Brings [`Event::is_wanted`] up to date.
pub(crate) fn recount(state: &State) {
    let of_threads = state.threads.values().flat_map(|thread| &thread.slots).map(|slot| slot.enabled);
    let of_all = environments().into_iter().map(|environment| environment.enabled.load(SeqCst));
    WANTED.store(of_threads.chain(of_all).fold(0, |all, some| all | some), SeqCst);
    ijen_binding::allocate::IS_WATCHED.store(Event::VM_OBJECT_ALLOC.is_enabled_anywhere(), SeqCst);
}

/// Runs `work` with the pending exception set aside, and drops any that it leaves. The caller has a scope for the handle.
pub(crate) fn keeping_exception<T>(t: &mut Thread, work: impl FnOnce(&mut Thread) -> T) -> T {
    let take = |t: &Thread| t.check_pending().err().map(|thrown| t.take_exception(thrown));
    let earlier = take(t);
    let result = work(t);
    take(t);
    let _still_pending = earlier.map(|earlier| t.rethrow(earlier));
    result
}

thread_local!(static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) });

pub(crate) fn is_in_callback() -> bool {
    IS_IN_CALLBACK.get()
}

/// Calls an environment back, with `arguments` after its `jvmtiEnv`.
///
/// # Safety
/// These are the event's arguments.
pub(crate) unsafe fn send(t: &mut Thread, environment: &Environment, event: Event, arguments: &[Argument]) {
    t.scope(|t| {
        if let Some(callback) = event.callback(environment, JavaThread::current(t)) {
            let arguments = [&[Argument::Bits(environment.address() as u64)], arguments].concat();
            let outer = IS_IN_CALLBACK.replace(true);
            // SAFETY: the caller's promise.
            keeping_exception(t, |t| unsafe { tools::call(t, callback, &arguments) });
            IS_IN_CALLBACK.set(outer);
        }
    });
}

/// Calls each environment back.
///
/// # Safety
/// As for [`send`].
pub(crate) unsafe fn send_all(t: &mut Thread, event: Event, arguments: &[Argument]) {
    for environment in environments().into_iter().filter(|_| event.is_wanted()) {
        // SAFETY: the caller's promise.
        unsafe { send(t, environment, event, arguments) };
    }
}

/// The address of something that outlives a callback.
pub(crate) fn address<T>(pointer: *const T) -> Argument {
    Argument::Bits(pointer.expose_provenance() as u64)
}

/// Sends an event of the current thread to the environments that `is_for` selects. A thread that has no `Thread` object
/// is the VM's own, and has no events.
///
/// # Safety
/// The event's callback takes a `JNIEnv`, a thread, and then these arguments.
pub(crate) unsafe fn post_to(t: &mut Thread, event: Event, is_for: impl Fn(&Environment) -> bool, more: &[Argument]) {
    if !event.is_wanted() {
        return;
    }
    t.scope(|t| {
        let Some(thread) = JavaThread::current(t).filter(|thread| thread.has_events(t)) else { return };
        let arguments = [&[Argument::Env, Argument::Object(Some(thread.object))], more].concat();
        suspension::stop_if_suspended(t);
        for environment in environments().into_iter().filter(|environment| is_for(environment)) {
            // SAFETY: the caller's promise.
            unsafe { send(t, environment, event, &arguments) };
        }
    });
}

/// Sends an event of the current thread to all environments.
///
/// # Safety
/// As for [`post_to`].
pub(crate) unsafe fn post(t: &mut Thread, event: Event, more: &[Argument]) {
    // SAFETY: the caller's promise.
    unsafe { post_to(t, event, |_| true, more) }
}
