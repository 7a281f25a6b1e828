//! The tests' native libraries, which OpenJDK's own build would make.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::tree::Tree;
use crate::jdk::Jdk;
use crate::workspace;

const INCLUDES: [&str; 7] = [
    "test/lib/native",
    "test/lib/jdk/test/lib/jvmti",
    "test/jdk/java/foreign",
    "src/java.base/share/native/libjava",
    "src/java.base/unix/native/libjava",
    "src/java.base/share/native/include",
    "src/java.base/unix/native/include",
];

/// Builds each `lib*.c` and `lib*.cpp` of the folders of `paths` that has not been tried. A test whose library needs
/// more than one file fails on HotSpot too, and so does not count.
pub fn build(tree: &Tree, jdk: &Jdk, paths: &[&str]) -> Result<()> {
    let output = tree.natives();
    fs::create_dir_all(&output)?;
    for path in paths.iter().chain(&["lib"]) {
        let mut folder = tree.path(Tree::file_of(path));
        if folder.is_file() {
            folder.pop();
        }
        for (extension, compiler) in [("c", "cc"), ("cpp", "c++")] {
            for source in workspace::files(&folder, extension)? {
                let name = source.file_stem().unwrap_or_default().to_string_lossy();
                let log = output.join(format!("{name}.log"));
                if !name.starts_with("lib") || log.exists() {
                    continue;
                }
                let mut command = Command::new(compiler);
                command.args(["-shared", "-fPIC", "-w", "-pthread", "-DLINUX", "-D_GNU_SOURCE"]).arg(&source);
                let jni = ["include", "include/linux"].map(|name| jdk.home.join(name));
                for include in jni.into_iter().chain(INCLUDES.map(|name| tree.root.join(name))) {
                    command.arg("-I").arg(include);
                }
                command.arg("-o").arg(output.join(format!("{name}.so")));
                fs::write(log, command.output().with_context(|| format!("cannot start {compiler}"))?.stderr)?;
            }
        }
    }
    Ok(())
}
