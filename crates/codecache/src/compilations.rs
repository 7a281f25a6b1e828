//! What a compiler tells monitoring about its work.

use std::sync::OnceLock;
use std::time::Duration;

use ijen_runtime::{Context, MethodRef};
use parking_lot::Mutex;

/// What has been compiled, or has failed to be.
#[derive(Clone, Debug)]
pub struct Compilation {
    /// The class's internal name, a space, and the method's name.
    pub method: String,
    /// The bytes of the method's bytecode.
    pub size: usize,
    /// Whether the code is for a loop, and not for calls.
    pub is_loop: bool,
}

impl Compilation {
    /// Describes the compilation of a method, or of one of its loops.
    pub fn of(method: MethodRef, is_loop: bool) -> Self {
        let size = method.bytecode().map_or(0, |code| code.bytecode.len());
        // The dot in a hidden class's name is a plus for `jstat`.
        let class = method.class().name().to_string().replace('.', "+");
        let name = method.name().to_string();
        // Scripts expect a name of the JVMS, which the VM's own methods, such as `<factory>`, do not have.
        let name = if matches!(&*name, "<init>" | "<clinit>") { &name } else { name.trim_matches(['<', '>']) };
        Self { method: format!("{class} {name}"), size, is_loop }
    }
}

/// How a compilation has ended.
pub enum Outcome {
    /// Its code is installed.
    Finished(Compilation),
    /// The method cannot be compiled.
    Failed(Compilation),
    /// Classes have changed while it ran.
    Invalidated,
}

/// What the compiler has done so far in this process.
#[derive(Clone, Debug)]
pub struct Compilations {
    /// How many have produced code.
    pub finished: u64,
    /// How many have failed.
    pub failed: u64,
    /// How many have been dropped because classes changed meanwhile.
    pub invalidated: u64,
    /// The time of all three kinds.
    pub time: Duration,
    /// The latest that has produced code.
    pub last_finished: Option<Compilation>,
    /// The latest that has failed.
    pub last_failed: Option<Compilation>,
}

static TOTALS: Mutex<Compilations> = Mutex::new(Compilations {
    finished: 0,
    failed: 0,
    invalidated: 0,
    time: Duration::ZERO,
    last_finished: None,
    last_failed: None,
});

impl Compilations {
    /// The totals now.
    pub fn get() -> Self {
        TOTALS.lock().clone()
    }

    /// Counts one compilation.
    pub fn record(time: Duration, outcome: Outcome) {
        let mut totals = TOTALS.lock();
        totals.time += time;
        match outcome {
            Outcome::Finished(compilation) => {
                totals.finished += 1;
                totals.last_finished = Some(compilation);
            }
            Outcome::Failed(compilation) => {
                totals.failed += 1;
                totals.last_failed = Some(compilation);
            }
            Outcome::Invalidated => totals.invalidated += 1,
        }
    }
}

/// Gives a line for each piece of code that may run, in the format of `perf`'s maps.
pub type CodeLister = Box<dyn Fn(&Context) -> String + Send + Sync>;

/// The compiler sets it. Without one there is no code.
pub static CODE_LISTER: OnceLock<CodeLister> = OnceLock::new();

/// The file in which `perf` looks for the names of this process's compiled code.
pub fn perf_map_path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}
