//! `cargo xtask setup`: installs `ijen` with its `libjvm.so`. `cargo install` cannot, since it installs only executables.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::vm;

#[derive(clap::Args)]
pub struct Options {
    /// Where to put them [default: Cargo's own `bin`, usually ~/.cargo/bin]
    folder: Option<PathBuf>,
    /// The Cargo profile to build ijen with
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(options: &Options) -> Result<()> {
    let cargo_bin = || Some(PathBuf::from(env::var_os("CARGO_HOME")?).join("bin"));
    let folder = options.folder.clone().or_else(cargo_bin).context("CARGO_HOME is not set, so name a folder")?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let built = vm::build_with_library(&options.profile)?;
    for name in vm::INSTALLED {
        let target = folder.join(name);
        // A running VM has the old file mapped, so that is replaced and not overwritten.
        let replace = || -> Result<()> {
            let copy = NamedTempFile::new_in(&folder)?;
            fs::copy(built.join(name), &copy)?;
            Ok(copy.into_temp_path().persist(&target)?)
        };
        replace().with_context(|| format!("cannot write {}", target.display()))?;
        println!("{}", target.display());
    }
    Ok(())
}
