//! Maps files into memory.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::path::Path;

use bytes::Bytes;
use memmap2::Mmap;

use super::Fault;

/// The content of a file. It stays mapped while any slice of it lives.
pub fn map_file(path: &Path) -> Result<Bytes, Fault> {
    // Opening a named pipe would block.
    if !fs::metadata(path)?.is_file() {
        return Err(Fault::NotAFile);
    }
    let file = File::open(path)?;
    // SAFETY: the mapping is read-only, and `Jar` and `Image` document that their file must not be changed in
    // place while it is open. HotSpot asks the same of a JDK's image.
    let mapping = unsafe { Mmap::map(&file) }?;
    Ok(Bytes::from_owner(mapping))
}
