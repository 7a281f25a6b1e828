//! Making and finding the files of counters.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use ijen_os::file::{is_private, open_no_follow};

const PREFIX: &str = "hsperfdata_";

/// This process's file, which is removed when this is dropped.
pub(super) struct CounterFile {
    path: PathBuf,
    /// Its lock tells the VMs of other containers, which cannot see this process, that the file is in use.
    file: File,
}

impl CounterFile {
    pub fn create(bytes: &[u8]) -> io::Result<Self> {
        let mut name = OsString::from(PREFIX);
        name.push(ijen_os::process::user_name().ok_or(io::ErrorKind::NotFound)?);
        let folder = Path::new("/tmp").join(name);
        _ = DirBuilder::new().mode(0o755).create(&folder);
        if !fs::symlink_metadata(&folder).is_ok_and(|folder| folder.is_dir() && is_private(&folder)) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        remove_stale_files(&folder)?;
        let path = folder.join(std::process::id().to_string());
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        let made = Self { path, file };
        _ = made.file.try_lock();
        made.write(bytes).map(|()| made)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, 0)
    }
}

impl Drop for CounterFile {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Removes the files that killed VMs have left.
fn remove_stale_files(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()) else { continue };
        let is_running = pid != std::process::id() && Path::new(&format!("/proc/{pid}")).exists();
        if !is_running && open_no_follow(&entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// Opens the newest file of a process, which may be in a container.
pub(super) fn open_of(pid: u32) -> Option<File> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
    let inner = ids.and_then(|ids| ids.split_whitespace().last()?.parse().ok()).unwrap_or(pid);
    let parent = if inner == pid { "/tmp".to_owned() } else { format!("/proc/{pid}/root/tmp") };
    let mut found = Vec::new();
    for folder in fs::read_dir(parent).ok()?.flatten() {
        if folder.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && folder.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(file) = open_no_follow(&folder.path().join(inner.to_string()))
            && let Ok(metadata) = file.metadata()
            && metadata.is_file()
        {
            found.push((metadata.modified().ok(), file));
        }
    }
    found.into_iter().max_by_key(|(modified, _)| *modified).map(|(_, file)| file)
}
