//! Memory pools and their collectors. The heap is one pool, since its generations share their room; what the VM and
//! native code have taken from the C library is the other. Neither has thresholds.

use std::sync::{LazyLock, OnceLock};

use ijen_binding::{Bindings, KnownClass, KnownField, KnownMethod, Reference, Unused, natives};
use ijen_heap::{CollectionStats, Pause, Usage};
use ijen_runtime::{Context, Global, Handle, Thread, Thrown};
use parking_lot::Mutex;

pub(super) const MEMORY: Bindings = Bindings {
    class: "sun/management/MemoryImpl",
    natives: natives![
        "getMemoryPools0" => |t: &mut Thread| pools(t, &[Pool::Heap, Pool::Native]),
        "getMemoryManagers0" => |t: &mut Thread| collectors(t, &COLLECTORS),
        "getMemoryUsage0" => |t: &mut Thread, _: Unused, is_heap: bool| current_usage(t, Pool::new(is_heap)),
        "setVerboseGC" => |t: &mut Thread, _: Unused, wanted: bool| super::vm::keep_logging(t, false, wanted),
    ],
    intrinsics: &[],
};

pub(super) const POOL: Bindings = Bindings {
    class: "sun/management/MemoryPoolImpl",
    natives: natives![
        "getUsage0" => |t: &mut Thread, pool: Handle| current_usage(t, Pool::of(t, pool)),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => reset_peak,
        "getCollectionUsage0" => usage_after_collection,
        "getMemoryManagers0" => |t: &mut Thread, pool: Handle| match Pool::of(t, pool) {
            Pool::Heap => collectors(t, &COLLECTORS),
            Pool::Native => collectors(t, &[]),
        },
    ],
    intrinsics: &[],
};

pub(super) const MANAGER: Bindings = Bindings {
    class: "sun/management/MemoryManagerImpl",
    natives: natives!["getMemoryPools0" => |t: &mut Thread| pools(t, &[Pool::Heap])],
    intrinsics: &[],
};

pub(super) const COLLECTOR: Bindings = Bindings {
    class: "sun/management/GarbageCollectorImpl",
    natives: natives![
        "getCollectionCount" => |t: &mut Thread, bean: Handle| Ok(stats_of(t, bean).count as i64),
        "getCollectionTime" => |t: &mut Thread, bean: Handle| Ok(stats_of(t, bean).time.as_millis() as i64),
    ],
    intrinsics: &[],
};

/// The one bean of each pool and each collector, made at first use.
#[derive(Default)]
struct Beans {
    pools: [OnceLock<Global>; 2],
    collectors: [OnceLock<Global>; 2],
}

static BEANS: LazyLock<Beans> = LazyLock::new(Beans::default);
/// The peak usage of each pool.
static PEAKS: LazyLock<Mutex<[Usage; 2]>> = LazyLock::new(Mutex::default);
static AFTER_COLLECTION: Mutex<Usage> = Mutex::new(Usage { used: 0, committed: 0 });

const COLLECTORS: [&str; 2] = ["Young Collector", "Full Collector"];
const UNDEFINED: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pool {
    Heap,
    Native,
}

impl Pool {
    fn new(is_heap: bool) -> Self {
        if is_heap { Self::Heap } else { Self::Native }
    }

    fn of(context: &Context, bean: Handle) -> Self {
        static IS_HEAP: KnownField<bool> = KnownField::new(POOL.class, "isHeap");
        Self::new(IS_HEAP.get(context, context.obj(bean)))
    }

    /// The usage now, which also counts toward the peak.
    fn sample(self, context: &Context) -> Usage {
        let now = match self {
            Self::Heap => context.heap().usage(),
            Self::Native => native_usage(),
        };
        let peak = &mut PEAKS.lock()[self as usize];
        *peak = peak.max(now);
        now
    }
}

pub(super) fn record_pause(pause: &Pause) {
    let peak = &mut PEAKS.lock()[Pool::Heap as usize];
    *peak = peak.max(pause.before.total());
    *AFTER_COLLECTION.lock() = pause.after.total();
}

