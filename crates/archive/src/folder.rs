//! A private folder of bounded size, whose files are replaced whole and never changed.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ijen_os::file;
use tempfile::NamedTempFile;

/// The least size that a file counts as, which bounds the number of files.
const MIN_COUNTED_SIZE: u64 = 256 << 10;

/// The prefix of a file's name until the file is complete. Its writer holds a lock on it.
const UNFINISHED: &str = "unfinished-";

/// A folder of cache files that belongs to the user, and that no other user can write to.
#[derive(Clone, Debug)]
pub struct CacheFolder {
    path: PathBuf,
}

/// A file in a [`CacheFolder`].
#[derive(Clone, Debug)]
pub struct CacheEntry {
    /// The path of the file.
    pub path: PathBuf,
    /// The size in bytes.
    pub size: u64,
    /// The time of the last write.
    pub written: SystemTime,
}

/// Where a cache file is written. A [`crate::CacheFile`] first writes once it has enough new records.
pub trait CacheWriter: Write + Send {
    /// Makes what has been written the file that the next run opens.
    fn publish(&mut self) -> io::Result<()>;
}

/// The next version of a file in a [`CacheFolder`]. It is created by the first write, has a temporary name until it is
/// published, and is removed if it is dropped before that.
pub struct PendingFile {
    folder: CacheFolder,
    path: PathBuf,
    max_folder_size: u64,
    file: Option<NamedTempFile>,
}

fn check_private(metadata: &Metadata, is_expected_kind: bool) -> io::Result<()> {
    if is_expected_kind && file::is_private(metadata) {
        Ok(())
    } else {
        Err(io::Error::other("it is not the user's alone"))
    }
}

impl CacheFolder {
    /// Opens a folder, and creates it if it is missing. It fails unless the folder is private.
    pub fn open(path: PathBuf) -> io::Result<Self> {
        let metadata = fs::metadata(&path).or_else(|_| {
            file::private_folder_builder().recursive(true).create(&path)?;
            fs::metadata(&path)
        })?;
        check_private(&metadata, metadata.is_dir())?;
        Ok(Self { path })
    }

    /// The path of the folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens a file for reading, if it is a private regular file of at most `max_size` bytes.
    pub fn open_file(&self, name: impl AsRef<Path>, max_size: u64) -> io::Result<File> {
        let file = file::open_no_follow(&self.path.join(name))?;
        let metadata = file.metadata()?;
        check_private(&metadata, metadata.is_file() && metadata.len() <= max_size)?;
        Ok(file)
    }

    /// Prepares to replace a file. Writing it evicts the oldest files beyond `max_folder_size` bytes in all.
    pub fn replace_file(&self, name: impl AsRef<Path>, max_folder_size: u64) -> PendingFile {
        PendingFile { folder: self.clone(), path: self.path.join(name), max_folder_size, file: None }
    }

    /// The files, newest first.
    pub fn entries(&self) -> io::Result<Vec<CacheEntry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.path)?.flatten() {
            // Another process may be removing the file.
            if let Ok(metadata) = entry.metadata()
                && let Ok(written) = metadata.modified()
                && !metadata.is_dir()
            {
                entries.push(CacheEntry { path: entry.path(), size: metadata.len(), written });
            }
        }
        entries.sort_by_key(|entry| Reverse(entry.written));
        Ok(entries)
    }

    /// Removes every file. A VM that is running on one is not disturbed.
    pub fn clear(&self) -> io::Result<()> {
        self.evict(0)
    }

    /// Removes the abandoned files, and the oldest of the others beyond `max_size` bytes in all.
    fn evict(&self, max_size: u64) -> io::Result<()> {
        let mut total = 0_u64;
        for entry in self.entries()? {
            if !self.is_abandoned(&entry) {
                total = total.saturating_add(entry.size.max(MIN_COUNTED_SIZE));
                if total <= max_size {
                    continue;
                }
            }
            if let Err(error) = fs::remove_file(entry.path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Whether a process was killed while it wrote the file. An empty one may not have been locked yet.
    fn is_abandoned(&self, entry: &CacheEntry) -> bool {
        let name = entry.path.file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(UNFINISHED.as_bytes())
            && entry.size > 0
            && self.open_file(name, u64::MAX).is_ok_and(|file| file.try_lock_shared().is_ok())
    }
}

impl PendingFile {
    /// Creates the file now, so that a full disk shows before the content is computed. Call it before any write.
    pub fn check_writable(&mut self) -> io::Result<()> {
        let file = self.file()?;
        file.write_all(&[0])?;
        file.rewind()
    }

    fn file(&mut self) -> io::Result<&mut NamedTempFile> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                // This also removes what killed runs have left.
                self.folder.evict(self.max_folder_size)?;
                let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.folder.path)?;
                // On a file system without locks, no file counts as abandoned.
                _ = file.as_file().try_lock();
                file
            }
        };
        Ok(self.file.insert(file))
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl CacheWriter for PendingFile {
    /// Checksums stand in for `fsync`: what a crash leaves incomplete is not used.
    fn publish(&mut self) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            file.persist(&self.path)?;
        }
        self.folder.evict(self.max_folder_size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_published_files_stay_and_only_within_the_limit() {
        let parent = tempfile::tempdir().unwrap();
        let folder = CacheFolder::open(parent.path().join("cache")).unwrap();
        let write = |name| {
            let mut file = folder.replace_file(name, 2 * MIN_COUNTED_SIZE);
            file.check_writable().unwrap();
            file.write_all(b"content").unwrap();
            file
        };
        drop(write("dropped"));
        write("abandoned").file.unwrap().keep().unwrap();
        write("first").publish().unwrap();
        assert_eq!(folder.entries().unwrap().len(), 1);
        assert_eq!(io::read_to_string(folder.open_file("first", 7).unwrap()).unwrap(), "content");
        assert!(folder.open_file("first", 6).is_err());
        for name in ["second", "third"] {
            write(name).publish().unwrap();
        }
        assert_eq!(folder.entries().unwrap().len(), 2);
    }
}
