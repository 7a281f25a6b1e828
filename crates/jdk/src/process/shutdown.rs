//! The end of the VM (JVMS §5.7).

use std::io::{self, Write};
use std::time::Duration;

use ijen_binding::{Bindings, KnownMethod, natives};
use ijen_jni::Ending;
use ijen_natives::threads::{THREADS, adopt_thread, end_thread};
use ijen_os::library::SharedObject;
use ijen_os::process::{self, ExitWatch};
use ijen_runtime::{Context, Thread, ThreadRoot, Thrown};

use super::signals;
use crate::settings::settings;

/// How long after a halt a repeated signal is still ignored, so that it does not change the exit status.
const SIGNAL_GRACE: Duration = Duration::from_millis(500);
/// How long the exit handlers of native libraries may wait. What they wait for is often a thread that has halted.
const EXIT_HANDLER_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) const SHUTDOWN: Bindings = Bindings {
    class: "java/lang/Shutdown",
    natives: natives!["beforeHalt" => before_exit, "halt0" => halt_native],
    intrinsics: &[],
};

/// Waits for the threads that are not daemons, runs the shutdown hooks, and halts with `status`.
pub fn shut_down(t: &mut Thread, status: i32) -> ! {
    static RUN_HOOKS: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");
    if t.own(ThreadRoot::Carrier).is_some() {
        end_thread(t);
    }
    // With the heap full there may be no `Thread` object to run hooks on, but the other threads still count.
    let adopted = adopt_thread(t, Some("DestroyJavaVM"), None, false).map_err(|thrown| t.take_exception(thrown));
    THREADS.await_others(t);
    announce_shutdown(t);
    if adopted.is_ok() {
        _ = RUN_HOOKS.call(t, &[]).map_err(|thrown| t.take_exception(thrown));
    }
    ijen_jvmti::end(t);
    ijen_jni::record_end(Ending::Destroyed);
    halt(t, status)
}

/// The library calls this before the hooks of `System.exit` run, and before `Runtime.halt`.
fn before_exit(t: &mut Thread) -> Result<(), Thrown> {
    announce_shutdown(t);
    Ok(())
}

fn announce_shutdown(t: &mut Thread) {
    for listener in t.runtime().listeners() {
        listener.on_shutdown(t);
    }
}

fn halt_native(t: &mut Thread, status: i32) -> Result<(), Thrown> {
    halt(t, status)
}

/// Stops every Java thread for good. The process is the embedder's to end.
pub(super) fn halt(t: &mut Thread, status: i32) -> ! {
    ijen_jvmti::end(t);
    ijen_jni::record_end(Ending::Halted);
    t.stop_the_world("Halt", |context, world| {
        for listener in context.runtime().listeners() {
            listener.on_halt(context, world, status);
        }
        if settings().prints_touched_methods {
            print_touched_methods(context);
        }
        context.runtime().store_cache();
        // A program that has destroyed its VM goes on, and how it ends is its own affair.
        let is_left_to_host = SharedObject::own().is_some() && ijen_jni::invocation::is_destroyed();
        let watch = (!is_left_to_host).then(ExitWatch::start);
        (settings().on_exit)(status);
        if let Some(watch) = watch {
            watch_exit(watch);
        }
        loop {
            std::thread::park();
        }
    })
}

/// Makes sure that the process ends once it has begun to, whatever the exit handlers of native libraries do.
fn watch_exit(watch: ExitWatch) -> ! {
    std::thread::sleep(SIGNAL_GRACE);
    signals::release_termination();
    let status = watch.await_stall(EXIT_HANDLER_TIMEOUT);
    let seconds = EXIT_HANDLER_TIMEOUT.as_secs();
    _ = writeln!(io::stderr(), "Warning: gave up on a native library's exit handler after {seconds} idle seconds");
    process::end_now(status)
}

/// Prints each method that has run, as HotSpot does for `-XX:+PrintTouchedMethodsAtExit`.
pub(super) fn print_touched_methods(context: &Context) {
    let mut out = io::BufWriter::new(io::stdout().lock());
    for class in context.loaded_classes() {
        for method in class.methods().filter(|method| method.has_run()) {
            _ = writeln!(out, "{}.{}:{}", class.name(), method.name(), method.descriptor());
        }
    }
}
