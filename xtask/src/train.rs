//! `cargo xtask train`: lists the methods whose code a snapshot holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::time::Duration;

use anyhow::Result;

use crate::compile::compile;
use crate::program::Program;
use crate::vm::{self, VmOptions};
use crate::{process, workspace};

const LIST: &str = "crates/jdk/src/snapshot/methods.txt";
const HEADER: &str = "# Written by `cargo xtask train`. Each line is a class and its methods.\n";

/// Each run adds the methods that no run before it has used, so a short program finds all of its own side by side.
const RUNS: [&str; 3] = [
    "-cp classes Training",
    "--add-opens java.base/java.lang=ALL-UNNAMED -ea -jar training.jar",
    "-cp classes Training all",
];

pub fn run(options: &VmOptions) -> Result<()> {
    let vm = options.vm()?;
    let jdks = options.jdks()?;
    let folder = tempfile::tempdir()?;
    let program = Program::read(&workspace::root().join("xtask/src/Training.java"))?;
    std::os::unix::fs::symlink(&compile(&jdks[0], [&program])?[0], folder.path().join("classes"))?;
    let mut jar = vm::isolated(&jdks[0].tool("jar"));
    workspace::execute(jar.args("-cfe training.jar Training -C classes .".split(' ')).current_dir(&folder))?;

    let mut list = HEADER.to_owned();
    let mut seen = BTreeSet::new();
    for (run, arguments) in RUNS.into_iter().enumerate() {
        let mut classes = BTreeMap::<String, BTreeSet<String>>::new();
        for jdk in &jdks {
            let mut command = vm.command(jdk);
            command.arg("-XX:+PrintTouchedMethodsAtExit").args(arguments.split(' ')).current_dir(&folder);
            let output =
                String::from_utf8(process::run(&mut command, Duration::from_secs(120))?.expect_exit(0)?.stdout)?;
            // Generated classes have an address in their names.
            let is_library_method = |line: &&str| !line.starts_with("Training") && !line.contains(".0x");
            for (method, descriptor) in
                output.lines().filter(is_library_method).filter_map(|line| line.split_once(":("))
            {
                // Every start prepares the methods of the first runs, so those leave out the other overloads.
                let parameters = descriptor.split_inclusive(')').next().filter(|_| run + 1 < RUNS.len());
                let method = parameters.map_or(method.to_owned(), |parameters| format!("{method}({parameters}"));
                if let Some((class, name)) = method.split_once('.').filter(|_| seen.insert(method.to_owned())) {
                    classes.entry(class.to_owned()).or_default().insert(name.to_owned());
                }
            }
        }
        list.push('\n');
        for (class, names) in classes {
            writeln!(list, "{class} {}", Vec::from_iter(names).join(" "))?;
        }
    }
    Ok(fs::write(workspace::root().join(LIST), list)?)
}
