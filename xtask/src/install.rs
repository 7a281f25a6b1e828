//! `cargo xtask install`: tries each way in which others get ijen, on a clone of the last commit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::compile::compile;
use crate::jdk::Jdk;
use crate::program::Program;
use crate::{dist, process, vm, workspace};

const PACKAGED: [&str; 14] = [
    "os",
    "classfile",
    "verifier",
    "loader",
    "heap",
    "archive",
    "metadata",
    "tables",
    "runtime",
    "regcode",
    "codecache",
    "interpreter",
    "ir",
    "backend",
];
const OTHER_PLATFORM: &str = "aarch64-unknown-linux-gnu";
const GREETING: &str = "Hello, World!\n";

#[derive(clap::Args)]
pub struct Options {
    /// The Cargo profile to install with. With `release`, the examples are built with it as well as with `dev`
    #[arg(long, default_value = "release")]
    profile: String,
}

/// A folder outside the workspace, with a clone in it.
struct Scratch {
    folder: TempDir,
    /// The target folder. All builds share it and it outlives the run, so that other people's crates are compiled once.
    target: PathBuf,
    jdk: Jdk,
}

pub fn run(Options { profile }: &Options) -> Result<()> {
    let folder = tempfile::Builder::new().prefix("ijen-install-").tempdir()?;
    let scratch = Scratch { folder, target: workspace::target()?.join("install"), jdk: Jdk::preferred()? };
    let checkout = scratch.checkout();
    workspace::execute(Command::new("git").args(["clone", "--quiet"]).args([workspace::root(), &checkout]))?;
    scratch.write_program()?;

    let packages = PACKAGED.map(|name| format!("--package=ijen-{name}"));
    // In a folder that it has used before, Cargo would verify against the packages of that time.
    workspace::execute(
        scratch.cargo(&checkout, "package --locked --target-dir").arg(scratch.path("packages")).args(packages),
    )?;
    workspace::execute(scratch.cargo(&checkout, "check --locked --target").arg(OTHER_PLATFORM))
        .with_context(|| format!("this step needs `rustup target add {OTHER_PLATFORM}`"))?;
    scratch.try_examples(if profile == "release" { &["dev", "release"] } else { &["dev"] })?;
    let folders = scratch.install(profile)?;
    scratch.remove_sources()?;
    for folder in folders {
        let files: Vec<_> = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        let programs: Vec<_> = files.iter().filter(|file| file.is_file() && file.extension().is_none()).collect();
        ensure!(programs == [&folder.join("ijen")], "{} should have one program, but has {files:?}", folder.display());
        scratch.expect(programs[0], &["-jar", "hello.jar"], GREETING)?;
        let home = folder.join("home").display().to_string();
        scratch.expect(programs[0], &["home", &home], &home)?;
        let library = format!("-XXaltjvm={home}/lib/server");
        scratch.expect(&scratch.jdk.tool("java"), &[&library, "--version"], "ijen")?;
    }
    Ok(())
}

impl Scratch {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The folder of the clone. Its name is unique, since Cargo names its own copies after it.
    fn checkout(&self) -> PathBuf {
        self.folder.path().join(self.folder.path().file_name().expect("a temporary folder has a name"))
    }

    fn url(&self) -> String {
        format!("file://{}", self.checkout().display())
    }

    fn cargo(&self, folder: &Path, line: &str) -> Command {
        let mut command = workspace::cargo_command();
        command.current_dir(folder).env("CARGO_TARGET_DIR", &self.target).args(line.split(' '));
        command
    }

    /// Puts `Hello.class` and `hello.jar` in the folder from which programs are run.
    fn write_program(&self) -> Result<()> {
        let hello = Program::all_in("bench")?.into_iter().find(|it| it.name == "startup/Hello").context("no Hello")?;
        copy(&compile(&self.jdk, [&hello])?[0], &self.path("work"))?;
        let mut jar = Command::new(self.jdk.tool("jar"));
        workspace::execute(jar.args(["-cfe", "hello.jar", "Hello", "Hello.class"]).current_dir(self.path("work")))
    }

