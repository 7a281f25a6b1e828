//! Building a class from its class file and its supertypes, which runs no Java code and makes no object.

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;

use bytes::Bytes;
use ijen_classfile::{BasicType, ClassFlags, JavaStr, MethodFlags};
use ijen_heap::{ClassId, Strength};

use crate::class::{Body, Properties};
use crate::layout::Layout;
use crate::supertypes::Supertypes;
use crate::{
    Class, ClassRef, ClassState, Dotted, HiddenField, LoaderRef, Meta, Method, Nest, ParsedClass, Transformation,
};

/// The most vtable and itable slots that one class may have. Each subclass, however small its file, has as many.
const MAX_TABLE_LENGTH: u64 = 1 << 20;

/// The longest chain of supertypes. Each class copies tables of its supertypes, so a chain's cost is quadratic.
const MAX_HEIGHT: u32 = 2048;

/// The largest instance in bytes, which the padding of contended fields can reach. It keeps offsets from overflowing.
const MAX_INSTANCE_SIZE: u32 = 1 << 30;

/// The name of the class of mirrors.
pub const MIRROR_CLASS_NAME: &str = "java/lang/Class";

/// All that deriving a class needs beside its class file.
pub struct Derivation<'a> {
    /// The class's name, which for a hidden class differs from the one in the class file.
    pub name: Box<[u8]>,
    /// Its defining loader.
    pub loader: LoaderRef,
    /// Its direct superclass.
    pub superclass: Option<ClassRef>,
    /// Its direct superinterfaces.
    pub interfaces: Box<[ClassRef]>,
    /// Where the bytes came from.
    pub source: Option<Arc<str>>,
    /// Makes it a hidden class.
    pub hidden: Option<Hidden>,
    /// See [`Class::is_trusted`].
    pub is_trusted: bool,
    /// See [`Class::is_privileged`].
    pub is_privileged: bool,
    /// See [`Class::is_unchecked`]. A class that the library generates also inherits this.
    pub is_unchecked: bool,
    /// The fields that the VM adds.
    pub hidden_fields: &'a [HiddenField],
    /// How its instances hold their `referent`, if it is one of the classes of `java.lang.ref` that decide that.
    pub strength: Option<Strength>,
    /// The offset of the first static field in a mirror.
    pub mirror_base: u32,
}

/// The options of a hidden class.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<ClassRef>,
    /// Whether it stays for as long as its loader does.
    pub strong: bool,
}

/// A limit of this VM that a class exceeds. The runtime reports it as a `LinkageError`.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum LimitError {
    #[error("class {0} has instances of more than 1 GiB")]
    InstanceSize(String),
    #[error("class {0} has a chain of more than {MAX_HEIGHT} supertypes")]
    Height(String),
    #[error("class {0} has more than {MAX_TABLE_LENGTH} methods with its supertypes")]
    TableLength(String),
}

