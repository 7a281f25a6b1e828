//! Notifications of collections and of crossed thresholds. A pause only queues them; a thread of their own, which
//! starts with the first listener or threshold, sends them.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::time::Duration;

use ijen_binding::{Bindings, KnownField, KnownMethod, Reference, Unused, nanos_since_epoch, natives, nothing_to_do};
use ijen_natives::threads;
use ijen_runtime::{Handle, Thread, Thrown, Value};
use parking_lot::{Condvar, Mutex};

use super::gc_info::new_gc_info;
use super::memory::{self, EXTENDED_COLLECTOR, Manager};
use crate::figures::{self, Collection, Collector, Pool, Usages};

/// How often the usage is compared with a threshold between collections.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) const COLLECTOR: Bindings = Bindings {
    class: EXTENDED_COLLECTOR,
    natives: natives![
        "setNotificationEnabled" => |t: &mut Thread, bean: Handle, _: Unused, is_on: bool| {
            let collector = memory::collector_of(t, bean);
            change(t, |state| state.has_listeners[collector as usize] = is_on)
        },
    ],
    intrinsics: &[],
};

pub(super) const POOL: Bindings = Bindings {
    class: memory::POOL.class,
    natives: natives![
        // The sensors are read from the pool's bean when they are needed.
        "setPoolUsageSensor" | "setPoolCollectionSensor" => nothing_to_do,
        "setUsageThreshold0" => |t: &mut Thread, bean: Handle, _: Unused, bytes: i64| {
            set_threshold(t, bean, Moment::Always, bytes)
        },
        "setCollectionThreshold0" => |t: &mut Thread, bean: Handle, _: Unused, bytes: i64| {
            set_threshold(t, bean, Moment::AfterCollection, bytes)
        },
    ],
    intrinsics: &[],
};

/// When a threshold applies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Always,
    AfterCollection,
}

#[derive(Clone, Copy, Default)]
struct Sensor {
    /// With 0, there is none.
    threshold: usize,
    is_on: bool,
}

#[allow(clippy::large_enum_variant, reason = "most are the large one")]
enum Notice {
    Collected(Collection),
    Exceeded(Pool, Moment, Usages),
    Cleared(Pool, Moment),
}

