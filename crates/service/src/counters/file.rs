//! Making and finding the files of counters.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use ijen_os::file::{is_private, is_private_to, open_no_follow};

const PREFIX: &str = "hsperfdata_";
const PATIENCE: Duration = Duration::from_secs(1);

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

/// Opens the file of a process, which may be in a container. A VM that has just started has none yet, so this waits a little.
pub(super) fn open_of(pid: u32) -> Option<File> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let (parent, name, owner) = locate(pid)?;
        let file = open_newest(&parent, &name, owner);
        if file.is_some() || Instant::now() > deadline {
            return file;
        }
        thread::sleep(PATIENCE / 50);
    }
}

/// A process's temporary folder, its id as it knows it, and its effective user.
fn locate(pid: u32) -> Option<(PathBuf, String, u32)> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let numbers = |key| status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().split_whitespace();
    let inner = numbers("NSpid:").last().and_then(|id| id.parse().ok()).unwrap_or(pid);
    let parent = if inner == pid { "/tmp".to_owned() } else { format!("/proc/{pid}/root/tmp") };
    Some((parent.into(), inner.to_string(), numbers("Uid:").nth(1)?.parse().ok()?))
}

/// Tools take the address of a JMX agent from the file, so no other user than `owner` may have been able to write it.
fn open_newest(parent: &Path, name: &str, owner: u32) -> Option<File> {
    let mut found = Vec::new();
    for folder in fs::read_dir(parent).ok()?.flatten() {
        if folder.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && folder.metadata().is_ok_and(|it| it.is_dir() && is_private_to(&it, owner))
            && let Ok(file) = open_no_follow(&folder.path().join(name))
            && let Ok(metadata) = file.metadata()
            && metadata.is_file()
            && is_private_to(&metadata, owner)
        {
            found.push((metadata.modified().ok(), file));
        }
    }
    found.into_iter().max_by_key(|(modified, _)| *modified).map(|(_, file)| file)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_a_file_that_is_private_to_the_user_of_its_process_is_read() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("hsperfdata_someone");
        let set_mode = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("7"), "").unwrap();
        set_mode(&folder, 0o755);
        set_mode(&folder.join("7"), 0o600);
        let user = ijen_os::process::user();
        assert!(open_newest(parent.path(), "7", user).is_some());
        assert!(open_newest(parent.path(), "7", user + 1).is_none());
        set_mode(&folder, 0o777);
        assert!(open_newest(parent.path(), "7", user).is_none());
    }
}
