//! What agents have asked of threads, frames, methods and fields.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use hashbrown::HashMap;
use ijen_runtime::{ClassId, ClassRef, Context, FieldRef, Global, MethodRef, Peer, Value};
use parking_lot::{Mutex, MutexGuard};

use crate::environment::Environment;
use crate::threads::JavaThread;

#[derive(Default)]
pub(crate) struct State {
    /// By [`JavaThread::id`], the threads of which an agent has asked anything.
    pub threads: HashMap<i64, ThreadState>,
    /// Whether a virtual thread is suspended, unless its own state says otherwise.
    pub are_virtual_threads_suspended: bool,
    pub breakpoints: Vec<Breakpoint>,
    pub watches: Vec<Watch>,
    pub frame_pops: Vec<FramePop>,
    pub writes: Vec<Write>,
    /// For each redefined class the ids of its versions, some of which may have been freed.
    pub versions: HashMap<ClassRef, Vec<ClassId>>,
}

#[derive(Default)]
pub(crate) struct ThreadState {
    pub is_virtual: bool,
    pub is_suspended: Option<bool>,
    /// The thread of the runtime that is held back for this one.
    pub stopped_on: Option<Peer>,
    /// Whether it has stopped in the VM, where it has found itself suspended.
    pub has_stopped_itself: bool,
    /// By [`Environment::index`].
    pub slots: Vec<Slot>,
    /// What its frame of this height is to do next.
    pub order: Option<(usize, Order)>,
}

/// What one environment keeps for one thread.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub storage: usize,
    pub enabled: u64,
}

pub(crate) enum Order {
    Return(Held),
    Pop,
    /// The second half of a pop, for the caller.
    RepeatCall(Vec<Held>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Breakpoint {
    pub environment: usize,
    /// See [`ijen_runtime::Method::original`].
    pub method: MethodRef,
    pub bci: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Watch {
    pub environment: usize,
    pub field: FieldRef,
    pub is_write: bool,
}

/// One frame of one thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FrameId {
    pub thread: i64,
    pub height: usize,
    /// It is only compared, since a virtual thread may be collected with its frames.
    pub method: MethodRef,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FramePop {
    pub environment: usize,
    pub frame: FrameId,
}

/// A new value for a variable of a frame that is compiled or parked, which takes it when it next runs.
pub(crate) struct Write {
    pub frame: FrameId,
    pub index: usize,
    pub value: Held,
}

/// A value that any thread can keep.
pub(crate) enum Held {
    /// A primitive value, or null.
    Plain(Value),
    Object(Global),
}

impl Held {
    pub fn new(context: &Context, value: Value) -> Self {
        value.handle().map_or(Self::Plain(value), |object| Self::Object(Global::strong(context, context.obj(object))))
    }

    pub fn get(&self, context: &Context) -> Value {
        match self {
            Self::Plain(value) => *value,
            Self::Object(global) => crate::pointers::hold(context, global.get(context)).into(),
        }
    }

    pub fn release(self, context: &Context) -> Value {
        let value = self.get(context);
        if let Self::Object(global) = self {
            global.release(context);
        }
        value
    }
}

impl Order {
    pub fn release(self, context: &Context) -> Vec<Value> {
        match self {
            Self::Return(value) => vec![value.release(context)],
            Self::Pop => Vec::new(),
            Self::RepeatCall(values) => values.into_iter().map(|value| value.release(context)).collect(),
        }
    }
}

pub(crate) fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock()
}

static KNOWS_VIRTUAL_THREADS: AtomicBool = AtomicBool::new(false);

/// Whether the state has ever had an entry for a virtual thread.
pub(crate) fn knows_virtual_threads() -> bool {
    KNOWS_VIRTUAL_THREADS.load(SeqCst)
}

impl State {
    pub fn thread(&mut self, thread: JavaThread) -> &mut ThreadState {
        KNOWS_VIRTUAL_THREADS.fetch_or(thread.is_virtual, SeqCst);
        self.threads
            .entry(thread.id)
            .or_insert_with(|| ThreadState { is_virtual: thread.is_virtual, ..Default::default() })
    }

    pub fn slot(&self, thread: JavaThread, environment: &Environment) -> Slot {
        self.threads.get(&thread.id).and_then(|it| it.slots.get(environment.index)).copied().unwrap_or_default()
    }

    pub fn slot_mut(&mut self, thread: JavaThread, environment: &Environment) -> &mut Slot {
        let slots = &mut self.thread(thread).slots;
        slots.resize(slots.len().max(environment.index + 1), Slot::default());
        &mut slots[environment.index]
    }

    pub fn is_suspended(&self, thread: JavaThread) -> bool {
        let own = self.threads.get(&thread.id).and_then(|it| it.is_suspended);
        own.unwrap_or(thread.is_virtual && self.are_virtual_threads_suspended)
    }

    /// A class and those of its later versions that are still loaded.
    pub fn versions_of(&self, context: &Context, class: ClassRef) -> Vec<ClassRef> {
        let later = self.versions.get(&class).into_iter().flatten().filter_map(|&id| context.class(id));
        [class].into_iter().chain(later.filter(|version| version.original() == class)).collect()
    }

    pub fn record_unload(&mut self, class: ClassRef) {
        self.breakpoints.retain(|breakpoint| breakpoint.method.class() != class);
        self.watches.retain(|watch| watch.field.class() != class);
        self.versions.remove(&class);
    }
}
