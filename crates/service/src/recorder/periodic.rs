//! The events that the library asks for, at intervals or for each chunk.

use std::fs;
use std::time::Instant;

use hashbrown::HashMap;
use ijen_binding::{jdk, start_millis, vm_options, with_current_flags};
use ijen_codecache::{CodeSpace, Compilations};
use ijen_flags::{Origin, Type};
use ijen_jfr::{Fields, TICKS_PER_SECOND, Value};
use ijen_natives::threads::{self, THREADS};
use ijen_os::limits;
use ijen_runtime::{Context, Thread, ThreadId, ThreadRoot, Thrown};
use parking_lot::Mutex;

use super::state::{State, is_recording, state};
use crate::figures::{self, Collector, Pool};
use crate::java::initial_property;
use crate::{commands, jmx_agent, process};

/// Adds events of one type and time.
#[derive(Clone, Copy)]
struct Request {
    name: &'static str,
    ticks: i64,
}

impl Request {
    fn add(self, fields: &Fields<'_>) {
        self.add_to(&mut state(), fields);
    }

    fn add_to(self, state: &mut State, fields: &Fields<'_>) {
        state.buffer.add_event(self.name, &[("startTime", self.ticks.into())], fields);
    }
}

/// Adds the events of a type, and returns whether the VM has it.
pub(super) fn emit(t: &mut Thread, name: &'static str, ticks: i64) -> Result<bool, Thrown> {
    if !is_recording() {
        return Ok(false);
    }
    let request = Request { name, ticks };
    match name.strip_prefix("jdk.").unwrap_or(name) {
        "ThreadDump" => request.add(&[("result", Value::Text(&commands::thread_dump(t, false)?))]),
        "ThreadAllocationStatistics" => thread_allocations(t, request),
        "ThreadCPULoad" => thread_loads(t, request),
        name => return Ok(of_vm(t, name, request) || t.blocking(|| of_system(name, request))),
    }
    Ok(true)
}

fn of_vm(context: &Context, name: &str, request: Request) -> bool {
    let heap = context.heap();
    match name {
        "JVMInformation" => {
            let version = format!("ijen {} on JDK {}", env!("CARGO_PKG_VERSION"), jdk().version);
            request.add(&[
                ("jvmName", "ijen 64-Bit VM".into()),
                ("jvmVersion", Value::Text(&version)),
                ("jvmArguments", Value::Text(&jmx_agent::vm_arguments())),
                ("javaArguments", Value::Text(&initial_property("sun.java.command"))),
                ("jvmStartTime", start_millis().into()),
                ("pid", std::process::id().into()),
            ]);
        }
        "InitialSystemProperty" => {
            for (key, value) in &vm_options().properties {
                add_pair(request, key, value);
            }
        }
        "JavaThreadStatistics" => {
            let counts = THREADS.counts();
            request.add(&[
                ("activeCount", counts.live.into()),
                ("daemonCount", counts.daemons.into()),
                ("accumulatedCount", counts.started.into()),
                ("peakCount", counts.peak.into()),
            ]);
        }
        "ClassLoadingStatistics" => {
            let classes = figures::classes();
            request
                .add(&[("loadedClassCount", classes.loaded.into()), ("unloadedClassCount", classes.unloaded.into())]);
        }
        "CompilerStatistics" => {
            let Compilations { finished, failed, time, .. } = Compilations::get();
            request.add(&[
                ("compileCount", finished.into()),
                ("bailoutCount", failed.into()),
                ("nmethodCodeSize", CodeSpace::used().into()),
                ("totalTimeSpent", (time.as_millis() as i64).into()),
            ]);
        }
        "GCConfiguration" => request.add(&[
            ("youngCollector", Collector::Young.name().into()),
            ("oldCollector", Collector::Full.name().into()),
            ("isExplicitGCDisabled", vm_options().flags.is_on("DisableExplicitGC").into()),
        ]),
        "GCHeapConfiguration" => request.add(&[
            ("minSize", heap.initial_size().into()),
            ("initialSize", heap.initial_size().into()),
            ("maxSize", heap.limit().into()),
            ("usesCompressedOops", true.into()),
            ("objectAlignment", 8.into()),
            ("heapAddressBits", 32.into()),
        ]),
        "GCHeapMemoryUsage" => {
            let usage = heap.usage();
            request.add(&[
                ("used", usage.used.into()),
                ("committed", usage.committed.into()),
                ("max", heap.limit().into()),
            ]);
        }
        "GCHeapMemoryPoolUsage" => {
            let runtime = context.runtime();
            for (pool, usage) in Pool::ALL.into_iter().zip(figures::usages(&runtime)).filter(|(it, _)| it.is_heap()) {
                request.add(&[
                    ("name", pool.name().into()),
                    ("used", usage.used.into()),
                    ("committed", usage.committed.into()),
                    ("max", pool.limit(&runtime).into()),
                ]);
            }
        }
        _ if name.ends_with("Flag") => add_flags(name, request),
        _ => return false,
    }
    true
}

fn add_pair(request: Request, key: &std::ffi::OsStr, value: &std::ffi::OsStr) {
    request.add(&[("key", Value::Text(&key.to_string_lossy())), ("value", Value::Text(&value.to_string_lossy()))]);
}

