//! File ownership, permissions and identity.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::process;

/// Identifies one version of a file's content without reading it: no write leaves the change time as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileVersion {
    device: u64,
    inode: u64,
    size: u64,
    change_time: (i64, i64),
}

impl FileVersion {
    /// The current version of the file at `path`.
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = File::open(path)?.metadata()?;
        Ok(Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            change_time: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

/// Whether the process's user owns a file or folder, and no other user may write to it.
pub fn is_private(metadata: &Metadata) -> bool {
    is_private_to(metadata, process::user())
}

/// The same for any user.
pub fn is_private_to(metadata: &Metadata, user: u32) -> bool {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    metadata.uid() == user && metadata.mode() & WRITABLE_BY_OTHERS == 0
}

/// A builder of folders that only their owner can use.
pub fn private_folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Opens a file for reading. It fails on a symbolic link, and does not block on a named pipe.
pub fn open_no_follow(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}
