//! The files of a home.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::tools;

/// A link to the JDK's folder, which also tells a home from a JDK.
const JDK_LINK: &str = "ijen-jdk";
const LIBRARY: &str = "lib/server/libjvm.so";
/// Launchers that link to this library take the folder of its real path for their home, so a link will not do.
const LAUNCHER_LIBRARY: &str = "lib/libjli.so";
/// Changes with the layout of a home, so that one in the cache is made anew.
pub const LAYOUT: u8 = 2;

/// Where the `libjvm.so` of an executable is installed.
pub fn library_of(executable: &Path) -> PathBuf {
    let home = executable.ancestors().nth(2).filter(|home| is_home(home));
    home.map_or_else(|| executable.with_file_name("libjvm.so"), |home| home.join(LIBRARY))
}

/// The home that has a library at this path.
pub fn home_of_library(library: &Path) -> Option<PathBuf> {
    Some(library.ancestors().nth(3).filter(|home| is_home(home))?.to_owned())
}

pub fn is_home(folder: &Path) -> bool {
    folder.join(JDK_LINK).is_symlink()
}

/// The JDK's own folder, if `folder` is a home.
pub fn jdk_of(folder: &Path) -> Option<PathBuf> {
    fs::read_link(folder.join(JDK_LINK)).ok()
}

/// Makes a home where there is nothing, an empty folder, or a home. It is filled under another name and then renamed, so
/// nobody sees it half made. It gets a copy of the executable, since scripts find their JDK by resolving links to `java`.
pub fn replace(home: &Path, jdk: &Path, executable: &Path) -> Result<()> {
    let home = &home.canonicalize().unwrap_or_else(|_| home.to_owned());
    let is_vacant = !home.exists() || fs::read_dir(home)?.next().is_none();
    ensure!(is_vacant || is_home(home), "it is neither empty nor a home of ijen's");
    let staged = stage(home, jdk, executable)?;
    if is_vacant {
        return Ok(fs::rename(staged.path(), home)?);
    }
    // The parts are replaced one by one, so that whatever the user has added beside them stays.
    let parts = fs::read_dir(staged.path())?.chain(fs::read_dir(staged.path().join("bin"))?);
    let parts = parts.collect::<io::Result<Vec<_>>>()?;
    fs::create_dir_all(home.join("bin"))?;
    // That folder may have links to another JDK, so it goes as a whole.
    if home.join("lib").symlink_metadata().is_ok() {
        fs::rename(home.join("lib"), staged.path().join("old-lib"))?;
    }
    for part in parts.iter().filter(|part| part.file_name() != "bin") {
        fs::rename(part.path(), home.join(part.path().strip_prefix(staged.path())?))?;
    }
    Ok(())
}

/// Makes what is missing of a home that has only links. Processes may race to do so, and `bin/java` comes last.
pub fn complete(home: &Path, jdk: &Path, executable: &Path) -> io::Result<()> {
    link_parts(home, jdk)?;
    if !home.join("lib").is_symlink() {
        link(&library_of(executable), &home.join(LIBRARY))?;
    }
    link(executable, &home.join("bin/java"))
}

/// Builds a complete home in a temporary folder beside `home`.
fn stage(home: &Path, jdk: &Path, executable: &Path) -> Result<TempDir> {
    let parent = home.parent().context("it is the root folder")?;
    fs::create_dir_all(parent)?;
    let staged =
        tempfile::Builder::new().prefix(".ijen-").permissions(Permissions::from_mode(0o755)).tempdir_in(parent)?;
    let jdk = jdk_of(jdk).unwrap_or_else(|| jdk.to_owned());
    link_parts(staged.path(), &jdk)?;
    let library = library_of(executable);
    if library.is_file() {
        fs::copy(library, staged.path().join(LIBRARY))?;
    } else {
        // A finder that sees no file goes on to some other JDK. This way it fails to load one.
        link(&library, &staged.path().join(LIBRARY))?;
    }
    if fs::remove_file(staged.path().join(LAUNCHER_LIBRARY)).is_ok() {
        fs::copy(jdk.join(LAUNCHER_LIBRARY), staged.path().join(LAUNCHER_LIBRARY))?;
    }
    fs::copy(executable, staged.path().join("bin/java"))?;
    Ok(staged)
}

/// Creates all parts of a home but `bin/java` and `libjvm.so`.
fn link_parts(home: &Path, jdk: &Path) -> io::Result<()> {
    let bin = home.join("bin");
    DirBuilder::new().recursive(true).mode(0o755).create(&bin)?;
    link(jdk, &home.join(JDK_LINK))?;
    for entry in fs::read_dir(jdk)? {
        let entry = entry?;
        if entry.file_name() != "bin" && entry.file_name() != "lib" {
            link(&entry.path(), &home.join(entry.file_name()))?;
        }
    }
    link_libraries(&home.join("lib"), &jdk.join("lib"))?;
    let present = file_names(&bin)?;
    for tool in tools::names() {
        if !present.iter().any(|name| name == tool) && jdk.join("bin").join(tool).exists() {
            link(Path::new("java"), &bin.join(tool))?;
        }
    }
    Ok(())
}

/// Fills `lib` with links to all but the JDK's own VMs. It is a real folder, since finders of `libjvm.so` follow no links.
fn link_libraries(folder: &Path, of_jdk: &Path) -> io::Result<()> {
    // Nothing may be written through a link, which would lead into the JDK.
    if folder.is_symlink() {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(0o755).create(folder.join("server"))?;
    let present = file_names(folder)?;
    for name in file_names(of_jdk)? {
        if !present.contains(&name) && !of_jdk.join(&name).join("libjvm.so").exists() {
            link(&of_jdk.join(&name), &folder.join(name))?;
        }
    }
    Ok(())
}

fn file_names(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

fn link(target: &Path, name: &Path) -> io::Result<()> {
    match symlink(target, name) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}
