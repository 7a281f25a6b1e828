//! Methods.

use std::any::Any;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};

use ijen_classfile::{BasicType, ClassFile, Code, JavaStr, MethodDescriptor, MethodFlags, MethodInfo};
use ijen_heap::ClassId;

use crate::{ClassRef, Meta, OnceBox, Signature};

/// A method of a loaded class.
pub type MethodRef = Meta<Method>;

/// Identifies a method without an address, so that an object can hold it. It does not keep the class alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodId(pub u64);

impl MethodId {
    /// The low bits, which hold the method's index.
    pub const INDEX_BITS: u32 = u16::BITS;

    /// The id of the class's version, and the method's index in that.
    #[inline]
    pub fn parts(self) -> (ClassId, usize) {
        (ClassId((self.0 >> Self::INDEX_BITS) as u32), usize::from(self.0 as u16))
    }
}

/// A method of a loaded class, with the code that runs it.
pub struct Method {
    /// The entry point of the method's code; null until the engine has made it.
    entry: AtomicPtr<u64>,
    /// The engine's translation of the bytecode, which is freed with the method.
    code: OnceBox<Box<dyn Any + Send + Sync>>,
    /// The address of the function behind a JNI method, or 0.
    foreign_function: AtomicUsize,
    native: AtomicPtr<()>,
    /// The type of the result, then those of the parameters.
    types: OnceBox<Box<[BasicType]>>,
    class: ClassRef,
    version: ClassRef,
    /// One more than the slot.
    table_slot: Option<NonZeroU32>,
    index: u16,
    /// Its index in the class file of `version`.
    position: u16,
    flags: MethodFlags,
    marks: AtomicU8,
    is_retired: AtomicBool,
    is_constructor: bool,
}

impl Method {
    /// The byte offset of [`Method::entry`], for machine code.
    pub const ENTRY: usize = std::mem::offset_of!(Self, entry);

    pub(crate) fn new(
        class: ClassRef,
        index: usize,
        flags: MethodFlags,
        table_slot: Option<u32>,
        is_constructor: bool,
    ) -> Self {
        Self {
            entry: AtomicPtr::default(),
            code: OnceBox::default(),
            foreign_function: AtomicUsize::new(0),
            native: AtomicPtr::default(),
            types: OnceBox::default(),
            class,
            version: class,
            table_slot: table_slot.and_then(|slot| NonZeroU32::new(slot + 1)),
            index: index as u16,
            position: index as u16,
            flags,
            marks: AtomicU8::new(0),
            is_retired: AtomicBool::new(false),
            is_constructor,
        }
    }

    /// The same method, with the body that another version of its class has.
    pub(crate) fn in_version(&self, version: ClassRef, position: u16) -> Self {
        Self {
            version,
            position,
            ..Self::new(self.class, self.index.into(), self.flags, self.table_slot(), self.is_constructor)
        }
    }

    /// The version of its class whose class file and constant pool its body uses. Until an agent redefines the class,
    /// that is the class itself.
    #[inline]
    pub fn version(&self) -> ClassRef {
        self.version
    }

    /// The class that declares the method.
    #[inline]
    pub fn class(&self) -> ClassRef {
        self.class
    }

    /// The method's index in the `methods` table of the class file. Those that redefinitions have added count on.
    pub fn index(&self) -> u16 {
        self.index
    }

    /// The method's id.
    #[inline]
    pub fn id(&self) -> MethodId {
        MethodId(u64::from(self.version.id.0) << MethodId::INDEX_BITS | u64::from(self.position))
    }

    /// The class file that has its body.
    #[inline]
    pub fn class_file(&self) -> &ClassFile {
        self.version.own_file()
    }

    /// The method's `method_info` structure.
    pub fn info(&self) -> &MethodInfo {
        &self.version.own_file().methods[usize::from(self.position)]
    }

