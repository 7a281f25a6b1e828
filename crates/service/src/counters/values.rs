//! The counters, under HotSpot's names. Any space of the heap may shrink to nothing, or take all of it.

use std::fmt::Write;
use std::sync::LazyLock;
use std::time::Duration;

use ijen_binding::{jdk, start_millis, uptime};
use ijen_codecache::{Compilation, Compilations};
use ijen_loader::LoadTimer;
use ijen_natives::threads::THREADS;
use ijen_runtime::Runtime;
use parking_lot::Mutex;

use super::layout::Value::{Bytes, Constant, Count, Text, Ticks};
use super::layout::{Counter, Value};
use crate::figures::{self, Collector, Pool, figures};
use crate::java::initial_property;

/// The constant texts that the library has added, such as the JMX agent's address.
pub(super) static ADDED: Mutex<Vec<Counter>> = Mutex::new(Vec::new());

static CONSTANTS: LazyLock<Vec<Counter>> = LazyLock::new(|| {
    let can_attach = u8::from(!crate::agents::settings().refuses_attach);
    let constants = [
        ("sun.rt.javaCommand", Constant(initial_property("sun.java.command"))),
        ("java.rt.vmArgs", Constant(crate::jmx_agent::vm_arguments())),
        ("java.rt.vmFlags", Constant(String::new())),
        ("sun.rt.jvmCapabilities", Constant(format!("{can_attach:0<64}"))),
        ("sun.rt.createVmBeginTime", Count(start_millis().cast_unsigned())),
        ("sun.os.hrt.frequency", Count(1_000_000_000)),
        ("java.property.java.class.path", Constant(initial_property("java.class.path"))),
        ("java.property.java.home", Constant(jdk().home.display().to_string())),
        ("java.property.java.version", Constant(jdk().version.clone())),
        ("java.property.java.vm.name", Constant("ijen 64-Bit VM".into())),
        ("java.property.java.vm.vendor", Constant("ijen".into())),
        ("java.property.java.vm.version", Constant(env!("CARGO_PKG_VERSION").into())),
        ("java.property.java.vm.specification.version", Constant(jdk().release.to_string())),
    ];
    constants.map(|(name, value)| (name.into(), value)).into()
});

/// HotSpot's number for no compilation, that of a method, or that of a loop.
fn type_of(compilation: Option<&Compilation>) -> Value {
    Count(compilation.map_or(0, |it| if it.is_loop { 2 } else { 1 }))
}

fn method_of(compilation: Option<Compilation>) -> Value {
    Text(compilation.map(|it| it.method).unwrap_or_default().into())
}

