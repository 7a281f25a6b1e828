//! Compiles programs with a JDK's javac, and keeps the classes under `target`.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::jdk::Jdk;
use crate::program::Program;
use crate::vm::Vm;
use crate::workspace;

/// The folder of classes of each program. Those not compiled before are compiled now, all in one JVM.
pub fn compile<'a>(jdk: &Jdk, programs: impl IntoIterator<Item = &'a Program>) -> Result<Vec<PathBuf>> {
    let cache = workspace::target()?.join("java");
    let mut folders = Vec::new();
    let mut missing = BTreeMap::new();
    for program in programs {
        let mut hasher = DefaultHasher::new();
        (&program.source, fs::read(c_file(program)).ok(), javac_flags(program), &jdk.version).hash(&mut hasher);
        let folder = cache.join(format!("{}-{}-{:016x}", program.main_class(), jdk.release, hasher.finish()));
        if !folder.exists() {
            missing.insert(folder.clone(), program);
        }
        folders.push(folder);
    }
    if !missing.is_empty() {
        fs::create_dir_all(&cache)?;
        compile_missing(jdk, &cache, &missing)?;
    }
    Ok(folders)
}

fn javac_flags(program: &Program) -> Vec<String> {
    let own = &program.directives.javac_flags;
    let mut flags = vec!["-encoding".to_owned(), "UTF-8".to_owned()];
    // With `--release`, javac refuses to export the JDK's own packages.
    let options: &[&str] =
        if own.iter().any(|flag| flag.starts_with("--add-exports")) { &["-source", "-target"] } else { &["--release"] };
    flags.extend(options.iter().flat_map(|option| [option.to_string(), program.directives.min_jdk.to_string()]));
    flags.extend_from_slice(own);
    flags
}

fn compile_missing(jdk: &Jdk, cache: &Path, missing: &BTreeMap<PathBuf, &Program>) -> Result<()> {
    eprintln!("compiling {} Java file(s) with JDK {}", missing.len(), jdk.version);
    // Folders enter the cache by renaming, so that an interrupted run leaves no half-written one.
    let staging = tempfile::tempdir_in(cache)?;
    let staged = |index: usize| staging.path().join(index.to_string());
    let job = |(index, program): (usize, &&Program)| {
        let flags = javac_flags(program).join("\t");
        let folder = staged(index);
        format!("{flags}\t-cp\t{0}\t-d\t{0}\t{1}\n", folder.display(), program.path.display())
    };
    let jobs = staging.path().join("jobs");
    fs::write(&jobs, missing.values().enumerate().map(job).collect::<String>())?;
    let mut command = Vm::HotSpot.command(jdk);
    command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
    let status = command.arg(workspace::root().join("xtask/src/CompileEach.java")).arg(jobs).status();
    ensure!(status.context("cannot start the JDK's java")?.success(), "javac of JDK {} failed", jdk.version);
    for (index, (folder, program)) in missing.iter().enumerate() {
        if c_file(program).exists() {
            compile_library(jdk, program, &staged(index))?;
        }
        // Another xtask may have been first.
        fs::rename(staged(index), folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}

/// Where the source of a program's native methods is, if it has any.
fn c_file(program: &Program) -> PathBuf {
    program.path.with_extension("c")
}

fn compile_library(jdk: &Jdk, program: &Program, classes: &Path) -> Result<()> {
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-pthread", "-O1", "-Wall"]).arg(c_file(program));
    cc.arg("-I").arg(jdk.home.join("include")).arg("-I").arg(jdk.home.join("include/linux"));
    let status = cc.arg("-o").arg(classes.join(format!("lib{}.so", program.main_class()))).status();
    ensure!(status.context("cannot start cc")?.success(), "cc failed on {}", c_file(program).display());
    Ok(())
}
