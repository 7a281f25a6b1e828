//! Finding the JDK whose class library the VM runs on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fmt, fs, io};

use super::links::LinkedHome;

const SUPPORTED_RELEASES: [u16; 3] = [17, 21, 25];
const ADVICE: &str = "ijen runs on the class library of OpenJDK 17, 21 or 25. Install one (on Debian or Ubuntu, \
                      `apt install openjdk-17-jdk-headless`; elsewhere see https://adoptium.net), then set JAVA_HOME \
                      to its folder or pass `--jdk DIR`.";

/// A JDK or JRE of a supported release.
#[derive(Clone, Debug)]
pub struct Installation {
    home: PathBuf,
    pub(crate) linked_home: Option<LinkedHome>,
    pub(crate) version: String,
    release: u16,
    origin: Origin,
}

/// Where the path of a JDK came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The option `--jdk`, or the caller of [`Installation::find`].
    Explicit,
    /// The variable `JAVA_HOME`.
    JavaHome,
    /// The `java` on `PATH`.
    Path,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Explicit => "--jdk",
            Self::JavaHome => "JAVA_HOME",
            Self::Path => "the `java` on PATH",
        })
    }
}

/// Why there is no JDK to run on.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum FindError {
    /// No option or variable names a JDK.
    #[error("no JDK found: --jdk is not given, JAVA_HOME is not set, and there is no `java` on PATH\n{ADVICE}")]
    NoCandidate,
    /// The named folder holds no JDK.
    #[error("{} (from {origin}) is not a JDK: {reason}\n{ADVICE}", home.display())]
    NotAJdk { home: PathBuf, origin: Origin, reason: String },
    /// The named folder holds a JDK of an unsupported release.
    #[error("{} (from {origin}) is Java {version}, which is not supported\n{ADVICE}", home.display())]
    Unsupported { home: PathBuf, origin: Origin, version: String },
}

impl Installation {
    /// The JDK in `explicit`, or else in `JAVA_HOME`, or else the one whose `java` is on `PATH`.
    pub fn find(explicit: Option<&Path>) -> Result<Self, FindError> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(home) = explicit {
            Self::check(home, Origin::Explicit)
        } else if let Some(home) = variable("JAVA_HOME") {
            Self::check(Path::new(&home), Origin::JavaHome)
        } else if let Some(home) = variable("PATH").and_then(|path| home_on_path(&path)) {
            Self::check(&home, Origin::Path)
        } else {
            Err(FindError::NoCandidate)
        }
    }

    fn check(named: &Path, origin: Origin) -> Result<Self, FindError> {
        let not_a_jdk = |reason| FindError::NotAJdk { home: named.to_owned(), origin, reason };
        let home = named.canonicalize().map_err(|error| not_a_jdk(error.to_string()))?;
        let text =
            fs::read(home.join("release")).map_err(|error| not_a_jdk(format!("cannot read `release`: {error}")))?;
        let text = String::from_utf8_lossy(&text);
        let version = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="));
        let version = version.ok_or_else(|| not_a_jdk("`release` has no JAVA_VERSION".to_owned()))?.trim_matches('"');
        let feature = version.split(|char: char| !char.is_ascii_digit()).next().and_then(|it| it.parse().ok());
        let Some(release) = feature.filter(|release| SUPPORTED_RELEASES.contains(release)) else {
            return Err(FindError::Unsupported { home: named.to_owned(), origin, version: version.to_owned() });
        };
        match ["lib/modules", "lib/libjava.so"].iter().find(|file| !home.join(file).is_file()) {
            Some(file) => Err(not_a_jdk(format!("it has no `{file}`"))),
            None => Ok(Self { home, linked_home: None, version: version.to_owned(), release, origin }),
        }
    }

    /// The same JDK, reached through a folder of links to its parts, which becomes `java.home`. The VM calls `restore`
    /// with each path in the folder that is about to be used, and with `None` before it starts a process, to have
    /// deleted links made again. An error of the kind `InvalidData` forbids the use.
    pub fn linked_from(
        self,
        path: PathBuf,
        restore: impl Fn(Option<&Path>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { linked_home: Some(LinkedHome { path, restore: Arc::new(restore), name: OnceLock::new() }), ..self }
    }

    /// The JDK's folder, with links resolved.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The JDK's feature release, such as 17.
    pub fn release(&self) -> u16 {
        self.release
    }

    /// Where the JDK's path came from.
    pub fn origin(&self) -> Origin {
        self.origin
    }
}

fn home_on_path(path: &OsString) -> Option<PathBuf> {
    let launcher = env::split_paths(path).map(|folder| folder.join("java")).find(|file| file.is_file())?;
    Some(launcher.canonicalize().ok()?.parent()?.parent()?.to_owned())
}
