//! Heap dump files.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use ijen_runtime::{Cause, Thread};

/// A dump has all of a program's secrets.
const OWNER_ONLY: u32 = 0o600;

/// A request for a heap dump.
#[derive(Clone, Copy)]
pub struct Dump<'a> {
    /// The file.
    pub path: &'a Path,
    /// Whether a collection comes first, which clears weak references.
    pub collects: bool,
    /// Whether the file may exist.
    pub overwrites: bool,
    /// From 1 to 9, if the file is compressed.
    pub gzip_level: Option<u8>,
}

/// Checks a level of compression that a tool has given.
pub(crate) fn gzip_level(level: i64) -> Result<u8, String> {
    let checked = u8::try_from(level).ok().filter(|level| (1..=9).contains(level));
    checked.ok_or_else(|| format!("Compression level out of range (1-9): {level}"))
}

impl Dump<'_> {
    /// Opens the file, and gives its path if it is a new one. That differs from the dump's if it is to replace another,
    /// whose owner and readers so never get the dump, and which a failure leaves whole.
    fn open(self) -> io::Result<(File, Option<PathBuf>)> {
        if self.overwrites && fs::metadata(self.path).is_ok_and(|it| !it.is_file()) {
            let stream = File::options().write(true).open(self.path)?;
            let metadata = stream.metadata()?;
            let is_trusted = !metadata.is_file() && [0, ijen_os::process::user()].contains(&metadata.uid());
            return if is_trusted { Ok((stream, None)) } else { Err(io::Error::other("it belongs to another user")) };
        }
        let mut path = self.path.to_owned();
        if self.overwrites && fs::symlink_metadata(&path).is_ok() {
            path.add_extension(format!("{}.tmp", std::process::id()));
        }
        Ok((File::options().write(true).mode(OWNER_ONLY).create_new(true).open(&path)?, Some(path)))
    }

    /// Writes the dump, and returns its size, which a pipe does not have. The error is a message.
    pub(crate) fn write(self, t: &mut Thread) -> Result<Option<u64>, String> {
        let path = self.path.display();
        let (mut file, made) =
            t.blocking(|| self.open()).map_err(|error| format!("Unable to create {path}: {error}"))?;
        if self.collects {
            t.collect_garbage_for(Cause::HeapDump);
        }
        let written = t.stop_the_world("HeapDumper", |context, world| {
            ijen_heapgraph::write_hprof(context, world, &mut file, self.gzip_level)
        });
        let finished = t.blocking(|| match made {
            // No reader takes half a dump, and it may have filled the disk.
            Some(made) => {
                written.and_then(|()| fs::rename(&made, self.path)).inspect_err(|_| _ = fs::remove_file(&made))
            }
            None => written,
        });
        finished.map_err(|error| format!("Unable to write {path}: {error}"))?;
        Ok(file.stream_position().ok())
    }

    /// Writes the dump, and says how that went in HotSpot's words.
    pub fn write_and_report(self, t: &mut Thread, mut report: impl FnMut(&str)) {
        report(&format!("Dumping heap to {} ...\n", self.path.display()));
        let start = Instant::now();
        report(&match self.write(t) {
            Ok(size) => {
                let size = size.map(|bytes| format!("{bytes} bytes ")).unwrap_or_default();
                format!("Heap dump file created [{size}in {:.3} secs]\n", start.elapsed().as_secs_f64())
            }
            Err(message) => message + "\n",
        });
    }

    pub(crate) fn write_and_describe(self, t: &mut Thread) -> String {
        let mut text = String::new();
        self.write_and_report(t, |line| text += line);
        text
    }
}
