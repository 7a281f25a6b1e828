//! A job's folder under `target`: its jars, its compiled drivers, and the folder that it runs in.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::job::{Artifact, Job, Step};
use super::outcome::Outcome;
use crate::jdk::{Jdk, RELEASES};
use crate::process::{self, Finished};
use crate::vm::{self, Vm};
use crate::workspace;

const TIMEOUT: Duration = Duration::from_secs(900);
const COPY_DEPENDENCIES: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
/// A flag that makes HotSpot's short runs cheaper where they are not measured.
const QUICK_START: &str = "-XX:TieredStopAtLevel=1";

pub struct Stage<'a> {
    job: &'a Job,
    jdk: &'a Jdk,
    folder: PathBuf,
}

impl<'a> Stage<'a> {
    /// Fetches and builds what `job` needs, unless that is there from an earlier run.
    pub fn prepare(job: &'a Job, jdk: &'a Jdk) -> Result<Self> {
        let folder = workspace::target()?.join(job.folder.strip_prefix(workspace::testdata(""))?);
        let stage = Self { job, jdk, folder };
        let pom = pom(&job.artifacts);
        stage.refresh("jars", fingerprint(&pom), |jars| stage.fetch(&pom, jars))?;
        stage.refresh("built", fingerprint(stage.files()?), |built| stage.build(built))?;
        Ok(stage)
    }

    /// The folder that the steps run in. It stays afterwards, so that a step can be repeated by hand.
    pub fn work(&self) -> PathBuf {
        self.folder.join(format!("jdk{}", self.jdk.release))
    }

    /// The folder of the jars that the job needs.
    pub fn jars(&self) -> PathBuf {
        self.folder.join("jars")
    }

    /// Runs one step in [`Stage::work`], whatever its exit status.
    pub fn run_step(&self, step: &Step, vm: &Vm) -> Result<Finished> {
        process::run(self.command(step, vm, &[])?.current_dir(self.work()), TIMEOUT)
    }

    /// The outcome on HotSpot, which is cached until the job changes.
    pub fn hotspot_outcome(&self, fresh: bool) -> Result<Outcome> {
        let file = self.folder.join(format!("built/hotspot-{}.json", self.jdk.version));
        if !fresh && file.exists() {
            let cached = Outcome::from_json(&serde_json::from_slice(&fs::read(&file)?)?);
            return cached.with_context(|| format!("{} is damaged", file.display()));
        }
        let outcome = self.run(&Vm::HotSpot)?;
        fs::write(file, outcome.to_json().to_string())?;
        Ok(outcome)
    }

    /// Makes [`Stage::work`] anew.
    pub fn fresh_work(&self) -> Result<PathBuf> {
        let work = self.work();
        make_empty(&work)?;
        self.populate(&work)?;
        symlink("../built", work.join("built"))?;
        fs::create_dir(work.join("out"))?;
        Ok(work)
    }

    pub fn run(&self, vm: &Vm) -> Result<Outcome> {
        let work = self.fresh_work()?;
        let flags: &[&str] = if matches!(vm, Vm::HotSpot) { &["-Xint"] } else { &[] };
        let mut outcome = Outcome::default();
        for step in &self.job.steps {
            let finished = run_in(&work, &mut self.command(step, vm, flags)?)?;
            outcome.output += &String::from_utf8_lossy(&finished.stdout);
            outcome.seconds += finished.processor_time.as_secs_f64();
            outcome.peak_resident_kib = outcome.peak_resident_kib.max(finished.peak_resident_kib);
        }
        for (path, bytes) in contents(&work.join("out"))? {
            outcome.output += &format!("out/{}: {} bytes, {:016x}\n", path.display(), bytes.len(), fingerprint(&bytes));
        }
        Ok(outcome)
    }

