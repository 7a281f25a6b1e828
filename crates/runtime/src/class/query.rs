//! Finding the class of an object, of a mirror or of an id.

use ijen_heap::layout::MIRROR_CLASS;
use ijen_heap::{ClassId, Obj};
use ijen_loader::ModuleId;
use ijen_metadata::MIRROR_CLASS_ID;

use crate::{ClassEntries, ClassEntry, ClassRef, Context, CoreClasses, Meta, MethodId, MethodRef, Runtime};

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
        class.mirror_root().get(self).expect("a class gets its mirror as it is made")
    }

    /// The class that a `Class` object stands for; `None` for any other object.
    #[inline]
    pub fn mirrored(&self, mirror: Obj<'_>) -> Option<ClassRef> {
        // SAFETY: a mirror has that field, and keeps its class in the table.
        (mirror.class_id() == MIRROR_CLASS_ID)
            .then(|| unsafe { self.class_with_id(ClassId(mirror.get_unchecked(MIRROR_CLASS))) })
    }

    /// Whether an object is an instance of a class (JVMS §6.5 instanceof).
    #[inline]
    pub fn is_instance(&self, object: Obj<'_>, class: ClassRef) -> bool {
        // SAFETY: both classes are live.
        unsafe { self.entries.is_subtype(object.class_id(), class.id()) }
    }

    /// The classes that every runtime has.
    #[inline]
    pub fn core(&self) -> Meta<CoreClasses> {
        // SAFETY: they last as long as the runtime.
        unsafe { Meta::from_ref(self.runtime().core.get().expect("the runtime has been bootstrapped")) }
    }

    /// The loaded class with this id.
    pub fn class(&self, id: ClassId) -> Option<ClassRef> {
        self.runtime().classes.get(id)
    }

    /// Every loaded class. The list is stale after a collection.
    pub fn loaded_classes(&self) -> Vec<ClassRef> {
        let mut classes = Vec::new();
        self.runtime().materialize_all();
        self.runtime().classes.for_each(|class| {
            // A cycle may have run the cleaners of a class that it has not yet unloaded.
            if class.is_published() && !self.heap().is_unreachable(class.mirror_root().raw()) {
                classes.push(class);
            }
        });
        classes
    }
}

impl Runtime {
    /// The run-time module of a class (JVMS §5.3.6).
    pub fn module_of(&self, class: ClassRef) -> ModuleId {
        let loader = class.loader().id();
        let named = self.modules.read().of_package(loader, class.package());
        named.unwrap_or_else(|| self.modules.write().unnamed(loader))
    }
}

impl Context {
    /// The method with this id.
    ///
    /// # Safety
    /// Its class has stayed alive since [`crate::Method::id`] gave the id.
    #[inline]
    pub unsafe fn method(&self, id: MethodId) -> MethodRef {
        let (class, index) = id.parts();
        // SAFETY: the caller's promise covers both the class and the index.
        unsafe { self.class_with_id(class).method_at(index).unwrap_unchecked() }
    }

    /// The method that has this id now, if any.
    pub fn find_method(&self, id: MethodId) -> Option<MethodRef> {
        let (class, index) = id.parts();
        self.class(class)?.method_at(index)
    }
}
