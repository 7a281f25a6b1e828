//! The files of notes in a [`Cache`]: two for each build of the VM, JDK and program.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ijen_jdk::{Entry, Installation};
use ijen_runtime::{CacheFile, CacheWriter, Runtime};
use tempfile::NamedTempFile;

use crate::Cache;

/// The most bytes that all programs' notes may take together. Beyond it the oldest go.
const MAX_BYTES: u64 = 512 << 20;

struct NextNotes {
    cache: Cache,
    path: PathBuf,
    file: Option<NamedTempFile>,
}

impl Write for NextNotes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.file.is_none() {
            // Runs that were killed have left their files.
            self.cache.keep_newest(MAX_BYTES)?;
        }
        let file = self.file.take().map_or_else(|| self.cache.new_file(), Ok)?;
        self.file.insert(file).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl CacheWriter for NextNotes {
    fn publish(&mut self) -> io::Result<()> {
        self.file.take().map(|file| file.persist(&self.path)).transpose()?;
        self.cache.keep_newest(MAX_BYTES)
    }
}

/// Any name is safe, since each note is filed under its class's content. This one is the same for a program that has moved,
/// for its next version, and for the jars with random numbers in their names that build tools start.
fn program_name(entry: &Entry) -> Vec<u8> {
    let name = match entry {
        Entry::Class(name) | Entry::Module(name) => name,
        Entry::Jar(path) => Path::new(path).file_name().unwrap_or_default(),
        // Most of that work is the compiler's.
        Entry::Source(_) => Default::default(),
    };
    name.as_encoded_bytes().iter().copied().filter(|byte| !byte.is_ascii_digit()).collect()
}

impl Cache {
    /// Gives a runtime the notes of a program on a JDK. Earlier ones are used only if they are current and the user's alone.
    pub(crate) fn lend_notes(
        &self,
        runtime: &Runtime,
        jdk: &Installation,
        program: &Entry,
        compiles: bool,
    ) -> io::Result<()> {
        let (path, key) = self.place(jdk, &program_name(program))?;
        let open = |extension| {
            let path = path.with_extension(extension);
            let earlier = self.open_private(&path, MAX_BYTES).ok();
            // SAFETY: the key names this build and this JDK, and `open_private` has checked who can write the file.
            unsafe { CacheFile::open(earlier, key, Box::new(NextNotes { cache: self.clone(), path, file: None })) }
        };
        runtime.use_cache(open("classes"), compiles.then(|| open("code")));
        Ok(())
    }
}
