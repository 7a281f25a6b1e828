//! Events in the VM, and the listeners that receive them.

use std::sync::OnceLock;

use ijen_classfile::JavaStr;
use ijen_heap::Obj;
use ijen_loader::AccessDenial;

use crate::{
    Activity, ClassRef, Context, Definition, FieldRef, Handle, LoaderRef, Member, MethodRef, Runtime, Thread, Thrown,
    Transformation, Value, World,
};

/// Why a class is initialized (JVMS §5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// An instance is being made.
    New,
    /// A static field is being read.
    GetStatic,
    /// A static field is being written.
    PutStatic,
    /// A static method is being called.
    InvokeStatic,
    /// This subclass or implementation is being initialized.
    Subclass(ClassRef),
    /// Reflection, a method handle or native code asked.
    Reflection,
    /// The VM needs the class, or it is the main class.
    Vm,
}

/// What the pending exception is about. As it travels outward it can meet several.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Fault<'a> {
    /// `loader` threw when it was asked for the class `name`.
    LoaderThrew { loader: LoaderRef, name: JavaStr<'a> },
    /// The VM threw `NoClassDefFoundError`, because `loader` has no class `name` (JVMS §5.3).
    MissingClass { loader: LoaderRef, name: JavaStr<'a> },
    /// A class file declares another name than the one that it was requested by (JVMS §5.3.5 step 2).
    WrongName,
    /// The class being defined may not extend or implement this direct supertype.
    Supertype(ClassRef),
    /// A member that this class declares is inaccessible, or not the kind that the instruction needs.
    DeclaringClass(ClassRef),
    /// The module system denies `from` access to the public class `to` (JVMS §5.4.4).
    ModuleAccess { from: ClassRef, to: ClassRef, denial: AccessDenial },
    /// A class file did not become a class of `loader`.
    Definition { loader: LoaderRef, definition: &'a Definition<'a>, transformation: Option<&'a Transformation> },
    /// The verifier stopped in `method`. There is no `violation` if a class that it needed failed to load.
    Verification { method: MethodRef, violation: Option<&'a ijen_verifier::Fault> },
    /// There is no such field or method.
    Member(Member<'a>),
    /// `receiver` has no body for `resolved`.
    Selection { receiver: ClassRef, resolved: MethodRef },
    /// The `receiver` of a call does not implement `interface`.
    Receiver { receiver: ClassRef, interface: ClassRef },
    /// A `checkcast` failed.
    Cast { from: ClassRef, to: ClassRef },
    /// Imposing this loading constraint has failed.
    Disagreement(Agreement<'a>),
    /// A loading constraint forbids `loader` to have `class`, because a loader that it must agree with has `existing`.
    Bound { loader: LoaderRef, class: ClassRef, existing: ClassRef },
    /// The initialization of this class is ending with the exception.
    InitializerThrew(ClassRef),
    /// This class is needed, but its initialization has failed.
    Erroneous(ClassRef),
    /// A class or member is not of the sort, or the access, that its user was compiled for.
    Incompatible,
    /// It repeats this earlier failure of a resolution (JVMS §5.4.3).
    Repeated(Handle),
}

/// A loading constraint (JVMS §5.3.4).
#[derive(Clone, Copy)]
pub struct Agreement<'a> {
    /// The name of the class to agree on.
    pub name: JavaStr<'a>,
    /// The class that uses or overrides a member.
    pub user: ClassRef,
    /// That member, whose descriptor has the name.
    pub member: Member<'a>,
}

/// Something that happens on a thread.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Event<'a> {
    /// The class has been defined (JVMS §5.3.5).
    Loaded(ClassRef),
    /// The class has been verified and prepared (JVMS §5.4).
    Linked(ClassRef),
    /// This thread has begun to initialize the class.
    Initializing(ClassRef, Trigger),
    /// The class's initializer has returned.
    Initialized(ClassRef),
    /// The initializer of the class, or of a supertype, has thrown.
    InitializationFailed(ClassRef),
    /// A class loader has been registered with the VM.
    NewLoader(LoaderRef),
    /// `loader` is asked for a class.
    Asked { loader: LoaderRef, name: JavaStr<'a> },
    /// `name` is about to be loaded as a supertype of `class`.
    SupertypeNeeded { class: JavaStr<'a>, name: JavaStr<'a> },
    /// `name` is about to be loaded to verify `method`.
    VerifierNeeds { method: MethodRef, name: JavaStr<'a> },
    /// The verification and preparation of a class begin.
    Linking(ClassRef),
    /// A constant of `from` has been resolved to `class`.
    Resolved { from: ClassRef, class: ClassRef },
    /// A constraint has been imposed, before both loaders have the class.
    Constrained(Agreement<'a>),
    /// An instruction is about to read, for its first time, a static field of a class that the thread is initializing.
    EarlyRead(FieldRef),
    /// The thread is about to wait for another one to initialize this class; or, with `None`, has done waiting.
    Awaiting(Option<ClassRef>),
    /// An exception is pending.
    Failed(Fault<'a>),
    /// The program has asked for the frames of this exception, as it does to print them.
    TraceRead(Obj<'a>),
    /// Like [`Event::TraceRead`], where compiled code hides the exception and only its backtrace is known.
    BacktraceRead(Obj<'a>),
    /// A watched method is about to run an instruction. An operand that is `None` is a return address.
    Instruction { method: MethodRef, bci: u16, variables: &'a [(u16, Value)], stack: &'a [Option<Value>] },
    /// A watched method is about to call `selected`, which the receiver's class has for `resolved`, if that is given.
    Dispatched { resolved: Option<MethodRef>, selected: MethodRef },
}

/// Something that a thread does at a point where a native agent may run, and so any Java code.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Notice {
    /// The class has been defined.
    Loaded(ClassRef),
    /// The class has been linked.
    Prepared(ClassRef),
    /// An agent has redefined or retransformed the class.
    Redefined(ClassRef),
    /// An instruction has made this object, for which the thread's buffer had no room.
    Allocated(Handle),
    /// Reflection, cloning or native code has made this object.
    Made(Handle),
    /// C code is about to read this field, or to give it a value.
    Accessing { field: FieldRef, holder: Handle, value: Option<Value> },
    /// The native method has been bound to a C function.
    Bound(MethodRef),
    /// A platform thread has got its `Thread` object.
    ThreadStarted,
    /// A platform thread has run its last Java code.
    ThreadEnding,
    /// The thread is about to wait to enter this monitor.
    Contending(Handle),
    /// It has entered the monitor after that.
    Entered(Handle),
    /// The thread is about to wait on a monitor; for ever, if `millis` is 0.
    Waiting { monitor: Handle, millis: i64 },
    /// That wait is over.
    Waited { monitor: Handle, has_timed_out: bool },
}

/// Receives the events of a runtime. It runs no Java code, and keeps no class or object alive.
#[allow(unused_variables, reason = "the default methods name their parameters for the documentation")]
pub trait Listener: Send + Sync {
    /// Called on the thread concerned, which holds no lock of the runtime.
    fn on_event(&self, context: &Context, event: Event<'_>);

    /// Called on the thread concerned. It must not wait for another thread of the runtime.
    fn on_activity(&self, context: &Context, activity: Activity<'_>) {}

    /// Called on the thread concerned. Unlike the other methods it may run Java code, but it leaves no new exception.
    fn on_notice(&self, t: &mut Thread, notice: Notice) {}

    /// A class is about to be freed. The world is stopped.
    fn on_unload(&self, class: ClassRef) {}

    /// The heap has no room for an object of this class and size, so an `OutOfMemoryError` is about to be thrown.
    fn on_full_heap(&self, t: &mut Thread, class: Option<ClassRef>, bytes: usize) {}

    /// An `OutOfMemoryError` with this message is about to be thrown.
    fn on_out_of_memory(&self, t: &mut Thread, message: &str) {}

    /// `throwable` has ended this thread, whose handler has dealt with it.
    fn on_uncaught(&self, t: &mut Thread, throwable: Handle) {}

    /// The shutdown hooks are about to run.
    fn on_shutdown(&self, t: &mut Thread) {}

    /// The VM halts with `status`.
    fn on_halt(&self, context: &Context, world: &World, status: i32) {}

    /// Whether it must see every class from the first, which rules out starting from a snapshot.
    fn needs_whole_history(&self) -> bool {
        false
    }

    /// Whether it may watch any method, which rules out compiling. The answer must not change.
    fn watches_bytecode(&self) -> bool {
        false
    }

    /// Whether it is to be told of each instruction of a method that is about to run for the first time.
    fn watches(&self, method: MethodRef) -> bool {
        false
    }

    /// Whether it wants no more instructions of the methods that it watches.
    fn has_seen_enough(&self) -> bool {
        false
    }
}

/// A linked list of listeners. It only grows, and so is read without a lock.
#[derive(Default)]
pub(crate) struct Listeners(OnceLock<Box<(Box<dyn Listener>, Listeners)>>);

impl Runtime {
    /// Adds a listener, for the life of the runtime.
    pub fn add_listener(&self, listener: Box<dyn Listener>) {
        let mut node = Box::new((listener, Listeners::default()));
        let mut list = &self.listeners;
        while let Err(refused) = list.0.set(node) {
            node = refused;
            list = &list.0.wait().1;
        }
    }

    /// The listeners, in the order in which they were added.
    #[inline]
    pub fn listeners(&self) -> impl Iterator<Item = &dyn Listener> {
        std::iter::successors(self.listeners.0.get(), |node| node.1.0.get()).map(|node| &*node.0)
    }
}

impl Context {
    /// Sends an event to every listener.
    #[inline]
    pub fn emit(&self, event: Event<'_>) {
        for listener in self.runtime().listeners() {
            listener.on_event(self, event);
        }
    }

    /// Tells the listeners what the pending exception is about.
    #[cold]
    pub(crate) fn blame(&self, thrown: Thrown, fault: Fault<'_>) -> Thrown {
        if let Some(uncaught) = &mut *self.uncaught.borrow_mut() {
            crate::exception::record_fault(uncaught, fault);
        }
        self.emit(Event::Failed(fault));
        thrown
    }
}

impl Thread {
    /// Gives a notice to every listener.
    pub fn announce(&mut self, notice: Notice) {
        for listener in self.runtime().listeners() {
            listener.on_notice(self, notice);
        }
    }
}
