//! Loaded classes, and their state of linking and initialization (JVMS §5.3 to §5.5).

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock};

use ijen_classfile::{BasicType, ClassFile, ClassFlags, JavaStr, MethodFlags};
use ijen_heap::ClassId;
use parking_lot::Mutex;

use crate::layout::{self, Layout};
use crate::member::MemberIndex;
use crate::merged_pool::MergedPool;
use crate::supertypes::Supertypes;
use crate::version::Members;
use crate::{
    Digest, Dotted, Field, LoaderRef, Meta, Method, OnceBox, PinnedRoot, ResolvedPool, Revisable, Root, Transformation,
};

/// A loaded class.
pub type ClassRef = Meta<Class>;

/// A class's state of linking and initialization (JVMS §5.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum ClassState {
    /// Defined, but not yet verified and prepared.
    Loaded,
    /// Ready to be initialized.
    Linked,
    /// Some thread is initializing it.
    Initializing,
    /// Ready for use.
    Initialized,
    /// Its initialization threw, and is never tried again.
    Failed,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Properties: u8 {
        const HIDDEN = 1;
        /// Defined from the class library's own class files.
        const TRUSTED = 2;
        /// Exempt from access control and verification.
        const UNCHECKED = 4;
        const FINALIZABLE = 8;
        /// Not unloaded before its loader is.
        const STRONG = 16;
        /// The VM honours its internal annotations, such as `@Contended` and `@Stable`.
        const PRIVILEGED = 32;
    }
}

/// What a class is made from.
#[allow(clippy::large_enum_variant, reason = "nearly all classes are the large one")]
pub(crate) enum Body {
    File(ClassFile),
    Array { component: ClassRef },
    Primitive(BasicType),
}

/// A class, interface, array class or primitive type, as defined by one loader.
pub struct Class {
    pub(crate) id: ClassId,
    pub(crate) properties: Properties,
    pub(crate) flags: ClassFlags,
    pub(crate) mirror: Root,
    pub(crate) name: Box<[u8]>,
    pub(crate) body: Body,
    pub(crate) digest: Option<Digest>,
    pub(crate) loader: LoaderRef,
    pub(crate) source: Option<Arc<str>>,
    pub(crate) supertypes: Revisable<Supertypes>,
    pub(crate) layout: Revisable<Layout>,
    pub(crate) fields: Box<[Field]>,
    pub(crate) methods: Box<[Method]>,
    pub(crate) field_index: MemberIndex,
    pub(crate) method_index: MemberIndex,
    /// If this is a new version of a redefined class, that class.
    pub(crate) original: Option<ClassRef>,
    /// Set for such a version.
    pub(crate) members: Option<Box<Members>>,
    pub(crate) transformation: Option<Box<Transformation>>,
    pub(crate) merged_pool: OnceBox<Mutex<MergedPool>>,
    pub(crate) linkage: Linkage,
}

/// The part of a class that its runtime changes as it links and runs it.
#[derive(Default)]
pub struct Linkage {
    pub(crate) state: AtomicU8,
    /// Whether the class's definition has succeeded. A definition can fail, or lose a race, after the class was built.
    pub(crate) is_published: AtomicBool,
    /// See [`Class::may_have_instances`].
    pub(crate) may_have_instances: AtomicBool,
    /// The vtable, then an itable for each superinterface; see [`crate::ClassEntry::table`].
    pub table: Revisable<Box<[AtomicPtr<u64>]>>,
    /// The class of arrays of this type.
    pub array: OnceLock<ClassRef>,
    /// The host of its nest, once that has been determined.
    pub nest: OnceLock<Nest>,
    /// Its run-time constant pool.
    pub resolved: ResolvedPool,
    /// The objects that the class keeps alive.
    pub pinned: Mutex<Vec<PinnedRoot>>,
    /// The id of the thread that is initializing it, or 0.
    pub initializer: AtomicU64,
    /// If initialization has failed, the cause to give each later `NoClassDefFoundError`.
    pub initializer_failure: OnceLock<Meta<Root>>,
    /// The version that calls run, or null until it is redefined.
    pub newest_version: AtomicPtr<Class>,
}

impl Linkage {
    /// Sets the class's state, and publishes to other threads what was written before.
    pub fn set_state(&self, state: ClassState) {
        self.state.store(state as u8, Release);
    }

    /// Records that the definition has succeeded.
    pub fn publish(&self) {
        self.is_published.store(true, Release);
    }

