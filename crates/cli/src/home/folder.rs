//! The files of a home. One is filled under another name and then renamed, so nobody sees it half made.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::tools;

/// A link to the JDK's folder, which also tells a home from a JDK.
const JDK_LINK: &str = "ijen-jdk";

/// How ijen becomes a home's `bin/java`.
#[derive(Clone, Copy)]
pub enum Executable<'a> {
    /// Scripts find their JDK by resolving the links to `java`, which must therefore end in the home.
    Copy(&'a Path),
    Link(&'a Path),
}

pub fn is_home(folder: &Path) -> bool {
    folder.join(JDK_LINK).is_symlink()
}

/// Makes a home where there is nothing, an empty folder, or a home.
pub fn replace(home: &Path, jdk: &Path, executable: Executable<'_>) -> Result<()> {
    let home = &home.canonicalize().unwrap_or_else(|_| home.to_owned());
    let is_vacant = !home.exists() || fs::read_dir(home)?.next().is_none();
    ensure!(is_vacant || is_home(home), "it is neither empty nor a home of ijen's");
    let staged = stage(home, jdk, executable)?;
    if is_vacant {
        return Ok(fs::rename(staged.path(), home)?);
    }
    // The parts are replaced one by one, so that whatever the user has added stays.
    let parts = fs::read_dir(staged.path())?.chain(fs::read_dir(staged.path().join("bin"))?);
    fs::create_dir_all(home.join("bin"))?;
    for part in parts.collect::<io::Result<Vec<_>>>()?.iter().filter(|part| part.file_name() != "bin") {
        fs::rename(part.path(), home.join(part.path().strip_prefix(staged.path())?))?;
    }
    Ok(())
}

/// Costs one `stat` if the home is there. Processes may race to make it.
pub fn create_unless_present(home: &Path, jdk: &Path, executable: Executable<'_>) -> Result<()> {
    let is_present = || home.join("bin/java").exists();
    if is_present() {
        return Ok(());
    }
    replace(home, jdk, executable).or_else(|error| if is_present() { Ok(()) } else { Err(error) })
}

fn stage(home: &Path, jdk: &Path, executable: Executable<'_>) -> Result<TempDir> {
    let parent = home.parent().context("it is the root folder")?;
    fs::create_dir_all(parent)?;
    let staged =
        tempfile::Builder::new().prefix(".ijen-").permissions(Permissions::from_mode(0o755)).tempdir_in(parent)?;
    let jdk: PathBuf = fs::read_link(jdk.join(JDK_LINK)).unwrap_or_else(|_| jdk.to_owned());
    symlink(&jdk, staged.path().join(JDK_LINK))?;
    for entry in fs::read_dir(&jdk)? {
        let entry = entry?;
        if entry.file_name() != "bin" {
            symlink(entry.path(), staged.path().join(entry.file_name()))?;
        }
    }
    let bin = staged.path().join("bin");
    fs::create_dir(&bin)?;
    match executable {
        Executable::Copy(original) => fs::copy(original, bin.join("java")).map(drop)?,
        Executable::Link(original) => symlink(original, bin.join("java"))?,
    }
    for tool in tools::names().filter(|tool| jdk.join("bin").join(tool).exists()) {
        symlink("java", bin.join(tool))?;
    }
    Ok(staged)
}
