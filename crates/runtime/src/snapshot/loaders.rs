//! The class loaders of a snapshot. They have defined no class, and are asked again for those that they have initiated.

use std::sync::atomic::Ordering::Relaxed;

use ijen_loader::LoaderId;
use serde::{Deserialize, Serialize};

use crate::{Loader, RawRef, Reader, Runtime, Writer};

#[derive(Serialize, Deserialize)]
struct SavedLoaders {
    next_id: u32,
    loaders: Vec<SavedLoader>,
}

#[derive(Serialize, Deserialize)]
struct SavedLoader {
    id: u32,
    name: String,
    parent_name: Option<String>,
    generates_accessors: bool,
    object: RawRef,
}

pub(super) fn save(runtime: &Runtime, out: &mut Writer) {
    let mut loaders = Vec::new();
    for loader in runtime.loaders.lock().values() {
        loaders.push(SavedLoader {
            id: loader.id().0,
            name: loader.to_string(),
            parent_name: loader.parent_name.clone(),
            generates_accessors: loader.generates_accessors,
            object: loader.object_root().raw(),
        });
    }
    out.value(&SavedLoaders { next_id: runtime.next_loader.load(Relaxed), loaders });
}

pub(super) fn restore(runtime: &Runtime, input: &mut Reader<'_>) {
    let SavedLoaders { next_id, loaders } = input.value();
    runtime.next_loader.store(next_id, Relaxed);
    for saved in loaders {
        let mut loader = Loader::new(LoaderId(saved.id), saved.name);
        loader.parent_name = saved.parent_name;
        loader.generates_accessors = saved.generates_accessors;
        // SAFETY: it is the loader's object in the restored heap, which is old, and full collections visit all loaders.
        unsafe { loader.object_root().set(saved.object) };
        runtime.loaders.lock().insert(loader.id(), Box::new(loader));
    }
}
