//! The beans of the memory pools and of their managers.

use std::sync::{LazyLock, OnceLock};

use ijen_binding::{Bindings, KnownClass, KnownField, KnownMethod, Reference, Unused, natives};
use ijen_heap::Usage;
use ijen_runtime::{Context, Global, Handle, Thread, Thrown};
use parking_lot::Mutex;

use crate::figures::{self, Collection, Collector, Pool, Usages, figures};

pub(super) const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

pub(super) const MEMORY: Bindings = Bindings {
    class: "sun/management/MemoryImpl",
    natives: natives![
        "getMemoryPools0" => |t: &mut Thread| pools(t, &Pool::ALL),
        "getMemoryManagers0" => |t: &mut Thread| managers(t, Manager::all().collect()),
        "getMemoryUsage0" => total_usage,
        "setVerboseGC" => |_: &mut Thread, _: Unused, is_on: bool| {
            crate::logs::set_verbose(&["gc"], is_on);
            Ok(())
        },
    ],
    intrinsics: &[],
};

pub(super) const POOL: Bindings = Bindings {
    class: "sun/management/MemoryPoolImpl",
    natives: natives![
        "getUsage0" => |t: &mut Thread, bean: Handle| usage_among(t, pool_of(t, bean), &sample(t)),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => reset_peak,
        "getCollectionUsage0" => usage_after_collection,
        "getMemoryManagers0" => |t: &mut Thread, bean: Handle| {
            let pool = pool_of(t, bean);
            managers(t, Manager::all().filter(|manager| manager.pools().contains(&pool)).collect())
        },
    ],
    intrinsics: &[],
};

pub(super) const MANAGER: Bindings = Bindings {
    class: "sun/management/MemoryManagerImpl",
    natives: natives!["getMemoryPools0" => |t: &mut Thread, bean: Handle| pools(t, manager_of(t, bean).pools())],
    intrinsics: &[],
};

pub(super) const COLLECTOR: Bindings = Bindings {
    class: "sun/management/GarbageCollectorImpl",
    natives: natives![
        "getCollectionCount" => |t: &mut Thread, bean: Handle| Ok(latest_of(t, bean).map_or(0, |it| it.count)),
        "getCollectionTime" => |t: &mut Thread, bean: Handle| {
            Ok(latest_of(t, bean).map_or(0, |it| it.time.as_millis() as i64))
        },
    ],
    intrinsics: &[],
};

const UNDEFINED: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Collector(Collector),
    Metaspace,
    Code,
}

impl Manager {
    fn all() -> impl Iterator<Item = Self> {
        Collector::all().iter().copied().map(Self::Collector).chain([Self::Metaspace, Self::Code])
    }

    fn name(self) -> &'static str {
        match self {
            Self::Collector(collector) => collector.name(),
            Self::Metaspace => "Metaspace Manager",
            Self::Code => "CodeCacheManager",
        }
    }

    fn pools(self) -> &'static [Pool] {
        match self {
            Self::Collector(_) => &Pool::HEAP,
            Self::Metaspace => &[Pool::Metaspace],
            Self::Code => &[Pool::Code],
        }
    }
}

#[derive(Default)]
struct History {
    peaks: Usages,
    /// Each pool's usage after the latest pause that collected it.
    after_collection: Usages,
}

static HISTORY: LazyLock<Mutex<History>> = LazyLock::new(Mutex::default);
static POOL_BEANS: [OnceLock<Global>; Pool::ALL.len()] = [const { OnceLock::new() }; _];
static MANAGER_BEANS: [OnceLock<Global>; Collector::COUNT + 2] = [const { OnceLock::new() }; _];

fn raise_peaks(usages: &Usages) {
    for (peak, &usage) in HISTORY.lock().peaks.iter_mut().zip(usages) {
        *peak = peak.max(usage);
    }
}

pub(super) fn record(collection: &Collection) {
    raise_peaks(&collection.before);
    raise_peaks(&collection.after);
    for &pool in Pool::collected_in(&collection.pause) {
        HISTORY.lock().after_collection[pool as usize] = collection.after[pool as usize];
    }
}

/// The usages now, which also count toward the peaks.
fn sample(context: &Context) -> Usages {
    let usages = figures::usages(&context.runtime());
    raise_peaks(&usages);
    usages
}

pub(super) fn pool_of(context: &Context, bean: Handle) -> Pool {
    static NAME: KnownField<Reference> = KnownField::new(POOL.class, "name");
    let name = NAME.get(context, context.obj(bean)).map(|name| context.text(name));
    Pool::ALL.into_iter().find(|pool| name == Some(pool.name().into())).unwrap_or(Pool::Old)
}

fn manager_of(context: &Context, bean: Handle) -> Manager {
    static NAME: KnownField<Reference> = KnownField::new(MANAGER.class, "name");
    let name = NAME.get(context, context.obj(bean)).map(|name| context.text(name));
    Manager::all().find(|manager| name == Some(manager.name().into())).unwrap_or(Manager::Code)
}

