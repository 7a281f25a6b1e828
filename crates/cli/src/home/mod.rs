//! Homes: folders that look like a JDK, and whose `bin` is ijen.
//!
//! The VM always runs on one, so that `java.home` leads a program that starts another VM back to ijen.

mod folder;
mod tools;

use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ijen_vm::{FindError, Installation};

use self::folder::Executable;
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
    let made = folder::replace(&folder, jdk.home(), Executable::Copy(&env::current_exe()?));
    made.with_context(|| format!("Error: cannot make {} a home", folder.display()))?;
    _ = writeln!(io::stdout(), "JAVA_HOME={}", folder.display());
    Ok(0)
}

/// The JDK to run on, as seen through a home.
pub fn installation(explicit: Option<&Path>) -> Result<Installation, FindError> {
    if explicit.is_none()
        && let Some(home) = own_home()
    {
        return Installation::find(Some(&home));
    }
    let jdk = Installation::find(explicit)?;
    match cached_home(&jdk) {
        Ok(home) => Ok(jdk.linked_from(home)),
        Err(error) => {
            let java = jdk.home().join("bin/java");
            let advice = "set XDG_CACHE_HOME, or start ijen from a folder that `ijen home` has made";
            let risk = format!("a VM that this program starts may be {}", java.display());
            _ = writeln!(io::stderr(), "ijen: warning: {error:#}, so {risk}; {advice}");
            Ok(jdk)
        }
    }
}

/// The home that this process was started from. A home in the cache only links to the executable, and a link to a
/// home may be anywhere, so both the name that was used and the file that it led to count.
fn own_home() -> Option<PathBuf> {
    let named = PathBuf::from(env::args_os().next()?);
    if !tools::is_launcher(named.file_name()?) {
        return None;
    }
    let on_path = || env::split_paths(&env::var_os("PATH")?).map(|it| it.join(&named)).find(|it| it.is_file());
    let named = if named.parent() == Some(Path::new("")) { on_path() } else { path::absolute(&named).ok() };
    let home_of = |launcher: PathBuf| Some(launcher.parent()?.join("..")).filter(|home| folder::is_home(home));
    named.and_then(home_of).or_else(|| home_of(env::current_exe().ok()?))
}

/// The home for this executable and this JDK, in the user's cache or else among the temporary files.
fn cached_home(jdk: &Installation) -> Result<PathBuf> {
    let executable = env::current_exe().context("cannot find ijen's own executable")?;
    let mut key = DefaultHasher::new();
    (jdk.home(), &executable).hash(&mut key);
    let name = format!("home-{}-{:016x}", jdk.release(), key.finish());
    let made = in_user_folder(|parent| {
        let home = parent.join(&name);
        folder::create_unless_present(&home, jdk.home(), Executable::Link(&executable)).map(|()| home)
    });
    made.context("cannot keep a home in the cache or among the temporary files")
}

/// Runs `work` on ijen's folder in the user's cache, and if that fails, on one among the temporary files.
pub fn in_user_folder<T>(work: impl Fn(PathBuf) -> Result<T>) -> Result<T> {
    let absolute = |name: &str| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    match cache.map(|cache| work(cache.join("ijen"))) {
        Some(Ok(result)) => Ok(result),
        _ => private_folder(&env::temp_dir()).and_then(work),
    }
}

/// A folder in `shared` that no other user can have written to, as the VM will load code from it.
fn private_folder(shared: &Path) -> Result<PathBuf> {
    let user = fs::metadata("/proc/self")?.uid();
    let folder = path::absolute(shared)?.join(format!("ijen-{user}"));
    let found = fs::symlink_metadata(&folder).or_else(|_| {
        let created = DirBuilder::new().mode(0o700).create(&folder);
        fs::symlink_metadata(&folder).or_else(|missing| created.and(Err(missing)))
    })?;
    ensure!(found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0, "{} is not private", folder.display());
    Ok(folder)
}