/// These build a class that has no id yet.
impl Class {
    /// Builds a class from its class file (JVMS §5.3.5).
    ///
    /// # Safety
    /// The class is not moved out of its box, and is freed only under the rule of [`Meta`]. If a runtime is to use it,
    /// `parsed` and `from` describe its class file truly.
    pub unsafe fn derive(parsed: ParsedClass<'_>, from: Derivation<'_>) -> Result<Box<Self>, LimitError> {
        let Derivation { name, loader, superclass, hidden, source, .. } = from;
        let is_mirror = loader.is_boot() && *name == *MIRROR_CLASS_NAME.as_bytes();
        // Members point to their class, so its address is needed first. They do not read it before it is written.
        let mut memory = Box::<Self>::new_uninit();
        let this = Meta::from_non_null(std::ptr::NonNull::from(&mut *memory).cast());

        let inherited = superclass.as_ref().map(|it| &*it.layout);
        let (mut layout, fields) =
            Layout::compute(this, &parsed, inherited, is_mirror, from.hidden_fields, from.mirror_base);
        layout.strength = from.strength.or(layout.strength);
        let (methods, own_table_length) = build_methods(this, &parsed, superclass);
        let supertypes = Supertypes::new(superclass, from.interfaces, own_table_length);
        let dotted_name = || Dotted(JavaStr(&name)).to_string();
        if layout.end > MAX_INSTANCE_SIZE {
            return Err(LimitError::InstanceSize(dotted_name()));
        }
        if supertypes.height > MAX_HEIGHT {
            return Err(LimitError::Height(dotted_name()));
        }
        if supertypes.table_length > MAX_TABLE_LENGTH {
            return Err(LimitError::TableLength(dotted_name()));
        }

        let mut properties = Properties::empty();
        properties.set(Properties::HIDDEN, hidden.is_some());
        properties.set(Properties::STRONG, hidden.is_none_or(|hidden| hidden.strong));
        properties.set(Properties::TRUSTED, from.is_trusted);
        properties.set(Properties::PRIVILEGED, from.is_privileged);
        properties.set(
            Properties::FINALIZABLE,
            parsed.finalizes().unwrap_or(superclass.is_some_and(|it| it.is_finalizable())),
        );
        let inherits_exemption =
            superclass.is_some_and(|it| it.is_unchecked()) && (loader.is_boot() || loader.generates_accessors);
        properties.set(Properties::UNCHECKED, inherits_exemption || from.is_unchecked);

        let ParsedClass { file, digest, indexes: [field_index, method_index], .. } = parsed;
        let flags = file.flags;
        let blank = Self::new(name, Body::File(file), loader, supertypes, layout);
        let mut class = Box::write(
            memory,
            Self { properties, flags, digest, source, fields, methods, field_index, method_index, ..blank },
        );
        if class.is_concrete() {
            class.linkage.table = class.empty_table().into();
        }
        if let Some(host) = hidden.and_then(|hidden| hidden.nest_host) {
            class.linkage.nest = Nest::from(host).into();
        }
        Ok(class)
    }

    /// Builds the class of arrays of `component` (JVMS §5.3.3).
    ///
    /// # Safety
    /// As for [`Class::derive`].
    pub unsafe fn new_array(
        component: ClassRef,
        object: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
        mirror_base: u32,
    ) -> Box<Self> {
        let supertypes = Supertypes::new(object, interfaces, object.map_or(0, |it| it.supertypes.own_table_length));
        let body = Body::Array { component };
        let mut array = Self::synthesize(component.array_name(), body, component.loader, supertypes, mirror_base);
        array.flags |= component.flags & ClassFlags::PUBLIC;
        array.linkage.table = array.empty_table().into();
        array
    }

    /// Builds the class of a primitive type or of `void`.
    ///
    /// # Safety
    /// As for [`Class::derive`].
    pub unsafe fn new_primitive(kind: BasicType, boot_loader: LoaderRef, mirror_base: u32) -> Box<Self> {
        let supertypes = Supertypes::new(None, Box::default(), 0);
        let mut class =
            Self::synthesize(kind.keyword().into(), Body::Primitive(kind), boot_loader, supertypes, mirror_base);
        class.flags |= ClassFlags::PUBLIC;
        class.properties |= Properties::STRONG;
        class
    }

    /// The name of the class of arrays of this type.
    pub fn array_name(&self) -> Vec<u8> {
        [b"[", &*self.descriptor()].concat()
    }

    /// Sets the class's id, before it goes into the class table.
    pub fn set_id(&mut self, id: ClassId) {
        self.id = id;
    }

    /// Records how agents have changed its class file.
    pub fn set_transformation(&mut self, transformation: Option<Box<Transformation>>) {
        self.transformation = transformation;
    }

    /// Its state, properties and flags in one word, for [`Class::restore`].
    pub fn status_word(&self) -> u32 {
        u32::from(self.flags.bits()) << 16 | u32::from(self.properties.bits()) << 8 | self.state() as u32
    }

