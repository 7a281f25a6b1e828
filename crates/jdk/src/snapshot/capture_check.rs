//! Checking that a snapshot captures nothing of the run that makes it.
//!
//! Each method that reads something of the run gets an intrinsic, which records the call and then declines. The read is
//! charged to the innermost running initializer. Unless [`run_state`] covers that class, a property that it reads is
//! assumed to be the same in every run, and any other read spoils the snapshot. So a release of the library that boots
//! differently boots without one.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use ijen_binding::untyped_intrinsic;
use ijen_runtime::{Args, Context, Event, Global, Intrinsic, MethodRef, Slot};
use parking_lot::Mutex;

use super::{RecordError, run_state};

/// The prefixes of properties that can differ between runs although no option gives them.
const VARYING: [&str; 12] = [
    "user.",
    "file.encoding",
    "native.encoding",
    "sun.jnu.",
    "sun.std",
    "std",
    "os.version",
    "java.home",
    "java.library.path",
    "sun.boot.library.path",
    "java.vm.info",
    "sun.management.",
];

/// Properties that reach all of the library through classes that are initialized again.
const PERVASIVE: [&str; 3] = ["file.separator", "path.separator", "line.separator"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    /// Up to the end of the first phase, which a restored VM runs again.
    #[default]
    Core,
    /// The second phase, which makes the boot layer.
    Modules,
    /// Initializing common classes ahead. A program could have set any property before they ran, so they may read none.
    Warming,
}

#[derive(Default)]
pub(super) struct Findings {
    /// The properties that have been read. A run that gives one cannot use the snapshot.
    pub assumed: BTreeSet<String>,
    /// The properties that have been removed.
    pub consumed: BTreeSet<String>,
    /// The threads that initializers have asked to start.
    pub threads: Vec<Global>,
}

#[derive(Default)]
struct Log {
    stage: Stage,
    initializers: Vec<String>,
    findings: Findings,
    captures: Vec<String>,
}

/// Set while a snapshot is being made.
pub(super) static CAPTURE_CHECK: OnceLock<CaptureCheck> = OnceLock::new();

#[derive(Default)]
pub(super) struct CaptureCheck(Mutex<Log>);

impl CaptureCheck {
    pub(crate) fn enter(&self, stage: Stage) {
        self.0.lock().stage = stage;
    }

    pub(crate) fn finish(&self) -> Result<Findings, RecordError> {
        let Log { mut findings, mut captures, .. } = std::mem::take(&mut *self.0.lock());
        findings.assumed.extend(PERVASIVE.map(str::to_owned));
        captures.dedup();
        if captures.is_empty() { Ok(findings) } else { Err(RecordError::Captured(captures)) }
    }
}

impl Log {
    fn runs_again(&self) -> bool {
        match self.initializers.last() {
            Some(class) => run_state::INITIALIZED_AGAIN.contains(&&**class) || run_state::PATCHED.contains(&&**class),
            None => self.stage == Stage::Core,
        }
    }

    fn capture(&mut self, what: &str) {
        if !self.runs_again() {
            let culprit = if self.initializers.is_empty() { "boot".to_owned() } else { self.initializers.join(" > ") };
            self.captures.push(format!("{culprit} {what}"));
        }
    }
}

fn with_log<T>(work: impl FnOnce(&mut Log) -> T) -> Option<T> {
    Some(work(&mut CAPTURE_CHECK.get()?.0.lock()))
}

/// Records a capture, and declines, so that the method runs.
fn capture(what: &str) -> Option<Slot> {
    with_log(|log| log.capture(what));
    None
}

fn read_property(context: &Context, args: Args, index: usize, removes: bool) -> Option<Slot> {
    // SAFETY: each method that `intrinsic` gives this body has a reference there.
    let key = unsafe { args.obj(context, index) }.filter(|&key| context.class_of(key).name() == "java/lang/String")?;
    let key = context.text(key).to_string();
    with_log(|log| {
        if log.runs_again() || run_state::adjusts_modules(key.as_bytes()) {
            return;
        }
        if log.stage == Stage::Warming || VARYING.iter().any(|start| key.starts_with(start)) {
            log.capture(&format!("reads {key}"));
        }
        if removes {
            log.findings.consumed.insert(key.clone());
        }
        log.findings.assumed.insert(key);
    });
    None
}

