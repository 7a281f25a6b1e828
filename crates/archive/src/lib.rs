#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod cache_file;
mod encoding;
mod snapshot;
mod table;

pub use cache_file::{CacheFile, CacheWriter};
pub use encoding::{Reader, Writer, checksum};
pub use snapshot::{HEAP_ALIGNMENT, Recording, Snapshot};
pub use table::{Key, RecordTable};
