//! Finding a class by name through a loader (JVMS §5.3).

use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{BasicType, FieldType, JavaStr};
use ijen_heap::Obj;
use ijen_loader::LoaderId;

use super::array::MAX_DIMENSIONS;
use crate::{
    ClassRef, Context, Definition, Event, Exception, Fault, Loader, LoaderRef, Meta, Requester, Thread, Thrown,
};

impl Context {
    /// Makes the record for a `ClassLoader`; the library does so once for each. Messages about conflicts between
    /// loaders give `parent_name`. See [`crate::BootClasses::is_unchecked`] for `generates_accessors`.
    ///
    /// # Panics
    /// In a standalone runtime. It has no `ClassLoader` to keep other loaders from defining `java.lang` classes.
    pub fn register_loader(
        &self,
        object: Obj<'_>,
        name: String,
        parent_name: Option<String>,
        generates_accessors: bool,
    ) -> LoaderRef {
        let runtime = self.runtime();
        assert!(!runtime.is_standalone, "a standalone runtime has only the boot loader");
        let id = LoaderId(runtime.next_loader.fetch_add(1, Relaxed));
        let mut loaders = runtime.loaders.lock();
        let mut record = Loader::new(id, name);
        record.parent_name = parent_name;
        record.generates_accessors = generates_accessors;
        let loader = &**loaders.entry(id).or_insert(Box::new(record));
        // SAFETY: the loader is new, and in the table.
        unsafe { self.fill_root(loader.object_root(), object) };
        // SAFETY: the table owns it until its object dies.
        let loader = unsafe { Meta::from_ref(loader) };
        drop(loaders);
        self.emit(Event::NewLoader(loader));
        loader
    }

    /// The loader with this id, unless it has been collected.
    pub fn loader(&self, id: LoaderId) -> Option<LoaderRef> {
        let runtime = self.runtime();
        if id == LoaderId::BOOT {
            return Some(runtime.boot_loader());
        }
        // SAFETY: the table owns it until its object dies.
        runtime.loaders.lock().get(&id).map(|loader| unsafe { Meta::from_ref(&**loader) })
    }
}

impl Thread {
    /// Loads a class of the boot loader, or throws `NoClassDefFoundError`.
    pub fn load_boot_class(&mut self, name: &str) -> Result<ClassRef, Thrown> {
        self.load_class(self.runtime().boot_loader(), name.into())
    }

    /// Loads a class or array class as resolution does: absence is a `NoClassDefFoundError` (JVMS §5.3).
    pub fn load_class(&mut self, loader: LoaderRef, name: JavaStr<'_>) -> Result<ClassRef, Thrown> {
        let cause = match self.find_class(loader, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => Some(self.catch_kind(thrown, Exception::ClassNotFoundException)?),
        };
        let thrown = self.throw_caused(Exception::NoClassDefFoundError, Some(&name.to_string()), cause);
        Err(self.blame(thrown, Fault::MissingClass { loader, name }))
    }

    /// Loads a class that `from` names, unless a security manager refuses it to `from`.
    pub fn load_class_for(&mut self, from: ClassRef, name: JavaStr<'_>) -> Result<ClassRef, Thrown> {
        let class = self.load_class(from.loader(), name)?;
        self.runtime().library.loaders.check_package_access(self, Requester::Class(from), from.loader(), class)?;
        Ok(class)
    }

    /// Loads the class that a field descriptor of `from` names; `None` is `void`.
    pub fn load_type(&mut self, from: ClassRef, descriptor: Option<FieldType<'_>>) -> Result<ClassRef, Thrown> {
        let Some(descriptor) = descriptor else { return Ok(self.core().primitive(BasicType::Void)) };
        match descriptor.class_name() {
            Some(name) => self.load_class_for(from, name),
            None => Ok(self.core().primitive(descriptor.basic_type())),
        }
    }

