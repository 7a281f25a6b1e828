//! Classes, and their way from bytes to initialization (JVMS §5.3 to §5.5).

mod array;
mod bootstrap;
mod circularity;
mod contended;
mod define;
mod derive;
mod dormant;
mod entry;
mod field;
mod initialize;
mod layout;
mod link;
mod loader;
mod member;
mod merged_pool;
mod method;
mod outline;
mod redefine;
mod supertypes;
mod table;
mod transcript;
mod verify;

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock};

use ijen_classfile::{BasicType, ClassFile, ClassFlags, JavaStr};
use ijen_heap::layout::MIRROR_CLASS;
use ijen_heap::{ClassId, Obj};
use ijen_loader::ModuleId;
use parking_lot::Mutex;

pub use bootstrap::CoreClasses;
pub use contended::Contention;
pub use define::{Definition, Hidden};
pub(crate) use dormant::Dormant;
pub use entry::{ClassEntries, ClassEntry};
pub use field::{Field, FieldRef};
pub use loader::{Loader, LoaderRef};
pub use method::{Method, MethodId, MethodRef};
pub use redefine::Transformation;
pub use table::BOOLEAN_ARRAY_ID;
pub(crate) use table::{ClassTable, MIRROR_CLASS_ID};

use crate::describe::Dotted;
use crate::notes::Identity;
use crate::resolve::{Nest, ResolvedPool};
use crate::{Context, Meta, OnceBox, Root, Runtime};

/// A loaded class.
pub type ClassRef = Meta<Class>;

/// How far a class has come (JVMS §5.5).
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
    struct Traits: u8 {
        const HIDDEN = 1;
        /// From the library's own class files.
        const TRUSTED = 2;
        /// Exempt from access control and verification.
        const UNCHECKED = 4;
        const FINALIZABLE = 8;
        /// Stays for as long as its loader does.
        const STRONG = 16;
        /// Its annotations may speak to the VM.
        const PRIVILEGED = 32;
    }
}

#[allow(clippy::large_enum_variant, reason = "nearly all classes are the large one")]
enum Body {
    File(ClassFile),
    Array { component: ClassRef },
    Primitive(BasicType),
}

/// A class, interface, array class or primitive type, as defined by one loader.
pub struct Class {
    id: ClassId,
    state: AtomicU8,
    traits: Traits,
    flags: ClassFlags,
    mirror: Root,
    /// Whether its loader has recorded it; a definition can fail, or lose a race, after the class was built.
    published: AtomicBool,
    name: Box<[u8]>,
    body: Body,
    identity: Option<Identity>,
    loader: LoaderRef,
    source: Option<Arc<str>>,
    supertypes: supertypes::Supertypes,
    layout: layout::Layout,
    fields: Box<[Field]>,
    methods: Box<[Method]>,
    field_index: member::MemberIndex,
    method_index: member::MemberIndex,
    /// The vtable, then an itable for each superinterface; see [`ClassEntry::table`].
    table: Box<[AtomicPtr<u64>]>,
    array: OnceLock<ClassRef>,
    pub(crate) nest: OnceLock<Nest>,
    pub(crate) resolved: ResolvedPool,
    #[allow(clippy::vec_box, reason = "instructions point to the roots")]
    pub(crate) pinned: Mutex<Vec<Box<Root>>>,
    /// The id of the thread that is initializing it, or 0.
    initializer: AtomicU64,
    initializer_failure: OnceLock<Meta<Root>>,
    /// These four serve agents; see [`redefine`].
    original: Option<ClassRef>,
    newest_version: AtomicPtr<Class>,
    transformation: Option<Box<Transformation>>,
    merged_pool: OnceBox<Mutex<merged_pool::MergedPool>>,
}

impl Class {
    /// The number in its instances' headers.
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

    /// Where its bytes came from, if that is known.
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// Its class file; `None` for an array class or a primitive type.
    #[inline]
    pub fn file(&self) -> Option<&ClassFile> {
        if let Body::File(file) = &self.body { Some(file) } else { None }
    }

    pub(crate) fn identity(&self) -> Option<Identity> {
        self.identity
    }

    #[inline]
    pub(crate) fn own_file(&self) -> &ClassFile {
        self.file().expect("only a class with a class file has members and constants")
    }

    /// The `access_flags` of its class file.
    #[inline]
    pub fn flags(&self) -> ClassFlags {
        self.flags
    }