#[derive(Default)]
struct State {
    has_thread: bool,
    has_listeners: [bool; Collector::COUNT],
    /// By pool and [`Moment`].
    sensors: [[Sensor; 2]; Pool::ALL.len()],
    queue: VecDeque<Notice>,
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
static CHANGED: Condvar = Condvar::new();

impl State {
    /// A usage threshold fires when it is crossed, and the other kind at each collection that leaves it exceeded.
    fn compare(&mut self, pools: &[Pool], moment: Moment, usages: &Usages) {
        for &pool in pools {
            let sensor = &mut self.sensors[pool as usize][moment as usize];
            let is_exceeded = (1..=usages[pool as usize].used).contains(&sensor.threshold);
            let was_exceeded = std::mem::replace(&mut sensor.is_on, is_exceeded);
            if is_exceeded && (!was_exceeded || moment == Moment::AfterCollection) {
                self.queue.push_back(Notice::Exceeded(pool, moment, *usages));
            } else if was_exceeded && !is_exceeded {
                self.queue.push_back(Notice::Cleared(pool, moment));
            }
        }
    }
}

pub(super) fn collected(collection: &Collection) {
    let collector = Collector::of(&collection.pause);
    let mut state = STATE.lock();
    state.compare(&Pool::ALL, Moment::Always, &collection.before);
    state.compare(&Pool::ALL, Moment::Always, &collection.after);
    state.compare(Pool::collected_in(&collection.pause), Moment::AfterCollection, &collection.after);
    if state.has_listeners[collector as usize] {
        state.queue.push_back(Notice::Collected(*collection));
    }
    if !state.queue.is_empty() {
        CHANGED.notify_one();
    }
}

fn change(t: &mut Thread, work: impl FnOnce(&mut State)) -> Result<(), Thrown> {
    let mut state = STATE.lock();
    work(&mut state);
    let had_thread = std::mem::replace(&mut state.has_thread, true);
    drop(state);
    CHANGED.notify_one();
    if had_thread {
        return Ok(());
    }
    threads::spawn_daemon(t, "Notification Thread", serve).inspect_err(|_| STATE.lock().has_thread = false)
}

fn set_threshold(t: &mut Thread, bean: Handle, moment: Moment, bytes: i64) -> Result<(), Thrown> {
    let pool = memory::pool_of(t, bean);
    let usages = figures::usages(&t.runtime());
    change(t, |state| {
        state.sensors[pool as usize][moment as usize].threshold = usize::try_from(bytes).unwrap_or(0);
        state.compare(&[pool], Moment::Always, &usages);
    })
}

fn serve(t: &mut Thread) {
    loop {
        let notice = t.blocking(|| {
            let mut state = STATE.lock();
            let polls = state.sensors.iter().any(|sensors| sensors[Moment::Always as usize].threshold > 0);
            if state.queue.is_empty() && polls {
                CHANGED.wait_for(&mut state, POLL_INTERVAL);
            } else if state.queue.is_empty() {
                CHANGED.wait(&mut state);
            }
            state.queue.pop_front()
        });
        let Some(notice) = notice else {
            // No pause comes between the reading and the comparison, since this thread is running.
            let usages = figures::usages(&t.runtime());
            STATE.lock().compare(&Pool::ALL, Moment::Always, &usages);
            continue;
        };
        // A listener that throws, or a heap that is full, loses this one notice.
        t.scope(|t| _ = send(t, &notice).map_err(|thrown| t.take_exception(thrown)));
    }
}

fn sensor(t: &mut Thread, pool: Pool, moment: Moment) -> Result<Value, Thrown> {
    static SENSORS: [KnownField<Reference>; 2] =
        [KnownField::new(POOL.class, "usageSensor"), KnownField::new(POOL.class, "gcSensor")];
    Ok(memory::pool_bean(t, pool)?.and_then(|bean| SENSORS[moment as usize].load(t, bean)).into())
}

fn send(t: &mut Thread, notice: &Notice) -> Result<Value, Thrown> {
    const SENSOR: &str = "sun/management/Sensor";
    static TRIGGER: KnownMethod = KnownMethod::new(SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
    static CLEAR: KnownMethod = KnownMethod::new(SENSOR, "clear", "()V");
    match *notice {
        Notice::Collected(ref collection) => send_collection(t, collection),
        Notice::Exceeded(pool, moment, ref usages) => {
            let args = [sensor(t, pool, moment)?, Value::Int(1), memory::usage_among(t, pool, usages)?.into()];
            TRIGGER.call(t, &args)
        }
        Notice::Cleared(pool, moment) => {
            let sensor = sensor(t, pool, moment)?;
            CLEAR.call(t, &[sensor])
        }
    }
}

fn send_collection(t: &mut Thread, collection: &Collection) -> Result<Value, Thrown> {
    static GET_BUILDER: KnownMethod =
        KnownMethod::new(EXTENDED_COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
    static SEND: KnownMethod = KnownMethod::new(
        EXTENDED_COLLECTOR,
        "createGCNotification",
        "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
    );
    let collector = Collector::of(&collection.pause);
    let bean = memory::manager_bean(t, Manager::Collector(collector))?;
    let builder = GET_BUILDER.call(t, &[bean.into()])?.handle().expect("the bean makes its builder");
    let action = match collector {
        Collector::Young => "end of minor GC",
        Collector::Full => "end of major GC",
        Collector::Concurrent => "end of concurrent GC pause",
    };
    let args = [
        bean.into(),
        Value::Long((nanos_since_epoch() / 1_000_000) as i64),
        t.new_string(collector.name())?.into(),
        t.new_string(action)?.into(),
        t.new_string(collection.cause.name())?.into(),
        new_gc_info(t, builder, collection)?.into(),
    ];
    SEND.call(t, &args)
}
