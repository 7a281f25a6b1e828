//! Java threads, platform and virtual, as agents see them.

use ijen_binding::{KnownField, Reference};
use ijen_jni::tools::Ref;
use ijen_natives::stack_walk::{self, Stack};
use ijen_natives::threads::{self, INTERRUPTED, STATUS, THREAD_CLASS, TID, status};
use ijen_runtime::{Context, Handle, Obj, Peer, Thread, ThreadRoot};

use crate::error::{Error, Result, require};
use crate::stacks;
use crate::state::state;

pub(crate) const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";

// The bits of a thread's state that `threadStatus` does not have.
const IS_SUSPENDED: i32 = 0x10_0000;
const IS_INTERRUPTED: i32 = 0x20_0000;
const IN_NATIVE: i32 = 0x40_0000;
/// The state of a carrier, which waits with no time limit for its virtual thread.
const CARRYING: i32 = 0x91;

#[derive(Clone, Copy)]
pub(crate) struct JavaThread {
    pub object: Handle,
    /// What `Thread.threadId` returns.
    pub id: i64,
    pub is_virtual: bool,
}

impl JavaThread {
    pub fn new(context: &Context, object: Obj<'_>) -> Self {
        Self {
            object: context.root(object),
            id: TID.get(context, object),
            is_virtual: threads::is_virtual(context, object),
        }
    }

    pub fn current(context: &Context) -> Option<Self> {
        context.own(ThreadRoot::Current).map(|object| Self::new(context, object))
    }

    /// The current platform thread, even if it carries a virtual one.
    pub fn own_carrier(context: &Context) -> Result<Self> {
        context.own(ThreadRoot::Carrier).map(|object| Self::new(context, object)).ok_or(Error::UNATTACHED_THREAD)
    }

    /// The thread whose frames `other` is running; `None` while that changes from a carrier to a virtual thread or back.
    pub fn running_on(context: &Context, other: &Context) -> Option<Self> {
        let thread = Self::new(context, other.own(ThreadRoot::Current)?);
        (thread.is_virtual == other.carries_virtual_thread()).then_some(thread)
    }

    /// The thread of a `jthread`, which is the current one if that is null.
    pub fn of(context: &Context, thread: Ref) -> Result<Self> {
        match thread.get(context) {
            None => Self::current(context).ok_or(Error::UNATTACHED_THREAD),
            Some(object) if THREAD_CLASS.is_instance(context, object) => Ok(Self::new(context, object)),
            Some(_) => Err(Error::INVALID_THREAD),
        }
    }

    /// Like [`JavaThread::of`], for a function that does not take null.
    pub fn named(context: &Context, thread: Ref) -> Result<Self> {
        require(thread.get(context).is_some(), Error::INVALID_THREAD)?;
        Self::of(context, thread)
    }

    pub fn alive(self, context: &Context) -> Result<Self> {
        require(self.status(context) & status::ALIVE != 0, Error::THREAD_NOT_ALIVE).map(|()| self)
    }

    /// Whether agents hear of what it does. They do not while its `Thread` object is under construction.
    pub fn has_events(self, context: &Context) -> bool {
        self.is_virtual || self.alive(context).is_ok()
    }

    pub fn is_current(self, context: &Context) -> bool {
        context.own(ThreadRoot::Current) == Some(context.obj(self.object))
    }

    /// Fails unless the thread cannot run meanwhile.
    pub fn at_rest(self, context: &Context) -> Result<Self> {
        let is_own_carrier = context.own(ThreadRoot::Carrier) == Some(context.obj(self.object));
        require(self.is_current(context) || is_own_carrier || state().is_suspended(self), Error::THREAD_NOT_SUSPENDED)
            .map(|()| self)
    }

    pub fn carrier(self, context: &Context) -> Option<Obj<'_>> {
        static CARRIER: KnownField<Reference> = KnownField::new(VIRTUAL_THREAD, "carrierThread");
        let object = context.obj(self.object);
        if self.is_virtual { CARRIER.get(context, object) } else { Some(object) }
    }

    /// The runtime's thread that runs it now.
    pub fn peer(self, context: &Context) -> Option<Peer> {
        threads::peer_of(context, self.carrier(context)?)
    }

    fn status(self, context: &Context) -> i32 {
        static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD, "state");
        let object = context.obj(self.object);
        if !self.is_virtual {
            return STATUS.get(context, object);
        }
        let not_alive = || if STATE.get(context, object) == 0 { status::NEW } else { status::TERMINATED };
        threads::status_of(context, object, self.carrier(context)).unwrap_or_else(not_alive)
    }

    /// The bits of `GetThreadState` that need no look at its stack.
    pub fn state(self, context: &Context) -> i32 {
        let mut bits = self.status(context);
        if bits & status::ALIVE != 0 {
            bits |= if state().is_suspended(self) { IS_SUSPENDED } else { 0 };
            bits |= if INTERRUPTED.get(context, context.obj(self.object)) { IS_INTERRUPTED } else { 0 };
        }
        bits
    }

    /// All bits of `GetThreadState`, given its stack.
    pub fn state_on(self, context: &Context, stack: Stack<'_>) -> i32 {
        let bits = self.state(context);
        if stacks::is_carrying(stack) {
            return bits & IS_SUSPENDED | CARRYING;
        }
        let is_in_c = || stacks::with_frame(stack, 0, |frame| frame.method.foreign_function() != 0) == Ok(true);
        let is_in_vm =
            self.is_current(context) || state().threads.get(&self.id).is_some_and(|it| it.has_stopped_itself);
        if bits & status::RUNNABLE != 0 && !is_in_vm && is_in_c() { bits | IN_NATIVE } else { bits }
    }

    /// Calls `work` with its stack, which does not change meanwhile.
    pub fn inspect<T>(self, t: &mut Thread, work: impl Fn(&Context, Stack<'_>) -> T) -> Result<T> {
        stack_walk::inspect(t, self.object, work).ok_or(Error::THREAD_NOT_ALIVE)
    }
}
