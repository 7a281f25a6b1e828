//! Deriving a class from its class file (JVMS §5.3.5).

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use bytes::Bytes;
use ijen_classfile::{ClassFile, ClassFlags, JavaError, JavaStr, MethodFlags, ParseError};
use ijen_heap::ClassId;
use ijen_heap::layout::{MIRROR_CLASS, MIRROR_SIZE, MIRROR_STATIC_REFERENCES};
use ijen_loader::LoaderId;

use super::bootstrap::MIRROR_CLASS_NAME;
use super::layout::Layout;
use super::outline::Outline;
use super::supertypes::Supertypes;
use super::{Body, Class, ClassRef, LoaderRef, MIRROR_CLASS_ID, Method, Traits};
use crate::describe::Dotted;
use crate::notes::Topic;
use crate::resolve::Nest;
use crate::{Event, Exception, Fault, Handle, Incident, Meta, Runtime, Thread, Thrown};

/// The most vtable and itable places that one class may have. Each subclass, however small its file, has as many.
const MAX_TABLE_LENGTH: u64 = 1 << 20;

/// The longest chain of supertypes. Each class copies tables of its supertypes, so a chain's cost is quadratic.
const MAX_HEIGHT: u32 = 2048;

/// Tells hidden classes of one name apart.
pub(super) static NEXT_SUFFIX: AtomicU64 = AtomicU64::new(0x8_0100_0000);

/// A class file, and how to define it.
pub struct Definition<'a> {
    /// The class file.
    pub bytes: Bytes,
    /// The name that the class must have; for a hidden class, the name that it gets.
    pub name: Option<JavaStr<'a>>,
    /// Where the bytes came from.
    pub source: Option<Arc<str>>,
    /// Passed on to [`crate::Library::fill_mirror`].
    pub protection_domain: Option<Handle>,
    /// Whether it is the library's own, and so needs no checking.
    pub trusted: bool,
    /// Whether its annotations may speak to the VM.
    pub privileged: bool,
    /// Makes it a hidden class.
    pub hidden: Option<Hidden>,
}

/// The options of a hidden class.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<ClassRef>,
    /// Whether it stays for as long as its loader does.
    pub strong: bool,
}

impl Definition<'_> {
    /// An ordinary, untrusted class with whatever name its file gives it.
    pub fn new(bytes: Bytes) -> Self {
        Self {
            bytes,
            name: None,
            source: None,
            protection_domain: None,
            trusted: false,
            privileged: false,
            hidden: None,
        }
    }
}

/// A class whose supertypes a thread is loading.
#[derive(PartialEq, Eq)]
pub(crate) struct PendingDefinition(LoaderId, Vec<u8>);

impl Thread {
    /// Defines a class. It leaves a handle to the mirror, so that the class lives to the end of the scope.
    pub fn define_class(&mut self, loader: LoaderRef, definition: Definition<'_>) -> Result<ClassRef, Thrown> {
        self.define_or_adopt(loader, definition, false)
    }

