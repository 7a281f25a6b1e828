//! The JDK that this process runs on, and the options that its natives consult.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use ijen_flags::{Flag, FlagError, Flags, Origin, Value};
use ijen_loader::Image;
use parking_lot::Mutex;

/// The facts about the JDK that are fixed before boot.
pub struct Jdk {
    /// The JDK's folder.
    pub home: PathBuf,
    /// The feature release: 17, 21 or 25.
    pub release: u16,
    /// The whole version, such as `21.0.5`.
    pub version: String,
    /// The runtime image, `lib/modules`.
    pub image: Image,
    /// When the VM started.
    pub started: Instant,
    /// The options of this run.
    pub options: VmOptions,
}

/// The options of a run that natives consult.
pub struct VmOptions {
    /// The system properties that were given, in order.
    pub properties: Vec<(OsString, OsString)>,
    /// The VM's options as they were written, for programs that ask for them.
    pub arguments: Vec<OsString>,
    /// The `-XX:` flags at the start. See [`with_current_flags`] for those that can change.
    pub flags: Flags,
    /// The number of processors to report, instead of the machine's or the container's.
    pub processors: Option<u16>,
    /// The most frames that an exception records, instead of 1,024.
    pub trace_depth: Option<usize>,
    /// Whether exceptions record their stack.
    pub records_traces: bool,
    /// Whether `finalize` methods are run.
    pub runs_finalizers: bool,
}

/// The JDK's native libraries keep their own state in statics, so a process has one JDK.
static JDK: OnceLock<Jdk> = OnceLock::new();
/// All flags, once a management bean has changed one.
static CHANGED_FLAGS: Mutex<Option<Flags>> = Mutex::new(None);

impl Jdk {
    /// Makes this the JDK of the process; false if the process has a JDK or a runtime already.
    ///
    /// It takes the [process's claim](ijen_runtime::claim_process). So safe code never has both an installed JDK and a
    /// runtime of its own, to which it could apply natives that rely on the JDK's classes.
    #[must_use]
    pub fn install(self) -> bool {
        ijen_runtime::claim_process() && JDK.set(self).is_ok()
    }

    /// The JDK of the process, if one is installed.
    pub fn try_get() -> Option<&'static Self> {
        JDK.get()
    }
}

/// The JDK of the process.
///
/// # Panics
/// If none is [installed](Jdk::install).
#[inline]
pub fn jdk() -> &'static Jdk {
    JDK.get().expect("no JDK has been opened in this process")
}

/// The options of this run. It panics like [`jdk`].
#[inline]
pub fn vm_options() -> &'static VmOptions {
    &jdk().options
}

/// Reads the flags as they are now. Only the manageable ones can differ from [`VmOptions::flags`].
pub fn with_current_flags<T>(read: impl FnOnce(&Flags) -> T) -> T {
    read(CHANGED_FLAGS.lock().as_ref().unwrap_or(&vm_options().flags))
}

/// Changes a flag while the VM runs.
pub fn change_flag(flag: Flag, value: Value, origin: Origin) -> Result<(), FlagError> {
    CHANGED_FLAGS.lock().get_or_insert_with(|| vm_options().flags.clone()).change(flag, value, origin)
}
