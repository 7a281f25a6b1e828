//! `cargo xtask dist`: packs a release build for others to download.

use std::env::consts::{ARCH, OS};
use std::process::Command;

use anyhow::Result;

use crate::{vm, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// The Cargo profile to build ijen with
    #[arg(long, default_value = "release")]
    profile: String,
}

/// The name of the archive, less `.tar.gz`, and of the folder in it.
pub fn name() -> String {
    format!("ijen-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"))
}

pub fn run(options: &Options) -> Result<()> {
    let built = vm::build_with_library(&options.profile)?;
    let name = name();
    let root = workspace::root();
    let archive = workspace::target()?.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", &format!("--transform=s,^,{name}/,"), "--file"])
        .arg(&archive);
    tar.arg("-C").arg(built).args(vm::INSTALLED);
    tar.arg("-C").arg(root).args(["README.md", "docs", "CHANGELOG.md"]);
    // The docs link to these.
    for readme in workspace::files(&root.join("crates"), "md")? {
        tar.arg(readme.strip_prefix(root)?);
    }
    workspace::execute(&mut tar)?;
    println!("{}", archive.display());
    Ok(())
}
