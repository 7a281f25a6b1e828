//! Homes: folders that look like a JDK, and whose `bin` is ijen.
//!
//! The VM always runs on one, so that `java.home` leads a program that starts another VM back to ijen.

mod folder;
mod tools;

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result, anyhow, bail};
use ijen_archive::{in_user_folder, recheck_user_folder};
use ijen_os::library::SharedObject;
use ijen_vm::{FindError, Installation};

pub use self::tools::{runs_a_tool, tool_command};

/// The verb `home`.
pub fn make(words: &[OsString]) -> Result<i32> {
    let (jdk, folder) = match words {
        [option, jdk, folder] | [folder, option, jdk] if option == "--jdk" => (Some(Path::new(jdk)), folder),
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => (None, folder),
        _ => bail!("Usage: ijen home [--jdk DIR] FOLDER\n\nMakes FOLDER a JAVA_HOME whose `bin/java` is ijen."),
    };
    let jdk = Installation::find(jdk).map_err(|error| anyhow!("Error: {error}"))?;
    let folder = path::absolute(folder)?;
    let executable = own_executable()?;
    let made = folder::replace(&folder, jdk.home(), &executable);
    made.with_context(|| format!("Error: cannot make {} a home", folder.display()))?;
    if !folder::library_of(&executable).is_file() {
        let lack = format!("there is no libjvm.so beside {}", executable.display());
        let advice = "`cargo xtask setup` installs both";
        _ = writeln!(
            io::stderr(),
            "ijen: note: {lack}, so a program that embeds a VM will fail in this home; {advice}"
        );
    }
    _ = writeln!(io::stdout(), "JAVA_HOME={}", folder.display());
    Ok(0)
}

/// The JDK to run on, as seen through a home.
pub fn installation(explicit: Option<&Path>) -> Result<Installation, FindError> {
    if explicit.is_none()
        && let Some(home) = own_home()
    {
        let found = Installation::find(Some(&home))?;
        let home = found.home();
        // Only a home in the cache has a link for `bin/java`.
        return Ok(match fs::read_link(home.join("bin/java")).ok().zip(folder::jdk_of(home)) {
            Some((executable, jdk)) => with_cached_home(Installation::find(Some(&jdk))?, home.to_owned(), executable),
            None => found,
        });
    }
    let mut jdk = Installation::find(explicit)?;
    if let Some(jdk_folder) = folder::jdk_of(jdk.home()) {
        jdk = Installation::find(Some(&jdk_folder))?;
    }
    match cached_home(&jdk) {
        Ok((home, executable)) => Ok(with_cached_home(jdk, home, executable)),
        Err(error) => {
            let java = jdk.home().join("bin/java");
            let advice = "set XDG_CACHE_HOME, or start ijen from a folder that `ijen home` has made";
            let risk = format!("a VM that this program starts may be {}", java.display());
            _ = writeln!(io::stderr(), "ijen: warning: {error:#}, so {risk}; {advice}");
            Ok(jdk)
        }
    }
}

/// The JDK as seen through a home in the cache, whose links are made again if they are deleted while the VM runs.
fn with_cached_home(jdk: Installation, home: PathBuf, executable: PathBuf) -> Installation {
    let jdk_folder = jdk.home().to_owned();
    jdk.linked_from(home.clone(), move |needed| {
        if let Some(parent) = home.parent() {
            recheck_user_folder(parent)?;
        }
        // A program that is deleting the cache touches only what is still there, and must be able to finish.
        if needed.is_some_and(|path| path.symlink_metadata().is_ok()) {
            return Ok(());
        }
        folder::complete(&home, &jdk_folder, &executable)
    })
}

/// The home that this process was started from. A home in the cache only links to the executable, and a link to a
/// home may be anywhere, so both the name that was used and the file that it led to count.
fn own_home() -> Option<PathBuf> {
    if let Some(SharedObject { path, .. }) = SharedObject::own() {
        return folder::home_of_library(path).or_else(|| folder::home_of_library(&path.canonicalize().ok()?));
    }
    let named = PathBuf::from(env::args_os().next()?);
    if !tools::is_launcher(named.file_name()?) {
        return None;
    }
    let on_path = || env::split_paths(&env::var_os("PATH")?).map(|it| it.join(&named)).find(|it| it.is_file());
    let named = if named.parent() == Some(Path::new("")) { on_path() } else { path::absolute(&named).ok() };
    let home_of = |launcher: PathBuf| Some(launcher.parent()?.join("..")).filter(|home| folder::is_home(home));
    named.and_then(home_of).or_else(|| home_of(env::current_exe().ok()?))
}

/// The command `ijen`. In a library that another program has loaded, it is the one beside that library.
fn own_executable() -> io::Result<PathBuf> {
    match SharedObject::own() {
        Some(library) => library.path.canonicalize()?.with_file_name("ijen").canonicalize(),
        None => env::current_exe(),
    }
}

/// The home for this executable and this JDK, in the user's cache or else among the temporary files.
/// Returns it with the path of the executable.
fn cached_home(jdk: &Installation) -> Result<(PathBuf, PathBuf)> {
    let executable = own_executable().context("cannot find ijen's own executable")?;
    let mut key = DefaultHasher::new();
    (jdk.home(), &executable, folder::LAYOUT).hash(&mut key);
    let name = format!("home-{}-{:016x}", jdk.release(), key.finish());
    let made = in_user_folder(|parent| {
        let home = parent.join(&name);
        if !home.join("bin/java").exists() {
            folder::complete(&home, jdk.home(), &executable)?;
        }
        Ok(home)
    });
    Ok((made.context("cannot keep a home in the cache or among the temporary files")?, executable))
}
