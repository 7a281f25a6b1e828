//! Loaders, and finding a class by name through one (JVMS §5.3).

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::{BasicType, FieldType, JavaStr};
use ijen_heap::Obj;
use ijen_loader::{LoaderId, Namespace};

use super::circularity::PendingSupertypes;
use super::{ClassRef, Definition};
use crate::{
    Context, Exception, Fault, Incident, Meta, RawRef, Reader, Requester, Root, Runtime, Thread, Thrown, Writer,
};

/// A class loader.
pub type LoaderRef = Meta<Loader>;

/// The VM's record of a class loader. It lives as long as the loader's object.
pub struct Loader {
    id: LoaderId,
    name: String,
    pub(crate) parent_name: Option<String>,
    /// Whether it is the library's own, for classes that the library generates.
    pub(super) generates_accessors: bool,
    pub(crate) object: Root,
    classes: Namespace<ClassRef>,
    pub(super) pending_supertypes: PendingSupertypes,
    /// For the boot loader of a restored runtime, whose dormant classes are not yet in `classes`.
    pub(super) restored: OnceLock<Meta<Runtime>>,
}

impl Loader {
    pub(crate) fn new(id: LoaderId, name: String) -> Self {
        let (object, classes, pending_supertypes, restored) = Default::default();
        Self { id, name, parent_name: None, generates_accessors: false, object, classes, pending_supertypes, restored }
    }

    /// Its id, which is never used again.
    #[inline]
    pub fn id(&self) -> LoaderId {
        self.id
    }

    /// Whether it is the boot loader.
    #[inline]
    pub fn is_boot(&self) -> bool {
        self.id == LoaderId::BOOT
    }

    /// Its `ClassLoader`; `None` for the boot loader.
    pub fn object<'t>(&self, context: &'t Context) -> Option<Obj<'t>> {
        self.object.get(context)
    }

    /// The class of this name that it has defined or initiated.
    pub fn find_loaded(&self, name: JavaStr<'_>) -> Option<ClassRef> {
        self.classes.get(&name).or_else(|| match self.restored.get()?.wake_named(&name) {
            Some((class, is_named)) => is_named.then_some(class),
            // Another thread may have woken all meanwhile.
            None => self.classes.get(&name),
        })
    }

    pub(super) fn adopt(&self, class: ClassRef) {
        _ = self.classes.insert(&class.name(), class);
    }

    /// Shows each class that it has defined or initiated.
    pub fn for_each_class(&self, mut work: impl FnMut(ClassRef)) {
        self.restored.get().inspect(|runtime| runtime.wake_all());
        self.classes.for_each(|_, class| work(class));
    }

    pub(crate) fn retain_classes(&self, keep: impl Fn(ClassRef) -> bool) {
        self.classes.retain(|_, class| keep(class));
    }
}

/// The loader as messages name it: `'app'`, `p.Loader @1b6d3586`.
impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Runtime {
    /// The loaders have defined no class; what they have initiated, they are asked for again.
    pub(crate) fn save_loaders(&self, out: &mut Writer) {
        out.u32(self.next_loader.load(Relaxed));
        out.list(self.loaders.lock().values(), |out, loader| {
            out.u32(loader.id.0);
            out.bytes(loader.name.as_bytes());
            out.optional_text(loader.parent_name.as_deref());
            out.bool(loader.generates_accessors);
            out.u32(loader.object.raw().0);
        });
    }

    pub(crate) fn restore_loaders(&self, input: &mut Reader<'_>) {
        self.next_loader.store(input.u32(), Relaxed);
        input.list(|input| {
            let mut loader = Loader::new(LoaderId(input.u32()), input.text().to_owned());
            (loader.parent_name, loader.generates_accessors) = (input.optional_text().map(str::to_owned), input.bool());
            loader.object.restore(RawRef(input.u32()));
            self.loaders.lock().insert(loader.id, Box::new(loader));
        });
    }
}

