#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod cache_file;
mod encoding;
mod folder;
mod snapshot;
mod table;
mod user_folder;

pub use cache_file::CacheFile;
pub use encoding::{Reader, Writer, checksum};
pub use folder::{CacheEntry, CacheFolder, CacheWriter, PendingFile};
pub use snapshot::{HEAP_ALIGNMENT, Recording, Snapshot};
pub use table::{Key, RecordTable};
pub use user_folder::{in_user_folder, recheck_user_folder};
