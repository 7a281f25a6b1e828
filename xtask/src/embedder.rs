//! `cargo xtask embedder`: builds a project outside the workspace on ijen's crates, and runs it.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::compile::compile;
use crate::jdk::Jdk;
use crate::program::Program;
use crate::trials::compare_output;
use crate::{process, workspace};

pub fn run() -> Result<()> {
    let (jdk, project, target) =
        (Jdk::preferred()?, workspace::testdata("embedder"), workspace::target()?.join("embedder"));
    let hello = Program::all_in("bench")?.into_iter().find(|it| it.name == "startup/Hello").context("no Hello.java")?;
    let classes = compile(&jdk, [&hello])?.remove(0);
    std::fs::copy(workspace::root().join("Cargo.lock"), project.join("Cargo.lock"))?;
    let [manifest, directory] = [&project.join("Cargo.toml"), &target].map(|path| path.display().to_string());
    for (profile, folder) in [("dev", "debug"), ("release", "release")] {
        workspace::cargo(&["build", "--manifest-path", &manifest, "--target-dir", &directory, "--profile", profile])?;
        for (binary, expected) in [("hello", "Hello, World!\n"), ("virtual_call", "A square has Int(4) corners\n")] {
            let mut command = Command::new(target.join(folder).join(binary));
            let finished = process::run(command.arg(&classes).env("JAVA_HOME", &jdk.home), Duration::from_secs(60))?;
            compare_output(expected.as_bytes(), &finished.expect_exit(0)?.stdout)?;
            eprintln!("{folder}/{binary} printed {expected:?}");
        }
    }
    Ok(())
}
