//! The natives of `jdk.jfr.internal.JVM`. Most have a receiver before 22, and are static since.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use ijen_binding::{Bindings, absent, intrinsics, nothing_to_do, receiverless_natives, vm_options};
use ijen_jfr::TICKS_PER_SECOND;
use ijen_log::Level;
use ijen_natives::threads::TID;
use ijen_os::limits;
use ijen_runtime::{ClassRef, Context, Exception, Handle, Thread, Thrown};
use parking_lot::Mutex;

use super::output::{self, CHUNK_START, MAX_CHUNK_SIZE, MEMORY_SIZE, output};
use super::sampler::{self, Sample};
use super::settings::{self, ALLOCATION_SAMPLE, EventType};
use super::stacks::{self, Stack};
use super::state::{self, is_recording, now, schema, state, ticks_at};
use super::{event_classes, events, logging, periodic, writers};
use crate::java::string_of;

const MAX_DEPTH: i32 = 2048;

pub(super) const JVM: Bindings = Bindings {
    class: state::JVM,
    natives: receiverless_natives![
        "registerNatives" => connect,
        "isAvailable" => |_: &mut Thread| Ok(!vm_options().flags.is_off("FlightRecorder")),
        "getAllowedToDoEventRetransforms" | "isProduct" => |_: &mut Thread| Ok(true),
        "createJFR" => create,
        "destroyJFR" => |_: &mut Thread| Ok(IS_CREATED.swap(false, Relaxed)),
        "getPid" => |t: &mut Thread| t.new_string(&*std::process::id().to_string()),
        "isContainerized" => |_: &mut Thread| Ok(limits::is_containerized()),
        "hostTotalMemory" => |_: &mut Thread| Ok(limits::physical_memory()),
        "hostTotalSwapMemory" => |_: &mut Thread| {
            Ok(crate::process::bytes("/proc/meminfo", "SwapTotal").map_or(-1, u64::cast_signed))
        },

        "nanosNow" => |_: &mut Thread| Ok(now().nanos),
        "getTicksFrequency" => |_: &mut Thread| Ok(TICKS_PER_SECOND),
        "getTimeConversionFactor" => |_: &mut Thread| Ok(TICKS_PER_SECOND as f64 / 1e9),

        "subscribeLogLevel" => logging::subscribe,
        "log" => logging::log_message,
        "logEvent" => logging::log_event,
        // The library then throws an error, and the program goes on.
        "abort" => |t: &mut Thread, message: Handle| {
            logging::log(Level::Error, string_of(t, message));
            Ok(())
        },
        "uncaughtException" => |t: &mut Thread, _thread: Handle, error: Handle| {
            let summary = t.runtime().library().throwables.summarize(t, t.obj(error));
            logging::log(Level::Error, format_args!("The recordings could not be ended: {summary}"));
            Ok(())
        },

        "beginRecording" => |t: &mut Thread| {
            output(t).begin(t);
            Ok(())
        },
        "endRecording" => |t: &mut Thread| {
            output(t).end(t);
            Ok(())
        },
        "isRecording" => |_: &mut Thread| Ok(is_recording()),
        "setOutput" => set_output,
        "flush()" => |t: &mut Thread| {
            output(t).drain(t, true);
            Ok(())
        },
        "markChunkFinal" => |t: &mut Thread| {
            output(t).mark_last();
            Ok(())
        },
        "storeMetadataDescriptor" => |t: &mut Thread, bytes: Handle| {
            output(t).set_metadata(t.obj(bytes).to_vec());
            Ok(())
        },
        "getChunkStartNanos" => |_: &mut Thread| Ok(CHUNK_START.load(Relaxed)),
        // The library asks this every second, which is when the VM's own events leave a full buffer.
        "shouldRotateDisk" => |t: &mut Thread| {
            logging::publish_levels(t);
            Ok(output::drain_if_full(t))
        },

        "setFileNotification" => |_: &mut Thread, bytes: i64| set_size(&MAX_CHUNK_SIZE, bytes),
        "setMemorySize" => |_: &mut Thread, bytes: i64| set_size(&MEMORY_SIZE, bytes),
        "setStackDepth" => |_: &mut Thread, depth: i32| {
            stacks::DEPTH.store(depth.clamp(1, MAX_DEPTH) as usize, Relaxed);
            Ok(())
        },
        "setDumpPath" => |t: &mut Thread, path: Option<Handle>| {
            *DUMP_PATH.lock() = path.map(|it| string_of(t, it));
            Ok(())
        },
        "getDumpPath" => |t: &mut Thread| {
            let path = DUMP_PATH.lock().clone();
            t.new_string(path.as_deref().unwrap_or(""))
        },
        // Buffers grow as needed, classes are instrumented when they are needed, and the library names each chunk.
        "setGlobalBufferCount" | "setGlobalBufferSize" | "setThreadBufferSize" | "setForceInstrumentation"
            | "setSampleThreads" | "setRepositoryLocation" | "unregisterStackFilter" => nothing_to_do,

        "setEnabled" => set_enabled,
        "setStackTraceEnabled" => |_: &mut Thread, id: i64, is_on: bool| {
            EventType::with_id(id).inspect(|it| it.set_has_stack(is_on));
            Ok(())
        },
        "setThreshold" => |_: &mut Thread, id: i64, ticks: i64| {
            Ok(EventType::with_id(id).inspect(|it| it.set_threshold(ticks)).is_some())
        },
        "setThrottle" => set_throttle,
        "setMethodSamplingPeriod" => set_sampling_period,
        "emitEvent" => |t: &mut Thread, id: i64, ticks: i64| {
            let ticks = if ticks == 0 { now().ticks } else { ticks };
            settings::name_of(id).map_or(Ok(false), |name| periodic::emit(t, name, ticks))
        },
        "emitDataLoss" => |_: &mut Thread, bytes: i64| {
            let time = [("startTime", now().ticks.into())];
            state().buffer.add_event("jdk.DataLoss", &time, &[("amount", bytes.into())]);
            Ok(())
        },

        // These set up events that the VM does not have.
        "setCutoff" => absent,
        "setMiscellaneous" => nothing_to_do,
        "emitOldObjectSamples" => |_: &mut Thread, cutoff: i64| warn_if(cutoff > 0, "paths from roots; dump the heap"),
        "setCPURate" => |_: &mut Thread, rate: f64| warn_if(rate > 0.0, "jdk.CPUTimeSample"),
        "setCPUPeriod" => |_: &mut Thread, nanos: i64| warn_if(nanos > 0, "jdk.CPUTimeSample"),
        "setMethodTraceFilters" => |t: &mut Thread, classes: Handle| {
            warn_if(!t.obj(classes).is_empty(), "jdk.MethodTrace and jdk.MethodTiming").map(|()| None::<Handle>)
        },
        "drainStaleMethodTracerIds" => |_: &mut Thread| Ok(None::<Handle>),

        "getAllEventClasses" => |t: &mut Thread| Ok(event_classes::all(t)?.handle()),
        "getUnloadedEventClassCount" => |_: &mut Thread| Ok(event_classes::UNLOADED.load(Relaxed)),
        "getHandler" | "getConfiguration" => event_classes::configuration,
        "setHandler" | "setConfiguration" => event_classes::set_configuration,
        "isExcluded(Ljava/lang/Class;" => |_: &mut Thread, class: ClassRef| Ok(event_classes::is_excluded(class)),
        // No class is instrumented before it is registered, which is when the library asks.
        "isInstrumented" => absent,
        "retransformClasses" => event_classes::instrument,
        "getTypeId(Ljava/lang/Class;" => |_: &mut Thread, class: ClassRef| Ok(state().class_id(class.id())),
        "getTypeId(Ljava/lang/String;" => |t: &mut Thread, name: Handle| {
            Ok(schema().get(&string_of(t, name)).map_or(-1, |it| it.id.cast_signed()))
        },

        "getEventWriter" => writers::get,
        "newEventWriter" => writers::create,
        "commit" => |t: &mut Thread, end: i64| {
            let restart = writers::commit(t, end);
            output::after_event(t);
            Ok(restart)
        },
        "flush(Ljdk/jfr/internal/event/" => |t: &mut Thread, _writer: Handle, used: i32, wanted: i32| {
            writers::make_room(t, used, wanted);
            Ok(())
        },
        "flush(Ljdk/jfr/internal/EventWriter;" => |t: &mut Thread, _writer: Handle, used: i32, wanted: i32| {
            writers::make_room(t, used, wanted);
            output::after_event(t);
            let flushes_at_end = true;
            Ok(flushes_at_end)
        },
        "getClassId" => |t: &mut Thread, class: ClassRef| Ok(state().class(t, class)),
        "getThreadId" => |t: &mut Thread, thread: Handle| Ok(state().thread(t, t.obj(thread))),
        "getStackTraceId(I)" => |t: &mut Thread, skipped: i32| stack_id(t, skipped, -1),
        "getStackTraceId(IJ)" => stack_id,
        "registerStackFilter" => stacks::register_filter,
        "addStringConstant" => |t: &mut Thread, id: i64, string: Handle| {
            let text = t.text(t.obj(string));
            state().buffer.add_string(id.cast_unsigned(), text.units());
            Ok(true)
        },
        "exclude" => |t: &mut Thread, thread: Handle| {
            state().excluded.insert(TID.get(t, t.obj(thread)));
            Ok(())
        },
        "include" => |t: &mut Thread, thread: Handle| {
            state().excluded.remove(&TID.get(t, t.obj(thread)));
            Ok(())
        },
        "isExcluded(Ljava/lang/Thread;" => |t: &mut Thread, thread: Handle| {
            Ok(state().excluded.contains(&TID.get(t, t.obj(thread))))
        },
    ],
    intrinsics: intrinsics!["counterTime" => |_context: &Context| ticks_at(Instant::now())],
};

