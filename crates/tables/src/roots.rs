//! The roots that belong to no thread.

use std::sync::atomic::AtomicUsize;

use hashbrown::HashSet;
use ijen_loader::LoaderId;
use ijen_metadata::{Meta, PinnedRoot, Root};
use parking_lot::Mutex;

pub struct GlobalCell {
    pub root: Root,
    pub weak: bool,
    /// The cell's index in [`RootRegistry::globals`].
    pub index: AtomicUsize,
}

#[derive(Default)]
pub struct RootRegistry {
    /// The roots of classes and loaders that are new or refer to young objects, so that a minor collection skips the rest.
    pub young: Mutex<Vec<Meta<Root>>>,
    /// The roots that no class has any more. They may still be in `young`.
    pub retired: Mutex<Vec<PinnedRoot>>,
    /// The loaders whose classes the present marking has reached.
    pub marked_loaders: Mutex<HashSet<LoaderId>>,
    #[allow(clippy::vec_box, reason = "globals point to the cells")]
    pub globals: Mutex<Vec<Box<GlobalCell>>>,
}

impl RootRegistry {
    pub fn free_retired(&self) {
        let retired = std::mem::take(&mut *self.retired.lock());
        let young = &mut *self.young.lock();
        if !retired.is_empty() && !young.is_empty() {
            let addresses: HashSet<*const Root> = retired.iter().map(|root| &raw const **root).collect();
            young.retain(|root| !addresses.contains(&&raw const **root));
        }
    }

    pub fn for_each_global(&self, weak: bool, mut work: impl FnMut(&Root)) {
        for cell in self.globals.lock().iter().filter(|cell| cell.weak == weak) {
            work(&cell.root);
        }
    }
}
