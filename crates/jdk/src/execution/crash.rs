//! Faults of the process: SIGBUS from a mapped file is survived, and the others are reported.

use std::backtrace::Backtrace;
use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, panic, process, ptr, thread};

use ijen_runtime::{Context, ThreadRoot};

use super::backtrace::Place;
use super::thread_fields::name_of;
use super::{machine, signals};
use crate::state::JDK;

const MAX_FRAMES: usize = 200;
/// A signal stack below this size is the standard library's, in which symbols cannot be looked up.
const REPORT_STACK: usize = 128 << 10;

type Handler = extern "C" fn(c_int, &libc::siginfo_t, *mut c_void);

/// What SIGBUS did before the VM took it.
static BEFORE: OnceLock<libc::sigaction> = OnceLock::new();

/// Makes a panic, SIGSEGV, SIGBUS, SIGILL or SIGFPE in any thread print the versions and the thread's native and Java
/// stacks, and abort the process. Call it before the VM boots.
pub fn report_crashes() {
    panic::set_hook(Box::new(|panic| report(format_args!("{panic}"), "This is a bug in ijen.")));
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
        install(signal, on_fatal_signal, libc::SA_ONSTACK);
    }
}

/// Turns an access past the end of a mapped file into an `InternalError`.
pub(super) fn survive_missing_pages() {
    BEFORE.get_or_init(|| install(libc::SIGBUS, on_bus_error, 0));
}

fn install(signal: c_int, handler: Handler, flags: c_int) -> libc::sigaction {
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut old: libc::sigaction = mem::zeroed();
        let new = libc::sigaction { sa_sigaction: handler as usize, sa_flags: flags | libc::SA_SIGINFO, ..old };
        libc::sigaction(signal, &new, &mut old);
        old
    }
}

/// The address of the access; `None` for a signal that was sent.
fn fault_address(info: &libc::siginfo_t) -> Option<*mut c_void> {
    // SAFETY: the kernel gives an address with each of these signals that it raises itself.
    (info.si_code > 0).then(|| unsafe { info.si_addr() })
}

/// Has the signal arrive again when its handler returns. A fault repeats by itself.
fn repeat(signal: c_int, info: &libc::siginfo_t) {
    if fault_address(info).is_none() {
        // SAFETY: `raise` has no preconditions.
        unsafe { libc::raise(signal) };
    }
}

extern "C" fn on_bus_error(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    let missing = fault_address(info).filter(|_| info.si_code == libc::BUS_ADRERR);
    // SAFETY: that code means a missing page of a file, and neither the heap nor the frames are used.
    let survive =
        |address| unsafe { Context::with_interrupted(|it| it.survive_missing_page(address, machine::page_size())) };
    if missing.and_then(survive) != Some(true) {
        // SAFETY: the system gave this action.
        unsafe { libc::sigaction(signal, BEFORE.wait(), ptr::null_mut()) };
        repeat(signal, info);
    }
}

extern "C" fn on_fatal_signal(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    let mut stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: it only fills in the local.
    unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
    if stack.ss_flags & libc::SS_ONSTACK != 0 && stack.ss_size < REPORT_STACK {
        install(signal, on_fatal_signal, 0);
        return repeat(signal, info);
    }
    let place = fault_address(info).map(|address| format!(" at address {address:p}")).unwrap_or_default();
    let blame = "This is a bug in ijen, in a native library, or in a use of Unsafe or a foreign function.";
    report(format_args!("{}{place}", signals::name(signal)), blame)
}

/// The surest parts come first, since a damaged process may not get to the end.
fn report(cause: std::fmt::Arguments<'_>, blame: &str) -> ! {
    wait_for_turn();
    let mut out = io::stderr();
    _ = writeln!(out, "\nFatal error: {cause}\n{blame}\n");
    _ = writeln!(out, "ijen {} for {} {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    if let Some(jdk) = JDK.get() {
        _ = writeln!(out, "JDK {} in {}", jdk.version, jdk.home.display());
    }
    _ = writeln!(out, "\nNative stack:");
    // Each frame takes up to two lines.
    Backtrace::force_capture().to_string().lines().take(2 * MAX_FRAMES).for_each(|line| _ = writeln!(out, "{line}"));
    // SAFETY: the process is ending.
    unsafe { Context::with_interrupted(|context| write_java_stack(&mut out, context)) };
    process::abort()
}

/// Leaves the report to the first thread that fails. A fault within the report ends it.
fn wait_for_turn() {
    static REPORTER: AtomicI32 = AtomicI32::new(0);
    // SAFETY: it has no preconditions.
    let own = unsafe { libc::gettid() };
    match REPORTER.compare_exchange(0, own, SeqCst, SeqCst) {
        Ok(_) => {}
        Err(reporter) if reporter == own => process::abort(),
        Err(_) => loop {
            thread::park();
        },
    }
}

fn write_java_stack(out: &mut impl Write, context: &Context) {
    let name = context.own(ThreadRoot::Current).map(|thread| name_of(context, thread)).unwrap_or_default();
    _ = writeln!(out, "\nJava stack of \"{name}\":");
    let mut room = MAX_FRAMES;
    context.walk(|frame| {
        _ = writeln!(out, "\tat {}", Place::of(frame));
        room -= 1;
        if room > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
}
