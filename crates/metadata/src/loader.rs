//! Class loaders, and the classes that each has by name (JVMS §5.3).

use std::fmt;
use std::sync::OnceLock;

use ijen_classfile::JavaStr;
use ijen_heap::Obj;
use ijen_loader::{LoaderId, Namespace};
use parking_lot::Mutex;

use crate::{ClassRef, Meta, Mutator, Root, ThreadId};

/// A class loader.
pub type LoaderRef = Meta<Loader>;

/// The VM's record of a class loader. It lives as long as the loader's object.
pub struct Loader {
    id: LoaderId,
    name: String,
    /// The name of the parent loader, for the messages of loader constraint violations.
    pub parent_name: Option<String>,
    /// Whether the class library uses this loader for the reflection accessors that it generates.
    pub generates_accessors: bool,
    /// The supertypes that its unfinished definitions are waiting for.
    pub pending_supertypes: Mutex<Vec<PendingSupertype>>,
    object: Root,
    classes: Namespace<ClassRef>,
    archive: OnceLock<Box<dyn ClassArchive>>,
}

/// A thread is loading `supertype` in order to define `class`.
#[allow(missing_docs, reason = "the type explains its fields")]
pub struct PendingSupertype {
    pub thread: ThreadId,
    pub class: Box<[u8]>,
    pub supertype: Box<[u8]>,
}

/// Classes of a snapshot that a loader has, but that are built only when something asks for them.
pub trait ClassArchive: Send + Sync {
    /// Builds the archived class of this name, if there is one, and gives it to [`Loader::record`].
    fn materialize(&self, name: JavaStr<'_>);

    /// Builds every class that is still archived, and gives each to [`Loader::record`].
    fn materialize_all(&self);
}

impl Loader {
    /// A loader with no classes, which messages call `name`.
    pub fn new(id: LoaderId, name: String) -> Self {
        Self {
            id,
            name,
            parent_name: None,
            generates_accessors: false,
            pending_supertypes: Mutex::default(),
            object: Root::default(),
            classes: Namespace::default(),
            archive: OnceLock::new(),
        }
    }

    /// The loader's id, which is never used again.
    #[inline]
    pub fn id(&self) -> LoaderId {
        self.id
    }

    /// Whether this is the boot loader.
    #[inline]
    pub fn is_boot(&self) -> bool {
        self.id == LoaderId::BOOT
    }

    /// The loader's `ClassLoader` object; `None` for the boot loader.
    pub fn object<'t>(&self, mutator: &'t impl Mutator) -> Option<Obj<'t>> {
        self.object.get(mutator)
    }

    /// The root that holds its `ClassLoader`.
    pub fn object_root(&self) -> &Root {
        &self.object
    }

    /// The class of this name for which this is the defining or an initiating loader.
    pub fn find_loaded(&self, name: JavaStr<'_>) -> Option<ClassRef> {
        self.classes.get(&name).or_else(|| {
            self.archive.get()?.materialize(name);
            self.classes.get(&name)
        })
    }

    /// Calls `work` with each class for which this is the defining or an initiating loader.
    pub fn for_each_class(&self, mut work: impl FnMut(ClassRef)) {
        if let Some(archive) = self.archive.get() {
            archive.materialize_all();
        }
        self.classes.for_each(|_, class| work(class));
    }

    /// Records that it has defined or initiated a class. The error is the class that it has under that name already.
    ///
    /// # Safety
    /// The loading constraints allow it (JVMS §5.3.4), since type safety rests on them.
    pub unsafe fn record(&self, class: ClassRef) -> Result<(), ClassRef> {
        self.classes.insert(&class.name(), class)
    }

    /// Removes the classes for which `keep` returns false.
    ///
    /// # Safety
    /// The removed classes are being unloaded.
    pub unsafe fn retain_classes(&self, keep: impl Fn(ClassRef) -> bool) {
        self.classes.retain(|_, class| keep(class));
    }

    /// Attaches the archived classes of a snapshot. Only the first call has an effect.
    ///
    /// # Safety
    /// The archive does nothing but build classes, and does not panic. It is called during collections and while the
    /// runtime holds locks.
    pub unsafe fn set_archive(&self, archive: Box<dyn ClassArchive>) {
        _ = self.archive.set(archive);
    }
}

/// The loader as messages name it: `'app'`, `p.Loader @1b6d3586`.
impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