impl Context {
    /// Makes the record for a `ClassLoader`; the library does so once for each. Messages about conflicts between
    /// loaders give `parent_name`. See [`crate::Library::is_unchecked`] for `generates_accessors`.
    pub fn register_loader(
        &self,
        object: Obj<'_>,
        name: String,
        parent_name: Option<String>,
        generates_accessors: bool,
    ) -> LoaderRef {
        let runtime = self.runtime();
        let id = LoaderId(runtime.next_loader.fetch_add(1, Relaxed));
        let mut loaders = runtime.loaders.lock();
        let record = Loader { parent_name, generates_accessors, ..Loader::new(id, name) };
        let loader = &**loaders.entry(id).or_insert(Box::new(record));
        loader.object.fill(self, object);
        let loader = Meta::new(loader);
        drop(loaders);
        self.report(Incident::NewLoader(loader));
        loader
    }

    /// The loader with this id, unless it has been collected.
    pub fn loader(&self, id: LoaderId) -> Option<LoaderRef> {
        let runtime = self.runtime();
        if id == LoaderId::BOOT {
            return Some(runtime.boot_loader());
        }
        runtime.loaders.lock().get(&id).map(|loader| Meta::new(&**loader))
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
        Err(self.blame(thrown, Fault::Absent { loader, name }))
    }

    /// Loads a class that `from` names, unless a security manager refuses it to `from`.
    pub fn load_class_for(&mut self, from: ClassRef, name: JavaStr<'_>) -> Result<ClassRef, Thrown> {
        let class = self.load_class(from.loader(), name)?;
        self.runtime().library.check_package_access(self, Requester::Class(from), from.loader(), class)?;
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
        self.scope(|t| if loader.is_boot() { t.find_boot_class(name) } else { t.ask_loader(loader, name) })
    }

    /// JVMS §5.3.3.
    fn find_array_class(&mut self, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
        let element = match &name.0[dimensions..] {
            _ if dimensions > super::array::MAX_DIMENSIONS => None,
            [b'L', element @ .., b';'] if !element.starts_with(b"[") => self.find_class(loader, JavaStr(element))?,
            &[letter] => Some(BasicType::of(letter))
                .filter(|kind| !matches!(kind, BasicType::Reference | BasicType::Void))
                .map(|kind| self.core().primitive(kind)),
            _ => None,
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| self.array_class(class))).transpose()
    }

    /// JVMS §5.3.1.
    fn find_boot_class(&mut self, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        let runtime = self.runtime();
        self.report(Incident::Asked { loader: runtime.boot_loader(), name });
        let found = runtime.library.find_boot_class(&runtime, name);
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

    /// JVMS §5.3.2.
    fn ask_loader(&mut self, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        self.check_circularity(loader, name)?;
        self.report(Incident::Asked { loader, name });
        let answer = self.runtime().library.load_class(self, loader, name);
        let answer = answer.map_err(|thrown| self.blame(thrown, Fault::Absent { loader, name }))?;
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
        let Err(violation) = constraints.record(&class.name(), loader.id, class) else {
            return Ok(loader.classes.insert(&class.name(), class).err());
        };
        drop(constraints);
        let (kind, other) = (class.kind_word(), violation.existing);
        let (other_kind, other_loader, place) = (other.kind_word(), other.loader, self.lineage(other));
        let thrown = self.throw(
            Exception::LinkageError,
            format_args!(
                "loader constraint violation: loader {loader} wants to load {kind} {class}. A different {other_kind} \
                 with the same name was previously loaded by {other_loader}. ({place})"
            ),
        );
        Err(self.blame(thrown, Fault::Bound { loader, class, existing: other }))
    }

    pub(super) fn throw_duplicate(&mut self, loader: LoaderRef, existing: ClassRef) -> Thrown {
        let (kind, place) = (existing.kind_word(), self.lineage(existing));
        let message = format!("loader {loader} attempted duplicate {kind} definition for {existing}. ({place})");
        self.throw(Exception::LinkageError, message)
    }
}

impl super::Class {
    /// How messages introduce the class.
    pub(crate) fn kind_word(&self) -> &'static str {
        match (self.is_interface(), self.is_concrete()) {
            (true, _) => "interface",
            (false, false) => "abstract class",
            (false, true) => "class",
        }
    }
}
