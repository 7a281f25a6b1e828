//! What the runtime asks of the class library.
#![allow(unused_variables, reason = "the default methods name their parameters for the documentation")]

use bytes::Bytes;
use ijen_classfile::{ClassFile, JavaStr, RefKind};
use ijen_heap::Strength;
use ijen_loader::{FoundClass, SourceError};

use crate::{
    ClassRef, Context, Definition, Exception, Global, Handle, HiddenField, Intrinsic, LoaderRef, MethodRef, NativeFn,
    Obj, Runtime, Thread, ThreadStatus, Thrown, Transformation, Value,
};

/// A class file that the boot loader found.
pub struct BootClass {
    /// The bytes and where they came from.
    pub found: FoundClass,
    /// Whether it is the library's own, and so needs no checking.
    pub trusted: bool,
}

/// On whose behalf a loader has found a class.
#[derive(Clone, Copy, Debug)]
pub enum Requester {
    /// A class that names it.
    Class(ClassRef),
    /// A class that is being defined, and extends or implements it.
    Subclass {
        /// As in [`Definition::protection_domain`].
        protection_domain: Option<Handle>,
    },
}

/// Something that the library links by running Java code (JVMS §5.4.3.5, §5.4.3.6).
#[derive(Clone, Copy, Debug)]
pub enum DynamicConstant<'a> {
    /// A `MethodType` with this descriptor.
    MethodType(JavaStr<'a>),
    /// A `MethodHandle` for the member at this pool index.
    MethodHandle(RefKind, u16),
    /// The `CONSTANT_Dynamic` at this pool index.
    Computed(u16),
}

/// The static method that a dynamically linked instruction calls, with `appendix` as an extra last argument.
#[derive(Clone, Copy, Debug)]
pub struct LinkedCall {
    /// The method to call.
    pub method: MethodRef,
    /// The extra argument, if the method takes one.
    pub appendix: Option<Handle>,
}

/// Where the engine finds the target of a method handle, as byte offsets of fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct HandleLayout {
    /// From a method handle to its form.
    pub form: u32,
    /// From a form to the member that runs it.
    pub entry: u32,
    /// From a member to its [`crate::MethodId`], in a `long`.
    pub target: u32,
}

/// The class library's side of the VM, in parts.
#[allow(missing_docs, reason = "the traits explain the fields")]
pub struct Library {
    pub boot: Box<dyn BootClasses>,
    pub loaders: Box<dyn ClassLoaders>,
    pub transformer: Box<dyn Transformer>,
    pub throwables: Box<dyn Throwables>,
    pub natives: Box<dyn NativeMethods>,
    pub references: Box<dyn References>,
    pub threads: Box<dyn JavaThreads>,
    pub linker: Box<dyn DynamicLinker>,
}

impl Library {
    /// A library of only boot classes. Each other part has the default methods of its trait.
    pub fn new(boot: Box<dyn BootClasses>) -> Self {
        Self {
            boot,
            loaders: Box::new(Absent),
            transformer: Box::new(Absent),
            throwables: Box::new(Absent),
            natives: Box::new(Absent),
            references: Box::new(Absent),
            threads: Box::new(Absent),
            linker: Box::new(Absent),
        }
    }
}

/// The implementation of each part that a library lacks.
struct Absent;

impl ClassLoaders for Absent {}
impl Transformer for Absent {}
impl Throwables for Absent {}
impl NativeMethods for Absent {}
impl References for Absent {}
impl JavaThreads for Absent {}
impl DynamicLinker for Absent {}

/// The boot loader's classes, and what the VM must know of some of them.
pub trait BootClasses: Send + Sync {
    /// The bytes that most of the library's class files are slices of, and that are the same in every run that shares
    /// a snapshot or cache files with this one.
    fn image(&self) -> &[u8] {
        &[]
    }

    /// Gives back the memory that reading the [`image`](Self::image) has taken.
    fn trim_image(&self) {}

