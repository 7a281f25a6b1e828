//! References held outside any thread.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ijen_heap::Obj;
use ijen_metadata::PinnedRoot;

use crate::{ClassRef, Context, Linked, Meta, Root};
use ijen_tables::GlobalCell;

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
        let root = Root::default();
        let index = globals.len();
        // SAFETY: the collector visits every global.
        unsafe { root.set(object.raw()) };
        globals.push(Box::new(GlobalCell { root, weak, index: index.into() }));
        // SAFETY: the box lasts until `release` consumes this.
        Self(unsafe { Meta::from_ref(&globals[index]) })
    }

    /// The object; `None` once a weak one has died.
    #[inline]
    pub fn get<'t>(&self, context: &'t Context) -> Option<Obj<'t>> {
        self.0.root.get(context).filter(|object| !(self.0.weak && context.heap().is_unreachable(object.raw())))
    }

    /// Whether it was made by [`Global::weak`].
    pub fn is_weak(&self) -> bool {
        self.0.weak
    }

    /// Drops the reference. A global that is not released stays until the runtime ends.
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

    /// The inverse of [`Global::into_raw`].
    ///
    /// # Safety
    /// `raw` came from [`Global::into_raw`], and no copy of it has been released.
    pub unsafe fn from_raw(raw: NonNull<()>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Meta::from_ref(raw.cast().as_ref()) })
    }
}

impl Context {
    /// Sets a root of a class or a loader.
    ///
    /// # Safety
    /// It has not been set before, and its owner is in the runtime's tables.
    pub(crate) unsafe fn fill_root(&self, root: &Root, object: Obj<'_>) {
        // SAFETY: minor collections visit this list, and full ones the roots of all classes and loaders.
        unsafe {
            root.set(object.raw());
            self.runtime().roots.young.lock().push(Meta::from_ref(root));
        }
    }

    /// Keeps an object alive for as long as `class` is.
    pub fn pin(&self, class: ClassRef, object: Option<Obj<'_>>) -> Meta<Root> {
        let mut pinned = class.linkage().pinned.lock();
        pinned.push(PinnedRoot::lasting());
        // SAFETY: the root lasts as long as the class.
        let root = unsafe { Meta::from_ref(&*pinned[pinned.len() - 1]) };
        if let Some(object) = object {
            // SAFETY: the root is new, and lasts as long as the class.
            unsafe { self.fill_root(&root, object) };
        }
        root
    }

    /// Keeps an object alive, and the root current, for as long as `class` is alive and the result is held.
    pub fn pin_while_held(&self, class: ClassRef, object: Obj<'_>) -> Arc<Root> {
        let root = Arc::<Root>::default();
        class.linkage().pinned.lock().push(PinnedRoot::lent(Arc::clone(&root)));
        // SAFETY: the root is new, and is taken off the list of young roots before it is freed.
        unsafe { self.fill_root(&root, object) };
        root
    }
}
