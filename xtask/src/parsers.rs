//! `cargo xtask parsers`: times `ijen-classfile` beside other crates.

use std::path::{self, PathBuf};

use anyhow::Result;

use crate::jdk::Jdk;
use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The classes to parse [default: the JDK's module java.base]
    jar: Option<PathBuf>,
}

pub fn run(Options { jar }: &Options) -> Result<()> {
    let classes = match jar {
        Some(jar) => path::absolute(jar)?,
        None => Jdk::preferred()?.home.join("lib/modules"),
    };
    let mut cargo = workspace::cargo_command();
    cargo.args(["run", "--release", "--manifest-path", "crates/classfile/comparison/Cargo.toml", "--target-dir"]);
    workspace::execute(cargo.arg(workspace::target()?.join("comparison")).arg(classes))
}
