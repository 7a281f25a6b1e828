//! The roots that belong to no thread.

use std::sync::atomic::AtomicUsize;

use ijen_metadata::{Meta, Root};
use parking_lot::Mutex;

pub struct GlobalCell {
    pub root: Root,
    pub weak: bool,
    /// The cell's index in [`RootRegistry::globals`].
    pub index: AtomicUsize,
}

#[derive(Default)]
pub struct RootRegistry {
    /// The roots of classes and loaders that may refer to young objects, so that a minor collection skips the rest.
    pub young: Mutex<Vec<Meta<Root>>>,
    #[allow(clippy::vec_box, reason = "globals point to the cells")]
    pub globals: Mutex<Vec<Box<GlobalCell>>>,
}

impl RootRegistry {
    pub fn for_each_global(&self, weak: bool, mut work: impl FnMut(&Root)) {
        for cell in self.globals.lock().iter().filter(|cell| cell.weak == weak) {
            work(&cell.root);
        }
    }
}