    /// Whether the class with this [`Class::status_word`] is privileged, which its layout depends on.
    pub fn is_privileged_in(status_word: u32) -> bool {
        Properties::from_bits_retain((status_word >> 8) as u8).contains(Properties::PRIVILEGED)
    }

    /// Whether the class with this [`Class::status_word`] [may have instances](Class::may_have_instances) once restored.
    pub fn may_have_instances_in(status_word: u32) -> bool {
        let flags = ClassFlags::from_bits_retain((status_word >> 16) as u16);
        status_word as u8 == ClassState::Initialized as u8
            && !flags.intersects(ClassFlags::INTERFACE | ClassFlags::ABSTRACT)
    }

    /// Restores the status and the resolved constants that the class had when a snapshot was made.
    pub fn restore(&mut self, status_word: u32, resolutions: Bytes) {
        self.flags = ClassFlags::from_bits_retain((status_word >> 16) as u16);
        self.properties = Properties::from_bits_retain((status_word >> 8) as u8);
        self.linkage.state = (status_word as u8).into();
        self.linkage.may_have_instances = Self::may_have_instances_in(status_word).into();
        self.linkage.resolved.archived = resolutions;
        self.linkage.publish();
    }

    fn synthesize(name: Vec<u8>, body: Body, loader: LoaderRef, supertypes: Supertypes, mirror_base: u32) -> Box<Self> {
        let mut class = Box::new(Self::new(name.into(), body, loader, supertypes, Layout::empty(mirror_base)));
        class.flags = ClassFlags::FINAL | ClassFlags::ABSTRACT;
        class.linkage.set_state(ClassState::Initialized);
        class
    }

    pub(crate) fn new(name: Box<[u8]>, body: Body, loader: LoaderRef, supertypes: Supertypes, layout: Layout) -> Self {
        Self {
            id: ClassId(0),
            name,
            body,
            loader,
            supertypes: supertypes.into(),
            layout: layout.into(),
            flags: ClassFlags::empty(),
            properties: Default::default(),
            mirror: Default::default(),
            digest: None,
            source: None,
            fields: Default::default(),
            methods: Default::default(),
            field_index: Default::default(),
            method_index: Default::default(),
            original: None,
            members: None,
            transformation: None,
            merged_pool: Default::default(),
            linkage: Default::default(),
        }
    }

    pub(crate) fn empty_table(&self) -> Box<[AtomicPtr<u64>]> {
        (0..self.supertypes.table_length).map(|_| AtomicPtr::default()).collect()
    }
}

/// Builds the methods, and returns them with the length of the vtable or itable. Each method that a call may have to
/// select for gets a new slot. The tables only cache selection, so no analysis of overriding is needed here.
fn build_methods(class: ClassRef, parsed: &ParsedClass<'_>, superclass: Option<ClassRef>) -> (Box<[Method]>, u32) {
    let file = &parsed.file;
    let is_interface = file.flags.contains(ClassFlags::INTERFACE);
    let mut length = superclass.filter(|_| !is_interface).map_or(0, |it| it.supertypes.own_table_length);
    let methods = parsed.methods().enumerate().map(|(index, (flags, is_constructor))| {
        let has_slot = needs_slot(file.flags, superclass.is_none(), flags) && !is_constructor;
        length += u32::from(has_slot);
        Method::new(class, index, flags, has_slot.then(|| length - 1), is_constructor)
    });
    (methods.collect(), length)
}

/// Whether a call of a method with these flags may have to select. `is_root` says that its class is `Object`.
pub(crate) fn needs_slot(class: ClassFlags, is_root: bool, method: MethodFlags) -> bool {
    // `invokeinterface` checks its receiver on the way to the table, so all that it can name has a slot.
    let direct = if is_root || class.contains(ClassFlags::INTERFACE) {
        MethodFlags::STATIC
    } else {
        MethodFlags::STATIC | MethodFlags::PRIVATE | MethodFlags::FINAL
    };
    !method.intersects(direct) && !class.contains(ClassFlags::FINAL)
}
