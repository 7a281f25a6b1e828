//! Notes: what one run has worked out about a class file, kept so that later runs need not.
//!
//! A note is filed under the content of its class file, so it can never be applied to another. Those on the library's
//! commonest classes come with a snapshot; those on all else that a program runs are in its [`Notebook`].

mod ids;
mod notebook;
mod shelf;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ijen_classfile::ClassFile;
use ijen_loader::Provenance;
use sha2::{Digest, Sha256};

pub use self::notebook::{NoteFile, Notebook};
pub(crate) use self::shelf::{Shelf, Shelver};
use crate::{Class, Definition, Method, Reader, Runtime, Writer};

/// How many classes are defined before the pages of mapped files, most of which are read only once, are given back.
const TRIM_PERIOD: u32 = 256;

/// Stands for the content of a class file, and for the settings under which it was read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity(pub [u8; 20]);

/// What a note says of its class file.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    /// That it is well formed, and where its parts are.
    Outline,
    /// That it passed verification, and what that was told of other classes.
    Verification,
    /// The id of its class, or of an array of that.
    Id {
        dimensions: u8,
    },
    Method(MethodTopic, u16),
}

/// What a note says of a method.
#[derive(Clone, Copy)]
pub enum MethodTopic {
    /// The engine's form of it.
    Code,
    /// What a compiler has made of it. It may keep several such notes.
    Compiled(u8),
}

const COMPILED: u8 = 4;
/// A byte of compiled code saves this many times the work that one of any other note does.
const COMPILED_WORTH: usize = 32;

/// An [`Identity`] and a [`Topic`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key([u8; 24]);

impl Key {
    pub(crate) fn new(identity: Identity, topic: Topic) -> Self {
        let (kind, number, index): (u8, u8, u16) = match topic {
            Topic::Outline => (0, 0, 0),
            Topic::Verification => (1, 0, 0),
            Topic::Id { dimensions } => (2, dimensions, 0),
            Topic::Method(MethodTopic::Code, index) => (3, 0, index),
            Topic::Method(MethodTopic::Compiled(number), index) => (COMPILED, number, index),
        };
        let mut key = [0; _];
        key[..20].copy_from_slice(&identity.0);
        key[20..].copy_from_slice(&[kind, number, index as u8, (index >> 8) as u8]);
        Self(key)
    }

    fn is_on_compiled_code(self) -> bool {
        self.0[20] == COMPILED
    }
}

#[derive(Default)]
pub(crate) struct Notes {
    pub library: OnceLock<Shelf>,
    program: OnceLock<Notebook>,
    /// These change more often, and so have a smaller file of their own.
    compiled: OnceLock<Notebook>,
    /// One more than the highest class id that earlier runs have noted, and that this one has.
    earlier_ids: OnceLock<u32>,
    new_ids: AtomicU32,
    definitions: AtomicU32,
    provenance: Provenance,
}

impl Notes {
    fn notebooks(&self) -> impl Iterator<Item = &Notebook> {
        self.program.get().into_iter().chain(self.compiled.get())
    }

    fn notebook_for(&self, key: Key) -> Option<&Notebook> {
        if key.is_on_compiled_code() { self.compiled.get() } else { self.program.get() }
    }
}

impl Identity {
    pub(crate) fn is_in_image(self) -> bool {
        self.0[9..] == [0; 11]
    }
}

impl Method {
    pub(crate) fn note_key(&self, topic: MethodTopic) -> Option<Key> {
        self.version().note_key(Topic::Method(topic, self.index()))
    }
}

impl Class {
    /// Whether the cache may hold its code and constants, which it may not if the program has generated it.
    pub fn is_cacheable(&self) -> bool {
        match self.component() {
            Some(component) => component.is_cacheable(),
            None => self.is_primitive() || self.identity().is_some(),
        }
    }

    pub(crate) fn note_key(&self, topic: Topic) -> Option<Key> {
        self.identity().map(|identity| Key::new(identity, topic))
    }
}

impl Runtime {
    /// Makes the runtime read and add to a program's notes, and to those of its compiler. Call it before the first class
    /// is loaded.
    pub fn keep_notes(&self, notebook: Notebook, compiled: Option<Notebook>) {
        self.notes.program.get_or_init(|| notebook);
        compiled.map(|notebook| self.notes.compiled.get_or_init(|| notebook));
    }

