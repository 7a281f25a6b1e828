//! Defining a class from its class file (JVMS §5.3.5).

use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{ClassFile, ClassFlags, JavaError, JavaStr, ParseError};
use ijen_heap::ClassId;
use ijen_heap::layout::{MIRROR_CLASS, MIRROR_SIZE, MIRROR_STATIC_REFERENCES};
use ijen_metadata::cache::RecordKind;
use ijen_metadata::{Derivation, Dotted, LimitError, MIRROR_CLASS_ID, MIRROR_CLASS_NAME, ParsedClass};

use crate::{
    Cause, Class, ClassRef, Definition, Event, Exception, Fault, Handle, Linked, LoaderRef, Requester, Runtime, Thread,
    Thrown,
};

impl Thread {
    /// Defines a class. It leaves a handle to the mirror, so that the class lives to the end of the scope.
    pub fn define_class(&mut self, loader: LoaderRef, mut definition: Definition<'_>) -> Result<ClassRef, Thrown> {
        definition.trusted &= !self.runtime().is_standalone;
        self.define_or_adopt(loader, definition, false)
    }

    /// Defines a class. If the loader has meanwhile got one of that name, that is the result with `adopt`, and
    /// otherwise an error.
    pub(super) fn define_or_adopt(
        &mut self,
        loader: LoaderRef,
        mut definition: Definition<'_>,
        adopt: bool,
    ) -> Result<ClassRef, Thrown> {
        let _timer = ijen_loader::LoadTimer::start();
        self.check_native_stack()?;
        if let Some(name) = definition.name {
            self.check_name_length(name)?;
        }
        let runtime = self.runtime();
        let transformation = runtime.library.transformer.transform(self, loader, &definition).map(Box::new);
        if let Some(changed) = &transformation {
            definition.bytes = changed.bytes.clone();
            definition.trusted = false;
        }
        let fault = Fault::Definition { loader, definition: &definition, transformation: transformation.as_deref() };
        let parsed = runtime
            .parse_class(&definition)
            .map_err(|error| self.throw_parse_error(&error, definition.name))
            .map_err(|it| self.blame(it, fault))?;
        let name = self.choose_name(parsed.file(), &definition).map_err(|it| self.blame(it, fault))?;
        let requester = Requester::Subclass { protection_domain: definition.protection_domain };
        let (superclass, interfaces) =
            self.load_supertypes(loader, requester, parsed.file(), &name).map_err(|it| self.blame(it, fault))?;
        if !loader.is_boot() {
            self.check_class_space(definition.bytes.len())?;
        }
        let parsed = match runtime.library.transformer.add_members(parsed.file(), superclass) {
            Some(bytes) => {
                definition.bytes = bytes;
                runtime.parse_class(&definition).map_err(|error| self.throw_parse_error(&error, definition.name))?
            }
            None => parsed,
        };
        let has_cached_index = parsed.is_from_index();
        let derived = runtime.derive(loader, parsed, name, &definition, superclass, interfaces);
        let mut class = derived.map_err(|message| self.throw(Exception::LinkageError, message))?;
        let is_mirror = loader.is_boot() && class.name() == MIRROR_CLASS_NAME && runtime.core.get().is_none();
        class.set_id(if is_mirror { MIRROR_CLASS_ID } else { self.reserve_id(&class)? });
        class.set_transformation(transformation);
        if !has_cached_index {
            runtime.add_record(RecordKind::ClassIndex.key_of(&class), |out| class.write_index(out));
        }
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
        class.linkage().publish();
        self.emit(Event::Loaded(class));
        if definition.hidden.is_none_or(|hidden| hidden.strong)
            && let Some(object) = loader.object(self)
        {
            runtime.library.loaders.add_class(self, self.root(object), class)?;
        }
        self.announce(crate::Notice::Loaded(class));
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
        let own = file.name();
        let wanted = definition.name.unwrap_or(file.name());
        if definition.hidden.is_some() {
            let suffix = format!(".{:#018x}", self.runtime().next_hidden_suffix.fetch_add(0x400, Relaxed));
            return Ok([&*wanted, suffix.as_bytes()].concat().into());
        }
        if own != wanted {
            let (first, second) = if self.runtime().config.release < 21 { (own, wanted) } else { (wanted, own) };
            let thrown = self.throw(Exception::NoClassDefFoundError, format_args!("{first} (wrong name: {second})"));
            return Err(self.blame(thrown, Fault::WrongName));
        }
        Ok(own.0.into())
    }

