//! Freeing the classes and loaders that marking has not reached (JLS §12.7).

use hashbrown::HashSet;
use ijen_heap::{Collected, RawRef};
use ijen_loader::LoaderId;

use crate::{Assumption, ClassRef, Linked, Runtime};

impl Runtime {
    /// Frees the unreachable classes and loaders after marking, and updates the roots of the others.
    pub(super) fn sweep_classes(&self, collected: Collected, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let mut dead = HashSet::new();
        self.classes.for_each(|class| {
            // SAFETY: the world is stopped, and this is the collector's function.
            if !unsafe { class.mirror_root().forward(forward) } {
                dead.insert(class.id());
                self.roots.retired.lock().append(&mut class.linkage().pinned.lock());
            } else if collected == Collected::All {
                for root in class.linkage().pinned.lock().iter() {
                    // SAFETY: as for the mirror.
                    unsafe { root.forward(forward) };
                }
            }
        });
        let mut loaders = self.loaders.lock();
        // SAFETY: the world is stopped, and this is the collector's function.
        let dead_loaders: Vec<_> =
            loaders.extract_if(|_, loader| !unsafe { loader.object_root().forward(forward) }).collect();
        if dead.is_empty() && dead_loaders.is_empty() {
            return;
        }
        let stale = self.hierarchy.lock().as_mut().map(|hierarchy| hierarchy.remove(&dead)).unwrap_or_default();
        let broken = dead.iter().copied().map(Assumption::StaysLoaded).chain(stale).collect();
        // SAFETY: the world is stopped, and the dead classes are freed only below.
        unsafe { self.break_assumptions(&broken) };
        let lives = |class: ClassRef| !dead.contains(&class.id());
        for loader in loaders.values() {
            // SAFETY: the other classes are being unloaded.
            unsafe { loader.retain_classes(lives) };
        }
        self.constraints.lock().retain(|id| id == LoaderId::BOOT || loaders.contains_key(&id), lives);
        self.classes.for_each(|class| {
            if !lives(class) && class.is_published() {
                for listener in self.listeners() {
                    listener.on_unload(class);
                }
            }
        });
        for &id in &dead {
            // SAFETY: the collection has not reached those classes, and no code refers to them any more.
            unsafe { self.classes.remove(id) };
        }
        for (id, _) in &dead_loaders {
            self.modules.write().remove_loader(*id);
        }
    }
}