    /// Writes the program's notes for its next run, if enough is new to be worth it. No more are taken afterwards.
    pub fn store_notes(&self) {
        self.note_id_limit();
        // Without them the next run is only slower.
        self.notes.notebooks().for_each(|notebook| _ = notebook.store());
    }

    /// `None` for a class file that no note can be about. One of the library's image is known by its place there.
    pub(crate) fn identify(&self, definition: &Definition<'_>) -> Option<Identity> {
        let (bytes, trusted) = (&*definition.bytes, definition.trusted);
        let (image, mut identity) = (self.library.image(), [0; _]);
        if image.as_ptr_range().contains(&bytes.as_ptr()) {
            let place = (bytes.as_ptr().addr() - image.as_ptr().addr()) as u64 | (bytes.len() as u64) << 32;
            identity[..8].copy_from_slice(&place.to_le_bytes());
            identity[8] = if trusted { 0 } else { 1 + u8::from(self.config.preview) };
        } else {
            self.notes.program.get().filter(|_| definition.source.is_some())?;
            let options = self.config.parse_options(trusted);
            let settings = [options.trusted, options.preview, options.duplicate_members].map(u8::from);
            let digest = Sha256::new_with_prefix(bytes).chain_update(settings);
            identity.copy_from_slice(&digest.finalize()[..20]);
        }
        Some(Identity(identity))
    }

    /// Whether a class file may get its first note. One that the program has generated may hold its user's data.
    pub(crate) fn may_cache(&self, identity: Identity, definition: &Definition<'_>, file: &ClassFile) -> bool {
        if identity.is_in_image() {
            return true;
        }
        if definition.trusted {
            // The VM and the library generate classes from no more than their hosts say.
            return definition.hidden.and_then(|hidden| hidden.nest_host).is_none_or(|host| host.is_cacheable());
        }
        // The classes of a compressed image are copies.
        definition.source.as_deref().is_some_and(|source| {
            source.starts_with("jrt:/") || self.notes.provenance.is_stored(source, &file.name(), &definition.bytes)
        })
    }

    pub(crate) fn note(&self, key: Key) -> Option<Reader<'_>> {
        let is_in_image = key.0.first_chunk().is_some_and(|&identity| Identity(identity).is_in_image());
        let shelf = self.notes.library.get().filter(|_| is_in_image && !key.is_on_compiled_code());
        shelf.and_then(|shelf| Some(shelf.find(key)?.1)).or_else(|| self.notes.notebook_for(key)?.find(key)).map(Reader)
    }

    /// `write` runs only if notes are being taken.
    pub(crate) fn take_note(&self, key: Option<Key>, write: impl FnOnce(&mut Writer)) {
        if let Some(key) = key
            && let Some(notebook) = self.notes.notebook_for(key).filter(|it| it.is_open())
        {
            let mut out = Writer(Vec::with_capacity(1024));
            write(&mut out);
            notebook.add(key, &out.0, out.0.len() * if key.is_on_compiled_code() { COMPILED_WORTH } else { 1 });
        }
    }

    /// What an earlier process of this build wrote about a method of the same class file, if that is whole.
    pub fn note_on(&self, method: &Method, topic: MethodTopic) -> Option<Reader<'_>> {
        self.note(method.note_key(topic)?)
    }

    /// Has `write` say something about a method for later runs, if this one keeps notes. It replaces any earlier note.
    pub fn take_note_on(&self, method: &Method, topic: MethodTopic, write: impl FnOnce(&mut Writer)) {
        self.take_note(method.note_key(topic), write);
    }

    /// Whether an earlier run has left notes on compiled code.
    pub fn has_compiled_notes(&self) -> bool {
        self.notes.compiled.get().is_some_and(Notebook::has_earlier)
    }

    /// Gives back the memory that reading notes has taken.
    pub fn trim_notes(&self) {
        self.notes.library.get().inspect(|shelf| shelf.trim());
        self.notes.notebooks().for_each(Notebook::trim);
    }

    pub(crate) fn count_definition(&self) {
        if self.notes.definitions.fetch_add(1, Relaxed) % TRIM_PERIOD == TRIM_PERIOD - 1 {
            self.trim_notes();
            self.library.trim_image();
        }
    }
}
