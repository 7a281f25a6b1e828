//! The lines of `-Xlog`. Those of collections have the layout of HotSpot's serial collector, which log viewers know.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use ijen_binding::{jdk, vm_options};
use ijen_heap::{Generations, Pause, Usage};
use ijen_log::{Command, Level, Topic};
use ijen_runtime::{ClassRef, Context, Runtime, Safepoint};
use parking_lot::Mutex;

use crate::figures::{Collection, Pool};
use crate::process::cpu_time;

/// The process's user and system time when the world was stopped, in hundredths of a second.
static CPU_TIME: Mutex<Option<[u64; 2]>> = Mutex::new(None);

pub(crate) fn started(runtime: &Runtime) {
    Topic::GC.info("Using Serial log layout, for ijen's generational collector");
    if Topic::GC_INIT.is_on(Level::Info) {
        let processors = ijen_os::limits::processors().get();
        let available = vm_options().processors.map_or(processors, usize::from);
        Topic::GC_INIT.info(format_args!(
            "Version: {} (release)\nCPUs: {processors} total, {available} available\nMemory: {}M\n\
             Heap Initial Capacity: {}M\nHeap Max Capacity: {}M",
            jdk().version,
            ijen_os::limits::memory() >> 20,
            runtime.heap().initial_size() >> 20,
            runtime.heap().limit() >> 20,
        ));
    }
}

pub(crate) fn stopped() {
    if Topic::GC_CPU.is_on(Level::Info) {
        *CPU_TIME.lock() = cpu_time();
    }
}

fn young(heap: Generations) -> Usage {
    Usage { used: heap.eden.used + heap.survivor.used, committed: heap.eden.committed + heap.survivor.committed }
}

fn change(before: Usage, after: Usage) -> String {
    format!("{}K({}K)->{}K({}K)", before.used >> 10, before.committed >> 10, after.used >> 10, after.committed >> 10)
}

pub(crate) fn collected(collection: &Collection) {
    let topics = [Topic::GC, Topic::GC_START, Topic::GC_HEAP, Topic::GC_METASPACE, Topic::GC_CPU];
    if !topics.iter().any(|topic| topic.is_on(Level::Info)) {
        return;
    }
    let Collection { pause, cause, before, after, .. } = collection;
    let id = pause.id;
    let title = format!("GC({id}) Pause {} ({})", pause.kind.name(), cause.name());
    Topic::GC_START.write(Level::Info, pause.start, &title);
    let log = |topic: Topic, line: String| topic.write(Level::Info, pause.start + pause.duration, &line);
    let [eden, survivor, old, metaspace, _] = Pool::ALL.map(|it| change(before[it as usize], after[it as usize]));
    let nursery = change(young(pause.before), young(pause.after));
    log(Topic::GC_HEAP, format!("GC({id}) DefNew: {nursery} Eden: {eden} From: {survivor}\nGC({id}) Tenured: {old}"));
    log(Topic::GC_METASPACE, format!("GC({id}) Metaspace: {metaspace}"));
    let [before, after] = [pause.before.total(), pause.after.total()];
    let millis = pause.duration.as_secs_f64() * 1e3;
    log(
        Topic::GC,
        format!("{title} {}M->{}M({}M) {millis:.3}ms", before.used >> 20, after.used >> 20, after.committed >> 20),
    );
    if Topic::GC_CPU.is_on(Level::Info)
        && let Some(now) = cpu_time()
        && let Some(start) = CPU_TIME.lock().replace(now)
    {
        let [user, system] = [0, 1].map(|kind| now[kind].saturating_sub(start[kind]) as f64 / 100.0);
        log(Topic::GC_CPU, format!("GC({id}) User={user:.2}s Sys={system:.2}s Real={:.2}s", millis / 1e3));
    }
}

/// Logs the concurrent cycle that a pause has ended, if any.
pub(crate) fn cycle(context: &Context, pause: &Pause) {
    static CYCLES: AtomicU64 = AtomicU64::new(0);
    let cycles = context.heap().stats().cycles;
    if CYCLES.swap(cycles.count, Relaxed) != cycles.count
        && let Some(start) = cycles.latest
    {
        let millis = start.elapsed().as_secs_f64() * 1e3;
        Topic::GC_MARKING.info(format_args!("GC({}) Concurrent Mark Cycle {millis:.3}ms", pause.id));
    }
}

pub(crate) fn safepoint(context: &Context, safepoint: &Safepoint, previous_end: Instant) {
    if !Topic::SAFEPOINT.is_on(Level::Info) {
        return;
    }
    let Safepoint { operation, requested, reached, ended } = *safepoint;
    let [since_last, reaching, at, total] =
        [requested - previous_end, reached - requested, ended - reached, ended - requested].map(|it| it.as_nanos());
    // Parsers know each release's layout. No time goes to the steps that only HotSpot has.
    let steps = if context.runtime().config().release < 25 {
        format!("Cleanup: 0 ns, At safepoint: {at} ns")
    } else {
        format!("At safepoint: {at} ns, Leaving safepoint: 0 ns")
    };
    Topic::SAFEPOINT.info(format_args!(
        "Safepoint \"{operation}\", Time since last: {since_last} ns, Reaching safepoint: {reaching} ns, {steps}, \
         Total: {total} ns"
    ));
}

pub(crate) fn loaded(class: ClassRef) {
    Topic::CLASS_LOAD.info(format_args!("{class} source: {}", class.source().unwrap_or("__JVM_DefineClass__")));
}

pub(crate) fn initializing(class: ClassRef) {
    Topic::CLASS_INIT.info(format_args!("Initializing '{}' ({:#018x})", class.name(), class.id().0));
}

pub(crate) fn unloaded(class: ClassRef) {
    Topic::CLASS_UNLOAD.info(format_args!("unloading class {class} {:#018x}", class.id().0));
}

pub(crate) fn halting(context: &Context) {
    if Topic::GC_HEAP_EXIT.is_on(Level::Info) {
        Topic::GC_HEAP_EXIT.info(format_args!("Heap\n{}", describe_heap(&context.runtime()).trim_end()));
    }
}

/// The size and the use of each space.
pub(crate) fn describe_heap(runtime: &Runtime) -> String {
    let heap = runtime.heap().generations();
    let generation = |name, it: Usage| format!(" {name:<20} total {}K, used {}K\n", it.committed >> 10, it.used >> 10);
    let space = |name, it: Usage| {
        format!("  {name} space {}K, {:>3}% used\n", it.committed >> 10, it.used * 100 / it.committed.max(1))
    };
    let metaspace = crate::figures::classes().metaspace >> 10;
    [
        generation("def new generation", young(heap)),
        space("eden", heap.eden),
        space("from", heap.survivor),
        generation("tenured generation", heap.old),
        space(" the", heap.old),
        format!(" Metaspace       used {metaspace}K, committed {metaspace}K\n"),
    ]
    .concat()
}

/// Turns topics on or off on standard output, as the `Verbose` attributes of the beans do.
pub fn set_verbose(selections: &[&str], is_on: bool) {
    for selection in selections {
        let command = Command::parse(format!("{selection}={}", if is_on { "info" } else { "off" }).as_ref());
        command.and_then(|command| command.apply()).expect("it is well-formed, and opens no file");
    }
}