    /// Loads the direct supertypes (JVMS §5.3.5 steps 3 and 4). HotSpot asks for the interfaces first, and loaders can
    /// tell.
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
        self.emit(Event::SupertypeNeeded { class, name });
        let supertype = self.load_supertype_of(loader, class, name)?;
        self.root(self.mirror(supertype));
        self.runtime().library.loaders.check_package_access(self, requester, loader, supertype)?;
        let class = Dotted(class);
        let fault = match (as_interface, supertype.is_interface()) {
            (true, false) => {
                let location = self.whereabouts(supertype);
                format!("class {class} can not implement {supertype}, because it is not an interface ({location})")
            }
            (false, true) => format!("class {class} has interface {supertype} as super class"),
            (false, false) if supertype.flags().contains(ClassFlags::FINAL) => {
                format!("class {class} cannot inherit from final class {supertype}")
            }
            _ => return Ok(supertype),
        };
        let thrown = self.throw(Exception::IncompatibleClassChangeError, fault);
        Err(self.blame(thrown, Fault::Supertype(supertype)))
    }

    /// Throws unless `size` more bytes fit [`crate::Config::class_space`] and the addresses, if need be after unloading.
    pub(super) fn check_class_space(&mut self, size: usize) -> Result<(), Thrown> {
        let runtime = self.runtime();
        let is_full = || {
            runtime.config.class_space.is_some_and(|limit| runtime.classes.space() + size > limit)
                || !crate::addresses::can_spare(size)
        };
        if is_full() {
            self.collect_garbage_for(Cause::ClassSpace);
        } else if runtime.classes.is_sweep_due() {
            self.request_unloading();
        }
        if is_full() { Err(self.throw(Exception::OutOfMemoryError, "Metaspace")) } else { Ok(()) }
    }

    pub(super) fn reserve_id(&mut self, class: &Class) -> Result<ClassId, Thrown> {
        let runtime = self.runtime();
        let id = runtime.choose_id(class).or_else(|| {
            self.collect_garbage_for(Cause::ClassSpace);
            runtime.choose_id(class)
        });
        id.ok_or_else(|| self.throw(Exception::OutOfMemoryError, "Metaspace"))
    }

    /// Puts a class in the table and gives it a mirror, whose handle keeps it alive until it is published.
    pub(super) fn install(&mut self, class: Box<Class>, protection_domain: Option<Handle>) -> Result<ClassRef, Thrown> {
        let runtime = self.runtime();
        if let Some(loader_object) = class.loader().object(self) {
            self.root(loader_object);
        }
        // SAFETY: its id has been reserved for it, and the class that had that before has no objects.
        let class = unsafe { runtime.register_class(class) };
        let allocated = self.allocate(MIRROR_CLASS_ID, class.mirror_size() as usize, None).map(|mirror| {
            // SAFETY: the mirror is new, and these words describe the memory that it has.
            unsafe {
                mirror.set(MIRROR_CLASS, class.id().0);
                mirror.set(MIRROR_SIZE, class.mirror_size());
                mirror.set(MIRROR_STATIC_REFERENCES, class.static_references());
            }
            mirror.raw()
        });
        // SAFETY: the class table gives out no class that lacks a mirror, so nothing refers to this one.
        let mirror = self.root_new(allocated.inspect_err(|_| unsafe { runtime.classes.remove(class.id()) })?);
        // SAFETY: the class is in the table, and had no mirror.
        unsafe { self.fill_root(&class.mirror_root(), self.obj(mirror)) };
        runtime.heap.reach_class(class.id());
        if runtime.mirrors_filled.load(Relaxed) {
            runtime.library.loaders.fill_mirror(self, class, protection_domain)?;
        }
        Ok(class)
    }
}

impl Runtime {
    /// Builds a class that has no id yet, for [`Runtime::register_class`].
    pub(crate) fn derive(
        &self,
        loader: LoaderRef,
        parsed: ParsedClass<'_>,
        name: Box<[u8]>,
        definition: &Definition<'_>,
        superclass: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
    ) -> Result<Box<Class>, LimitError> {
        let boot_name = loader.is_boot().then_some(JavaStr(&name));
        let boot = &self.library.boot;
        let derivation = Derivation {
            hidden_fields: boot_name.map_or(&[], |name| boot.hidden_fields(name)),
            strength: boot_name.and_then(|name| boot.reference_strength(name)),
            is_unchecked: boot_name.is_some_and(|name| boot.is_unchecked(name)),
            name,
            loader,
            superclass,
            interfaces,
            source: definition.source.clone(),
            hidden: definition.hidden,
            is_trusted: definition.trusted,
            is_privileged: definition.privileged,
            mirror_base: self.mirror_base(),
        };
        // SAFETY: no pointer to it leaves the runtime before the class table has it.
        unsafe { Class::derive(parsed, derivation) }
    }

    /// Puts a class in the class table, and describes its objects to the heap.
    ///
    /// # Safety
    /// Its id has been reserved for it, and no object with that id is in use.
    pub(crate) unsafe fn register_class(&self, class: Box<Class>) -> ClassRef {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(shape) = class.shape() {
                self.heap.define_shape(class.id(), shape);
            }
            self.classes.insert(class)
        }
    }
}
