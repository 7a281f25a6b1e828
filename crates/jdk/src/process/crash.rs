//! Faults of the process: SIGBUS from a mapped file is survived, and the others are reported.

use std::backtrace::Backtrace;
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::{panic, thread};

use ijen_natives::stack_walk::Location;
use ijen_natives::threads::name_of;
use ijen_os::fault;
use ijen_os::signal::Signal;
use ijen_runtime::{Context, ThreadRoot};

use super::fatal;

const MAX_FRAMES: usize = 200;

/// Makes a panic, SIGSEGV, SIGBUS, SIGILL or SIGFPE in any thread print the versions and the thread's native and Java
/// stacks, and abort the process. Call it before the VM boots.
pub fn report_crashes() {
    panic::set_hook(Box::new(|panic| report(format_args!("{panic}"), "This is a bug in ijen.")));
    // SAFETY: the interrupted code never goes on, since the process ends with the report. That allocates and takes
    // locks, so in a damaged process it may itself fault, which ends it early.
    unsafe { fault::report_with(report_signal) };
}

/// Turns an access past the end of a mapped file into an `InternalError`.
pub(super) fn survive_missing_pages() {
    fn accepts(address: usize) -> bool {
        // SAFETY: neither the heap nor the frames are used.
        unsafe { Context::with_interrupted(|context| context.record_missing_page(address)) == Some(true) }
    }
    // SAFETY: `accepts` only sets flags. Other processes can change a mapped file, so its readers expect any value.
    unsafe { fault::survive_missing_pages(accepts) };
}

fn report_signal(signal: Signal, address: Option<usize>) -> ! {
    let at_address = address.map(|address| format!(" at address {address:#x}")).unwrap_or_default();
    let advice = "This is a bug in ijen, in a native library, or in a use of Unsafe or a foreign function.";
    report(format_args!("{}{at_address}", signal.name().unwrap_or("a signal")), advice)
}

/// Prints the crash report and ends the process. The safest parts come first, since a damaged process may not get to
/// the end.
pub(super) fn report(cause: std::fmt::Arguments<'_>, advice: &str) -> ! {
    wait_for_turn();
    let mut out = fatal::Report::open();
    _ = writeln!(out, "\nFatal error: {cause}\n{advice}\n");
    _ = writeln!(out, "ijen {} for {} {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    if let Some(jdk) = ijen_binding::Jdk::try_get() {
        _ = writeln!(out, "JDK {} in {}", jdk.version, jdk.home.display());
    }
    _ = writeln!(out, "\nNative stack:");
    // Each frame takes up to two lines.
    for line in Backtrace::force_capture().to_string().lines().take(2 * MAX_FRAMES) {
        _ = writeln!(out, "{line}");
    }
    // SAFETY: the process is ending.
    unsafe { Context::with_interrupted(|context| write_java_stack(&mut out, context)) };
    fatal::end_after_crash()
}

/// Leaves the report to the first thread that fails. A fault within the report ends it.
fn wait_for_turn() {
    static REPORTER: AtomicI32 = AtomicI32::new(0);
    let own = ijen_os::thread::current_id();
    match REPORTER.compare_exchange(0, own, SeqCst, SeqCst) {
        Ok(_) => {}
        Err(reporter) if reporter == own => fatal::end_after_crash(),
        Err(_) => loop {
            thread::park();
        },
    }
}

fn write_java_stack(out: &mut impl Write, context: &Context) {
    let name = context.own(ThreadRoot::Current).map(|thread| name_of(context, thread)).unwrap_or_default();
    _ = writeln!(out, "\nJava stack of \"{name}\":");
    let mut frames_left = MAX_FRAMES;
    context.walk(|frame| {
        _ = writeln!(out, "\tat {}", Location::of(frame));
        frames_left -= 1;
        if frames_left > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
}
