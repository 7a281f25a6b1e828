//! Defining a class from its class file (JVMS §5.3.5).

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use ijen_classfile::{ClassFile, ClassFlags, JavaError, JavaStr, ParseError};
use ijen_heap::ClassId;
use ijen_heap::layout::{MIRROR_CLASS, MIRROR_SIZE, MIRROR_STATIC_REFERENCES};

use super::bootstrap::MIRROR_CLASS_NAME;
use super::{Class, ClassRef, LoaderRef, MIRROR_CLASS_ID, Traits};
use crate::describe::Dotted;
use crate::notes::Topic;
use crate::{Event, Exception, Fault, Handle, Incident, Requester, Thread, Thrown};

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
        if let Some(name) = definition.name {
            self.check_name_length(name)?;
        }
        let runtime = self.runtime();
        let transformation = runtime.library.transform(self, loader, &definition).map(Box::new);
        if let Some(changed) = &transformation {
            (definition.bytes, definition.trusted) = (changed.bytes.clone(), false);
        }
        let fault = Fault::Definition { loader, definition: &definition, transformation: transformation.as_deref() };
        let outline = runtime
            .outline(&definition)
            .map_err(|error| self.throw_parse_error(&error, definition.name))
            .map_err(|it| self.blame(it, fault))?;
        let name = self.choose_name(&outline.file, &definition).map_err(|it| self.blame(it, fault))?;
        let requester = Requester::Subclass { protection_domain: definition.protection_domain };
        let (superclass, interfaces) =
            self.load_supertypes(loader, requester, &outline.file, &name).map_err(|it| self.blame(it, fault))?;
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

    /// Throws `NoClassDefFoundError` for a name that no class file has room for (JVMS §4.4.7).
    pub fn check_name_length(&mut self, name: JavaStr<'_>) -> Result<(), Thrown> {
        const SHOWN: usize = 128;
        if name.len() <= usize::from(u16::MAX) {
            return Ok(());
        }
        let start = JavaStr(&name.0[..SHOWN]);
        let end = JavaStr(&name.0[name.len() - SHOWN..]);
        let omitted = name.len() - 2 * SHOWN;
        let message =
            format!("Class name exceeds maximum length of 65535: {start} ... ({omitted} characters omitted) ... {end}");
        Err(self.throw(Exception::NoClassDefFoundError, message))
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
        requester: Requester,
        file: &ClassFile,
        name: &[u8],
    ) -> Result<(Option<ClassRef>, Box<[ClassRef]>), Thrown> {
        let mut load =
            |supertype, as_interface| self.load_supertype(loader, requester, JavaStr(name), supertype, as_interface);
        let interfaces = file.interface_names().map(|interface| load(interface, true)).collect::<Result<_, _>>()?;
        Ok((file.super_name().map(|superclass| load(superclass, false)).transpose()?, interfaces))
    }

    fn load_supertype(
        &mut self,
        loader: LoaderRef,
        requester: Requester,
        class: JavaStr<'_>,
        name: JavaStr<'_>,
        as_interface: bool,
    ) -> Result<ClassRef, Thrown> {
        self.report(Incident::SupertypeNeeded { class, name });
        let supertype = self.load_supertype_of(loader, class, name)?;
        self.root(self.mirror(supertype));
        self.runtime().library.check_package_access(self, requester, loader, supertype)?;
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
    pub(super) fn check_class_space(&mut self, size: usize) -> Result<(), Thrown> {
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