    /// With `adopt`, a class that another thread has defined meanwhile is the result, not an error.
    pub(super) fn define_or_adopt(
        &mut self,
        loader: LoaderRef,
        mut definition: Definition<'_>,
        adopt: bool,
    ) -> Result<ClassRef, Thrown> {
        self.check_native_stack()?;
        let runtime = self.runtime();
        let transformation = runtime.library.transform(self, loader, &definition).map(Box::new);
        if let Some(changed) = &transformation {
            (definition.bytes, definition.trusted) = (changed.bytes.clone(), false);
        }
        let fault = Fault::Definition { loader, definition: &definition, transformation: transformation.as_deref() };
        let outline = runtime
            .outline(definition.bytes.clone(), definition.trusted, definition.source.is_some())
            .map_err(|error| self.throw_parse_error(&error, definition.name))
            .map_err(|it| self.blame(it, fault))?;
        let name = self.choose_name(&outline.file, &definition).map_err(|it| self.blame(it, fault))?;
        let (superclass, interfaces) =
            self.load_supertypes(loader, &outline.file, &name).map_err(|it| self.blame(it, fault))?;
        if !loader.is_boot() {
            self.check_class_space(definition.bytes.len())?;
        }
        let is_noted = outline.is_from_note();
        let derived = runtime.derive(loader, outline, name, &definition, superclass, interfaces);
        let mut class = derived.map_err(|message| self.throw(Exception::LinkageError, message))?;
        let is_mirror = loader.is_boot() && class.name() == MIRROR_CLASS_NAME && runtime.core.get().is_none();
        class.id = if is_mirror { MIRROR_CLASS_ID } else { self.reserve_id(&class)? };
        class.transformation = transformation;
        runtime.take_note(class.note_key(Topic::Outline).filter(|_| !is_noted), |out| class.write_outline(out));
        runtime.count_definition();
        let class = self.install(class, definition.protection_domain)?;
        if !definition.trusted {
            let fault = Fault::Definition { loader, definition: &definition, transformation: class.transformation() };
            self.check_supertypes(class).map_err(|it| self.blame(it, fault))?;
        }
        if definition.hidden.is_none() {
            match self.record(loader, class)? {
                Some(existing) if adopt => return Ok(existing),
                Some(existing) => return Err(self.throw_duplicate(loader, existing)),
                None => {}
            }
        }
        class.publish();
        self.emit(Event::Loaded(class));
        if let Some(object) = loader.object(self).filter(|_| class.traits.contains(Traits::STRONG)) {
            runtime.library.add_class(self, self.root(object), class)?;
        }
        Ok(class)
    }

    pub(super) fn throw_parse_error(&mut self, error: &ParseError, name: Option<JavaStr<'_>>) -> Thrown {
        let kind = match error.java_error() {
            JavaError::ClassFormat => Exception::ClassFormatError,
            JavaError::UnsupportedClassVersion => Exception::UnsupportedClassVersionError,
            JavaError::NoClassDefFound => Exception::NoClassDefFoundError,
        };
        self.throw(kind, error.message(name.unwrap_or("<Unknown>".into())))
    }

    fn choose_name(&mut self, file: &ClassFile, definition: &Definition<'_>) -> Result<Box<[u8]>, Thrown> {
        let (own, wanted) = (file.name(), definition.name.unwrap_or(file.name()));
        if definition.hidden.is_some() {
            let suffix = format!(".{:#018x}", NEXT_SUFFIX.fetch_add(0x400, Relaxed));
            return Ok([&*wanted, suffix.as_bytes()].concat().into());
        }
        if own != wanted {
            let (first, second) = if self.runtime().config.release < 21 { (own, wanted) } else { (wanted, own) };
            return Err(self.throw(Exception::NoClassDefFoundError, format_args!("{first} (wrong name: {second})")));
        }
        Ok(own.0.into())
    }

    /// Steps 3 and 4. HotSpot asks for the interfaces first, and loaders can tell.
    fn load_supertypes(
        &mut self,
        loader: LoaderRef,
        file: &ClassFile,
        name: &[u8],
    ) -> Result<(Option<ClassRef>, Box<[ClassRef]>), Thrown> {
        let pending = PendingDefinition(loader.id(), name.to_vec());
        if self.defining.borrow().contains(&pending) {
            return Err(self.throw(Exception::ClassCircularityError, JavaStr(name)));
        }
        self.defining.borrow_mut().push(pending);
        let mut load = |supertype, as_interface| self.load_supertype(loader, JavaStr(name), supertype, as_interface);
        let interfaces: Result<_, _> = file.interface_names().map(|interface| load(interface, true)).collect();
        let loaded = interfaces
            .and_then(|interfaces| Ok((file.super_name().map(|it| load(it, false)).transpose()?, interfaces)));
        self.defining.borrow_mut().pop();
        loaded
    }