    /// Whether it is an interface.
    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.contains(ClassFlags::INTERFACE)
    }

    /// Whether `new` may make an instance.
    pub fn is_concrete(&self) -> bool {
        !self.flags.intersects(ClassFlags::INTERFACE | ClassFlags::ABSTRACT)
    }

    /// Whether it is an array class.
    #[inline]
    pub fn is_array(&self) -> bool {
        self.component().is_some()
    }

    /// The component type of an array class.
    #[inline]
    pub fn component(&self) -> Option<ClassRef> {
        if let Body::Array { component } = self.body { Some(component) } else { None }
    }

    /// Which primitive type it is, or `Reference`.
    #[inline]
    pub fn basic_type(&self) -> BasicType {
        if let Body::Primitive(kind) = self.body { kind } else { BasicType::Reference }
    }

    /// Whether it is a primitive type or `void`.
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

    /// Whether no loader can find it by name.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.traits.contains(Traits::HIDDEN)
    }

    /// Whether it comes from the library's own class files.
    pub fn is_trusted(&self) -> bool {
        self.traits.contains(Traits::TRUSTED)
    }

    /// Whether its annotations may speak to the VM.
    pub fn is_privileged(&self) -> bool {
        self.traits.contains(Traits::PRIVILEGED)
    }

    /// Whether it is exempt from access control and verification; see [`crate::Library::is_unchecked`].
    pub fn is_unchecked(&self) -> bool {
        self.traits.contains(Traits::UNCHECKED)
    }

    /// Whether its instances have a `finalize` method that does something.
    pub fn is_finalizable(&self) -> bool {
        self.traits.contains(Traits::FINALIZABLE)
    }

    fn publish(&self) {
        self.published.store(true, Release);
    }

    pub(crate) fn is_published(&self) -> bool {
        self.published.load(Acquire)
    }

    /// Whether it can never be unloaded.
    pub fn is_permanent(&self) -> bool {
        self.loader.is_boot() && self.traits.contains(Traits::STRONG) && self.is_published()
    }

    /// How far it has come.
    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::{Failed, Initialized, Initializing, Linked, Loaded};
        [Loaded, Linked, Initializing, Initialized, Failed][usize::from(self.state.load(Acquire))]
    }

    fn set_state(&self, state: ClassState) {
        self.state.store(state as u8, Release);
    }

    /// Whether its initialization has ended well.
    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Acquire) == ClassState::Initialized as u8
    }

    /// Where its `Class` object is, which also holds its static fields.
    #[inline]
    pub fn mirror_root(&self) -> Meta<Root> {
        Meta::new(&self.mirror)
    }

    /// Whether the two are in one run-time package (JVMS §5.3).
    pub fn shares_package(&self, other: &Self) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    /// The classes that must live for as long as this one does, whatever loaders they have.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = ClassRef> {
        let others =
            [self.superclass(), self.component(), self.array.get().copied(), self.nest.get().map(|nest| nest.host)];
        let versions = [self.original, self.replacement()];
        others.into_iter().chain(versions).flatten().chain(self.interfaces().iter().copied())
    }

    fn this(&self) -> ClassRef {
        Meta::new(self)
    }
}

/// The name as `Class.getName` gives it.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Dotted(self.name()).fmt(f)
    }
}

impl Context {
    /// The class of an object.
    #[inline]
    pub fn class_of(&self, object: Obj<'_>) -> ClassRef {
        self.entry_of(object).class()
    }

    /// The table entry of an object's class.
    #[inline]
    pub fn entry_of(&self, object: Obj<'_>) -> &ClassEntry {
        // SAFETY: a live object keeps its class in the table.
        unsafe { self.entries.get(object.class_id()) }
    }

    /// The entries of all classes.
    #[inline]
    pub fn entries(&self) -> &ClassEntries {
        &self.entries
    }

    /// The `Class` object of a class.
    #[inline]
    pub fn mirror(&self, class: ClassRef) -> Obj<'_> {
        class.mirror.get(self).expect("a class gets its mirror as it is made")
    }

    /// The class that a `Class` object stands for; `None` for any other object.
    #[inline]
    pub fn mirrored(&self, mirror: Obj<'_>) -> Option<ClassRef> {
        // SAFETY: a live mirror keeps its class in the table.
        (mirror.class_id() == MIRROR_CLASS_ID).then(|| unsafe { self.class_with_id(ClassId(mirror.get(MIRROR_CLASS))) })
    }

    /// Whether an object is an instance of a class (JVMS §6.5 instanceof).
    #[inline]
    pub fn is_instance(&self, object: Obj<'_>, class: ClassRef) -> bool {
        // SAFETY: both classes are live.
        unsafe { self.entries.is_subtype(object.class_id(), class.id) }
    }

    /// The classes that every runtime has.
    #[inline]
    pub fn core(&self) -> Meta<CoreClasses> {
        Meta::new(self.runtime().core.get().expect("the runtime has been bootstrapped"))
    }

    /// The loaded class with this id.
    pub fn class(&self, id: ClassId) -> Option<ClassRef> {
        self.runtime().classes.get(id)
    }

    /// Every loaded class. The list is stale after a collection.
    pub fn loaded_classes(&self) -> Vec<ClassRef> {
        let mut classes = Vec::new();
        self.runtime().wake_all();
        self.runtime().classes.for_each(|class| classes.extend(class.is_published().then_some(class)));
        classes
    }
}

impl Runtime {
    /// The run-time module of a class (JVMS §5.3.6).
    pub fn module_of(&self, class: ClassRef) -> ModuleId {
        let loader = class.loader.id();
        let named = self.modules.read().of_package(loader, class.package());
        named.unwrap_or_else(|| self.modules.write().unnamed(loader))
    }
}
