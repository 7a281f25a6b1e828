//! References held outside any thread.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use ijen_heap::{Obj, RawRef};
use parking_lot::Mutex;

use crate::{ClassRef, Context, Meta};

/// A place in metadata that refers to an object, and that the collector keeps current.
#[derive(Default)]
#[repr(transparent)]
pub struct Root(AtomicU32);

impl Root {
    /// The reference, which is stale after a collection.
    #[inline]
    pub fn raw(&self) -> RawRef {
        RawRef(self.0.load(Acquire))
    }

    /// The object.
    #[inline]
    pub fn get<'t>(&self, context: &'t Context) -> Option<Obj<'t>> {
        // SAFETY: the collector updates every root that has been set.
        unsafe { context.obj_at(self.raw()) }
    }

    /// Sets a root of a class or a loader, once.
    pub(crate) fn fill(&self, context: &Context, object: Obj<'_>) {
        self.0.store(object.raw().0, Release);
        context.runtime().roots.young.lock().push(Meta::new(self));
    }

    /// Sets a root of a class or a loader to an object of a snapshot, which is old.
    pub(crate) fn restore(&self, object: RawRef) {
        self.0.store(object.0, Release);
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut raw = self.raw();
        visit(&mut raw);
        self.0.store(raw.0, Relaxed);
    }

    /// Follows a collection; false if the object died, which leaves null.
    pub(crate) fn forward(&self, forward: &dyn Fn(RawRef) -> Option<RawRef>) -> bool {
        let old = self.raw();
        let new = if old.is_null() { Some(old) } else { forward(old) };
        self.0.store(new.unwrap_or_default().0, Relaxed);
        new.is_some()
    }
}

struct GlobalCell {
    root: Root,
    weak: bool,
    /// Its place in [`RootRegistry::globals`].
    index: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct RootRegistry {
    /// The roots of classes and loaders that may refer to young objects, so that a minor collection skips the rest.
    pub(crate) young: Mutex<Vec<Meta<Root>>>,
    #[allow(clippy::vec_box, reason = "globals point to the cells")]
    globals: Mutex<Vec<Box<GlobalCell>>>,
}

impl RootRegistry {
    pub(crate) fn for_each_global(&self, weak: bool, mut work: impl FnMut(&Root)) {
        self.globals.lock().iter().filter(|cell| cell.weak == weak).for_each(|cell| work(&cell.root));
    }
}

/// A reference that any thread may use, until [`Global::release`] or the end of the runtime.
pub struct Global(Meta<GlobalCell>);

impl Global {
    /// Keeps an object alive.
    pub fn strong(context: &Context, object: Obj<'_>) -> Self {
        Self::new(context, object, false)
    }

    /// Refers to an object for as long as something else keeps it alive.
    pub fn weak(context: &Context, object: Obj<'_>) -> Self {
        Self::new(context, object, true)
    }

    fn new(context: &Context, object: Obj<'_>, weak: bool) -> Self {
        let runtime = context.runtime();
        let mut globals = runtime.roots.globals.lock();
        let (root, index) = (Root(object.raw().0.into()), globals.len());
        globals.push(Box::new(GlobalCell { root, weak, index: index.into() }));
        Self(Meta::new(&globals[index]))
    }

    /// The object; `None` once a weak one has died.
    #[inline]
    pub fn get<'t>(&self, context: &'t Context) -> Option<Obj<'t>> {
        self.0.root.get(context)
    }

    /// Whether it was made by [`Global::weak`].
    pub fn is_weak(&self) -> bool {
        self.0.weak
    }

    /// Ends the reference.
    pub fn release(self, context: &Context) {
        let runtime = context.runtime();
        let mut globals = runtime.roots.globals.lock();
        let index = self.0.index.load(Relaxed);
        globals.swap_remove(index);
        if let Some(moved) = globals.get(index) {
            moved.index.store(index, Relaxed);
        }
    }

    /// An 8-byte aligned address for native code to hold.
    pub fn into_raw(self) -> NonNull<()> {
        NonNull::from(&*self.0).cast()
    }

    /// # Safety
    /// `raw` came from [`Global::into_raw`], and no copy of it has been released.
    pub unsafe fn from_raw(raw: NonNull<()>) -> Self {
        Self(Meta::from_non_null(raw.cast()))
    }
}

impl Context {
    /// Keeps an object alive for as long as `class` is.
    pub fn pin(&self, class: ClassRef, object: Option<Obj<'_>>) -> Meta<Root> {
        let mut pinned = class.pinned.lock();
        pinned.push(Box::default());
        let root = Meta::new(&*pinned[pinned.len() - 1]);
        if let Some(object) = object {
            root.fill(self, object);
        }
        root
    }

    /// Like [`Context::pin`], but an object that the class keeps already gets no second root.
    pub fn pin_once(&self, class: ClassRef, object: Obj<'_>) -> Meta<Root> {
        let found = class.pinned.lock().iter().find(|root| root.raw() == object.raw()).map(|root| Meta::new(&**root));
        found.unwrap_or_else(|| self.pin(class, Some(object)))
    }
}
