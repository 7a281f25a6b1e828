//! A private folder of bounded size, and the snapshots in one: one for each build of the VM, JDK and choice of modules.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use ijen_jdk::{Installation, RecordError};
use ijen_runtime::{Recording, Snapshot};
use tempfile::NamedTempFile;

use crate::{Error, Options, Vm};

/// The most bytes that snapshots may take together. Beyond it the oldest go.
const MAX_BYTES: u64 = 64 << 20;
/// What a file counts as at least, which bounds their number.
const LEAST_BYTES: u64 = 256 << 10;

/// The system may keep what one write gives it as one unit, all of which a run then maps for any byte.
const WRITE_SIZE: usize = 64 << 10;

/// How the name of a file starts until it is whole. Its writer holds a lock on it.
const UNFINISHED: &str = "unfinished-";

/// What a snapshot depends on besides the VM and the JDK: the system properties that choose the modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant(pub Vec<(OsString, OsString)>);

/// A folder of snapshots, or one of notes.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    user: u32,
}

/// A file in a [`Cache`].
#[derive(Clone, Debug)]
pub struct CacheEntry {
    /// Where it is.
    pub path: PathBuf,
    /// Its size in bytes.
    pub size: u64,
    /// When it was written.
    pub written: SystemTime,
}

/// Why a snapshot was not stored.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The folder cannot take it.
    #[error("cannot write the snapshot: {0}")]
    Write(#[from] io::Error),
    /// There was no VM to save.
    #[error(transparent)]
    Start(#[from] Error),
    /// This JDK and variant allow none.
    #[error(transparent)]
    Refused(#[from] RecordError),
}

/// Whether this code is outside `/proc/self/exe`, which then says nothing of its build: it is in a shared library, or the
/// dynamic loader was run as the command. Emulators give no range for the executable's code.
static IS_GUEST: LazyLock<bool> = LazyLock::new(|| {
    let facts = fs::read("/proc/self/stat").unwrap_or_default();
    // The fields after the name start at the third; `startcode` and `endcode` are the 26th and 27th.
    let facts = String::from_utf8_lossy(facts.rsplit(|&byte| byte == b')').next().unwrap_or_default());
    let mut bounds = facts.split_whitespace().skip(23).map_while(|field| field.parse().ok());
    let code = bounds.next().unwrap_or(0)..bounds.next().unwrap_or(0);
    !code.is_empty() && !code.contains(&(Cache::open as *const ()).addr())
});

impl Cache {
    /// Opens a folder, making it if need be. It must be the user's own, and writable by no one else.
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        let cache = Self { folder, user: fs::metadata("/proc/self")?.uid() };
        let found = fs::metadata(&cache.folder).or_else(|_| {
            DirBuilder::new().recursive(true).mode(0o700).create(&cache.folder)?;
            fs::metadata(&cache.folder)
        })?;
        cache.check_private(&found, found.is_dir()).map(|()| cache)
    }

    fn check_private(&self, found: &Metadata, is_right_kind: bool) -> io::Result<()> {
        let is_private = is_right_kind && found.uid() == self.user && found.mode() & 0o022 == 0;
        if is_private { Ok(()) } else { Err(io::Error::other("it is not the user's alone")) }
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file for something that depends on this build and a JDK, and the key that it is written under.
    pub(crate) fn place(&self, jdk: &Installation, variant: &impl Hash) -> io::Result<(PathBuf, u64)> {
        if *IS_GUEST {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "the VM is not in the process's executable"));
        }
        let mut key = DefaultHasher::new();
        for file in ["/proc/self/exe".into(), jdk.home().join("lib/modules"), jdk.home().join("lib/libjava.so")] {
            // A file's contents cannot change and leave `ctime` as it was.
            let facts = fs::File::open(file)?.metadata()?;
            (facts.dev(), facts.ino(), facts.size(), facts.ctime(), facts.ctime_nsec()).hash(&mut key);
        }
        variant.hash(&mut key);
        Ok((self.folder.join(format!("jdk{}-{:016x}", jdk.release(), key.finish())), key.finish()))
    }

    /// The snapshot for a JDK and a variant, if there is one that is whole, current and the user's alone.
    pub fn find(&self, jdk: &Installation, variant: &Variant) -> io::Result<Snapshot> {
        let (path, key) = self.place(jdk, variant)?;
        // SAFETY: the key names this build and this JDK, and `open_private` has checked who can write the file.
        unsafe { Snapshot::open(self.open_private(&path, MAX_BYTES)?, key) }
    }

    pub(crate) fn open_private(&self, path: &Path, max_bytes: u64) -> io::Result<fs::File> {
        // Opening a named pipe would block.
        let file = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        let found = file.metadata()?;
        self.check_private(&found, found.is_file() && found.size() <= max_bytes).map(|()| file)
    }

    /// A file that only its owner can read or write, and that goes away unless it is given its name.
    pub(crate) fn new_file(&self) -> io::Result<NamedTempFile> {
        let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.folder)?;
        // Where there are no locks, no file counts as abandoned.
        _ = file.as_file().try_lock();
        Ok(file)
    }

    /// Whether a process was killed while it wrote the file. An empty one may not have been locked yet.
    fn is_abandoned(&self, entry: &CacheEntry) -> bool {
        let name = entry.path.file_name().unwrap_or_default().as_encoded_bytes();
        name.starts_with(UNFINISHED.as_bytes())
            && entry.size > 0
            && self.open_private(&entry.path, u64::MAX).is_ok_and(|file| file.try_lock_shared().is_ok())
    }

    /// Boots a VM and stores its snapshot. That uses up the process's one boot, so it is work for a child process, whose
    /// environment should be empty. With `warms`, the classes that most programs use are initialized first.
    ///
    /// If even a snapshot without them is refused, that is stored instead, so that later starts do not try again.
    pub fn store(&self, jdk: &Installation, variant: &Variant, warms: bool) -> Result<(), StoreError> {
        let (path, key) = self.place(jdk, variant)?;
        self.make_room()?;
        let mut file = self.new_file()?;
        // A full disk shows now, before the work.
        file.write_all(&[0])?;
        file.rewind()?;
        let (recording, refusal) =
            match Vm::record(jdk, Options { properties: variant.0.clone(), ..Options::default() }, warms)? {
                Ok(recording) => (recording, Ok(())),
                Err(refusal) if warms => return Err(refusal.into()),
                Err(refusal) => (Recording::default(), Err(refusal.into())),
            };
        // The checksum stands in for `fsync`: a file that a crash leaves incomplete is not used.
        recording.into_file(key).chunks(WRITE_SIZE).try_for_each(|chunk| file.write_all(chunk))?;
        file.persist(path).map_err(io::Error::from)?;
        self.make_room()?;
        refusal
    }

    /// The files, newest first.
    pub fn entries(&self) -> io::Result<Vec<CacheEntry>> {
        // Another process may be removing some.
        let describe = |entry: io::Result<fs::DirEntry>| {
            let (path, facts) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
            Some(CacheEntry { path, size: facts.size(), written: facts.modified().ok().filter(|_| !facts.is_dir())? })
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.written));
        Ok(entries)
    }

    /// Removes every file. A VM that is running on one is not disturbed.
    pub fn clear(&self) -> io::Result<()> {
        self.keep_newest(0)
    }

    fn make_room(&self) -> io::Result<()> {
        self.keep_newest(MAX_BYTES)
    }

    /// Removes abandoned files, and the oldest of the others beyond a size.
    pub(crate) fn keep_newest(&self, bytes: u64) -> io::Result<()> {
        let mut total = 0_u64;
        for entry in self.entries()? {
            let is_abandoned = self.is_abandoned(&entry);
            total = total.saturating_add(if is_abandoned { 0 } else { entry.size.max(LEAST_BYTES) });
            match (is_abandoned || total > bytes).then(|| fs::remove_file(entry.path)) {
                Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
