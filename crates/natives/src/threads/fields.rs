//! The fields of `Thread` objects.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use ijen_binding::{FieldKind, KnownClass, KnownField, Reference};
use ijen_heap::Primitive;
use ijen_runtime::{Context, Obj, ThreadRoot, ThreadStatus};

pub(crate) const THREAD: &str = "java/lang/Thread";

/// `java.lang.Thread`.
pub static THREAD_CLASS: KnownClass = KnownClass::new(THREAD);
/// The `ThreadId` while the thread is alive, and 0 before and after.
pub(crate) static PEER: KnownField<i64> = KnownField::new(THREAD, "eetop");
/// The number that `Thread.threadId` returns.
pub static TID: KnownField<i64> = KnownField::new(THREAD, "tid");
/// The synchronizer for which the thread is parked.
pub static PARK_BLOCKER: KnownField<Reference> = KnownField::new(THREAD, "parkBlocker");
/// The thread's name.
pub static NAME: KnownField<Reference> = KnownField::new(THREAD, "name");
/// The interrupt status.
pub static INTERRUPTED: KnownField<bool> = KnownField::new(THREAD, "interrupted");
static HOLDER: KnownField<Reference> = KnownField::new(THREAD, "holder");

/// Whether a platform thread is a daemon.
pub static DAEMON: PlatformField<bool> = PlatformField::new("daemon");
/// The group of a platform thread.
pub static GROUP: PlatformField<Reference> = PlatformField::new("group");
/// The priority of a platform thread.
pub static PRIORITY: PlatformField<i32> = PlatformField::new("priority");
pub(super) static STACK_SIZE: PlatformField<i64> = PlatformField::new("stackSize");
/// The [`status`] bits of a platform thread.
pub static STATUS: PlatformField<i32> = PlatformField::new("threadStatus");

/// The bits of `threadStatus`, which are those of JVMTI.
#[allow(missing_docs, reason = "JVMTI names them")]
pub mod status {
    pub const NEW: i32 = 0;
    pub const ALIVE: i32 = 0x1;
    pub const TERMINATED: i32 = 0x2;
    pub const RUNNABLE: i32 = 0x4;
    pub const UNTIMED: i32 = 0x10;
    pub const TIMED: i32 = 0x20;
    pub const SLEEPING: i32 = 0x40;
    pub const WAITING: i32 = 0x80;
    pub const IN_OBJECT_WAIT: i32 = 0x100;
    pub const PARKED: i32 = 0x200;
    pub const BLOCKED: i32 = 0x400;
}

/// A field of a platform thread: in `Thread` on 17, and in its `holder` since 21. Until there is a holder it reads as
/// zero.
pub struct PlatformField<T> {
    own: KnownField<T>,
    held: KnownField<T>,
}

impl<T: FieldKind> PlatformField<T> {
    const fn new(name: &'static str) -> Self {
        Self { own: KnownField::new(THREAD, name), held: KnownField::new("java/lang/Thread$FieldHolder", name) }
    }

    /// The field of this release, and the object that has it.
    fn locate<'t>(&self, context: &Context, thread: Obj<'t>) -> Option<(&KnownField<T>, Obj<'t>)> {
        match HOLDER.find(context) {
            Some(_) => Some((&self.held, HOLDER.get(context, thread)?)),
            None => Some((&self.own, thread)),
        }
    }
}

impl PlatformField<Reference> {
    /// Reads the field of a `Thread`.
    pub fn object<'t>(&self, context: &Context, thread: Obj<'t>) -> Option<Obj<'t>> {
        self.locate(context, thread).and_then(|(field, holder)| field.get(context, holder))
    }
}

impl<T: FieldKind + Primitive + Default> PlatformField<T> {
    /// Reads the field of a `Thread`.
    pub fn get(&self, context: &Context, thread: Obj<'_>) -> T {
        self.locate(context, thread).map_or_else(T::default, |(field, holder)| field.get(context, holder))
    }

    /// Writes the field of a `Thread`.
    pub fn set(&self, context: &Context, thread: Obj<'_>, value: T) {
        if let Some((field, holder)) = self.locate(context, thread) {
            field.set(context, holder, value);
        }
    }
}

/// Whether an object is a virtual thread.
pub fn is_virtual(context: &Context, thread: Obj<'_>) -> bool {
    static VIRTUAL: KnownClass = KnownClass::new("java/lang/BaseVirtualThread");
    VIRTUAL.is_instance(context, thread)
}

/// The name of a `Thread`; empty before it has one.
pub fn name_of(context: &Context, thread: Obj<'_>) -> String {
    NAME.get(context, thread).map(|name| context.text(name).to_string()).unwrap_or_default()
}

/// The `threadStatus` of a live thread.
pub(super) fn status_bits(now: ThreadStatus) -> i32 {
    let waiting = |timed| status::WAITING | if timed { status::TIMED } else { status::UNTIMED };
    let bits = match now {
        ThreadStatus::Runnable => status::RUNNABLE,
        ThreadStatus::Blocked => status::BLOCKED,
        ThreadStatus::Sleeping => status::SLEEPING | waiting(true),
        ThreadStatus::Waiting { timed } => status::IN_OBJECT_WAIT | waiting(timed),
        ThreadStatus::Parked { timed } => status::PARKED | waiting(timed),
    };
    status::ALIVE | bits
}

/// Publishes what the current platform thread is doing, for `Thread.getState`.
pub(super) fn set_thread_status(context: &Context, now: ThreadStatus) {
    if let Some(thread) = context.own(ThreadRoot::Carrier) {
        STATUS.set(context, thread, status_bits(now));
    }
}

/// The interrupt status of the current platform thread, which is cleared if `clear` is set.
pub(super) fn is_interrupted(context: &Context, clear: bool) -> bool {
    let Some(thread) = context.own(ThreadRoot::Carrier) else { return false };
    // The field is volatile.
    fence(SeqCst);
    let interrupted = INTERRUPTED.get(context, thread);
    if interrupted && clear {
        INTERRUPTED.set(context, thread, false);
        fence(SeqCst);
    }
    interrupted
}
