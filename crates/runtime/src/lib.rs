//! The method area, threads and monitors of a Java virtual machine (JVMS, Java SE 25 edition).
//!
//! It loads, links, initializes and unloads classes, and resolves their references. An [`Engine`] runs their code and a
//! [`Library`] supplies what depends on the class library. Most operations are methods of [`Thread`], if they may
//! collect garbage, or of [`Context`], if they cannot.
//!
//! Safe code makes a runtime with [`Runtime::standalone`]. One with a class library of its own unloads classes, which
//! types do not track, so making that is unsafe:
//!
//! ```compile_fail,E0133
//! # use ijen_runtime::{Config, Engine, Library, Runtime};
//! # fn unchecked(engine: Box<dyn Engine>, library: Library) {
//! Runtime::with_library(Config::default(), engine, library);
//! # }
//! ```
#![warn(missing_docs)]

mod activity;
mod addresses;
mod cache;
mod calls;
mod class;
mod definition;
mod dependencies;
mod engine;
mod events;
mod exception;
mod library;
mod memory;
mod native;
mod resolve;
mod roots;
mod runtime;
mod snapshot;
mod standalone;
mod thread;
mod value;

pub use activity::{Activity, Cause, Safepoint, Wait};
pub use addresses::{address_limit, reservation};
pub use definition::Definition;
pub use dependencies::{CodePart, Dependent, PendingAssumptions};
pub use engine::{Engine, Frame};
pub use events::{Agreement, Event, Fault, Listener, Notice, Trigger};
pub use exception::Thrown;
pub use ijen_archive::{CacheFile, CacheWriter, Reader, Recording, Snapshot, Writer};
pub use ijen_heap::{ClassId, Collected, MAX_CLASSES, Obj, RawRef};
pub use ijen_metadata::cache::MethodRecord;
pub use ijen_metadata::{
    Assumption, BOOLEAN_ARRAY_ID, Class, ClassEntries, ClassEntry, ClassRef, ClassState, Contention, DynamicCall,
    Exception, Field, FieldRef, Hidden, HiddenField, LinkageDetail, Loader, LoaderRef, Member, Meta, Method, MethodId,
    MethodRef, OnceBox, PoolValue, Root, Signature, Slot, SlotValue, Text, ThreadId, Transformation, Uncaught,
    claim_process,
};
pub use ijen_os::allocator::StartupAllocator;
pub use ijen_tables::{Config, CoreClasses, Verification};
pub use library::{
    BootClass, BootClasses, ClassLoaders, DynamicConstant, DynamicLinker, HandleLayout, JavaThreads, Library,
    LinkedCall, NativeMethods, References, Requester, Throwables, Transformer,
};
pub use memory::{MAX_ARRAY_LENGTH, RootKind};
pub use native::{Args, Intrinsic, IntrinsicResult, NativeFn, bind_native};
pub use resolve::{CallKind, CallTarget, FieldAccess, HandleIntrinsic};
pub use roots::Global;
pub use runtime::{Runtime, StartError};
pub use snapshot::{SaveError, read_object, write_object};
pub use thread::{
    Anchor, Attachment, Context, DirectDowncall, Handle, HandleMark, HeldLock, JavaStack, LockLayout, LockOwner,
    ParkedFrames, ParkedStack, Peer, Pinned, Thread, ThreadRoot, ThreadStatus, Ticket, WaitCounts, World,
    name_os_thread,
};
pub use value::Value;

/// Gives this crate safe access to the mutable state of a class.
trait Linked {
    fn linkage(&self) -> &ijen_metadata::Linkage;
}

impl Linked for Class {
    #[inline]
    fn linkage(&self) -> &ijen_metadata::Linkage {
        // SAFETY: this crate is the runtime of every class that it is given.
        unsafe { self.raw_linkage() }
    }
}
