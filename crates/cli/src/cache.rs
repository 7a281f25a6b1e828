//! The user's snapshots: finding or making the one for a start, and the verb `cache`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ijen_vm::{Cache, Installation, Snapshot, StoreError, Variant};

use crate::home;

const USAGE: &str = "\
Usage: ijen cache list
       ijen cache build [--jdk DIR]
       ijen cache clear

Lists, builds or removes the snapshots from which ijen starts. A start builds the one that it lacks.";

/// The status of a child whose snapshot was refused, rather than not written.
const REFUSED: i32 = 2;

fn open() -> Result<Cache> {
    home::in_user_folder(|folder| Ok(Cache::open(folder.join("snapshots"))?))
}

/// The snapshot to start from, made now if need be. Whatever goes wrong, the VM can boot without one.
pub fn snapshot(jdk: &Installation, variant: &Variant) -> Option<Snapshot> {
    let cache = open().ok()?;
    let found = cache.find(jdk, variant).or_else(|_| {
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
    let cache = || open().context("Error: there is no folder for snapshots");
    let Some((action, rest)) = words.split_first() else { bail!(USAGE) };
    match (action.to_str().unwrap_or_default(), rest) {
        ("list", []) => list(&cache()?).context("Error: cannot list the snapshots")?,
        ("clear", []) => cache()?.clear().context("Error: cannot remove the snapshots")?,
        ("build", []) => build_default(&cache()?, None)?,
        ("build", [option, jdk]) if option == "--jdk" => build_default(&cache()?, Some(Path::new(jdk)))?,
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