pub(super) fn collector_of(context: &Context, bean: Handle) -> Collector {
    if let Manager::Collector(collector) = manager_of(context, bean) { collector } else { Collector::Full }
}

pub(super) fn latest_of(context: &Context, bean: Handle) -> Option<Collection> {
    let collector = collector_of(context, bean);
    figures().latest[collector as usize]
}

fn new_usage(t: &mut Thread, initial: i64, usage: Usage, limit: Option<usize>) -> Result<Handle, Thrown> {
    static NEW: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
    // The constructor refuses figures that contradict each other, as those of two racing definitions can.
    let committed = usage.committed.max(usage.used);
    let limit = limit.map_or(UNDEFINED, |limit| limit.max(committed) as i64);
    NEW.construct(t, &[initial, usage.used as i64, committed as i64, limit].map(Into::into))
}

/// The `MemoryUsage` of one pool.
pub(super) fn usage_among(t: &mut Thread, pool: Pool, usages: &Usages) -> Result<Handle, Thrown> {
    // The spaces share the heap's initial size.
    let initial = if pool.is_heap() { UNDEFINED } else { 0 };
    new_usage(t, initial, usages[pool as usize], pool.limit(&t.runtime()))
}

fn total_usage(t: &mut Thread, _: Unused, is_heap: bool) -> Result<Handle, Thrown> {
    let usages = sample(t);
    let pools = || Pool::ALL.into_iter().filter(|pool| pool.is_heap() == is_heap);
    let used = pools().map(|pool| usages[pool as usize].used).sum();
    let usage = Usage { used, committed: pools().map(|pool| usages[pool as usize].committed).sum() };
    if is_heap {
        new_usage(t, t.heap().initial_size() as i64, usage, Some(t.heap().limit()))
    } else {
        new_usage(t, 0, usage, pools().map(|pool| pool.limit(&t.runtime())).sum())
    }
}

fn peak_usage(t: &mut Thread, bean: Handle) -> Result<Handle, Thrown> {
    sample(t);
    let peaks = HISTORY.lock().peaks;
    usage_among(t, pool_of(t, bean), &peaks)
}

fn reset_peak(t: &mut Thread, bean: Handle) -> Result<(), Thrown> {
    let pool = pool_of(t, bean) as usize;
    let now = sample(t)[pool];
    HISTORY.lock().peaks[pool] = now;
    Ok(())
}

fn usage_after_collection(t: &mut Thread, bean: Handle) -> Result<Option<Handle>, Thrown> {
    let pool = pool_of(t, bean);
    let usages = HISTORY.lock().after_collection;
    pool.is_heap().then(|| usage_among(t, pool, &usages)).transpose()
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

pub(super) fn pool_bean(t: &mut Thread, pool: Pool) -> Result<Option<Handle>, Thrown> {
    static NEW: KnownMethod = KnownMethod::new(POOL.class, "<init>", "(Ljava/lang/String;ZJJ)V");
    bean(t, &POOL_BEANS[pool as usize], |t| {
        let threshold = |is_supported| if is_supported { 0 } else { UNDEFINED };
        // The nursery fills up all the time, so a threshold for it would say nothing.
        let on_usage = threshold(!matches!(pool, Pool::Eden | Pool::Survivor));
        let name = t.new_string(pool.name())?;
        NEW.construct(t, &[name.into(), pool.is_heap().into(), on_usage.into(), threshold(pool.is_heap()).into()])
    })
}

pub(super) fn manager_bean(t: &mut Thread, manager: Manager) -> Result<Option<Handle>, Thrown> {
    static PLAIN: KnownMethod = KnownMethod::new(MANAGER.class, "<init>", "(Ljava/lang/String;)V");
    static COLLECTING: KnownMethod = KnownMethod::new(COLLECTOR.class, "<init>", "(Ljava/lang/String;)V");
    static EXTENDED: KnownMethod = KnownMethod::new(EXTENDED_COLLECTOR, "<init>", "(Ljava/lang/String;)V");
    let index = Manager::all().position(|it| it == manager).expect("the list is whole");
    bean(t, &MANAGER_BEANS[index], |t| {
        let constructor = match manager {
            // The extended class is in `jdk.management`, which a program may leave out.
            Manager::Collector(_) => match t.find_class(t.runtime().boot_loader(), EXTENDED_COLLECTOR.into())? {
                Some(_) => &EXTENDED,
                None => &COLLECTING,
            },
            Manager::Metaspace | Manager::Code => &PLAIN,
        };
        let name = t.new_string(manager.name())?;
        constructor.construct(t, &[name.into()])
    })
}

fn pools(t: &mut Thread, pools: &[Pool]) -> Result<Handle, Thrown> {
    static INTERFACE: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
    let interface = INTERFACE.load(t)?;
    t.new_object_array(interface, pools.iter().copied(), pool_bean)
}

fn managers(t: &mut Thread, managers: Vec<Manager>) -> Result<Handle, Thrown> {
    static INTERFACE: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
    let interface = INTERFACE.load(t)?;
    t.new_object_array(interface, managers, manager_bean)
}