    /// Makes the folder `name` anew, unless it was last made from inputs with this `fingerprint`.
    fn refresh(&self, name: &str, fingerprint: u64, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let folder = self.folder.join(name);
        let stamp = self.folder.join(name).join(format!(".{fingerprint:016x}"));
        if !stamp.exists() {
            make_empty(&folder)?;
            make(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
            fs::write(stamp, "")?;
        }
        Ok(())
    }

    fn fetch(&self, pom: &str, jars: &Path) -> Result<()> {
        if !self.job.artifacts.is_empty() {
            fs::write(self.folder.join("pom.xml"), pom)?;
            let arguments =
                [COPY_DEPENDENCIES, "-Dmdep.stripVersion", &format!("-DoutputDirectory={}", jars.display())];
            let step = Step::Maven(arguments.map(String::from).to_vec());
            run_in(&self.folder, &mut self.command(&step, &Vm::HotSpot, &[QUICK_START])?)?;
        }
        Ok(())
    }

    /// Compiles the drivers, which are the Java files at the top of the job's folder, and runs the preparations.
    fn build(&self, built: &Path) -> Result<()> {
        self.populate(built)?;
        let mut drivers = workspace::files(built, "java")?;
        drivers.retain(|file| file.parent() == Some(built));
        if !drivers.is_empty() {
            let mut javac = vm::isolated(&self.jdk.tool("javac"));
            javac.arg(format!("-J{QUICK_START}")).arg(format!("--release={}", self.job.min_jdk.unwrap_or(RELEASES[0])));
            run_in(built, javac.args(["-proc:none", "-parameters", "-cp", "jars/*", "-d", "classes"]).args(drivers))?;
        }
        for step in &self.job.preparations {
            run_in(built, &mut self.command(step, &Vm::HotSpot, &[QUICK_START])?)?;
        }
        Ok(())
    }

    /// The job's own files, and those that it includes.
    fn files(&self) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut files = contents(&self.job.folder)?;
        for folder in &self.job.includes {
            files.extend(contents(&self.job.folder.join(folder))?);
        }
        Ok(files)
    }

    /// Gives `folder` a copy of the job's files, and a link to its jars.
    fn populate(&self, folder: &Path) -> Result<()> {
        for (path, bytes) in self.files()? {
            let copy = folder.join(path);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::write(copy, bytes)?;
        }
        Ok(symlink("../jars", folder.join("jars"))?)
    }

    fn command(&self, step: &Step, vm: &Vm, flags: &[&str]) -> Result<Command> {
        let (mut command, arguments) = match step {
            Step::Java(arguments) => {
                let mut java = vm.command(self.jdk);
                java.args(flags);
                (java, arguments)
            }
            Step::Maven(arguments) => {
                let mut maven = self.with_java_home("mvn", vm, flags)?;
                maven.args(["--batch-mode", "--quiet"]);
                (maven, arguments)
            }
            Step::Bash(arguments) => (self.with_java_home("bash", vm, flags)?, arguments),
        };
        command.args(arguments);
        Ok(command)
    }

    /// A command for a program that starts the `java` of `JAVA_HOME`.
    fn with_java_home(&self, program: &str, vm: &Vm, flags: &[&str]) -> Result<Command> {
        let mut command = vm::isolated(Path::new(program));
        let flags = if let Vm::Ijen(_, own) = vm { own.join(" ") } else { flags.join(" ") };
        // Unlike a program's own variable, such as MAVEN_OPTS, this one also reaches the VMs that it forks.
        command.env("JAVA_HOME", self.java_home(vm)?).env("JDK_JAVA_OPTIONS", flags);
        Ok(command)
    }

    fn java_home(&self, vm: &Vm) -> Result<PathBuf> {
        let Vm::Ijen(ijen, _) = vm else { return Ok(self.jdk.home.clone()) };
        let home = self.work().join("ijen-home");
        if !home.exists() {
            run_in(&self.folder, vm::isolated(ijen).arg("home").arg(&home).env("JAVA_HOME", &self.jdk.home))?;
        }
        Ok(home)
    }
}

fn run_in(folder: &Path, command: &mut Command) -> Result<Finished> {
    let finished = process::run(command.current_dir(folder), TIMEOUT)?;
    finished.expect_exit(0).with_context(|| format!("in {}", folder.display()))
}

fn make_empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

/// The files below `folder`, sorted by their relative paths.
fn contents(folder: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    let files = entries.iter().filter(|entry| entry.file_type().is_file());
    files.map(|file| Ok((file.path().strip_prefix(folder)?.to_owned(), fs::read(file.path())?))).collect()
}

fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn pom(artifacts: &[Artifact]) -> String {
    let dependency = |Artifact { group, name, version, classifier }: &Artifact| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>\
             <classifier>{classifier}</classifier></dependency>\n"
        )
    };
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>ijen</groupId><artifactId>compat</artifactId>\
         <version>0</version><dependencies>\n{}</dependencies></project>\n",
        artifacts.iter().map(dependency).collect::<String>()
    )
}
