//! A log file, and its rotation.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::time::SystemTime;

use crate::date::Date;
use crate::decorators::HOST_NAME;

/// When a file is put aside, and how many are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rotation {
    /// With 0, the file is never put aside.
    pub count: u32,
    /// With 0, it is put aside only at the start and on request.
    pub size: u64,
}

impl Default for Rotation {
    fn default() -> Self {
        Self { count: 5, size: 20 << 20 }
    }
}

pub(crate) struct LogFile {
    path: PathBuf,
    file: File,
    pub rotation: Rotation,
    written: u64,
    /// Whether a failure has been reported since the last success.
    is_failing: bool,
}

/// Expands `%p` to the process id, `%t` to the time and `%hn` to the host's name.
fn expand(pattern: &OsStr) -> PathBuf {
    let mut path = Vec::new();
    let mut rest = pattern.as_bytes();
    loop {
        let (text, after) = match rest {
            [] => return OsString::from_vec(path).into(),
            [b'%', b'p', after @ ..] => (std::process::id().to_string().into_bytes(), after),
            [b'%', b't', after @ ..] => (Date::local(SystemTime::now()).in_file_name().into_bytes(), after),
            [b'%', b'h', b'n', after @ ..] => (HOST_NAME.clone().into_bytes(), after),
            [byte, after @ ..] => (vec![*byte], after),
        };
        path.extend(text);
        rest = after;
    }
}

/// The file that a link leads to, which is the one to rotate. It stops at the system's own links, such as /dev/stdout.
fn follow_links(mut path: PathBuf) -> PathBuf {
    // The system refuses a loop, and a link that another user has put in a shared folder.
    let may_follow = |path: &PathBuf| fs::metadata(path).err().is_none_or(|it| it.kind() == io::ErrorKind::NotFound);
    let is_of_system = |path: &PathBuf| {
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| folder.starts_with("/dev") || folder.starts_with("/proc"))
    };
    while !is_of_system(&path)
        && may_follow(&path)
        && let Ok(target) = fs::read_link(&path)
    {
        path.pop();
        path.push(target);
    }
    path
}

impl Rotation {
    /// Renames a file to the first of its numbered names that is free, or else to the one that is oldest.
    fn put_aside(self, path: &PathBuf) -> io::Result<()> {
        let digits = (self.count - 1).to_string().len();
        let numbered = (0..self.count).map(|number| {
            let mut name = path.clone().into_os_string();
            name.push(format!(".{number:0digits$}"));
            name
        });
        let oldest = numbered.min_by_key(|name| fs::metadata(name).and_then(|file| file.modified()).ok());
        fs::rename(path, oldest.expect("the count is not 0"))
    }
}

impl LogFile {
    pub fn open(pattern: &OsStr, mut rotation: Rotation) -> io::Result<Self> {
        let path = follow_links(expand(pattern));
        match fs::symlink_metadata(&path) {
            // A pipe, a device or a link such as /dev/stdout stays where it is.
            Ok(existing) if !existing.is_file() => rotation.count = 0,
            Ok(_) if rotation.count == 0 => File::create(&path).map(drop)?,
            Ok(_) => rotation.put_aside(&path)?,
            Err(_) => {}
        }
        let file = File::options().append(true).create(true).open(&path)?;
        Ok(Self { path, file, rotation, written: 0, is_failing: false })
    }

    pub fn write(&mut self, text: &str) {
        let result = self.file.write_all(text.as_bytes());
        self.report(result);
        self.written += text.len() as u64;
        if (1..=self.written).contains(&self.rotation.size) {
            self.rotate();
        }
    }

    pub fn rotate(&mut self) {
        if self.rotation.count > 0 {
            self.written = 0;
            let moved = match self.rotation.put_aside(&self.path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                result => result,
            };
            let opened = moved.and_then(|()| File::options().append(true).create(true).open(&self.path));
            let result = opened.map(|file| self.file = file);
            self.report(result);
        }
    }

    fn report(&mut self, result: io::Result<()>) {
        if let Err(error) = &result
            && !self.is_failing
        {
            _ = writeln!(io::stderr(), "Warning: cannot write the log {}: {error}", self.path.display());
        }
        self.is_failing = result.is_err();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_file_and_each_full_one_are_put_aside_up_to_the_count() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("gc.log");
        let read = |suffix: &str| fs::read_to_string(folder.path().join(format!("gc.log{suffix}"))).ok();
        fs::write(&path, "earlier").unwrap();
        let mut file = LogFile::open(path.as_ref(), Rotation { count: 2, size: 4 }).unwrap();
        assert_eq!(read(".0").as_deref(), Some("earlier"));
        File::options()
            .write(true)
            .open(folder.path().join("gc.log.0"))
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
        for text in ["ab", "cd", "efgh", "i"] {
            file.write(text);
        }
        assert_eq!(["", ".0", ".1"].map(|it| read(it).unwrap()), ["i", "efgh", "abcd"]);
        assert_eq!(read(".2"), None);
    }

    #[test]
    fn the_target_of_a_link_is_rotated_unless_it_is_a_device() {
        let folder = tempfile::tempdir().unwrap();
        let open = |link: &str, target: &str| {
            let link = folder.path().join(link);
            std::os::unix::fs::symlink(target, &link).unwrap();
            LogFile::open(link.as_ref(), Rotation { count: 2, size: 4 }).unwrap()
        };
        let mut file = open("link.log", "real.log");
        file.write("abcd");
        file.write("e");
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert_eq!(["link.log", "real.log.0"].map(read), ["e", "abcd"]);
        assert_eq!(open("nowhere.log", "/dev/null").rotation.count, 0);
    }
}
