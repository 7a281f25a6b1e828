//! `cargo xtask dist`: packs a release build for others to download.

use std::env::consts::{ARCH, OS};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{vm, workspace};

pub fn run() -> Result<()> {
    let ijen = vm::build_ijen("release")?;
    let name = format!("ijen-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let archive = workspace::target()?.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--owner=0", "--group=0", &format!("--transform=s,^,{name}/,"), "--file"])
        .arg(&archive);
    tar.arg("-C").arg(ijen.parent().context("a file has a folder")?).arg("ijen");
    tar.arg("-C").arg(workspace::root()).args(["README.md", "docs"]);
    ensure!(tar.status().context("cannot start tar")?.success(), "tar could not write {}", archive.display());
    println!("{}", archive.display());
    Ok(())
}
