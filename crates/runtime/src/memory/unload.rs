//! Freeing the classes and loaders that a full collection has not reached (JLS §12.7).

use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashSet;
use ijen_heap::RawRef;
use ijen_loader::LoaderId;

use crate::{ClassRef, Event, Runtime};

impl Runtime {
    /// Updates the roots of the others.
    pub(super) fn sweep_classes(&self, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let mut dead = HashSet::new();
        self.classes.for_each(|class| {
            if class.mirror_root().forward(forward) {
                class.pinned.lock().iter().for_each(|root| _ = root.forward(forward));
            } else {
                dead.insert(class.id());
            }
        });
        let mut loaders = self.loaders.lock();
        let dead_loaders: Vec<_> = loaders.extract_if(|_, loader| !loader.object.forward(forward)).collect();
        if dead.is_empty() && dead_loaders.is_empty() {
            return;
        }
        self.epoch.fetch_add(1, Relaxed);
        let lives = |class: ClassRef| !dead.contains(&class.id());
        loaders.values().for_each(|loader| loader.retain_classes(lives));
        self.constraints.lock().retain(|id| id == LoaderId::BOOT || loaders.contains_key(&id), lives);
        self.classes.for_each(|class| {
            if lives(class) {
                class.methods().for_each(|method| self.engine.forget_classes(method, &|id| dead.contains(&id)));
            } else if class.is_published() {
                self.emit(Event::Unloaded(class));
                self.witness().inspect(|witness| witness.unloaded(class));
            }
        });
        dead.iter().for_each(|&id| self.classes.remove(id));
        dead_loaders.iter().for_each(|(id, _)| self.modules.write().remove_loader(*id));
    }
}