    /// Finds a class for the boot loader (JVMS §5.3.1).
    fn find_boot_class(&self, runtime: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError>;

    /// The fields to add to a class of the boot loader.
    fn hidden_fields(&self, class: JavaStr<'_>) -> &'static [HiddenField] {
        &[]
    }

    /// How the instances of this class of the boot loader, and of its subclasses, hold their `referent`.
    fn reference_strength(&self, class: JavaStr<'_>) -> Option<Strength> {
        None
    }

    /// Whether this class of the boot loader, and the subclasses that the library generates, are exempt from access
    /// control and verification.
    fn is_unchecked(&self, class: JavaStr<'_>) -> bool {
        false
    }
}

/// The `ClassLoader` and `Class` objects.
pub trait ClassLoaders: Send + Sync {
    /// Asks a loader other than the boot loader for a class (JVMS §5.3.2). `None` is a null answer.
    fn load_class(&self, t: &mut Thread, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        Ok(None)
    }

    /// Lets a security manager refuse a class that `loader` has found, whether or not it had to load it.
    fn check_package_access(
        &self,
        t: &mut Thread,
        requester: Requester,
        loader: LoaderRef,
        class: ClassRef,
    ) -> Result<(), Thrown> {
        Ok(())
    }

    /// Fills the library's fields of a new mirror, before any program can see it.
    fn fill_mirror(&self, t: &mut Thread, class: ClassRef, protection_domain: Option<Handle>) -> Result<(), Thrown> {
        Ok(())
    }

    /// Makes a loader's object keep a class that it defined alive. Not called for the boot loader.
    fn add_class(&self, t: &mut Thread, loader: Handle, class: ClassRef) -> Result<(), Thrown> {
        Ok(())
    }

    /// How messages name a loader's unnamed module.
    fn unnamed_module_name(&self, context: &Context, loader: LoaderRef) -> String {
        "unnamed module".to_owned()
    }
}

/// The agents that change class files.
pub trait Transformer: Send + Sync {
    /// Lets agents change a class file that is about to be defined; `None` if none does.
    fn transform(&self, t: &mut Thread, loader: LoaderRef, definition: &Definition<'_>) -> Option<Transformation> {
        None
    }

    /// The class file with the members that the VM gives every subclass of `superclass`; `None` if it lacks none. It is
    /// asked for each class, and for each new version of one.
    fn add_members(&self, file: &ClassFile, superclass: Option<ClassRef>) -> Option<Bytes> {
        None
    }

    /// Does what the VM adds to the start of a class's initializer, which the class need not have.
    fn before_initializer(&self, t: &mut Thread, class: ClassRef) -> Result<(), Thrown> {
        Ok(())
    }
}

/// The objects of exceptions. Without them an exception ends the outermost call, as an [`crate::Uncaught`].
pub trait Throwables: Send + Sync {
    /// Makes an exception; `None` if the library cannot yet. A `StackOverflowError` must be made without running Java
    /// code, and an `OutOfMemoryError` also without memory.
    fn new_throwable(
        &self,
        t: &mut Thread,
        kind: Exception,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Result<Option<Handle>, Thrown> {
        Ok(None)
    }

    /// Makes the error for a later attempt at a resolution that failed with `first` (JVMS §5.4.3). If that has no
    /// message, the new one has `subject`.
    fn repeat_failure(&self, t: &mut Thread, first: Handle, subject: Option<JavaStr<'_>>) -> Result<Handle, Thrown> {
        Ok(first)
    }

    /// An exception's class and message. It runs no code.
    fn summarize(&self, context: &Context, throwable: Obj<'_>) -> String {
        context.class_of(throwable).to_string()
    }

    /// Makes the cause of the `NoClassDefFoundError`s for a class whose initializer threw `failure`.
    fn record_initializer_failure(&self, t: &mut Thread, failure: Handle) -> Result<Option<Handle>, Thrown> {
        Ok(None)
    }
}

/// The bodies of native methods, and intrinsics.
pub trait NativeMethods: Send + Sync {
    /// Finds the body of a native method at its first call; `None` if there is none.
    fn bind_native(&self, t: &mut Thread, method: MethodRef) -> Result<Option<NativeFn>, Thrown> {
        Ok(None)
    }

    /// The frameless fast path for a method of a trusted class or a native of the boot loader, if it has one.
    fn intrinsic(&self, method: MethodRef) -> Option<Intrinsic> {
        None
    }
}

/// The library's side of `java.lang.ref`.
pub trait References: Send + Sync {
    /// Arranges for `finalize` to run on an object whose `Object.<init>` is ending (JLS §12.6.1).
    fn register_finalizer(&self, t: &mut Thread, object: Handle) -> Result<(), Thrown> {
        Ok(())
    }

    /// Called after each collection, while the world is still stopped.
    fn collected(&self, context: &Context, references_enqueued: bool) {}
}

/// The `Thread` objects, platform and virtual.
pub trait JavaThreads: Send + Sync {
    /// Publishes what the thread is doing.
    fn set_thread_status(&self, context: &Context, status: ThreadStatus) {}

    /// Whether the thread has been interrupted, clearing the mark if `clear` is set.
    fn is_interrupted(&self, context: &Context, clear: bool) -> bool {
        false
    }

    /// Whether a method and its callees may go on past the stack's limit, into a small reserve.
    fn may_use_reserved_stack(&self, method: MethodRef) -> bool {
        false
    }

    /// Lets a virtual thread leave its carrier until it gets a monitor, which is already its last lock entry. `Err` is
    /// from [`Context::leave_continuation`]; otherwise the thread has stayed, and the result says whether it has got it.
    fn unmount_to_enter(&self, t: &mut Thread, monitor: Handle) -> Result<bool, Thrown> {
        Ok(false)
    }

    /// Called for an unmounted thread that has been notified, and now waits to enter the monitor.
    fn notify_unmounted(&self, context: &Context, thread: Obj<'_>) {}

    /// Schedules an unmounted thread, so that it tries again for a monitor that has been released.
    fn unblock(&self, context: &Context, thread: Global) {
        thread.release(context);
    }
}

/// Linking of method handles, dynamic constants and call sites, which `java.lang.invoke` does.
pub trait DynamicLinker: Send + Sync {
    /// Computes a constant of the pool of `class`.
    fn link_constant(&self, t: &mut Thread, class: ClassRef, constant: DynamicConstant<'_>) -> Result<Value, Thrown> {
        Err(t.throw(Exception::BootstrapMethodError, "the class library has no java.lang.invoke"))
    }

    /// Links one `invokedynamic` instruction of `class`, or one call of a signature polymorphic method (JVMS §2.9.3),
    /// whichever the constant at `index` describes.
    fn link_call(&self, t: &mut Thread, class: ClassRef, index: u16) -> Result<LinkedCall, Thrown> {
        Err(t.throw(Exception::BootstrapMethodError, "the class library has no java.lang.invoke"))
    }

    /// The fields behind a method handle.
    fn handle_layout(&self, t: &mut Thread) -> Result<HandleLayout, Thrown> {
        Err(t.throw(Exception::LinkageError, "the class library has no java.lang.invoke"))
    }

    /// How compiled code can make by itself the call that the last argument of a `linkToNative` describes.
    fn direct_downcall(&self, _context: &Context, _entry_point: Obj<'_>) -> Option<crate::DirectDowncall> {
        None
    }
}
