//! A JDK's `lib/modules` file, in the jimage format.
//!
//! After a header come a perfect hash table of names, a location record for each name, the strings that the
//! records share, and the content. Nothing is read ahead, and every offset is checked where it is used.

use std::ffi::CStr;
use std::fmt;
use std::path::{Path, PathBuf};

use bytes::{Buf, Bytes};

use super::inflate::{Framing, inflate};
use super::mapping::map_file;
use super::{CLASS_SUFFIX, ClassSource, Fault, FoundClass, SourceError, package_of, text};

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 1 << 16;
const HEADER_SIZE: usize = 7 * 4;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

const COMPRESSED_MAGIC: u32 = 0xCAFE_FAFA;
const COMPRESSED_HEADER_SIZE: usize = 29;
/// `jlink` has two compressors. Without a bound, a layer that inflates to itself would never end.
const MAX_COMPRESSION_LAYERS: usize = 4;

/// The classes and resources of a JDK. Uncompressed content is never copied.
///
/// The file is memory-mapped, and is trusted as a shared library is: it must not be changed in place while the image or
/// bytes from it live. Reading past the end of a truncated file raises `SIGBUS`, and a rewritten file changes bytes
/// that were already returned. For a file that may change, read it and use [`Image::from_bytes`].
#[derive(Clone)]
pub struct Image {
    path: PathBuf,
    bytes: Bytes,
    redirects: Bytes,
    offsets: Bytes,
    locations: Bytes,
    strings: Bytes,
    content: Bytes,
}

/// The record of the resource `/module/parent/base.extension`. Any part may be empty.
#[derive(Default)]
struct Location<'a> {
    module: &'a [u8],
    parent: &'a [u8],
    base: &'a [u8],
    extension: &'a [u8],
    offset: u64,
    compressed_size: u64,
    size: u64,
}

impl Location<'_> {
    fn is_named(&self, path: &[u8]) -> bool {
        let module = self.module;
        let parent = self.parent;
        let extension = self.extension;
        let beside = |part: &[u8], mark: &'static [u8]| if part.is_empty() { &[] } else { mark };
        let slash = beside(module, b"/");
        let parts = [slash, module, slash, parent, beside(parent, b"/"), self.base, beside(extension, b"."), extension];
        parts.iter().try_fold(path, |rest, part| rest.strip_prefix(*part)).is_some_and(<[u8]>::is_empty)
    }

    fn class_name(&self) -> Option<Vec<u8>> {
        // These two hold the directory tree of the `jrt:` file system.
        let is_directory = matches!(self.module, b"modules" | b"packages");
        if is_directory || self.extension != b"class" || self.base == b"module-info" {
            return None;
        }
        Some(if self.parent.is_empty() { self.base.to_vec() } else { [self.parent, b"/", self.base].concat() })
    }
}