    fn load_supertype(
        &mut self,
        loader: LoaderRef,
        class: JavaStr<'_>,
        name: JavaStr<'_>,
        as_interface: bool,
    ) -> Result<ClassRef, Thrown> {
        self.report(Incident::SupertypeNeeded { class, name });
        let supertype = self.load_class(loader, name)?;
        self.root(self.mirror(supertype));
        let class = Dotted(class);
        let fault = match (as_interface, supertype.is_interface()) {
            (true, false) => {
                let place = self.whereabouts(supertype);
                format!("class {class} can not implement {supertype}, because it is not an interface ({place})")
            }
            (false, true) => format!("class {class} has interface {supertype} as super class"),
            (false, false) if supertype.flags.contains(ClassFlags::FINAL) => {
                format!("class {class} cannot inherit from final class {supertype}")
            }
            _ => return Ok(supertype),
        };
        Err(self.throw(Exception::IncompatibleClassChangeError, fault))
    }

    /// Throws unless `size` more bytes fit [`crate::Config::class_space`] and the addresses, if need be after unloading.
    fn check_class_space(&mut self, size: usize) -> Result<(), Thrown> {
        let runtime = self.runtime();
        let is_full = || {
            runtime.config.class_space.is_some_and(|limit| runtime.classes.space() + size > limit)
                || !crate::addresses::can_spare(size)
        };
        if is_full() || runtime.classes.is_sweep_due() {
            self.collect_garbage();
        }
        if is_full() { Err(self.throw(Exception::OutOfMemoryError, "Metaspace")) } else { Ok(()) }
    }

    pub(super) fn reserve_id(&mut self, class: &Class) -> Result<ClassId, Thrown> {
        let runtime = self.runtime();
        let id = runtime.choose_id(class).or_else(|| {
            self.collect_garbage();
            runtime.choose_id(class)
        });
        id.ok_or_else(|| self.throw(Exception::OutOfMemoryError, "Metaspace"))
    }

    /// Puts a class in the table and gives it a mirror, whose handle keeps it alive until it is published.
    pub(super) fn install(&mut self, class: Box<Class>, protection_domain: Option<Handle>) -> Result<ClassRef, Thrown> {
        let runtime = self.runtime();
        class.loader.object(self).map(|object| self.root(object));
        let class = runtime.classes.insert(class);
        if let Some(shape) = class.shape() {
            runtime.heap.define_shape(class.id, shape);
        }
        let allocated = self.allocate(MIRROR_CLASS_ID, class.layout.mirror_size as usize, None).map(|mirror| {
            mirror.set(MIRROR_CLASS, class.id.0);
            mirror.set(MIRROR_SIZE, class.layout.mirror_size);
            mirror.set(MIRROR_STATIC_REFERENCES, class.layout.static_references);
            mirror.raw()
        });
        let mirror = self.root_new(allocated.inspect_err(|_| runtime.classes.remove(class.id))?);
        class.mirror.fill(self, self.obj(mirror));
        if runtime.mirrors_filled.load(Relaxed) {
            runtime.library.fill_mirror(self, class, protection_domain)?;
        }
        Ok(class)
    }
}

