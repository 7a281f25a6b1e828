//! Maps files into memory.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::path::Path;

use bytes::Bytes;
use memmap2::Mmap;

use super::Fault;

/// Maps a file, which stays mapped while any slice of it lives. An access beyond the end of a file that has been
/// truncated since raises `SIGBUS`; nothing here catches it.
pub fn map_file(path: &Path) -> Result<Bytes, Fault> {
    // Opening a named pipe would block.
    if !fs::metadata(path)?.is_file() {
        return Err(Fault::NotAFile);
    }
    let file = File::open(path)?;
    // SAFETY: the mapping is read-only, but no process can keep others from writing the file. `Jar` and `Provenance`
    // let no slice of it escape, and check the bounds of each read. `Image` does return slices, and documents that its
    // file must not change, as HotSpot also requires.
    let mapping = unsafe { Mmap::map(&file) }?;
    Ok(Bytes::from_owner(mapping))
}
