//! The user's cache: finding or making what a start needs, and the verb `cache`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ijen_vm::{Cache, Installation, Options, Snapshot, StoreError, Variant};

use crate::home;

const USAGE: &str = "\
Usage: ijen cache list
       ijen cache build [--jdk DIR]
       ijen cache clear

Lists or removes what ijen keeps between runs: the snapshots from which it starts, and its notes on
each program. A start builds the snapshot that it lacks; `build` does so ahead of time.";

/// The status of a child whose snapshot was refused, rather than not written.
const REFUSED: i32 = 2;

const SNAPSHOTS: &str = "snapshots";
const NOTES: &str = "notes";

fn open(name: &str) -> Result<Cache> {
    home::in_user_folder(|folder| Ok(Cache::open(folder.join(name))?))
}

/// Makes a VM use the cache, or not.
pub fn share(options: &mut Options, is_on: bool) {
    options.snapshots = is_on.then_some(snapshot);
    options.notes = is_on.then_some(|| open(NOTES).ok());
}

/// The snapshot to start from, made now if need be. Whatever goes wrong, the VM can boot without one.
fn snapshot(jdk: &Installation, variant: &Variant) -> Option<Snapshot> {
    let cache = open(SNAPSHOTS).ok()?;
    let found = cache.find(jdk, variant).or_else(|error| {
        if error.kind() == io::ErrorKind::Unsupported {
            return Err(error);
        }
        _ = build(&cache, jdk, variant, Stdio::null);
        cache.find(jdk, variant)
    });
    found.ok()
}

/// Has a child make a snapshot. It inherits nothing of this run that Java code could see.
fn build(cache: &Cache, jdk: &Installation, variant: &Variant, errors: fn() -> Stdio) -> io::Result<bool> {
    let run = |warmth| {
        let mut child = Command::new("/proc/self/exe");
        child.arg0("ijen").args(["cache", "store", warmth]).args([cache.folder(), jdk.home()]);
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
            for name in [SNAPSHOTS, NOTES] {
                list(&cache(name)?).with_context(|| format!("Error: cannot list the {name}"))?;
            }
        }
        ("clear", []) => {
            for name in [SNAPSHOTS, NOTES] {
                cache(name)?.clear().with_context(|| format!("Error: cannot remove the {name}"))?;
            }
        }
        ("build", []) => build_default(&cache(SNAPSHOTS)?, None)?,
        ("build", [option, jdk]) if option == "--jdk" => build_default(&cache(SNAPSHOTS)?, Some(Path::new(jdk)))?,
        // What `build` asks of its child.
        ("store", [warmth, folder, jdk, properties @ ..]) => {
            let variant =
                Variant(properties.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone())).collect());
            let jdk = Installation::find(Some(Path::new(jdk)))?;
            if let Err(error) = Cache::open(folder.into())?.store(&jdk, &variant, warmth == "warm") {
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
    ensure!(built, "Error: cannot build a snapshot of {} in {}", jdk.home().display(), cache.folder().display());
    Ok(())
}

fn list(cache: &Cache) -> io::Result<()> {
    for entry in cache.entries()? {
        _ = writeln!(io::stdout(), "{:>6} KB  {}", entry.size.div_ceil(1024), entry.path.display());
    }
    Ok(())
}
