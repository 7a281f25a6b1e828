//! Saving a runtime that has loaded only boot classes, and starting another from it.
//!
//! The heap holds ids and no addresses, so it is saved as it is. Whatever is a cache is left out, and fills again: linked
//! code, dispatch tables, resolved constants and bound natives.

mod file;
mod modules;

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use ijen_heap::RawRef;

pub use self::file::{Recording, Snapshot};
use crate::notes::{Shelf, Shelver, Topic};
use crate::{ClassRef, Context, Intrinsic, MethodRef, MethodTopic, Reader, Thread, Writer};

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
            let mut first_classes = context.loaded_classes();
            first_classes.sort_by_key(|class| !instantiated.contains(class));
            let mut notes = Shelver::new(Vec::new());
            first_classes.into_iter().for_each(|class| add_outline(&mut notes, class));
            Ok(Recording { heap, notes: Some(notes), records: out, preface: Writer::default() })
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
        _ = Shelf::new(snapshot.mapping, snapshot.notes).map(|shelf| runtime.notes.library.set(shelf));
        runtime.restore_classes(&mut input, &snapshot.records, shared);
        runtime.mirrors_filled.store(true, Relaxed);
        runtime.restore_loaders(&mut input);
        runtime.strings.restore(&mut input);
        *runtime.modules.write() = modules::restore(&mut input);
        Ok(library(self, &mut input))
    }
}

/// Has `write` add a note, unless there is one already or its class is not of the library's image.
fn add_note(notes: &mut Shelver<Vec<u8>>, class: ClassRef, topic: Topic, write: impl FnOnce(&mut Writer) -> bool) {
    let mut note = Writer::default();
    if let Some(key) = class.note_key(topic).filter(|&key| !notes.has(key))
        && write(&mut note)
    {
        notes.add(key, &note.0).expect("memory takes it");
    }
}

fn add_outline(notes: &mut Shelver<Vec<u8>>, class: ClassRef) {
    add_note(notes, class, Topic::Outline, |out| {
        class.write_outline(out);
        true
    });
}

impl Context {
    /// Adds to a recording the notes on a method and its class, which need not be in the snapshot. Methods that run
    /// together should be added together.
    pub fn save_notes(&self, recording: &mut Recording, method: MethodRef, intrinsic: Option<Intrinsic>) {
        let (Some(notes), class) = (&mut recording.notes, method.class()) else { return };
        class.superclasses().chain(class.all_interfaces().iter().copied()).for_each(|it| add_outline(notes, it));
        let topic = Topic::Method(MethodTopic::Code, method.index());
        add_note(notes, class, topic, |out| self.runtime().engine.save_code(method, intrinsic, out));
    }
}
