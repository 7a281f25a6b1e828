//! Cache: what one run has worked out about a class file, kept so that later runs need not.
//!
//! A note is filed under the content of its class file, so it can never be applied to another. Those on the library's
//! commonest classes come with a snapshot; those on all else that a program runs are in its [`CacheFile`].

use std::sync::atomic::Ordering::Relaxed;

use ijen_archive::{CacheFile, Key};
use ijen_classfile::{ClassFile, ParseError};
use ijen_metadata::{Digest, ParsedClass};
use sha2::{Digest as _, Sha256};

use crate::tables::cache::{RecordKind, is_in_image, is_of_compiled_code};
use crate::{Definition, Method, MethodRecord, Reader, Runtime, Writer};

mod ids;

/// How many classes are defined before the pages of mapped files, most of which are read only once, are given back.
const TRIM_PERIOD: u32 = 256;

/// A byte of compiled code saves this many times the work that one of any other note does.
const COMPILED_WORTH: usize = 32;

impl Runtime {
    /// Makes the runtime read and add to a program's notes, and to those of its compiler. Call it before the first class
    /// is loaded.
    pub fn use_cache(&self, notebook: CacheFile, compiled: Option<CacheFile>) {
        self.cache.program.get_or_init(|| notebook);
        compiled.map(|notebook| self.cache.compiled.get_or_init(|| notebook));
    }

    /// Writes the program's notes for its next run, if enough is new to be worth it. No more are taken afterwards.
    pub fn store_cache(&self) {
        self.record_id_limit();
        // Without them the next run is only slower.
        self.cache.files().for_each(|notebook| _ = notebook.store());
    }

    /// Checks the format of a class file (JVMS §4.8), unless the cache says that these bytes have passed.
    pub(crate) fn parse_class(&self, definition: &Definition<'_>) -> Result<ParsedClass<'_>, ParseError> {
        let mut digest = self.identify(definition);
        let index = digest.and_then(|digest| self.find_record(RecordKind::ClassIndex.key(digest)));
        let mut parsed = match index.and_then(|mut index| ParsedClass::from_index(definition.bytes.clone(), &mut index))
        {
            Some(parsed) => parsed,
            None => {
                let file = ClassFile::parse(definition.bytes.clone(), &self.config.parse_options(definition.trusted))?;
                digest = digest.filter(|&digest| self.may_cache(digest, definition, &file));
                ParsedClass::new(file)
            }
        };
        parsed.digest = digest;
        if definition.privileged || !self.config.contention.is_restricted {
            parsed.contended_padding = self.config.contention.padding;
        }
        Ok(parsed)
    }

    /// `None` for a class file that no note can be about. One of the library's image is known by its place there.
    pub(crate) fn identify(&self, definition: &Definition<'_>) -> Option<Digest> {
        let (bytes, trusted) = (&*definition.bytes, definition.trusted);
        let (image, mut identity) = (self.library.boot.image(), [0; _]);
        if image.as_ptr_range().contains(&bytes.as_ptr()) {
            let place = (bytes.as_ptr().addr() - image.as_ptr().addr()) as u64 | (bytes.len() as u64) << 32;
            identity[..8].copy_from_slice(&place.to_le_bytes());
            identity[8] = if trusted { 0 } else { 1 + u8::from(self.config.preview) };
        } else {
            self.cache.program.get().filter(|_| definition.source.is_some())?;
            let options = self.config.parse_options(trusted);
            let settings = [options.trusted, options.preview, options.duplicate_members].map(u8::from);
            let digest = Sha256::new_with_prefix(bytes).chain_update(settings);
            identity.copy_from_slice(&digest.finalize()[..20]);
        }
        Some(Digest(identity))
    }

    /// Whether a class file may get its first note. One that the program has generated may hold its user's data.
    pub(crate) fn may_cache(&self, identity: Digest, definition: &Definition<'_>, file: &ClassFile) -> bool {
        if is_in_image(&identity.0) {
            return true;
        }
        if definition.trusted {
            // The VM and the library generate classes from no more than their hosts say.
            return definition.hidden.and_then(|hidden| hidden.nest_host).is_none_or(|host| host.is_cacheable());
        }
        // The classes of a compressed image are copies.
        definition.source.as_deref().is_some_and(|source| {
            source.starts_with("jrt:/") || self.cache.provenance.is_stored(source, &file.name(), &definition.bytes)
        })
    }

    pub(crate) fn find_record(&self, key: Key) -> Option<Reader<'_>> {
        let shelf = self.cache.library.get().filter(|_| is_in_image(&key.0) && !is_of_compiled_code(key));
        shelf
            .and_then(|shelf| Some(shelf.find(key)?.1))
            .or_else(|| self.cache.file_for(key)?.find(key))
            .map(Reader::new)
    }

    /// `write` runs only if notes are being taken.
    pub(crate) fn add_record(&self, key: Option<Key>, write: impl FnOnce(&mut Writer)) {
        if let Some(key) = key
            && let Some(notebook) = self.cache.file_for(key).filter(|it| it.is_open())
        {
            let mut out = Writer::with_capacity(1024);
            write(&mut out);
            notebook.add(
                key,
                out.as_bytes(),
                out.as_bytes().len() * if is_of_compiled_code(key) { COMPILED_WORTH } else { 1 },
            );
        }
    }

    /// What an earlier process of this build wrote about a method of the same class file, if that is whole.
    pub fn cached_for(&self, method: &Method, topic: MethodRecord) -> Option<Reader<'_>> {
        self.find_record(topic.key_of(method)?)
    }

    /// Has `write` say something about a method for later runs, if this one keeps notes. It replaces any earlier note.
    pub fn cache_for(&self, method: &Method, topic: MethodRecord, write: impl FnOnce(&mut Writer)) {
        self.add_record(topic.key_of(method), write);
    }

    /// Whether an earlier run has left notes on compiled code.
    pub fn has_cached_code(&self) -> bool {
        self.cache.compiled.get().is_some_and(CacheFile::has_earlier)
    }

    /// Gives back the memory that reading notes has taken.
    pub fn trim_cache(&self) {
        self.cache.library.get().inspect(|shelf| shelf.trim());
        self.cache.files().for_each(CacheFile::trim);
    }

    pub(crate) fn count_definition(&self) {
        if self.cache.definitions.fetch_add(1, Relaxed) % TRIM_PERIOD == TRIM_PERIOD - 1 {
            self.trim_cache();
            self.library.boot.trim_image();
        }
    }
}