pub(super) fn all(runtime: &Runtime) -> Vec<Counter> {
    let [eden, survivor, old, metaspace, _] = figures::usages(runtime);
    let (latest, classes, safepoints) = {
        let figures = figures();
        (figures.latest, figures.classes, figures.safepoints)
    };
    let threads = THREADS.counts();
    let compilations = Compilations::get();
    let last_pause = latest.into_iter().flatten().max_by_key(|collection| collection.pause.id);
    let limit = runtime.heap().limit();
    let tenuring = runtime.heap().tenuring();
    let now = [
        ("sun.os.hrt.ticks", Ticks(uptime())),
        ("java.threads.live", Count(threads.live as u64)),
        ("java.threads.daemon", Count(threads.daemons as u64)),
        ("java.threads.livePeak", Count(threads.peak as u64)),
        ("java.threads.started", Count(threads.started)),
        // The snapshot's classes count among the others.
        ("java.cls.loadedClasses", Count(classes.loaded)),
        ("java.cls.unloadedClasses", Count(classes.unloaded)),
        ("java.cls.sharedLoadedClasses", Count(0)),
        ("java.cls.sharedUnloadedClasses", Count(0)),
        ("sun.cls.loadedBytes", Bytes(classes.loaded_bytes as usize)),
        ("sun.cls.unloadedBytes", Bytes(classes.unloaded_bytes as usize)),
        ("sun.cls.sharedLoadedBytes", Bytes(0)),
        ("sun.cls.sharedUnloadedBytes", Bytes(0)),
        ("sun.cls.time", Ticks(LoadTimer::total())),
        ("java.ci.totalTime", Ticks(compilations.time)),
        ("sun.ci.totalCompiles", Count(compilations.finished)),
        ("sun.ci.totalBailouts", Count(compilations.failed)),
        ("sun.ci.totalInvalidates", Count(compilations.invalidated)),
        ("sun.ci.lastSize", Bytes(compilations.last_finished.as_ref().map_or(0, |it| it.size))),
        ("sun.ci.lastType", type_of(compilations.last_finished.as_ref())),
        ("sun.ci.lastMethod", method_of(compilations.last_finished)),
        ("sun.ci.lastFailedType", type_of(compilations.last_failed.as_ref())),
        ("sun.ci.lastFailedMethod", method_of(compilations.last_failed)),
        ("sun.rt.safepoints", Count(safepoints.count)),
        ("sun.rt.safepointSyncTime", Ticks(safepoints.reaching_time)),
        ("sun.rt.safepointTime", Ticks(safepoints.time)),
        ("sun.gc.cause", Text("No GC".into())),
        ("sun.gc.lastCause", Text(last_pause.map_or("No GC", |collection| collection.cause.name()).into())),
        ("sun.gc.policy.tenuringThreshold", Count(tenuring.age.into())),
        ("sun.gc.policy.maxTenuringThreshold", Count(tenuring.max_age.into())),
        ("sun.gc.policy.desiredSurvivorSize", Bytes(tenuring.desired_survivors)),
        ("sun.gc.generation.0.minCapacity", Bytes(0)),
        ("sun.gc.generation.0.maxCapacity", Bytes(limit)),
        ("sun.gc.generation.0.space.0.maxCapacity", Bytes(limit)),
        ("sun.gc.generation.0.space.1.maxCapacity", Bytes(0)),
        ("sun.gc.generation.0.space.2.maxCapacity", Bytes(limit)),
        ("sun.gc.generation.0.capacity", Bytes(eden.committed + survivor.committed)),
        ("sun.gc.generation.0.space.0.capacity", Bytes(eden.committed)),
        ("sun.gc.generation.0.space.0.used", Bytes(eden.used)),
        // As for G1, the second survivor space stands for both.
        ("sun.gc.generation.0.space.1.capacity", Bytes(0)),
        ("sun.gc.generation.0.space.1.used", Bytes(0)),
        ("sun.gc.generation.0.space.2.capacity", Bytes(survivor.committed)),
        ("sun.gc.generation.0.space.2.used", Bytes(survivor.used)),
        ("sun.gc.generation.1.capacity", Bytes(old.committed)),
        ("sun.gc.generation.1.minCapacity", Bytes(0)),
        ("sun.gc.generation.1.maxCapacity", Bytes(limit)),
        ("sun.gc.generation.1.space.0.capacity", Bytes(old.committed)),
        ("sun.gc.generation.1.space.0.maxCapacity", Bytes(limit)),
        ("sun.gc.generation.1.space.0.used", Bytes(old.used)),
        ("sun.gc.metaspace.capacity", Bytes(metaspace.committed)),
        ("sun.gc.metaspace.used", Bytes(metaspace.used)),
        ("sun.gc.metaspace.minCapacity", Bytes(0)),
        // HotSpot gives what is reserved, which without a limit is what is in use.
        ("sun.gc.metaspace.maxCapacity", Bytes(Pool::Metaspace.limit(runtime).unwrap_or(metaspace.committed))),
        // There is no such space.
        ("sun.gc.compressedclassspace.minCapacity", Bytes(0)),
        ("sun.gc.compressedclassspace.maxCapacity", Bytes(0)),
        ("sun.gc.compressedclassspace.capacity", Bytes(0)),
        ("sun.gc.compressedclassspace.used", Bytes(0)),
    ];
    let mut counters = CONSTANTS.clone();
    counters.extend(now.map(|(name, value)| (name.into(), value)));
    for (index, collector) in Collector::all().iter().enumerate() {
        let (count, time) = latest[index].map_or((0, Duration::ZERO), |it| (it.count, it.time));
        for (name, value) in
            [("name", Text(collector.name().into())), ("invocations", Count(count)), ("time", Ticks(time))]
        {
            counters.push((format!("sun.gc.collector.{index}.{name}").into(), value));
        }
    }
    counters.extend(ADDED.lock().iter().cloned());
    counters
}

/// A line for each counter, in the order of their names.
pub(crate) fn describe(runtime: &Runtime) -> String {
    let mut counters = all(runtime);
    counters.sort_by(|a, b| a.0.cmp(&b.0));
    let mut text = String::new();
    for (name, value) in counters {
        _ = match value {
            Count(count) => writeln!(text, "{name}={count}"),
            Bytes(bytes) => writeln!(text, "{name}={bytes}"),
            Ticks(time) => writeln!(text, "{name}={}", time.as_nanos()),
            Constant(value) => writeln!(text, "{name}=\"{value}\""),
            Text(value) => writeln!(text, "{name}=\"{value}\""),
        };
    }
    text
}
