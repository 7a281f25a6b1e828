//! Finds the files of a cache: a snapshot for each build of the VM, JDK and choice of modules, and two files of
//! records for each build, JDK and program.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ijen_archive::{CacheFile, CacheFolder};
use ijen_jdk::{Entry, Installation};
use ijen_os::file::FileVersion;
use ijen_os::library::SharedObject;
use ijen_os::process;

/// The most bytes that all snapshots may take together. Beyond it the oldest are evicted.
pub(crate) const MAX_SNAPSHOT_BYTES: u64 = 64 << 20;
/// The most bytes that the records of all programs may take together. Beyond it the oldest files are evicted.
const MAX_PROGRAM_BYTES: u64 = 512 << 20;

/// What a snapshot depends on besides the VM and the JDK: the system properties that choose the modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant(pub Vec<(OsString, OsString)>);

/// A folder whose snapshots, or whose records of programs, a VM may run.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: CacheFolder,
}

/// A booted class library that [`Cache::find`] has found. A VM ignores one that was found for another JDK or variant,
/// and there is no other way to get one:
///
/// ```compile_fail,E0308
/// fn forge(file: ijen_archive::Snapshot) -> ijen_vm::Snapshot {
///     file
/// }
/// ```
pub struct Snapshot {
    file: ijen_archive::Snapshot,
    jdk: PathBuf,
    variant: Variant,
}

impl Snapshot {
    /// The mapped file, if it suits this JDK and variant.
    pub(crate) fn file_for(self, jdk: &Installation, variant: &Variant) -> Option<ijen_archive::Snapshot> {
        (self.jdk == jdk.home() && self.variant == *variant).then_some(self.file)
    }
}

/// Identifies a file that depends on this build of the VM, on a JDK and on a subject.
pub(crate) struct FileKey {
    /// The name of the file in its folder.
    pub name: String,
    /// The key that the file is written under.
    pub hash: u64,
}

impl FileKey {
    pub fn new(jdk: &Installation, subject: &impl Hash) -> io::Result<Self> {
        // A build is known by the process's executable, which says nothing of a VM in another's shared library.
        static IS_IN_EXECUTABLE: LazyLock<bool> =
            LazyLock::new(|| process::is_in_executable((Cache::new as *const ()).addr()));
        let mut hasher = DefaultHasher::new();
        match SharedObject::own().map(|library| &library.build_id) {
            Some(Some(build_id)) => build_id.hash(&mut hasher),
            None if *IS_IN_EXECUTABLE => FileVersion::of(process::executable())?.hash(&mut hasher),
            _ => return Err(io::Error::new(io::ErrorKind::Unsupported, "the VM is not in the process's executable")),
        }
        for file in ["lib/modules", "lib/libjava.so"] {
            FileVersion::of(&jdk.home().join(file))?.hash(&mut hasher);
        }
        subject.hash(&mut hasher);
        let hash = hasher.finish();
        Ok(Self { name: format!("jdk{}-{hash:016x}", jdk.release()), hash })
    }
}

impl Cache {
    /// Trusts the files of a folder. They hold a heap's image and machine code, and their checksums detect damage but
    /// not forgery, so safe code cannot do this:
    ///
    /// ```compile_fail,E0133
    /// let cache = ijen_vm::Cache::new(ijen_vm::CacheFolder::open("forged".into()).unwrap());
    /// ```
    ///
    /// # Safety
    /// Nothing but ijen writes or changes a file in the folder. [`CacheFolder`] keeps out other users, but not the
    /// user's own programs. Deleting files is harmless.
    pub unsafe fn new(folder: CacheFolder) -> Self {
        Self { folder }
    }

    /// The folder, through which its files are listed and removed.
    pub fn folder(&self) -> &CacheFolder {
        &self.folder
    }

    /// The snapshot for a JDK and a variant, if there is one that is undamaged, current and private.
    pub fn find(&self, jdk: &Installation, variant: &Variant) -> io::Result<Snapshot> {
        let key = FileKey::new(jdk, variant)?;
        let file = self.folder.open_file(&key.name, MAX_SNAPSHOT_BYTES)?;
        // SAFETY: the key identifies this build and this JDK, and the caller of `new` has vouched for the folder.
        let file = unsafe { ijen_archive::Snapshot::open(file, key.hash) }?;
        Ok(Snapshot { file, jdk: jdk.home().to_owned(), variant: variant.clone() })
    }

    /// Opens the file of a program's class records and, if it `caches_code`, the file of its compiled code. Records of
    /// earlier runs are used only if they are current and private.
    pub(crate) fn open_program(
        &self,
        jdk: &Installation,
        program: &Entry,
        caches_code: bool,
    ) -> io::Result<(CacheFile, Option<CacheFile>)> {
        let key = FileKey::new(jdk, &program_name(program))?;
        let open = |extension: &str| {
            let name = format!("{}.{extension}", key.name);
            let earlier = self.folder.open_file(&name, MAX_PROGRAM_BYTES).ok();
            let next = Box::new(self.folder.replace_file(&name, MAX_PROGRAM_BYTES));
            // SAFETY: the key identifies this build and this JDK, and the caller of `new` has vouched for the folder.
            unsafe { CacheFile::open(earlier, key.hash, next) }
        };
        Ok((open("classes"), caches_code.then(|| open("code"))))
    }
}

/// The name under which a program's records are cached. It stays the same for a program that has moved, for its next
/// version, and for the jars with random numbers in their names that build tools start. A clash is harmless, since
/// each record is keyed by the content of its class.
fn program_name(entry: &Entry) -> Vec<u8> {
    let name = match entry {
        Entry::Class(name) | Entry::Module(name) => name,
        Entry::Jar(path) => Path::new(path).file_name().unwrap_or_default(),
        // All source files share a name, since most of the work in running one is javac's.
        Entry::Source(_) => Default::default(),
    };
    name.as_encoded_bytes().iter().copied().filter(|byte| !byte.is_ascii_digit()).collect()
}