fn add_flags(event: &str, request: Request) {
    for flag in vm_options().flags.shown() {
        let own_event = match flag.kind {
            Type::Bool => "BooleanFlag",
            Type::Integer { min: 0, max } if max == u64::from(u32::MAX) => "UnsignedIntFlag",
            Type::Integer { min: 0, .. } => "UnsignedLongFlag",
            Type::Integer { min, .. } if min == i64::from(i32::MIN) => "IntFlag",
            Type::Integer { .. } => "LongFlag",
            Type::Double => "DoubleFlag",
            Type::Text | Type::Lines => "StringFlag",
        };
        if own_event != event {
            continue;
        }
        let (value, origin) = with_current_flags(|flags| flags.value(flag));
        let text = value.to_string();
        let value = match value {
            ijen_flags::Value::Bool(is_on) => is_on.into(),
            ijen_flags::Value::Integer(number) => Value::Integer(number as i64),
            ijen_flags::Value::Double(number) => Value::Real(number),
            ijen_flags::Value::Text(_) => Value::Text(&text),
        };
        let origin = match origin {
            Origin::Default => "Default",
            Origin::CommandLine => "Command line",
            Origin::Environment => "Environment variable",
            Origin::ConfigFile => "Config file",
            Origin::Ergonomic => "Ergonomic",
            Origin::Management => "Management",
            Origin::Attach => "Attach on demand",
        };
        request.add(&[("name", flag.name.into()), ("value", value), ("origin", origin.into())]);
    }
}

fn of_system(name: &str, request: Request) -> bool {
    match name {
        "OSInformation" => request.add(&[("osVersion", fs::read_to_string("/proc/version").ok().as_deref().into())]),
        "InitialEnvironmentVariable" => {
            for (key, value) in std::env::vars_os() {
                add_pair(request, &key, &value);
            }
        }
        "CPUInformation" => request.add(&[
            ("cpu", std::env::consts::ARCH.into()),
            ("description", process::entry("/proc/cpuinfo", "model name").as_deref().into()),
            ("hwThreads", limits::processors().get().into()),
        ]),
        // Ticks come from the system's clock, and not from the processor's counter.
        "CPUTimeStampCounter" => request.add(&[
            ("fastTimeEnabled", false.into()),
            ("fastTimeAutoEnabled", false.into()),
            ("osFrequency", TICKS_PER_SECOND.into()),
        ]),
        "PhysicalMemory" => {
            let total = limits::physical_memory();
            let used = process::bytes("/proc/meminfo", "MemAvailable").map(|free| total.saturating_sub(free));
            request.add(&[("totalSize", total.into()), ("usedSize", used.into())]);
        }
        "ResidentSetSize" => {
            let [size, peak] = ["VmRSS", "VmHWM"].map(|key| process::bytes("/proc/self/status", key).into());
            request.add(&[("size", size), ("peak", peak)]);
        }
        "CPULoad" => _ = add_load(request),
        _ => return false,
    }
    true
}

/// The shares of all processors' time since the last such event.
fn add_load(request: Request) -> Option<()> {
    static LAST: Mutex<Option<[u64; 4]>> = Mutex::new(None);
    let [user, system] = process::cpu_time()?;
    let [busy, total] = process::machine_cpu_time()?;
    let now = [user, system, busy, total];
    let last = LAST.lock().replace(now)?;
    let [user, system, busy, total] = std::array::from_fn(|it| now[it].saturating_sub(last[it]) as f64);
    if total > 0.0 {
        let share = |time: f64| Value::Real((time / total).min(1.0));
        let machine = share(busy.max(user + system));
        request.add(&[("jvmUser", share(user)), ("jvmSystem", share(system)), ("machineTotal", machine)]);
    }
    Some(())
}

fn thread_allocations(t: &mut Thread, request: Request) {
    let peers: Vec<_> = threads::platform_threads(t).filter_map(|thread| threads::peer_of(t, thread)).collect();
    t.handshake_each(&peers, |own, other| {
        if let Some(thread) = other.own(ThreadRoot::Carrier) {
            let mut state = state();
            let fields = [("allocated", other.allocated_bytes().into()), ("thread", state.thread(own, thread).into())];
            request.add_to(&mut state, &fields);
        }
    });
}

/// For each thread that has run since the last such events, its share of all processors' time.
fn thread_loads(context: &Context, request: Request) {
    type Times = HashMap<ThreadId, [i64; 2]>;
    static LAST: Mutex<Option<(Instant, Times)>> = Mutex::new(None);
    let mut last = LAST.lock();
    let (since, before) = last.take().unwrap_or_else(|| (jdk().started, Times::new()));
    let available = since.elapsed().as_nanos() as f64 * limits::processors().get() as f64;
    let (_, times) = last.insert((Instant::now(), Times::new()));
    for thread in threads::platform_threads(context) {
        let Some((id, system_id)) = threads::peer_of(context, thread).and_then(|it| Some((it.id(), it.system_id()?)))
        else {
            continue;
        };
        let [Some(user), Some(total)] = [false, true].map(|it| threads::cpu_time(system_id, it)) else { continue };
        times.insert(id, [user, total]);
        let [user_before, total_before] = before.get(&id).copied().unwrap_or_default();
        if total > total_before {
            // The kernel counts user time more coarsely.
            let user = (user - user_before).min(total - total_before);
            let [user, system] = [user, total - total_before - user].map(|it| Value::Real(it as f64 / available));
            let mut state = state();
            let fields = [("eventThread", state.thread(context, thread).into()), ("user", user), ("system", system)];
            request.add_to(&mut state, &fields);
        }
    }
}
