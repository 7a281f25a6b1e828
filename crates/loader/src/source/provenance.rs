//! Whether a class file is one that is stored at its code source, or was made or changed by the running program.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hashbrown::HashMap;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use rawzip::{CompressionMethod, ZipArchive};

use super::mapping::map_file;
use super::{CLASS_SUFFIX, file_of_class};

/// A file's CRC-32 and its length.
type Checksum = (u32, u32);

/// Tells whether class files are stored at their code source. It reads each jar's directory once, and keeps no file
/// open or mapped.
#[derive(Default)]
pub struct Provenance {
    /// By code source, the checksums of a jar's class files, sorted.
    jars: Mutex<HashMap<Box<str>, Box<[Checksum]>>>,
}

impl Provenance {
    /// Whether the folder or jar at `source`, a path or a URL, holds these bytes. A jar may be stored in another, as
    /// Spring Boot has them. False for a source that cannot be read.
    pub fn is_stored(&self, source: &str, class_name: &[u8], bytes: &[u8]) -> bool {
        let is_in = |checksums: &[Checksum]| {
            checksums.binary_search(&(zlib_rs::crc32::crc32(0, bytes), bytes.len() as u32)).is_ok()
        };
        if let Some(checksums) = self.jars.lock().get(source) {
            return is_in(checksums);
        }
        let Some((file, entry)) = split_source(source) else { return false };
        let file = Path::new(OsStr::from_bytes(&file));
        if file.is_dir() {
            let Some(name) = file_of_class(class_name) else { return false };
            let path = file.join(name);
            let has_length = fs::metadata(&path).is_ok_and(|it| it.is_file() && it.len() == bytes.len() as u64);
            return has_length && fs::read(path).is_ok_and(|stored| stored == bytes);
        }
        let checksums = map_file(file).ok().and_then(|jar| checksums(&jar, &entry)).unwrap_or_default();
        is_in(self.jars.lock().entry(source.into()).or_insert(checksums))
    }
}

/// The file that a code source is in, and the entry of it that the source names, which may be empty.
fn split_source(source: &str) -> Option<(Vec<u8>, Vec<u8>)> {
    if source.starts_with('/') {
        return Some((source.into(), Vec::new()));
    }
    let url = source.strip_prefix("jar:").unwrap_or(source);
    let (file, entry) = match url.split_once(':')? {
        ("file", path) => path.split_once("!/").unwrap_or((path, "")),
        ("nested", path) => path.split_once("/!")?,
        _ => return None,
    };
    let decode = |text| percent_decode_str(text).collect();
    Some((decode(file), decode(entry.trim_end_matches("!/"))))
}

/// The sorted checksums of the class files in the jar that `jar` stores as `inner`, or else in `jar` itself.
fn checksums(jar: &[u8], inner: &[u8]) -> Option<Box<[Checksum]>> {
    let archive = ZipArchive::from_slice(jar).ok()?;
    let mut found = Vec::new();
    for record in archive.entries() {
        let record = record.ok()?;
        let name = record.file_path();
        if name.as_bytes() == inner && !record.is_dir() && record.compression_method() == CompressionMethod::STORE {
            return checksums(archive.get_entry(record.wayfinder()).ok()?.data(), b"/");
        }
        if name.as_bytes().ends_with(CLASS_SUFFIX.as_bytes()) {
            found.push((record.crc32(), record.uncompressed_size_hint() as u32));
        }
    }
    found.sort_unstable();
    Some(found.into())
}
