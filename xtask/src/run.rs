//! `cargo xtask run`: builds ijen and runs a program on it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::compile::compile;
use crate::jdk::Jdk;
use crate::program::Program;
use crate::{vm, workspace};

pub fn run(mut arguments: Vec<OsString>) -> Result<()> {
    if arguments.is_empty() {
        arguments.push(workspace::testdata("samples/Lifecycle.java").into());
    }
    let first = Path::new(&arguments[0]);
    if first.extension().is_some_and(|extension| extension == "java") {
        let jdk = Jdk::preferred()?;
        let mut program = Program::read(first)?;
        program.directives.min_jdk = jdk.release;
        let classes = compile(&jdk, [&program])?.remove(0);
        let launch = ["--jdk".into(), jdk.home.into(), "-cp".into(), classes.into(), program.main_class().into()];
        arguments.splice(..1, launch);
    }
    let ijen = vm::build_ijen("release")?;
    // Replacing this process passes on signals and the exit status.
    Err(Command::new(&ijen).args(arguments).exec()).with_context(|| format!("cannot start {}", ijen.display()))
}
