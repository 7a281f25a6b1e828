//! Where ijen keeps a user's files: in the user's cache, or else in a private folder among the temporary files.

use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use ijen_os::{file, process};

/// Runs `work` on ijen's folder in the user's cache, which may not exist yet. If that fails, it runs `work` again on a
/// private folder among the temporary files.
pub fn in_user_folder<T>(work: impl Fn(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let absolute = |name: &str| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    if let Some(cache) = cache
        && let Ok(result) = work(cache.join("ijen"))
    {
        return Ok(result);
    }
    let fallback = path::absolute(env::temp_dir())?.join(fallback_name());
    ensure_private(&fallback)?;
    work(fallback)
}

/// Checks a folder from [`in_user_folder`] again before it is used. Once the one among the temporary files has been
/// deleted, another user may take its name: the error then has the kind `InvalidData`.
pub fn recheck_user_folder(folder: &Path) -> io::Result<()> {
    if folder.ends_with(fallback_name()) { ensure_private(folder) } else { Ok(()) }
}

fn fallback_name() -> String {
    format!("ijen-{}", process::user())
}

/// Creates a folder in a shared one if it is missing, and checks that it is no link and only its user can write to it.
fn ensure_private(folder: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(folder).or_else(|_| {
        // Another process may create it first.
        let created = file::private_folder_builder().create(folder);
        fs::symlink_metadata(folder).or_else(|missing| created.and(Err(missing)))
    })?;
    if !metadata.is_dir() || !file::is_private(&metadata) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, format!("{} is not private", folder.display())));
    }
    Ok(())
}