    /// Loads a class or array class. Absence is `None`, or whatever the loader's `loadClass` throws.
    pub fn find_class(&mut self, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        if let Some(class) = loader.find_loaded(name) {
            return Ok(Some(class));
        }
        if name.starts_with(b"[") {
            return self.find_array_class(loader, name);
        }
        let _timer = ijen_loader::LoadTimer::start();
        self.scope(
            |t| if loader.is_boot() { t.find_boot_class(name) } else { t.load_through_user_loader(loader, name) },
        )
    }

    /// Loads an array class (JVMS §5.3.3).
    fn find_array_class(&mut self, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
        let element = match &name.0[dimensions..] {
            _ if dimensions > MAX_DIMENSIONS => None,
            [b'L', element @ .., b';'] if !element.starts_with(b"[") => self.find_class(loader, JavaStr(element))?,
            &[letter] => Some(BasicType::of(letter))
                .filter(|kind| !matches!(kind, BasicType::Reference | BasicType::Void))
                .map(|kind| self.core().primitive(kind)),
            _ => None,
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| self.array_class(class))).transpose()
    }

    /// Loads a class with the boot loader (JVMS §5.3.1).
    fn find_boot_class(&mut self, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        let runtime = self.runtime();
        self.emit(Event::Asked { loader: runtime.boot_loader(), name });
        let found = runtime.library.boot.find_boot_class(&runtime, name);
        let found =
            found.map_err(|error| self.throw(Exception::NoClassDefFoundError, format_args!("{name}: {error}")))?;
        let Some(boot) = found else { return Ok(None) };
        let definition = Definition {
            name: Some(name),
            source: Some(boot.found.origin),
            trusted: boot.trusted,
            privileged: true,
            ..Definition::new(boot.found.bytes)
        };
        self.define_or_adopt(runtime.boot_loader(), definition, true).map(Some)
    }

    /// Loads a class by calling a user-defined loader (JVMS §5.3.2).
    fn load_through_user_loader(&mut self, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        self.check_circularity(loader, name)?;
        self.emit(Event::Asked { loader, name });
        let answer = self.runtime().library.loaders.load_class(self, loader, name);
        let answer = answer.map_err(|thrown| self.blame(thrown, Fault::LoaderThrew { loader, name }))?;
        let Some(class) = answer.filter(|class| class.name() == name && !class.is_hidden() && !class.is_primitive())
        else {
            return Ok(None);
        };
        match self.record(loader, class)? {
            Some(other) if other != class => Err(self.throw_duplicate(loader, other)),
            _ => Ok(Some(class)),
        }
    }

    /// Records that a loader has defined or initiated a class, unless it has one of that name, which is the result.
    pub(super) fn record(&mut self, loader: LoaderRef, class: ClassRef) -> Result<Option<ClassRef>, Thrown> {
        let runtime = self.runtime();
        let mut constraints = runtime.constraints.lock();
        if let Some(existing) = loader.find_loaded(class.name()) {
            return Ok(Some(existing));
        }
        let Err(violation) = constraints.record(&class.name(), loader.id(), class) else {
            runtime.heap.reach_class(class.id());
            // SAFETY: the constraints have just allowed it.
            return Ok(unsafe { loader.record(class) }.err());
        };
        drop(constraints);
        let kind = class.kind_word();
        let other = violation.existing;
        let other_kind = other.kind_word();
        let other_loader = other.loader();
        let location = self.lineage(other);
        let thrown = self.throw(
            Exception::LinkageError,
            format_args!(
                "loader constraint violation: loader {loader} wants to load {kind} {class}. A different {other_kind} \
                 with the same name was previously loaded by {other_loader}. ({location})"
            ),
        );
        Err(self.blame(thrown, Fault::Bound { loader, class, existing: other }))
    }

    pub(super) fn throw_duplicate(&mut self, loader: LoaderRef, existing: ClassRef) -> Thrown {
        let kind = existing.kind_word();
        let location = self.lineage(existing);
        let message = format!("loader {loader} attempted duplicate {kind} definition for {existing}. ({location})");
        self.throw(Exception::LinkageError, message)
    }
}
