//! Makes a snapshot and stores it in a cache.

use std::io::{self, Write};

use ijen_archive::{CacheWriter, Recording};
use ijen_jdk::{Installation, RecordError};

use crate::cache::{FileKey, MAX_SNAPSHOT_BYTES};
use crate::{Cache, Error, Options, Variant, Vm};

/// The page cache may keep the bytes of one write as one folio, all of which a run then maps for any byte of it.
const WRITE_SIZE: usize = 64 << 10;

/// Why a snapshot was not stored.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The file could not be written.
    #[error("cannot write the snapshot: {0}")]
    Write(#[from] io::Error),
    /// The VM did not boot.
    #[error(transparent)]
    Start(#[from] Error),
    /// This JDK and variant allow no snapshot.
    #[error(transparent)]
    Refused(#[from] RecordError),
}

impl Cache {
    /// Boots a VM and stores its snapshot. That uses up the process's one boot, so it is work for a child process, whose
    /// environment should be empty. With `warms`, the classes that most programs use are initialized first.
    ///
    /// If even a snapshot without them is refused, the refusal is stored, so that later starts do not try again.
    pub fn store(&self, jdk: &Installation, variant: &Variant, warms: bool) -> Result<(), StoreError> {
        let key = FileKey::new(jdk, variant)?;
        let mut file = self.folder().replace_file(&key.name, MAX_SNAPSHOT_BYTES);
        file.check_writable()?;
        let options = Options { properties: variant.0.clone(), ..Options::default() };
        let (recording, outcome) = match Vm::record(jdk, options, warms)? {
            Ok(recording) => (recording, Ok(())),
            Err(refusal) if warms => return Err(refusal.into()),
            Err(refusal) => (Recording::default(), Err(refusal.into())),
        };
        for chunk in recording.into_file(key.hash).chunks(WRITE_SIZE) {
            file.write_all(chunk)?;
        }
        file.publish()?;
        outcome
    }
}
