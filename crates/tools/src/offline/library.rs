//! Stands in for the JDK's `ClassLoader`s, whose Java code does not run here.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_jdk::OpenJdk;
use ijen_loader::{Builtin, BuiltinLoaders, ClassSource, Delegation, FoundClass, LoaderId, SourceError};
use ijen_runtime::{
    BootClass, BootClasses, ClassLoaders, ClassRef, Definition, Exception, Handle, HiddenField, Library, LoaderRef,
    Runtime, Thread, Thrown,
};
use parking_lot::RwLock;

/// The class library of an offline VM, which finds and defines classes without running Java code.
pub struct OfflineLibrary {
    pub builtin: BuiltinLoaders,
    trusts_jdk: bool,
    /// The built-in loaders, indexed by [`Builtin`].
    loaders: OnceLock<[LoaderRef; 3]>,
    /// The children of the application loader.
    children: RwLock<HashMap<LoaderId, Child>>,
}

#[derive(Clone)]
struct Child {
    delegation: Delegation,
    source: Arc<dyn ClassSource>,
}

impl OfflineLibrary {
    pub fn new(builtin: BuiltinLoaders, trusts_jdk: bool) -> Self {
        Self { builtin, trusts_jdk, loaders: OnceLock::new(), children: RwLock::default() }
    }

    /// Loads the core classes, and creates the platform and application loaders.
    pub fn start(&self, t: &mut Thread) -> Result<(), Thrown> {
        t.bootstrap()?;
        // A loader's object is an `Object`, and only a linked class can have instances.
        t.link(t.core().object)?;
        let loaders = [t.runtime().boot_loader(), new_loader(t, "platform")?, new_loader(t, "app")?];
        self.loaders.get_or_init(|| loaders);
        Ok(())
    }

    pub fn loader(&self, which: Builtin) -> LoaderRef {
        self.loaders.get().expect("the library has been started")[which as usize]
    }

    pub fn add_child(
        &self,
        t: &mut Thread,
        name: &str,
        delegation: Delegation,
        source: Arc<dyn ClassSource>,
    ) -> Result<LoaderRef, Thrown> {
        let loader = new_loader(t, name)?;
        self.children.write().insert(loader.id(), Child { delegation, source });
        Ok(loader)
    }

    /// The class file that `loader` means by `name`, and its defining loader.
    pub fn locate(&self, loader: LoaderRef, name: &[u8]) -> Result<Option<(LoaderRef, FoundClass)>, SourceError> {
        let builtin = |which| Ok(self.builtin.find(which, name)?.map(|(it, found)| (self.loader(it), found)));
        let Some(child) = self.children.read().get(&loader.id()).cloned() else {
            return builtin(if loader == self.loader(Builtin::App) { Builtin::App } else { Builtin::Platform });
        };
        let own = || Ok(child.source.find(name)?.filter(|_| !name.starts_with(b"java/")).map(|found| (loader, found)));
        let or = |first: Option<_>, second: &dyn Fn() -> _| if first.is_some() { Ok(first) } else { second() };
        match child.delegation {
            Delegation::ParentFirst => or(builtin(Builtin::App)?, &own),
            Delegation::ChildFirst => or(own()?, &|| {
                let copy =
                    |(definer, found): (_, FoundClass)| (if found.module.is_some() { definer } else { loader }, found);
                Ok(builtin(Builtin::App)?.map(copy))
            }),
        }
    }

    fn trusts(&self, found: &FoundClass) -> bool {
        self.trusts_jdk && found.module.is_some()
    }
}

fn new_loader(t: &mut Thread, name: &str) -> Result<LoaderRef, Thrown> {
    let object = t.allocate_object(t.core().object)?;
    t.pin(t.core().object, Some(t.obj(object)));
    Ok(t.register_loader(t.obj(object), format!("'{name}'"), None, false))
}

/// The parts of the library that an [`OfflineLibrary`] supplies.
struct LibraryHooks(Arc<OfflineLibrary>);

impl OfflineLibrary {
    pub fn as_library(self: &Arc<Self>) -> Library {
        Library {
            loaders: Box::new(LibraryHooks(Arc::clone(self))),
            ..Library::new(Box::new(LibraryHooks(Arc::clone(self))))
        }
    }
}

impl BootClasses for LibraryHooks {
    fn find_boot_class(&self, _: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
        let found = self.0.builtin.find(Builtin::Boot, &name)?;
        Ok(found.map(|(_, found)| BootClass { trusted: self.0.trusts(&found), found }))
    }

    fn hidden_fields(&self, class: JavaStr<'_>) -> &'static [HiddenField] {
        OpenJdk::hidden_fields_of(class)
    }
}

impl ClassLoaders for LibraryHooks {
    fn load_class(&self, t: &mut Thread, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        let located = self.0.locate(loader, &name);
        let located = located.map_err(|error| t.throw(Exception::ClassFormatError, format_args!("{name}: {error}")))?;
        let Some((definer, found)) = located else { return Ok(None) };
        if definer.is_boot() || definer.find_loaded(name).is_some() {
            return t.find_class(definer, name);
        }
        if name.starts_with(b"java/") && definer != self.0.loader(Builtin::Platform) {
            let package = JavaStr(ijen_loader::package_of(&name)).dotted();
            return Err(t.throw(Exception::SecurityException, format_args!("Prohibited package name: {package}")));
        }
        let trusted = self.0.trusts(&found);
        let definition =
            Definition { name: Some(name), source: Some(found.origin), trusted, ..Definition::new(found.bytes) };
        t.define_class(definer, definition).map(Some).or_else(|thrown| match definer.find_loaded(name) {
            // Another thread defined the class first.
            Some(class) => {
                _ = t.take_exception(thrown);
                Ok(Some(class))
            }
            None => Err(thrown),
        })
    }

    fn add_class(&self, t: &mut Thread, _: Handle, class: ClassRef) -> Result<(), Thrown> {
        t.pin(t.core().object, Some(t.mirror(class)));
        Ok(())
    }
}
