//! The user's cache: finding or making what a start needs, and the verb `cache`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ijen_archive::in_user_folder;
use ijen_os::library::SharedObject;
use ijen_vm::{Cache, CacheFolder, Installation, Options, Snapshot, StoreError, Variant};

const USAGE: &str = "\
Usage: ijen cache list
       ijen cache build [--jdk DIR]
       ijen cache clear

Lists or removes what ijen keeps between runs: the snapshots from which it starts, and the cached code
of each program. A start builds the snapshot that it lacks; `build` does so ahead of time.";

/// The status of a child whose snapshot was refused, rather than not written.
const REFUSED: i32 = 2;

const SNAPSHOTS: &str = "snapshots";
const PROGRAMS: &str = "programs";
/// The name that earlier versions gave to [`PROGRAMS`].
const OLD_PROGRAMS: &str = "notes";

fn open(name: &str) -> io::Result<Cache> {
    in_user_folder(|folder| open_at(folder.join(name)))
}

#[expect(unsafe_code, reason = "the VM runs what it finds in the cache")]
fn open_at(path: PathBuf) -> io::Result<Cache> {
    let folder = CacheFolder::open(path)?;
    // SAFETY: the folder is private, and exists only for ijen's files. The user trusts it as much as the executable.
    Ok(unsafe { Cache::new(folder) })
}

/// Makes a VM use the user's cache.
pub fn enable(options: &mut Options) {
    options.snapshots = Some(snapshot);
    options.program_cache = Some(|| open(PROGRAMS).ok());
}

/// Removes the folder [`OLD_PROGRAMS`], whose files no build of this version can use.
fn remove_old_folder(sibling: &Cache) -> io::Result<()> {
    let path = sibling.folder().path().with_file_name(OLD_PROGRAMS);
    if path.is_dir() {
        CacheFolder::open(path.clone())?.clear()?;
        fs::remove_dir(path)?;
    }
    Ok(())
}

/// The snapshot to start from, made now if need be. Whatever goes wrong, the VM can boot without one.
fn snapshot(jdk: &Installation, variant: &Variant) -> Option<Snapshot> {
    let cache = open(SNAPSHOTS).ok()?;
    match cache.find(jdk, variant) {
        Ok(snapshot) => Some(snapshot),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => None,
        Err(_) => {
            _ = build(&cache, jdk, variant, Stdio::null);
            cache.find(jdk, variant).ok()
        }
    }
}

/// Builds a snapshot in a child process, and returns whether that succeeded.
/// The child inherits nothing of this run that Java code could see.
fn build(cache: &Cache, jdk: &Installation, variant: &Variant, errors: fn() -> Stdio) -> io::Result<bool> {
    // Each new executable builds a snapshot, so no other start has to look for stale files.
    _ = remove_old_folder(cache);
    let run = |warmth| {
        let mut child = match SharedObject::own() {
            Some(library) => library.command().ok_or(io::ErrorKind::NotFound)?,
            None => Command::new(ijen_os::process::executable()),
        };
        child.arg0("ijen").args(["cache", "store", warmth]).args([cache.folder().path(), jdk.home()]);
        child.args(variant.0.iter().flat_map(|(key, value)| [key, value]));
        child.env_clear().current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors()).status()
    };
    let status = run("warm")?;
    Ok(if status.code() == Some(REFUSED) { run("cold")? } else { status }.success())
}

/// The verb `cache`.
pub fn manage(words: &[OsString]) -> Result<i32> {
    let cache = |name| open(name).with_context(|| format!("Error: there is no folder for {name}"));
    let Some((action, rest)) = words.split_first() else { bail!(USAGE) };
    match (action.to_str().unwrap_or_default(), rest) {
        ("list", []) => {
            for name in [SNAPSHOTS, PROGRAMS] {
                list(&cache(name)?).with_context(|| format!("Error: cannot list the cache of {name}"))?;
            }
        }
        ("clear", []) => {
            for name in [SNAPSHOTS, PROGRAMS] {
                let cache = cache(name)?;
                cache.folder().clear().with_context(|| format!("Error: cannot clear the cache of {name}"))?;
                _ = remove_old_folder(&cache);
            }
        }
        ("build", []) => build_default(&cache(SNAPSHOTS)?, None)?,
        ("build", [option, jdk]) if option == "--jdk" => build_default(&cache(SNAPSHOTS)?, Some(Path::new(jdk)))?,
        // The command line of the child that `build` starts.
        ("store", [warmth, folder, jdk, properties @ ..]) => {
            let variant =
                Variant(properties.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone())).collect());
            let jdk = Installation::find(Some(Path::new(jdk)))?;
            if let Err(error) = open_at(folder.into())?.store(&jdk, &variant, warmth == "warm") {
                _ = writeln!(io::stderr(), "ijen: no {} snapshot: {error}", warmth.display());
                return Ok(if matches!(error, StoreError::Refused(_)) { REFUSED } else { 1 });
            }
        }
        _ => bail!(USAGE),
    }
    Ok(0)
}

fn build_default(cache: &Cache, jdk: Option<&Path>) -> Result<()> {
    let jdk = Installation::find(jdk).map_err(|error| anyhow!("Error: {error}"))?;
    let built = build(cache, &jdk, &Variant::default(), Stdio::inherit).context("Error: cannot start a child")?;
    ensure!(built, "Error: cannot build a snapshot of {} in {}", jdk.home().display(), cache.folder().path().display());
    Ok(())
}

fn list(cache: &Cache) -> io::Result<()> {
    for entry in cache.folder().entries()? {
        _ = writeln!(io::stdout(), "{:>6} KB  {}", entry.size.div_ceil(1024), entry.path.display());
    }
    Ok(())
}