impl Image {
    /// Maps the image at `path`, such as `$JAVA_HOME/lib/modules`, and checks its header.
    ///
    /// What it finds are slices of the mapping, so the file must not change afterwards, like any other of a running
    /// JDK. For a file that may, use [`Image::from_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SourceError> {
        let path = path.as_ref();
        Self::from_bytes(path, map_file(path).map_err(|fault| SourceError::new(path, fault))?)
    }

    /// Like [`open`](Self::open), for an image in memory. `path` names it in errors.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: Bytes) -> Result<Self, SourceError> {
        let path = path.as_ref();
        let damaged = |what| SourceError::new(path, Fault::Image(what));
        let mut header = bytes.get(..HEADER_SIZE).ok_or_else(|| damaged("the header is cut short"))?;
        let [magic, version, _flags, _resources, slots, locations_size, strings_size] =
            std::array::from_fn(|_| header.get_u32_ne());
        if magic != MAGIC {
            return Err(damaged("wrong magic number"));
        }
        if version != VERSION {
            return Err(damaged("its format version is not 1.0"));
        }
        let mut rest = bytes.slice(HEADER_SIZE..);
        let mut take = |size: u64| {
            let size = usize::try_from(size).ok().filter(|&size| size <= rest.len());
            size.map(|size| rest.split_to(size)).ok_or_else(|| damaged("the index is cut short"))
        };
        let redirects = take(u64::from(slots) * 4)?;
        let offsets = take(u64::from(slots) * 4)?;
        let locations = take(locations_size.into())?;
        let strings = take(strings_size.into())?;
        Ok(Self { path: path.to_owned(), bytes, redirects, offsets, locations, strings, content: rest })
    }

    /// The path that the image was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The class `name` of `module`.
    pub fn find_in(&self, module: &str, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        let bytes = self.resource(&[b"/", module.as_bytes(), b"/", name, CLASS_SUFFIX.as_bytes()].concat())?;
        Ok(bytes.map(|bytes| FoundClass {
            bytes,
            origin: ["jrt:/", module].concat().into(),
            module: Some(module.into()),
        }))
    }

    /// The module that holds `package`, such as `b"java/lang"`.
    pub fn module_of(&self, package: &[u8]) -> Result<Option<&str>, SourceError> {
        if package.contains(&b'.') {
            return Ok(None);
        }
        let dotted = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte });
        let path: Vec<u8> = b"/packages/".iter().copied().chain(dotted).collect();
        let Some(location) = self.with_path(self.locate(&path))? else { return Ok(None) };
        // Pairs of words name each module that has the folder, and say whether it has only subfolders there.
        let (pairs, _) = self.with_path(self.stored(&location))?.as_chunks::<8>();
        let holder = pairs.iter().find(|pair| pair.starts_with(&[0; 4]));
        self.with_path(holder.map(|pair| module_name(self.string((&pair[4..]).get_u32_ne().into())?)).transpose())
    }

    /// The content of `path`, such as `b"/java.base/java/lang/Object.class"`.
    pub fn resource(&self, path: &[u8]) -> Result<Option<Bytes>, SourceError> {
        let location = self.with_path(self.locate(path))?;
        self.with_path(location.map(|location| self.read(path, &location)).transpose())
    }

    /// The names of the image's modules.
    pub fn modules(&self) -> Result<Vec<&str>, SourceError> {
        let directory = self.locate(b"/modules").and_then(|found| found.ok_or(Fault::Image("it lists no modules")));
        let children = self.with_path(directory.and_then(|directory| self.stored(&directory)))?;
        self.with_path(words(children).map(|offset| module_name(self.location(offset)?.base)).collect())
    }

    /// The names of the classes of `module`, sorted.
    pub fn class_names_in(&self, module: &str) -> Result<Vec<Vec<u8>>, SourceError> {
        self.class_names_where(|holder| holder == module.as_bytes())
    }

    fn class_names_where(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<Vec<u8>>, SourceError> {
        let mut names = Vec::new();
        for offset in words(&self.offsets) {
            let location = self.with_path(self.location(offset))?;
            if is_wanted(location.module) {
                names.extend(location.class_name());
            }
        }
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    fn with_path<T>(&self, result: Result<T, Fault>) -> Result<T, SourceError> {
        result.map_err(|fault| SourceError::new(&self.path, fault))
    }

    fn locate(&self, path: &[u8]) -> Result<Option<Location<'_>>, Fault> {
        let slots = self.redirects.len() / 4;
        let Some(first_slot) = hash(path, HASH_MULTIPLIER).checked_rem(slots) else { return Ok(None) };
        let slot = match word_at(&self.redirects, first_slot)?.cast_signed() {
            0 => return Ok(None),
            direct @ ..0 => (-1 - direct) as usize,
            seed => hash(path, seed.cast_unsigned()) % slots,
        };
        // The hash is perfect only for names that are present; any other lands on an unrelated slot.
        Ok(Some(self.location(word_at(&self.offsets, slot)?)?).filter(|location| location.is_named(path)))
    }

    fn location(&self, offset: u32) -> Result<Location<'_>, Fault> {
        let cut_short = |_| Fault::Image("a location is cut short");
        let mut record = self.locations.get(offset as usize..).unwrap_or_default();
        let mut location = Location::default();
        // Seven kinds of attribute and the end mark.
        for _ in 0..8 {
            let tag = record.try_get_u8().map_err(cut_short)?;
            let kind = tag >> 3;
            let length = usize::from(tag & 7) + 1;
            if kind == 0 {
                return Ok(location);
            }
            let value = record.try_get_uint(length).map_err(cut_short)?;
            match kind {
                1 => location.module = self.string(value)?,
                2 => location.parent = self.string(value)?,
                3 => location.base = self.string(value)?,
                4 => location.extension = self.string(value)?,
                5 => location.offset = value,
                6 => location.compressed_size = value,
                7 => location.size = value,
                _ => return Err(Fault::Image("a location has an unknown attribute")),
            }
        }
        Err(Fault::Image("a location has no end"))
    }

    fn string(&self, offset: u64) -> Result<&[u8], Fault> {
        let tail = usize::try_from(offset).ok().and_then(|offset| self.strings.get(offset..)).unwrap_or_default();
        CStr::from_bytes_until_nul(tail).map(CStr::to_bytes).map_err(|_| Fault::Image("a string is cut short"))
    }

    /// A resource's bytes as they lie in the file.
    fn stored(&self, location: &Location) -> Result<&[u8], Fault> {
        let size = if location.compressed_size == 0 { location.size } else { location.compressed_size };
        let slice = || self.content.get(usize::try_from(location.offset).ok()?..)?.get(..usize::try_from(size).ok()?);
        slice().ok_or(Fault::Image("a resource lies past the end of the file"))
    }

    fn read(&self, path: &[u8], location: &Location) -> Result<Bytes, Fault> {
        let mut bytes = self.content.slice_ref(self.stored(location)?);
        if location.compressed_size != 0 {
            for _ in 0..MAX_COMPRESSION_LAYERS {
                let Some(inner) = self.decompress_layer(path, &bytes)? else { break };
                bytes = inner;
            }
        }
        if bytes.len() as u64 != location.size {
            return Err(Fault::DamagedEntry { entry: text(path).into_owned() });
        }
        Ok(bytes)
    }

    /// Undoes one compression, or gives `None` if `bytes` are not compressed.
    fn decompress_layer(&self, path: &[u8], bytes: &[u8]) -> Result<Option<Bytes>, Fault> {
        let Some((mut header, data)) = bytes.split_at_checked(COMPRESSED_HEADER_SIZE) else { return Ok(None) };
        if header.get_u32_ne() != COMPRESSED_MAGIC {
            return Ok(None);
        }
        let _compressed_size = header.get_u64_ne();
        let size = header.get_u64_ne();
        match self.string(header.get_u32_ne().into())? {
            b"zip" => inflate(path, data, size, Framing::Zlib).map(Some),
            other => Err(Fault::UnsupportedCompression { entry: text(path).into(), method: text(other).into() }),
        }
    }
}

fn hash(path: &[u8], seed: u32) -> usize {
    let hash = path.iter().fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
    (hash & 0x7FFF_FFFF) as usize
}

fn words(table: &[u8]) -> impl Iterator<Item = u32> {
    table.as_chunks().0.iter().copied().map(u32::from_ne_bytes)
}

fn word_at(table: &[u8], index: usize) -> Result<u32, Fault> {
    let word = table.as_chunks().0.get(index).ok_or(Fault::Image("a slot lies outside the table"))?;
    Ok(u32::from_ne_bytes(*word))
}

fn module_name(bytes: &[u8]) -> Result<&str, Fault> {
    str::from_utf8(bytes).map_err(|_| Fault::Image("a module's name is not UTF-8"))
}

impl ClassSource for Image {
    fn find(&self, name: &[u8]) -> Result<Option<FoundClass>, SourceError> {
        match self.module_of(package_of(name))? {
            Some(module) => self.find_in(module, name),
            None => Ok(None),
        }
    }

    fn class_names(&self) -> Result<Vec<Vec<u8>>, SourceError> {
        self.class_names_where(|_| true)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Image").field(&self.path).finish()
    }
}