impl Runtime {
    /// Builds a class that has no id yet. The error is the message of a `LinkageError`.
    pub(super) fn derive(
        &self,
        loader: LoaderRef,
        outline: Outline<'_>,
        name: Box<[u8]>,
        definition: &Definition<'_>,
        superclass: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
    ) -> Result<Box<Class>, String> {
        let boot_name = loader.is_boot().then_some(JavaStr(&name));
        let is_mirror = boot_name.is_some_and(|name| name == MIRROR_CLASS_NAME);
        // Members point to their class, so its place is needed first. They do not read it before it is written.
        let mut place = Box::<Class>::new_uninit();
        let this = Meta::from_non_null(std::ptr::NonNull::from(&mut *place).cast());

        let hidden_fields = boot_name.map_or(&[][..], |name| self.library.hidden_fields(name));
        let inherited = superclass.as_ref().map(|it| &it.layout);
        let (mut layout, fields) =
            Layout::compute(this, &outline, inherited, is_mirror, hidden_fields, self.mirror_base());
        layout.strength = boot_name.and_then(|name| self.library.reference_strength(name)).or(layout.strength);
        let (methods, own_table_length) = number_methods(this, &outline, superclass);
        let supertypes = Supertypes::new(superclass, interfaces, own_table_length);
        if supertypes.height > MAX_HEIGHT {
            return Err(format!("class {} has a chain of more than {MAX_HEIGHT} supertypes", Dotted(JavaStr(&name))));
        }
        if supertypes.table_length > MAX_TABLE_LENGTH {
            return Err(format!(
                "class {} has more than {MAX_TABLE_LENGTH} methods with its supertypes",
                Dotted(JavaStr(&name))
            ));
        }

        let mut traits = Traits::empty();
        traits.set(Traits::HIDDEN, definition.hidden.is_some());
        traits.set(Traits::STRONG, definition.hidden.is_none_or(|hidden| hidden.strong));
        traits.set(Traits::TRUSTED, definition.trusted);
        traits.set(Traits::PRIVILEGED, definition.privileged);
        traits
            .set(Traits::FINALIZABLE, outline.finalizes().unwrap_or(superclass.is_some_and(|it| it.is_finalizable())));
        let inherits_exemption =
            superclass.is_some_and(|it| it.is_unchecked()) && (loader.is_boot() || loader.generates_accessors);
        traits.set(
            Traits::UNCHECKED,
            inherits_exemption || boot_name.is_some_and(|name| self.library.is_unchecked(name)),
        );

        let Outline { file, identity, indexes: [field_index, method_index], .. } = outline;
        let (flags, source) = (file.flags, definition.source.clone());
        let blank = Class::new(name, Body::File(file), loader, supertypes, layout);
        let mut class = Box::write(
            place,
            Class { traits, flags, identity, source, fields, methods, field_index, method_index, ..blank },
        );
        if class.is_concrete() {
            class.table = class.empty_table();
        }
        if let Some(host) = definition.hidden.and_then(|hidden| hidden.nest_host) {
            class.nest = Nest::from(host).into();
        }
        Ok(class)
    }
}

/// Makes the methods, giving a table place of its own to each that a call may have to select for. As the tables only
/// cache selection, no analysis of overriding is needed here.
fn number_methods(class: ClassRef, outline: &Outline<'_>, superclass: Option<ClassRef>) -> (Box<[Method]>, u32) {
    let file = &outline.file;
    let is_interface = file.flags.contains(ClassFlags::INTERFACE);
    let mut length = superclass.filter(|_| !is_interface).map_or(0, |it| it.supertypes.own_table_length);
    // `invokeinterface` checks its receiver on the way to the table, so all that it can name has a place.
    let direct = if is_interface || superclass.is_none() {
        MethodFlags::STATIC
    } else {
        MethodFlags::STATIC | MethodFlags::PRIVATE | MethodFlags::FINAL
    };
    let methods = outline.methods().enumerate().map(|(index, (flags, is_constructor))| {
        let has_place = !flags.intersects(direct) && !file.flags.contains(ClassFlags::FINAL) && !is_constructor;
        length += u32::from(has_place);
        Method::new(class, index, flags, has_place.then(|| length - 1), is_constructor)
    });
    (methods.collect(), length)
}

impl Class {
    /// Its id is set before it goes into the table.
    pub(super) fn new(name: Box<[u8]>, body: Body, loader: LoaderRef, supertypes: Supertypes, layout: Layout) -> Self {
        Self {
            id: ClassId(0),
            name,
            body,
            loader,
            supertypes,
            layout,
            flags: ClassFlags::empty(),
            state: Default::default(),
            traits: Default::default(),
            mirror: Default::default(),
            published: Default::default(),
            identity: None,
            source: Default::default(),
            fields: Default::default(),
            methods: Default::default(),
            field_index: Default::default(),
            method_index: Default::default(),
            table: Default::default(),
            array: Default::default(),
            nest: Default::default(),
            resolved: Default::default(),
            pinned: Default::default(),
            initializer: Default::default(),
            initializer_failure: Default::default(),
            original: None,
            newest_version: Default::default(),
            transformation: None,
        }
    }

    pub(super) fn empty_table(&self) -> Box<[AtomicPtr<u64>]> {
        (0..self.supertypes.table_length).map(|_| AtomicPtr::default()).collect()
    }

    pub(super) fn publish(&self) {
        self.published.store(true, Release);
    }
}
