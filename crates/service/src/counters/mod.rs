//! The performance counters in `/tmp/hsperfdata_USER/PID`, through which `jps`, `jstat` and `jcmd` find and watch a VM.
//!
//! One idle thread rewrites the file with ordinary writes. So a slow or full disk never stalls the program, and a
//! program that ends before the first sample makes no file.

mod file;
mod layout;
mod natives;
mod values;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ijen_binding::vm_options;
use ijen_runtime::{ClassRef, Runtime};
use parking_lot::Mutex;

use self::file::CounterFile;
pub(crate) use self::natives::PERF;
pub(crate) use self::values::describe;

const DEFAULT_INTERVAL_MILLIS: u64 = 100;

enum State {
    NoFileYet,
    Open(CounterFile),
    /// The file cannot be made, or the VM is ending.
    Closed,
}

static STATE: Mutex<State> = Mutex::new(State::NoFileYet);
static RUNTIME: OnceLock<Arc<Runtime>> = OnceLock::new();

/// Sets whose figures the counters are.
pub(crate) fn watch(runtime: &Arc<Runtime>) {
    RUNTIME.get_or_init(|| Arc::clone(runtime));
}

/// How often to call [`sample`]; `None` if the flags rule the file out.
pub fn sampling_interval() -> Option<Duration> {
    let flags = &vm_options().flags;
    let millis = flags.number("PerfDataSamplingInterval").unwrap_or(DEFAULT_INTERVAL_MILLIS);
    (!flags.is_off("UsePerfData") && !flags.is_on("PerfDisableSharedMem")).then(|| Duration::from_millis(millis))
}

/// Brings the file up to date, or makes it. A thread that is running in the VM delays safepoints meanwhile.
pub fn sample() {
    let Some(runtime) = RUNTIME.get().filter(|_| sampling_interval().is_some()) else { return };
    let bytes = layout::encode(&values::all(runtime));
    let mut state = STATE.lock();
    match &*state {
        // As on HotSpot, a VM whose /tmp is full or read-only runs all the same.
        State::NoFileYet => *state = CounterFile::create(&bytes).map_or(State::Closed, State::Open),
        State::Open(file) => _ = file.write(&bytes),
        State::Closed => {}
    }
}

/// A VM that is about to list the running VMs, as `jps` does, must find itself however young it is.
pub(crate) fn initializing(class: ClassRef) {
    if class.name() == "sun/jvmstat/perfdata/monitor/protocol/local/LocalVmManager" {
        sample();
    }
}

pub(crate) fn remove_file() {
    *STATE.lock() = State::Closed;
}