static IS_CREATED: AtomicBool = AtomicBool::new(false);
static DUMP_PATH: Mutex<Option<String>> = Mutex::new(None);
/// The time between samples of allocations; `None` for no samples.
static ALLOCATION_PERIOD: Mutex<Option<Duration>> = Mutex::new(Some(Duration::ZERO));

fn connect(t: &mut Thread) -> Result<(), Thrown> {
    state::load_schema(t)?;
    t.runtime().add_listener(Box::new(events::Recorder));
    Ok(())
}

fn create(t: &mut Thread, fails: bool) -> Result<bool, Thrown> {
    if fails {
        return Err(t.throw(Exception::IllegalStateException, "Unable to start Jfr"));
    }
    IS_CREATED.store(true, Relaxed);
    event_classes::register_deferred(t);
    Ok(true)
}

fn set_output(t: &mut Thread, path: Option<Handle>) -> Result<(), Thrown> {
    let path = path.map(|it| PathBuf::from(string_of(t, it)));
    output(t).switch_to(t, path);
    Ok(())
}

fn set_size(size: &AtomicU64, bytes: i64) -> Result<(), Thrown> {
    size.store(bytes.max(0).cast_unsigned(), Relaxed);
    Ok(())
}

fn warn_if(is_wanted: bool, what: &str) -> Result<(), Thrown> {
    if is_wanted {
        logging::log(Level::Warning, format_args!("ijen does not record {what}"));
    }
    Ok(())
}