    /// The method's name.
    pub fn name(&self) -> JavaStr<'_> {
        self.version.own_file().pool.utf8(self.info().name)
    }

    /// The method's descriptor (JVMS §4.3.3).
    pub fn descriptor(&self) -> JavaStr<'_> {
        self.version.own_file().pool.utf8(self.info().descriptor)
    }

    /// The method's descriptor, parsed.
    pub fn signature(&self) -> MethodDescriptor<'_> {
        MethodDescriptor::parse(self.descriptor()).expect("format checking has read the descriptor")
    }

    /// The types of its arguments, the receiver first.
    pub fn argument_types(&self) -> impl Iterator<Item = BasicType> {
        let receiver = (!self.is_static()).then_some(BasicType::Reference);
        receiver.into_iter().chain(self.signature().parameters().map(|parameter| parameter.basic_type()))
    }

    /// The types of the parameters, without the receiver, and of the result. They are cached after the first call.
    #[inline(always)]
    pub fn basic_types(&self) -> (&[BasicType], BasicType) {
        let types = self.types.get_or_init(|| {
            let signature = self.signature();
            [signature.result_type()].into_iter().chain(signature.parameters().map(|it| it.basic_type())).collect()
        });
        (&types[1..], types[0])
    }

    /// The type of the method's result.
    pub fn result_type(&self) -> BasicType {
        self.signature().result_type()
    }

    /// The method's access flags.
    #[inline]
    pub fn flags(&self) -> MethodFlags {
        self.flags
    }

    /// Whether the method is static.
    #[inline]
    pub fn is_static(&self) -> bool {
        self.flags.contains(MethodFlags::STATIC)
    }

    /// Whether the method is private.
    pub fn is_private(&self) -> bool {
        self.flags.contains(MethodFlags::PRIVATE)
    }

    /// Whether the method is abstract.
    pub fn is_abstract(&self) -> bool {
        self.flags.contains(MethodFlags::ABSTRACT)
    }

    /// Whether the method is native.
    #[inline]
    pub fn is_native(&self) -> bool {
        self.flags.contains(MethodFlags::NATIVE)
    }

    /// Whether the method is an instance initialization method (JVMS §2.9.1).
    pub fn is_constructor(&self) -> bool {
        self.is_constructor
    }

    /// The method's `Code` attribute; `None` if it is abstract or native.
    pub fn bytecode(&self) -> Option<Code<'_>> {
        self.version.own_file().code(self.info())
    }

    /// The method's slot in the vtable or, for an interface's method, in that interface's itable; `None` if no call of
    /// it needs a table.
    #[inline]
    pub fn table_slot(&self) -> Option<u32> {
        self.table_slot.map(|slot| slot.get() - 1)
    }

    /// Seven bits that the class library computes once for the method, such as from its annotations. `derive` runs only
    /// if they are not known yet. Memory safety must not rest on them, since any caller may be the first.
    #[inline]
    pub fn marks(&self, derive: impl FnOnce() -> u8) -> u8 {
        const KNOWN: u8 = 0x80;
        let mut marks = self.marks.load(Relaxed);
        if marks == 0 {
            marks = derive() | KNOWN;
            self.marks.store(marks, Relaxed);
        }
        marks & !KNOWN
    }

    /// The entry point of the method's code; null until the engine has made it.
    #[inline]
    pub fn entry(&self) -> *mut u64 {
        self.entry.load(Acquire)
    }

    /// Sets the entry point that calls of the method jump to.
    ///
    /// # Safety
    /// `entry` is null, or an entry point of the engine's to code that does what the method does.
    #[inline]
    pub unsafe fn set_entry(&self, entry: *mut u64) {
        self.entry.store(entry, Release);
    }

    /// The engine's translation of the bytecode, if there is one and it is a `T`.
    #[inline]
    pub fn code<T: Any>(&self) -> Option<&T> {
        self.code.get()?.downcast_ref()
    }

    /// Stores the engine's translation of the bytecode, unless there is one already.
    ///
    /// # Safety
    /// The engine has made `code` from this method.
    pub unsafe fn init_code(&self, code: Box<dyn Any + Send + Sync>) {
        self.code.get_or_init(|| code);
    }

    /// The runtime's function for a native method, or null if it is not bound (JVMS §5.6).
    #[inline]
    pub fn native(&self) -> *mut () {
        self.native.load(Acquire)
    }

    /// Binds or unbinds a native method.
    ///
    /// # Safety
    /// `body` is null, or a native function of the runtime that fits the method's descriptor.
    pub unsafe fn set_native(&self, body: *mut ()) {
        self.native.store(body, Release);
    }

    /// The address of the C function behind a JNI method, or 0.
    #[inline]
    pub fn foreign_function(&self) -> usize {
        self.foreign_function.load(Acquire)
    }

    /// Sets the C function behind a JNI method.
    ///
    /// # Safety
    /// `address` is that of a JNI function that fits the method's descriptor.
    pub unsafe fn set_foreign_function(&self, address: usize) {
        self.foreign_function.store(address, Release);
    }

    /// Whether the engine has ever had code for it.
    pub fn has_run(&self) -> bool {
        self.code.get().is_some() || self.is_retired.load(Relaxed)
    }

    /// Frees the engine's translation of the bytecode.
    ///
    /// # Safety
    /// Nothing is running that code or refers to it.
    pub unsafe fn retire(&self) {
        self.is_retired.store(true, Relaxed);
        self.entry.store(std::ptr::null_mut(), Release);
        // SAFETY: the caller's promise.
        unsafe { self.code.clear() };
    }
}

/// The method as `void p.C.m(int)`.
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Signature { class: Some(self.class.name()), name: self.name(), descriptor: self.descriptor() }.fmt(f)
    }
}
