//! The cache: what one run has computed about a class file, stored so that later runs need not compute it again.
//!
//! A record's key is the digest of its class file, so it can never be applied to another. The records of the library's
//! commonest classes come with a snapshot; those of all other classes are in the program's [`CacheFile`].

use std::sync::atomic::Ordering::Relaxed;

use ijen_archive::{CacheFile, Key};
use ijen_classfile::{ClassFile, ParseError};
use ijen_metadata::cache::{RecordKind, is_in_image, is_of_compiled_code};
use ijen_metadata::{Digest, ParsedClass};
use sha2::{Digest as _, Sha256};

use crate::{Definition, Method, MethodRecord, Reader, Runtime, Writer};

mod ids;

/// How many classes are defined before the pages of mapped files, most of which are read only once, are given back.
const TRIM_PERIOD: u32 = 256;

/// A byte of compiled code saves this many times the work that a byte of any other record does.
const COMPILED_CODE_WEIGHT: usize = 35;

impl Runtime {
    /// Makes the runtime read and add to the cache files of a program and of its compiled code. Call it before the
    /// first class is loaded.
    pub fn use_cache(&self, program: CacheFile, compiled: Option<CacheFile>) {
        self.cache.program.get_or_init(|| program);
        if let Some(compiled) = compiled {
            self.cache.compiled.get_or_init(|| compiled);
        }
    }

    /// Writes the cache files for the program's next run, if enough is new to be worth it. No records are added
    /// afterwards.
    pub fn store_cache(&self) {
        self.record_id_limit();
        for file in self.cache.files() {
            // If this fails, the next run is only slower.
            _ = file.store();
        }
    }

    /// Checks the format of a class file (JVMS §4.8), unless the cache says that these bytes have passed.
    pub(crate) fn parse_class(&self, definition: &Definition<'_>) -> Result<ParsedClass<'_>, ParseError> {
        let mut digest = self.digest_of(definition);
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

    /// The digest of a class file; `None` if it cannot be cached. For one in the library's image it is the offset
    /// there, which spares hashing.
    pub(crate) fn digest_of(&self, definition: &Definition<'_>) -> Option<Digest> {
        let bytes = &*definition.bytes;
        let trusted = definition.trusted;
        let (image, mut digest) = (self.library.boot.image(), [0; _]);
        if image.as_ptr_range().contains(&bytes.as_ptr()) {
            let offset_and_length = (bytes.as_ptr().addr() - image.as_ptr().addr()) as u64 | (bytes.len() as u64) << 32;
            digest[..8].copy_from_slice(&offset_and_length.to_le_bytes());
            digest[8] = if trusted { 0 } else { 1 + u8::from(self.config.preview) };
        } else {
            self.cache.program.get().filter(|_| definition.source.is_some())?;
            let options = self.config.parse_options(trusted);
            let settings = [options.trusted, options.preview, options.duplicate_members].map(u8::from);
            let hasher = Sha256::new_with_prefix(bytes).chain_update(settings);
            digest.copy_from_slice(&hasher.finalize()[..20]);
        }
        Some(Digest(digest))
    }

    /// Whether a class file that has no records may get some. One that the program has generated may hold its user's
    /// data.
    pub(crate) fn may_cache(&self, digest: Digest, definition: &Definition<'_>, file: &ClassFile) -> bool {
        if is_in_image(&digest.0) {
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
        let table = self.cache.library.get().filter(|_| is_in_image(&key.0) && !is_of_compiled_code(key));
        table
            .and_then(|table| Some(table.find(key)?.1))
            .or_else(|| self.cache.file_for(key)?.find(key))
            .map(Reader::new)
    }

    /// Adds the record that `write` makes. It runs only if there is a key, and a cache file that still takes records.
    pub(crate) fn add_record(&self, key: Option<Key>, write: impl FnOnce(&mut Writer)) {
        if let Some(key) = key
            && let Some(file) = self.cache.file_for(key).filter(|it| it.is_open())
        {
            let mut out = Writer::with_capacity(1024);
            write(&mut out);
            file.add(
                key,
                out.as_bytes(),
                out.as_bytes().len() * if is_of_compiled_code(key) { COMPILED_CODE_WEIGHT } else { 1 },
            );
        }
    }

    /// The record that an earlier process of this build stored for a method of the same class file, if it is intact.
    pub fn cached_for(&self, method: &Method, kind: MethodRecord) -> Option<Reader<'_>> {
        self.find_record(kind.key_of(method)?)
    }

    /// Stores the record that `write` makes for a method, if this run has a cache. It replaces any earlier record.
    pub fn cache_for(&self, method: &Method, kind: MethodRecord, write: impl FnOnce(&mut Writer)) {
        self.add_record(kind.key_of(method), write);
    }

    /// Whether an earlier run has cached compiled code.
    pub fn has_cached_code(&self) -> bool {
        self.cache.compiled.get().is_some_and(CacheFile::has_earlier)
    }

    /// Gives back the memory that reading records has taken.
    pub fn trim_cache(&self) {
        if let Some(table) = self.cache.library.get() {
            table.trim();
        }
        for file in self.cache.files() {
            file.trim();
        }
    }

    pub(crate) fn count_definition(&self) {
        if self.cache.definitions.fetch_add(1, Relaxed) % TRIM_PERIOD == TRIM_PERIOD - 1 {
            self.trim_cache();
            self.library.boot.trim_image();
        }
    }
}