fn stack_id(t: &mut Thread, skipped: i32, filter: i64) -> Result<u64, Thrown> {
    let stack = Stack::filtered(t, skipped, filter);
    Ok(state().stack(t, &stack))
}

fn set_enabled(t: &mut Thread, id: i64, is_on: bool) -> Result<(), Thrown> {
    let Some(event) = EventType::with_id(id) else { return Ok(()) };
    event.set_enabled(is_on);
    t.runtime().report_waits(settings::wants_waits());
    update_allocation_sampling(t)
}

/// Limits a type to `count` events in `millis`. A negative count is no limit.
fn set_throttle(t: &mut Thread, id: i64, count: i64, millis: i64) -> Result<bool, Thrown> {
    if settings::name_of(id) != Some(ALLOCATION_SAMPLE.name) {
        return Ok(false);
    }
    let period = |count: i64| Duration::from_millis(millis.clamp(0, u32::MAX.into()) as u64).div_f64(count as f64);
    *ALLOCATION_PERIOD.lock() = (count != 0).then(|| if count < 0 { Duration::ZERO } else { period(count) });
    update_allocation_sampling(t).map(|()| true)
}

fn update_allocation_sampling(t: &mut Thread) -> Result<(), Thrown> {
    let period = ALLOCATION_PERIOD.lock().filter(|_| ALLOCATION_SAMPLE.is_enabled());
    sampler::set_period(t, Sample::Allocation, period)
}

fn set_sampling_period(t: &mut Thread, id: i64, millis: i64) -> Result<(), Thrown> {
    let sample = if settings::name_of(id) == Some("jdk.ExecutionSample") { Sample::Execution } else { Sample::Native };
    sampler::set_period(t, sample, (millis > 0).then(|| Duration::from_millis(millis.min(u32::MAX.into()) as u64)))
}