    /// Records that no code assumes any more that the class has no instances.
    pub fn allow_instances(&self) {
        self.may_have_instances.store(true, Release);
    }
}

/// The outcome of determining a nest host (JVMS §5.4.4).
pub struct Nest {
    /// The host, which may be the class itself.
    pub host: ClassRef,
    /// Why the class named by the `NestHost` attribute was rejected, if it was.
    pub fault: Option<Box<str>>,
}

impl From<ClassRef> for Nest {
    fn from(host: ClassRef) -> Self {
        Self { host, fault: None }
    }
}

/// Names a thread for the life of its runtime; never 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadId(pub u64);

impl Class {
    /// The id that the headers of the class's instances hold.
    #[inline]
    pub fn id(&self) -> ClassId {
        self.id
    }

    /// The name in internal form: `java/lang/String`, `[I`, `int`, or `p/C.0x…` for a hidden class.
    #[inline]
    pub fn name(&self) -> JavaStr<'_> {
        JavaStr(&self.name)
    }

    /// The field descriptor of the type (JVMS §4.3.2).
    pub fn descriptor(&self) -> Vec<u8> {
        match self.body {
            Body::File(_) => [b"L", &*self.name, b";"].concat(),
            Body::Array { .. } => self.name.to_vec(),
            Body::Primitive(kind) => vec![kind.letter()],
        }
    }

    /// The package of the class or of its element type, with slashes; empty for the unnamed one.
    pub fn package(&self) -> &[u8] {
        match &self.body {
            Body::File(_) => &self.name[..self.name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)],
            Body::Array { component } => component.package(),
            Body::Primitive(_) => b"java/lang",
        }
    }

    /// The defining loader.
    #[inline]
    pub fn loader(&self) -> LoaderRef {
        self.loader
    }

    /// Where the class file came from, if that is known.
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// The parsed class file; `None` for an array class or a primitive type.
    #[inline]
    pub fn file(&self) -> Option<&ClassFile> {
        if let Body::File(file) = &self.body { Some(file) } else { None }
    }

    /// The digest of the class file, which keys its cache records; `None` if the class is not cached.
    pub fn digest(&self) -> Option<Digest> {
        self.digest
    }

    /// The mutable state of the class.
    ///
    /// # Safety
    /// Only the runtime that has defined the class may use the result, as running code relies on all of it.
    #[inline]
    pub unsafe fn raw_linkage(&self) -> &Linkage {
        &self.linkage
    }

    /// The class file of a class that is known to have one.
    ///
    /// # Panics
    /// If it is an array class or a primitive type.
    #[inline]
    pub fn own_file(&self) -> &ClassFile {
        self.file().expect("only a class with a class file has members and constants")
    }

    /// The `access_flags` of its class file.
    #[inline]
    pub fn flags(&self) -> ClassFlags {
        self.flags
    }

    /// Whether the class is an interface.
    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.contains(ClassFlags::INTERFACE)
    }

    /// Whether `new` may make an instance.
    pub fn is_concrete(&self) -> bool {
        !self.flags.intersects(ClassFlags::INTERFACE | ClassFlags::ABSTRACT)
    }

    /// Whether the class is an array class.
    #[inline]
    pub fn is_array(&self) -> bool {
        self.component().is_some()
    }

    /// The component type of an array class.
    #[inline]
    pub fn component(&self) -> Option<ClassRef> {
        if let Body::Array { component } = self.body { Some(component) } else { None }
    }

    /// The primitive type that the class stands for, or `Reference`.
    #[inline]
    pub fn basic_type(&self) -> BasicType {
        if let Body::Primitive(kind) = self.body { kind } else { BasicType::Reference }
    }

    /// Whether the class is a primitive type or `void`.
    #[inline]
    pub fn is_primitive(&self) -> bool {
        matches!(self.body, Body::Primitive(_))
    }

    /// The base-2 logarithm of the size of an array class's elements.
    #[inline]
    pub fn element_shift(&self) -> Option<u8> {
        Some(layout::size_of_field(self.component()?.basic_type()).ilog2() as u8)
    }

    /// The size of an instance in bytes, header and padding included.
    #[inline]
    pub fn instance_size(&self) -> u32 {
        self.layout.end.next_multiple_of(8)
    }

    /// Whether no loader can find the class by name.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.properties.contains(Properties::HIDDEN)
    }

    /// Whether the class comes from the library's own class files.
    pub fn is_trusted(&self) -> bool {
        self.properties.contains(Properties::TRUSTED)
    }

    /// Whether the VM honours the class's internal annotations, such as `@Contended` and `@Stable`.
    pub fn is_privileged(&self) -> bool {
        self.properties.contains(Properties::PRIVILEGED)
    }

    /// Whether the class is exempt from access control and verification.
    pub fn is_unchecked(&self) -> bool {
        self.properties.contains(Properties::UNCHECKED)
    }

    /// Whether the class's instances have a `finalize` method that does something.
    pub fn is_finalizable(&self) -> bool {
        self.properties.contains(Properties::FINALIZABLE)
    }

    /// Whether the class's definition has succeeded.
    pub fn is_published(&self) -> bool {
        self.linkage.is_published.load(Acquire)
    }

    /// Whether the class can never be unloaded.
    pub fn is_permanent(&self) -> bool {
        self.loader.is_boot() && self.properties.contains(Properties::STRONG) && self.is_published()
    }

    /// The class's state of linking and initialization.
    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::{Failed, Initialized, Initializing, Linked, Loaded};
        [Loaded, Linked, Initializing, Initialized, Failed][usize::from(self.linkage.state.load(Acquire))]
    }

    /// Whether the class has been initialized successfully.
    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.linkage.state.load(Acquire) == ClassState::Initialized as u8
    }

    /// Whether class hierarchy analysis counts the class. It counts a concrete class from just before its
    /// initialization, or its first instance if that comes earlier. It counts no array class.
    #[inline]
    pub fn may_have_instances(&self) -> bool {
        self.linkage.may_have_instances.load(Acquire)
    }

    /// The root that holds the class's mirror: its `Class` object, which also has its static fields.
    #[inline]
    pub fn mirror_root(&self) -> Meta<Root> {
        Meta::new(&self.mirror)
    }

    /// Whether the two are in one run-time package (JVMS §5.3).
    pub fn shares_package(&self, other: &Self) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    /// The classes that must live for as long as this one does, whatever loaders they have.
    pub fn referenced_classes(&self) -> impl Iterator<Item = ClassRef> {
        let others = [
            self.superclass(),
            self.component(),
            self.linkage.array.get().copied(),
            self.linkage.nest.get().map(|nest| nest.host),
        ];
        let versions = [self.original, self.replacement()];
        let earlier = self.members.iter().flat_map(|members| &members.kept);
        others.into_iter().chain(versions).flatten().chain(self.interfaces().iter().chain(earlier).copied())
    }

    pub(crate) fn this(&self) -> ClassRef {
        Meta::new(self)
    }

    /// Whether `thread` is initializing the class, and so may use it already (JVMS §5.5 step 3).
    #[inline]
    pub fn is_being_initialized_by(&self, thread: ThreadId) -> bool {
        self.linkage.initializer.load(Relaxed) == thread.0
    }

    /// The thread that is initializing the class now.
    pub fn initializing_thread(&self) -> Option<ThreadId> {
        match self.linkage.initializer.load(Relaxed) {
            0 => None,
            id => Some(ThreadId(id)),
        }
    }

    /// Whether the class declares a method that is neither abstract nor static.
    pub fn has_instance_code(&self) -> bool {
        self.methods().any(|method| !method.flags().intersects(MethodFlags::ABSTRACT | MethodFlags::STATIC))
    }

    /// Whether the cache may hold its code and constants, which it may not if the program has generated it.
    pub fn is_cacheable(&self) -> bool {
        match self.component() {
            Some(component) => component.is_cacheable(),
            None => self.is_primitive() || self.digest().is_some(),
        }
    }

    /// Why the class named by the `NestHost` attribute was rejected, if the host has been determined and it was.
    pub fn nest_fault(&self) -> Option<&str> {
        self.linkage.nest.get()?.fault.as_deref()
    }

    /// The word for the class in error messages: `class`, `abstract class` or `interface`.
    pub fn kind_word(&self) -> &'static str {
        match (self.is_interface(), self.is_concrete()) {
            (true, _) => "interface",
            (false, false) => "abstract class",
            (false, true) => "class",
        }
    }

    /// The class of arrays of this type, if something has needed it yet.
    #[inline]
    pub fn existing_array_class(&self) -> Option<ClassRef> {
        self.linkage.array.get().copied()
    }
}

/// The name as `Class.getName` gives it.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Dotted(self.name()).fmt(f)
    }
}