fn native_usage() -> Usage {
    let (used, free) = ijen_os::memory::allocator_usage();
    Usage { used, committed: used + free }
}

fn new_usage(t: &mut Thread, pool: Pool, usage: Usage) -> Result<Handle, Thrown> {
    static NEW: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
    let (initial, limit) = match pool {
        Pool::Heap => (t.heap().initial_size() as i64, t.heap().limit() as i64),
        Pool::Native => (UNDEFINED, UNDEFINED),
    };
    NEW.construct(t, &[initial, usage.used as i64, usage.committed as i64, limit].map(Into::into))
}

fn current_usage(t: &mut Thread, pool: Pool) -> Result<Handle, Thrown> {
    new_usage(t, pool, pool.sample(t))
}

fn peak_usage(t: &mut Thread, bean: Handle) -> Result<Handle, Thrown> {
    let pool = Pool::of(t, bean);
    pool.sample(t);
    let peak = PEAKS.lock()[pool as usize];
    new_usage(t, pool, peak)
}

fn reset_peak(t: &mut Thread, bean: Handle) -> Result<(), Thrown> {
    let pool = Pool::of(t, bean);
    let now = pool.sample(t);
    PEAKS.lock()[pool as usize] = now;
    Ok(())
}

fn usage_after_collection(t: &mut Thread, bean: Handle) -> Result<Option<Handle>, Thrown> {
    let usage = *AFTER_COLLECTION.lock();
    (Pool::of(t, bean) == Pool::Heap).then(|| new_usage(t, Pool::Heap, usage)).transpose()
}

fn stats_of(context: &Context, bean: Handle) -> CollectionStats {
    static NAME: KnownField<Reference> = KnownField::new(MANAGER.class, "name");
    let stats = context.heap().stats();
    let is_young = NAME.get(context, context.obj(bean)).is_some_and(|name| context.text(name) == COLLECTORS[0].into());
    if is_young { stats.minor } else { stats.full }
}

/// The bean that is kept in `cell`, made at first use.
fn bean(
    t: &mut Thread,
    cell: &OnceLock<Global>,
    make: impl FnOnce(&mut Thread) -> Result<Handle, Thrown>,
) -> Result<Option<Handle>, Thrown> {
    if cell.get().is_none() {
        let made = make(t)?;
        cell.get_or_init(|| Global::strong(t, t.obj(made)));
    }
    Ok(cell.get().and_then(|bean| bean.get(t)).map(|bean| t.root(bean)))
}

fn pools(t: &mut Thread, pools: &[Pool]) -> Result<Handle, Thrown> {
    static INTERFACE: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
    static NEW: KnownMethod = KnownMethod::new(POOL.class, "<init>", "(Ljava/lang/String;ZJJ)V");
    let interface = INTERFACE.load(t)?;
    t.new_object_array(interface, pools, |t, &pool| {
        bean(t, &BEANS.pools[pool as usize], |t| {
            let name = t.new_string(if pool == Pool::Heap { "Java Heap" } else { "Native Heap" })?;
            NEW.construct(t, &[name.into(), (pool == Pool::Heap).into(), UNDEFINED.into(), UNDEFINED.into()])
        })
    })
}

/// Makes an array of the collectors' beans. They are of the plain class, which sends no notifications and has no
/// `GcInfo`.
fn collectors(t: &mut Thread, names: &[&str]) -> Result<Handle, Thrown> {
    static INTERFACE: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
    static NEW: KnownMethod = KnownMethod::new(COLLECTOR.class, "<init>", "(Ljava/lang/String;)V");
    let interface = INTERFACE.load(t)?;
    t.new_object_array(interface, names.iter().zip(&BEANS.collectors), |t, (&name, cell)| {
        bean(t, cell, |t| t.new_string(name).and_then(|name| NEW.construct(t, &[name.into()])))
    })
}
