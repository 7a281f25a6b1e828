//! Saving a runtime that has loaded only boot classes, and starting another from it.
//!
//! The heap holds ids and no addresses, so it is saved as it is. Whatever is a cache is left out, and fills again: linked
//! code, dispatch tables, resolved constants and bound natives.

mod code;
mod file;
mod modules;
mod wire;

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use ijen_heap::RawRef;

pub(crate) use self::code::SavedCode;
pub use self::file::{Recording, Snapshot};
pub use self::wire::{Reader, Writer};
use crate::{ClassRef, Context, Thread};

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
    /// is saved as its place there. `library` adds what the library keeps outside the heap.
    pub fn save(&mut self, shared: &[u8], library: impl FnOnce(&Context, &mut Writer)) -> Result<Recording, SaveError> {
        self.inspect_heap(|context, _, objects| {
            let (runtime, mut out) = (context.runtime(), Writer::default());
            let instantiated: hashbrown::HashSet<ClassRef> = objects.map(|object| context.class_of(object)).collect();
            if let Some(class) = instantiated.iter().find(|class| !class.is_initialized()) {
                return Err(SaveError::Orphan(class.to_string()));
            }
            out.u32(runtime.heap.take_pending_references().0);
            out.u64(context.hash_state.get());
            runtime.save_classes(&mut out, shared, &instantiated)?;
            runtime.save_loaders(&mut out);
            runtime.strings.save(&mut out);
            modules::save(&mut out, &runtime.modules.read());
            library(context, &mut out);
            // SAFETY: the collection has just ended, and the world is still stopped.
            let heap = unsafe { runtime.heap.image() }.to_vec();
            Ok(Recording { heap, records: out, ..Recording::default() })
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
        let (runtime, mut input) = (self.runtime(), Reader(&snapshot.records));
        assert!(runtime.core.get().is_none(), "a runtime starts once");
        // SAFETY: nothing can be allocated before there are classes, and `restore_classes` defines the shapes.
        unsafe { runtime.heap.adopt_image(&snapshot.file, snapshot.heap_length, RawRef(input.u32())) }?;
        self.young_start.set(runtime.heap.young_start());
        self.hash_state.set(input.u64());
        let (index, records) = (snapshot.code_index, snapshot.code);
        runtime.saved_code.get_or_init(|| SavedCode { index, records, shared: shared.clone() });
        runtime.restore_classes(&mut input, &snapshot.records, shared);
        runtime.mirrors_filled.store(true, Relaxed);
        runtime.restore_loaders(&mut input);
        runtime.strings.restore(&mut input);
        *runtime.modules.write() = modules::restore(&mut input);
        Ok(library(self, &mut input))
    }
}