/// Replaces `Thread.start0`, since no thread may run while a snapshot is made. A restored VM starts the thread instead.
fn defer_thread_start(context: &Context, args: Args) -> Option<Slot> {
    // SAFETY: each method that `intrinsic` gives this body has a reference there.
    let thread = unsafe { args.obj(context, 0) }?;
    with_log(|log| match log.stage {
        Stage::Core if !log.runs_again() => log.findings.threads.push(Global::strong(context, thread)),
        _ => log.capture("starts a thread"),
    });
    Some(Slot::default())
}

/// Replaces the clocks, which read zero while a snapshot is made.
fn read_clock(_: &Context, _: Args) -> Option<Slot> {
    capture("reads a clock");
    Some(Slot::default())
}

/// The intrinsic for a method of the library: its own, unless a snapshot is being made and the method is watched.
pub(crate) fn intrinsic(method: MethodRef) -> Option<Intrinsic> {
    let own = crate::registry::intrinsic(method);
    if CAPTURE_CHECK.get().is_none() {
        return own;
    }
    let class = method.class();
    Some(match (class.name().as_bytes(), method.name().as_bytes()) {
        (_, b"<clinit>" | b"registerNatives") => return own,
        (b"java/util/Properties", b"getProperty" | b"get" | b"getOrDefault" | b"containsKey") => {
            untyped_intrinsic!(|context, args| read_property(context, args, 1, false))
        }
        (b"java/util/Properties", b"remove") => {
            untyped_intrinsic!(|context, args| read_property(context, args, 1, true))
        }
        (b"java/util/Properties", b"put") => untyped_intrinsic!(|_, _| capture("sets a property")),
        (b"jdk/internal/misc/VM", b"getSavedProperty") => {
            untyped_intrinsic!(|context, args| read_property(context, args, 0, false))
        }
        (b"jdk/internal/misc/VM", b"getSavedProperties" | b"getRuntimeArguments" | b"maxDirectMemory")
        | (b"jdk/internal/util/StaticProperty", _)
        | (b"java/util/Locale", b"initDefault")
        | (b"java/nio/charset/Charset", b"defaultCharset") => {
            untyped_intrinsic!(|_, _| capture("reads settings of the run"))
        }
        (b"java/lang/Thread", b"start0") => untyped_intrinsic!(defer_thread_start),
        (b"java/lang/System", b"nanoTime" | b"currentTimeMillis") => untyped_intrinsic!(read_clock),
        (b"jdk/internal/misc/VM", b"getNanoTimeAdjustment") | (b"jdk/internal/perf/Perf", b"highResCounter") => {
            untyped_intrinsic!(|_, _| capture("reads a clock"))
        }
        (b"java/lang/Runtime" | b"jdk/internal/misc/Signal" | b"jdk/internal/misc/PreviewFeatures", _)
        | (b"jdk/internal/vm/ContinuationSupport", _)
            if method.is_native() =>
        {
            untyped_intrinsic!(|_, _| capture("asks about the process"))
        }
        (b"java/lang/Thread", b"getNextThreadIdOffset")
        | (b"jdk/internal/misc/Unsafe", b"allocateMemory0")
        | (b"jdk/internal/jimage/NativeImageBuffer", b"getNativeMap") => {
            untyped_intrinsic!(|_, _| capture("takes an address"))
        }
        _ if method.is_native()
            && !method.is_signature_polymorphic()
            && own.is_none()
            && crate::registry::native(method).is_none() =>
        {
            untyped_intrinsic!(|_, _| capture("calls C code"))
        }
        _ => return own,
    })
}

impl ijen_runtime::Listener for &'static CaptureCheck {
    fn on_event(&self, _: &ijen_runtime::Context, event: Event<'_>) {
        match event {
            Event::Initializing(class, _) => self.0.lock().initializers.push(class.name().to_string()),
            Event::Initialized(_) | Event::InitializationFailed(_) => _ = self.0.lock().initializers.pop(),
            _ => {}
        }
    }
}