    /// Builds and runs each crate's example in a project that has the crates as git dependencies.
    fn try_examples(&self, profiles: &[&str]) -> Result<()> {
        let checkout = self.checkout();
        let project = self.path("embedder");
        copy(&checkout.join("testdata/embedder"), &project)?;
        // The example of `backend` shows `codecache` too, and that of `runtime` shows `tables`.
        for name in PACKAGED.into_iter().filter(|name| !["codecache", "tables"].contains(name)).chain(["vm"]) {
            copy(&checkout.join("crates").join(name).join("examples"), &project.join("src/bin"))?;
        }
        let manifest = project.join("Cargo.toml");
        fs::write(&manifest, fs::read_to_string(&manifest)?.replace("file:///repository", &self.url()))?;
        let home = self.jdk.home.display().to_string();
        let release = self.jdk.release.to_string();
        let runs: [(&str, &[&str], &str); _] = [
            ("limits", &[], "processors: "),
            ("encode", &[], "Module { name: \"java.sql\""),
            ("disassemble", &["Hello.class"], "class Hello, version 61.0\n"),
            ("verify_jar", &["hello.jar"], "1 classes, 0 faults"),
            ("which", &[&home, &release, "hello.jar", "Hello"], "Hello: loader 'app', from /"),
            ("list", &[], "sum of the kept values: 12497500000\n"),
            ("layout", &[], "a Circle selects void Circle.draw()"),
            ("objects", &[], "Double(2.5)"),
            ("listing", &[], " -> "),
            ("virtual_call", &[], "A square has Int(4) corners\n"),
            ("graph", &[], "Optimized:"),
            ("machine_code", &[], " bytes: ["),
            ("calls", &[], "BEEF\n"),
            ("hello", &["."], GREETING),
        ];
        for profile in profiles {
            workspace::execute(self.cargo(&project, "build --profile").arg(profile))?;
            let built = self.target.join(workspace::folder_of(profile));
            for (name, arguments, text) in runs {
                self.expect(&built.join(name), arguments, text)?;
            }
        }
        Ok(())
    }

    /// Installs in both ways, and returns the folders that then hold the program.
    fn install(&self, profile: &str) -> Result<[PathBuf; 2]> {
        let checkout = self.checkout();
        workspace::execute(self.cargo(&checkout, "xtask setup --profile").arg(profile).arg(self.path("bin")))?;
        workspace::execute(self.cargo(&checkout, "xtask dist --profile").arg(profile))?;
        let archive = self.target.join(format!("{}.tar.gz", dist::name()));
        workspace::execute(Command::new("tar").arg("-xf").arg(archive).current_dir(self.folder.path()))?;
        Ok(["bin", &dist::name()].map(|name| self.path(name)))
    }

    /// Removes the clone, and the copies that Cargo has made of it.
    fn remove_sources(&self) -> Result<()> {
        let checkout = self.checkout();
        let home = env::var_os("CARGO_HOME").context("Cargo sets CARGO_HOME for what it runs")?;
        let name = checkout.file_name().unwrap_or_default().as_encoded_bytes();
        for kind in ["git/db", "git/checkouts"] {
            for entry in fs::read_dir(Path::new(&home).join(kind))? {
                let entry = entry?;
                if entry.file_name().as_encoded_bytes().starts_with(name) {
                    fs::remove_dir_all(entry.path())?;
                }
            }
        }
        Ok(fs::remove_dir_all(checkout)?)
    }

    fn expect(&self, program: &Path, arguments: &[&str], text: &str) -> Result<()> {
        let mut command = vm::isolated(program);
        command.args(arguments).current_dir(self.path("work"));
        command.env("JAVA_HOME", &self.jdk.home).env("XDG_CACHE_HOME", self.path("cache"));
        let stdout = process::run(&mut command, Duration::from_secs(120))?.expect_exit(0)?.stdout;
        let stdout = String::from_utf8_lossy(&stdout);
        ensure!(stdout.contains(text), "{} did not print {text:?}, but:\n{stdout}", program.display());
        eprintln!("ok: {} printed {text:?}", program.display());
        Ok(())
    }
}

/// A failed run leaves nothing in Cargo's cache either.
impl Drop for Scratch {
    fn drop(&mut self) {
        _ = self.remove_sources();
    }
}

/// Copies the contents of a folder into another, which may exist.
fn copy(from: &Path, to: &Path) -> Result<()> {
    workspace::execute(Command::new("cp").arg("-RT").args([from, to]))
}
