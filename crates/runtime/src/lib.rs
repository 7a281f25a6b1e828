//! The method area, threads and monitors of a Java virtual machine (JVMS, Java SE 25 edition).
//!
//! It loads, links, initializes and unloads classes, and resolves their references. An [`Engine`] runs their code and a
//! [`Library`] supplies what depends on the class library. Most operations are methods of [`Thread`], if they may
//! collect garbage, or of [`Context`], if they cannot.
#![warn(missing_docs)]

mod addresses;
mod allocator;
mod bare;
mod class;
mod describe;
mod engine;
mod events;
mod exception;
mod library;
mod memory;
mod meta;
mod native;
mod notes;
mod resolve;
mod runtime;
mod snapshot;
mod thread;
mod value;
mod wire;
mod witness;

pub use addresses::{address_limit, reservation};
pub use allocator::StartupAllocator;
pub use bare::BareLibrary;
pub use class::{
    BOOLEAN_ARRAY_ID, Class, ClassEntries, ClassEntry, ClassRef, ClassState, Contention, CoreClasses, Definition,
    Field, FieldRef, Hidden, Loader, LoaderRef, Method, MethodId, MethodRef, Transformation,
};
pub use describe::Signature;
pub use engine::{Engine, Frame};
pub use events::{Event, Observer, Trigger};
pub use exception::{Exception, Thrown, Uncaught};
pub use ijen_heap::{ClassId, MAX_CLASSES, Obj, RawRef};
pub use library::{BootClass, DynamicConstant, HandleLayout, HiddenField, Library, LinkedCall, Requester};
pub use memory::{Global, MAX_ARRAY_LENGTH, Root, RootKind, Text};
pub use meta::{Meta, OnceBox};
pub use native::{Args, Intrinsic, NativeFn};
pub use notes::{MethodTopic, NoteFile, Notebook};
pub use resolve::{CallKind, CallTarget, DynamicCall, FieldAccess, HandleIntrinsic, Member, PoolValue};
pub use runtime::{Config, Runtime, StartError, Verification};
pub use snapshot::{Recording, SaveError, Snapshot};
pub use thread::{
    Anchor, Attachment, Context, Frozen, Handle, HandleMark, JavaStack, LockLayout, LockOwner, ParkedStack, Peer,
    Pinned, Thread, ThreadId, ThreadRoot, ThreadStatus, Ticket, WaitCounts, World, name_os_thread,
};
pub use value::{Slot, SlotValue, Value};
pub use wire::{Reader, Writer};
pub use witness::{Agreement, Fault, Incident, Witness};
