//! `cargo xtask jars`: the tools on the JDKs' own classes and on popular jars from Maven Central.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use ijen_loader::{Builtin, BuiltinLoaders, ClassPath, ClassSource, Paths};
use serde_json::Value;

use crate::jdk::{Jdk, RELEASES};
use crate::vm::{self, Vm, VmOptions};
use crate::{maven, process, workspace};

const TIMEOUT: Duration = Duration::from_secs(900);

/// A library with all that it needs, and a version of one of those that is too old for it.
const DOWNGRADES: [(&[&str], &str); 3] = [
    (
        &[
            "com.google.inject:guice:5.1.0",
            "com.google.guava:guava:33.0.0-jre",
            "com.google.guava:failureaccess:1.0.2",
            "javax.inject:javax.inject:1",
            "aopalliance:aopalliance:1.0",
        ],
        "com.google.guava:guava:16.0.1",
    ),
    (
        &[
            "com.fasterxml.jackson.core:jackson-databind:2.16.1",
            "com.fasterxml.jackson.core:jackson-core:2.16.1",
            "com.fasterxml.jackson.core:jackson-annotations:2.16.1",
        ],
        "com.fasterxml.jackson.core:jackson-core:2.9.10",
    ),
    (&["org.slf4j:slf4j-simple:2.0.9", "org.slf4j:slf4j-api:2.0.9"], "org.slf4j:slf4j-api:1.7.36"),
];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    vm: VmOptions,
}

struct Tools {
    ijen: PathBuf,
    folder: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let Vm::Ijen(ijen, _) = options.vm.vm()? else { bail!("HotSpot has no such tools") };
    let tools = Tools { ijen, folder: workspace::target()?.join("jars") };
    let popular: Vec<_> =
        include_str!("jars/popular.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let others = DOWNGRADES.iter().flat_map(|(library, old)| library.iter().chain([old]));
    maven::fetch(&tools.folder, popular.iter().chain(others).copied())?;
    let jars: Vec<_> = popular.iter().map(|artifact| tools.jar(artifact)).collect();
    for jdk in options.vm.jdks()? {
        println!("JDK {}", jdk.version);
        tools.verify(&jdk, "the JDK", &["jrt:/".into()])?;
        tools.verify(&jdk, &format!("{} jars", jars.len()), &jars)?;
        for (library, old) in DOWNGRADES {
            tools.check(&jdk, library, old)?;
        }
        tools.compare_sources(&jdk, env::join_paths(&jars)?)?;
    }
    Ok(())
}

impl Tools {
    fn jar(&self, artifact: &str) -> PathBuf {
        maven::jar(&self.folder, artifact)
    }

    fn output(&self, command: &mut Command, status: i32) -> Result<Vec<u8>> {
        Ok(process::run(command.current_dir(&self.folder), TIMEOUT)?.expect_exit(status)?.stdout)
    }

    fn tool(&self, verb: &str, jdk: &Jdk) -> Command {
        let mut command = vm::isolated(&self.ijen);
        command.args([verb, "--json", "--jdk"]).arg(&jdk.home);
        command
    }

    fn verify(&self, jdk: &Jdk, what: &str, targets: &[PathBuf]) -> Result<()> {
        let verdict: Value = serde_json::from_slice(&self.output(self.tool("verify", jdk).args(targets), 0)?)?;
        let unjudged = verdict["unjudged"].as_array().context("the verdict has no `unjudged`")?;
        if let Some(class) = unjudged.iter().find(|class| class["missing"].is_null()) {
            bail!("{} is not judged, though nothing is missing: {}", class["class"], class["reason"]);
        }
        println!(
            "  {what}: {} classes verify, none is rejected, {} lack a dependency",
            verdict["verified"],
            unjudged.len()
        );
        Ok(())
    }

    /// Checks that the library passes `ijen check`, and fails once the old jar shadows the right one.
    fn check(&self, jdk: &Jdk, library: &[&str], old: &str) -> Result<()> {
        let mut jars: Vec<_> = library.iter().map(|artifact| self.jar(artifact)).collect();
        self.output(self.tool("check", jdk).arg("-cp").arg(env::join_paths(&jars)?), 0)?;
        jars.insert(1, self.jar(old));
        let report = self.output(self.tool("check", jdk).arg("-cp").arg(env::join_paths(&jars)?), 1)?;
        let first = &serde_json::from_slice::<Value>(&report)?["findings"][0];
        ensure!(
            first["supplier"].as_str().map(Path::new) == Some(&jars[1].canonicalize()?),
            "{old} is not blamed: {}",
            first["title"]
        );
        println!("  {} passes, and with {old} has {}", library[0], first["cause"]);
        Ok(())
    }

    /// Checks that the running VM and the tools' loaders take each class from the same source.
    fn compare_sources(&self, jdk: &Jdk, mut class_path: OsString) -> Result<()> {
        let release = jdk.release.try_into()?;
        let paths = Paths { class_path: ClassPath::parse(&class_path, release), ..Paths::default() };
        let loaders = BuiltinLoaders::open(&jdk.home, release, paths)?;
        let names = loaders.class_path().class_names()?;
        let dotted: Vec<_> = names.iter().map(|name| String::from_utf8_lossy(name).replace('/', ".")).collect();
        fs::write(self.folder.join("names.txt"), dotted.join("\n"))?;
        let mut javac = vm::isolated(&jdk.tool("javac"));
        javac.arg(format!("--release={}", RELEASES[0])).args(["-d", "driver"]);
        self.output(javac.arg(workspace::root().join("xtask/src/jars/Sources.java")), 0)?;

        class_path.push(":driver");
        let mut java = Vm::Ijen(self.ijen.clone(), Vec::new()).command(jdk);
        let answers =
            String::from_utf8(self.output(java.arg("-cp").arg(class_path).args(["Sources", "names.txt"]), 0)?)?;
        ensure!(answers.lines().count() == names.len(), "the VM did not answer for every class");
        let mut compared = 0;
        for ((name, dotted), actual) in names.iter().zip(&dotted).zip(answers.lines()).filter(|(_, it)| *it != "broken")
        {
            let expected = match loaders.find(Builtin::App, name)? {
                Some((loader, found)) => format!("{} {}", format!("{loader:?}").to_lowercase(), found.origin),
                None => "absent".to_owned(),
            };
            ensure!(actual == expected, "{dotted}: the VM says `{actual}`, the tools `{expected}`");
            compared += 1;
        }
        println!(
            "  the VM and the tools agree on the source of {compared} classes; {} do not load",
            names.len() - compared
        );
        Ok(())
    }
}
