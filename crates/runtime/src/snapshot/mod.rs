//! Saving a runtime that has loaded only boot classes, and starting another from it.
//!
//! The heap holds ids and no addresses, so it is saved as it is. Whatever is a cache is left out, and fills again: linked
//! code, dispatch tables, resolved constants and bound natives.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use ijen_heap::{Heap, Obj, RawRef};
use ijen_metadata::cache::{RecordKind, restore_modules, save_modules};

use crate::{ClassRef, Context, Intrinsic, MethodRecord, MethodRef, Reader, Recording, Snapshot, Thread, Writer};

mod classes;
mod loaders;
mod resolutions;

const _: () = assert!(ijen_archive::HEAP_ALIGNMENT == Heap::IMAGE_ALIGNMENT);

/// Why a runtime cannot be saved.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// Only the boot loader's classes can be rebuilt without running code.
    #[error("{0} is not a class of the boot loader")]
    ForeignClass(String),
    /// A class is being initialized, or failed to be.
    #[error("the initialization of {0} has not ended well")]
    Unsettled(String),
    /// An object would outlive the initialization of its class; see [`Context::undo_initialization`].
    #[error("{0} has an instance, but is not initialized")]
    Orphan(String),
}

impl Thread {
    /// Collects the heap, and saves the runtime of which this is the only thread. A class file that is part of `shared`
    /// is saved as its offset there. `library` adds what the library keeps outside the heap.
    pub fn save(&mut self, shared: &[u8], library: impl FnOnce(&Context, &mut Writer)) -> Result<Recording, SaveError> {
        self.inspect_heap(|context, _, objects| {
            let runtime = context.runtime();
            let mut out = Writer::default();
            let instantiated: hashbrown::HashSet<ClassRef> = objects.map(|object| context.class_of(object)).collect();
            if let Some(class) = instantiated.iter().find(|class| !class.is_initialized()) {
                return Err(SaveError::Orphan(class.to_string()));
            }
            out.u32(runtime.heap.take_pending_references().0);
            out.u64(context.hash_state.get());
            runtime.save_classes(&mut out, shared, &instantiated)?;
            loaders::save(&runtime, &mut out);
            runtime.strings.save(&mut out);
            save_modules(&mut out, &runtime.modules.read());
            library(context, &mut out);
            // SAFETY: the collection has just ended, and the world is still stopped.
            let heap = unsafe { runtime.heap.image() }.to_vec();
            let mut first_classes = context.loaded_classes();
            first_classes.sort_by_key(|class| !instantiated.contains(class));
            let mut recording = Recording::new(heap, out);
            for class in first_classes {
                add_index(&mut recording, class);
            }
            Ok(recording)
        })
    }

    /// Does for a new runtime what [`Thread::bootstrap`] does, and all that followed it up to [`Thread::save`].
    /// `shared` has the same content as then, and `library` reads what was written then.
    pub fn restore<T>(
        &mut self,
        snapshot: Snapshot,
        shared: Bytes,
        library: impl FnOnce(&Context, &mut Reader<'_>) -> T,
    ) -> io::Result<T> {
        let runtime = self.runtime();
        let mut input = Reader::new(snapshot.state());
        let (file, length) = snapshot.heap();
        assert!(runtime.core.get().is_none(), "a runtime starts once");
        // SAFETY: nothing can be allocated before there are classes, and `restore_classes` defines the shapes.
        unsafe { runtime.heap.adopt_image(file, length, RawRef(input.u32())) }?;
        self.boundaries.set(runtime.heap.boundaries());
        self.hash_state.set(input.u64());
        if let Some(records) = snapshot.records() {
            _ = runtime.cache.library.set(records);
        }
        runtime.restore_classes(&mut input, snapshot.state(), shared);
        runtime.mirrors_filled.store(true, Relaxed);
        loaders::restore(&runtime, &mut input);
        runtime.strings.restore(&mut input);
        *runtime.modules.write() = restore_modules(&mut input);
        Ok(library(self, &mut input))
    }
}

fn add_index(recording: &mut Recording, class: ClassRef) {
    if let Some(key) = RecordKind::ClassIndex.key_of(&class) {
        recording.add_record(key, |out| {
            class.write_index(out);
            true
        });
    }
}

impl Context {
    /// Adds to a recording the cache records of a method and its class, which need not be in the snapshot. Methods that run
    /// together should be added together.
    pub fn save_records(&self, recording: &mut Recording, method: MethodRef, intrinsic: Option<Intrinsic>) {
        let class = method.class();
        for supertype in class.all_supertypes() {
            add_index(recording, supertype);
        }
        if let Some(key) = MethodRecord::Code.key_of(&method) {
            recording.add_record(key, |out| self.runtime().engine.save_code(method, intrinsic, out));
        }
    }
}

/// Writes a reference to an object of the heap that is being saved.
pub fn write_object(out: &mut Writer, object: Option<Obj<'_>>) {
    out.u32(crate::value::raw(object).0);
}

/// Reads what [`write_object`] wrote.
///
/// # Safety
/// `input` is at such a reference in the state that [`Thread::restore`] is lending.
pub unsafe fn read_object<'t>(input: &mut Reader<'_>, context: &'t Context) -> Option<Obj<'t>> {
    // SAFETY: the heap is as it was saved.
    unsafe { context.obj_at(RawRef(input.u32())) }
}
