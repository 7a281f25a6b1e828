//! What the VM knows at the moment that something happens to a class, for whoever explains it later.

use ijen_classfile::JavaStr;
use ijen_heap::Obj;

use crate::{
    ClassRef, Context, Definition, Event, FieldRef, Handle, LoaderRef, Member, MethodRef, Runtime, Thread, Thrown,
    Transformation, Value, World,
};

/// What the pending exception is about. As it travels outward it can meet several.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Fault<'a> {
    /// `loader` did not come up with a class.
    Absent { loader: LoaderRef, name: JavaStr<'a> },
    /// A class file did not become a class of `loader`.
    Definition { loader: LoaderRef, definition: &'a Definition<'a>, transformation: Option<&'a Transformation> },
    /// The verifier stopped in this method.
    Verification(MethodRef),
    /// There is no such field or method.
    Member(Member<'a>),
    /// `receiver` has no body for `resolved`.
    Selection { receiver: ClassRef, resolved: MethodRef },
    /// A `checkcast` failed.
    Cast { from: ClassRef, to: ClassRef },
    /// Two loaders cannot be made to agree.
    Disagreement(Agreement<'a>),
    /// A loader may not have `class`, because it must agree with one that has `existing`.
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
pub enum Incident<'a> {
    /// A class has taken a step.
    Step(Event),
    /// A loader has had its first dealing with the VM.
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
    /// A watched method is about to run an instruction. An operand that is `None` is a return address.
    Instruction { method: MethodRef, bci: u16, variables: &'a [(u16, Value)], stack: &'a [Option<Value>] },
    /// A watched method is about to call `selected`, which the receiver's class has for `resolved`, if that is given.
    Dispatched { resolved: Option<MethodRef>, selected: MethodRef },
}

/// Is told of [`Incident`]s. It runs no Java code, and keeps no class or object alive.
pub trait Witness: Send + Sync {
    /// Whether it must see every class from the first, which rules out starting from a snapshot.
    fn needs_whole_history(&self) -> bool {
        false
    }

    /// Whether it may watch any method, which rules out compiling. The answer must not change.
    fn watches_bytecode(&self) -> bool {
        false
    }

    /// Whether it is to be told of each instruction of a method that is about to run for the first time.
    fn watches(&self, _: MethodRef) -> bool {
        false
    }

    /// Whether it wants no more instructions of the methods that it watches.
    fn has_seen_enough(&self) -> bool {
        false
    }

    /// Called on the thread concerned, which may hold no lock of the runtime.
    fn notice(&self, context: &Context, incident: Incident<'_>);

    /// A class is about to be freed. The world is stopped.
    fn unloaded(&self, class: ClassRef);

    /// `throwable` has ended this thread, whose handler has dealt with it.
    fn uncaught(&self, t: &mut Thread, throwable: Handle);

    /// The VM halts with `status`.
    fn halting(&self, context: &Context, world: &World, status: i32);
}

impl Runtime {
    /// Sets the witness, unless there is one.
    pub fn set_witness(&self, witness: Box<dyn Witness>) {
        _ = self.witness.set(witness);
    }

    /// The witness, if there is one.
    #[inline]
    pub fn witness(&self) -> Option<&dyn Witness> {
        self.witness.get().map(|witness| &**witness)
    }
}

impl Context {
    /// Tells the witness, if there is one.
    #[inline]
    pub fn report(&self, incident: Incident<'_>) {
        if let Some(witness) = self.runtime().witness() {
            witness.notice(self, incident);
        }
    }

    /// Tells the witness what the pending exception is about.
    #[cold]
    pub(crate) fn blame(&self, thrown: Thrown, fault: Fault<'_>) -> Thrown {
        self.report(Incident::Failed(fault));
        thrown
    }

    /// Tells the observers and the witness.
    pub(crate) fn emit(&self, event: Event) {
        self.runtime().emit(event);
        self.report(Incident::Step(event));
    }
}
