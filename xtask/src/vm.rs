//! The virtual machines that programs run on.

use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::jdk::Jdk;
use crate::workspace;

#[derive(Clone, Debug)]
pub enum Vm {
    /// The ijen executable, and the flags that every run of it starts with.
    Ijen(PathBuf, Vec<String>),
    /// The JDK's own `java`.
    HotSpot,
}

/// Picks the VM under test.
#[derive(clap::Args, Default)]
pub struct VmOptions {
    /// Use this ijen binary instead of building one. A JDK's own `java` works too, on that JDK alone
    #[arg(long, value_name = "PATH")]
    vm: Option<PathBuf>,
    /// The Cargo profile to build ijen with [default: release]
    #[arg(long, conflicts_with = "vm")]
    profile: Option<String>,
    /// A further flag for ijen, such as `--flag=-Xcomp`. May be repeated
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    pub flags: Vec<String>,
}

impl VmOptions {
    /// The JDKs that the VM can run on, oldest first.
    pub fn jdks(&self) -> Result<Vec<Jdk>> {
        self.hotspot().map_or_else(Jdk::one_of_each_release, |jdk| Ok(vec![jdk]))
    }

    /// The JDK at `home`, else the newest that the VM can run on.
    pub fn jdk_at_or_newest(&self, home: Option<&Path>) -> Result<Jdk> {
        home.map_or_else(|| self.jdks()?.pop().context("found no JDK"), Jdk::at)
    }

    /// The VM, built if need be.
    pub fn vm(&self) -> Result<Vm> {
        if self.hotspot().is_some() {
            return Ok(Vm::HotSpot);
        }
        if let Some(path) = &self.vm {
            ensure!(path.is_file(), "--vm {}: no such file", path.display());
            return Ok(Vm::Ijen(path::absolute(path)?, self.flags.clone()));
        }
        Ok(Vm::Ijen(build_ijen(self.profile.as_deref().unwrap_or("release"))?, self.flags.clone()))
    }

    /// Like [`VmOptions::vm`], and a VM that is built gets `libjvm.so` beside it.
    pub fn vm_with_library(&self) -> Result<Vm> {
        if self.vm.is_none() {
            build_with_library(self.profile.as_deref().unwrap_or("release"))?;
        }
        self.vm()
    }

    fn hotspot(&self) -> Option<Jdk> {
        Jdk::of_launcher(self.vm.as_deref()?)
    }
}

pub fn build_ijen(profile: &str) -> Result<PathBuf> {
    workspace::cargo(&["build", "--package", "ijen", "--profile", profile])?;
    Ok(workspace::target()?.join(workspace::folder_of(profile)).join("ijen"))
}

/// The files of an installation.
pub const INSTALLED: [&str; 2] = ["libjvm.so", "ijen"];

/// Builds the files of [`INSTALLED`], and returns their folder.
pub fn build_with_library(profile: &str) -> Result<PathBuf> {
    workspace::cargo(&["build", "--locked", "--package", "ijen", "--package", "ijen-jvm", "--profile", profile])?;
    Ok(workspace::target()?.join(workspace::folder_of(profile)))
}

impl Vm {
    /// A command that takes the arguments of `java`.
    pub fn command(&self, jdk: &Jdk) -> Command {
        match self {
            Self::HotSpot => isolated(&jdk.tool("java")),
            Self::Ijen(path, flags) => {
                let mut command = isolated(path);
                command.arg("--jdk").arg(&jdk.home).args(flags);
                command
            }
        }
    }
}

/// A command for a Java launcher that the user's settings do not reach.
pub fn isolated(launcher: &Path) -> Command {
    let mut command = Command::new(launcher);
    for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH"] {
        command.env_remove(name);
    }
    // Cargo sets a library path for xtask, and JDK 17 takes its default encoding from the locale.
    command.env_remove("LD_LIBRARY_PATH").env("LC_ALL", "C.UTF-8");
    command
}

/// An `isolated` command in namespaces of its own. It reaches only loopback and leaves nothing running, even if xtask
/// is killed.
pub fn confined(launcher: &Path) -> Command {
    let mut command = isolated(Path::new("setpriv"));
    command.args(["--pdeathsig=KILL", "unshare"]);
    command.args(["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    // The shell stays as process 1, which reaps orphans.
    command.args(["sh", "-c", "ip link set lo up || exit 9; \"$@\"; exit $?", "sh"]);
    command.arg(launcher);
    command
}
