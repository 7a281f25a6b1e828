//! The totals that beans, counters, commands and recordings report.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ijen_binding::jdk;
use ijen_codecache::CodeSpace;
use ijen_heap::{Generations, Pause, PauseKind, Usage};
use ijen_runtime::{Cause, ClassRef, Reader, Runtime, Safepoint, Writer};
use parking_lot::Mutex;

/// A part of the VM's memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pool {
    Eden,
    Survivor,
    Old,
    /// The class files outside the boot loader, which is what `MaxMetaspaceSize` limits.
    Metaspace,
    Code,
}

impl Pool {
    pub const ALL: [Self; 5] = [Self::Eden, Self::Survivor, Self::Old, Self::Metaspace, Self::Code];
    pub const HEAP: [Self; 3] = [Self::Eden, Self::Survivor, Self::Old];

    /// The pools that a pause has collected.
    pub fn collected_in(pause: &Pause) -> &'static [Self] {
        if pause.collects_old { &Self::HEAP } else { &[Self::Eden, Self::Survivor] }
    }

    /// The name that HotSpot has for it, by which metrics libraries tell what it is.
    pub fn name(self) -> &'static str {
        ["Eden Space", "Survivor Space", "Tenured Gen", "Metaspace", "CodeCache"][self as usize]
    }

    pub fn is_heap(self) -> bool {
        Self::HEAP.contains(&self)
    }

    /// The nursery has no limit of its own, and the old generation may take the whole heap.
    pub fn limit(self, runtime: &Runtime) -> Option<usize> {
        match self {
            Self::Eden | Self::Survivor => None,
            Self::Old => Some(runtime.heap().limit()),
            Self::Metaspace => runtime.config().class_space.filter(|&limit| isize::try_from(limit).is_ok()),
            Self::Code => Some(CodeSpace::capacity()),
        }
    }
}

/// The usage of each pool.
pub(crate) type Usages = [Usage; Pool::ALL.len()];

fn usages_with(heap: Generations, metaspace: usize) -> Usages {
    let exactly = |bytes| Usage { used: bytes, committed: bytes };
    [heap.eden, heap.survivor, heap.old, exactly(metaspace), exactly(CodeSpace::used())]
}

/// The usages now. It waits for a running collection.
pub(crate) fn usages(runtime: &Runtime) -> Usages {
    let heap = runtime.heap().generations();
    usages_with(heap, figures().classes.metaspace)
}

/// A kind of pause, which has a bean and counters of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Collector {
    Young,
    Full,
    /// The pauses that end the marking of a concurrent cycle.
    Concurrent,
}

impl Collector {
    pub const COUNT: usize = 3;

    /// Programs on JDK 17 expect two collectors. There, the third one's pauses are the first one's.
    pub fn all() -> &'static [Self] {
        if jdk().release < 21 { &[Self::Young, Self::Full] } else { &[Self::Young, Self::Full, Self::Concurrent] }
    }

    pub fn of(pause: &Pause) -> Self {
        match pause.kind {
            PauseKind::Full => Self::Full,
            PauseKind::Minor if pause.collects_old && Self::all().contains(&Self::Concurrent) => Self::Concurrent,
            PauseKind::Minor => Self::Young,
        }
    }

    pub fn name(self) -> &'static str {
        ["Young Collector", "Full Collector", "Concurrent Collector"][self as usize]
    }
}

/// A pause, with what its collector had done by then.
#[derive(Clone, Copy)]
pub(crate) struct Collection {
    pub pause: Pause,
    pub cause: Cause,
    pub before: Usages,
    pub after: Usages,
    /// The number of its collector's pauses, this one included.
    pub count: u64,
    /// The total time of those pauses.
    pub time: Duration,
}

/// The counts of classes that have a class file, and the bytes of those files.
#[derive(Clone, Copy, Default)]
pub struct Classes {
    /// How many have ever been loaded.
    pub loaded: u64,
    /// How many of those have been unloaded.
    pub unloaded: u64,
    pub(crate) loaded_bytes: u64,
    pub(crate) unloaded_bytes: u64,
    pub(crate) metaspace: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Safepoints {
    pub count: u64,
    pub reaching_time: Duration,
    pub time: Duration,
    pub last_end: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Figures {
    /// The latest pause of each collector.
    pub latest: [Option<Collection>; Collector::COUNT],
    pub classes: Classes,
    pub safepoints: Safepoints,
    /// What has left the metaspace in the running pause.
    freed_metaspace: usize,
}

static FIGURES: LazyLock<Mutex<Figures>> = LazyLock::new(Mutex::default);

/// The figures. Take no other lock while holding them.
pub(crate) fn figures() -> parking_lot::MutexGuard<'static, Figures> {
    FIGURES.lock()
}

/// The counts of classes so far.
pub fn classes() -> Classes {
    figures().classes
}

/// How long after the VM's start a moment is.
pub(crate) fn uptime_at(moment: Instant) -> Duration {
    moment.saturating_duration_since(jdk().started)
}

pub(crate) fn count_class(class: ClassRef, is_loaded: bool) {
    let bytes = class.own_file().bytes().len();
    let in_metaspace = if class.loader().is_boot() { 0 } else { bytes };
    let Figures { classes, freed_metaspace, .. } = &mut *figures();
    if is_loaded {
        classes.loaded += 1;
        classes.loaded_bytes += bytes as u64;
        classes.metaspace += in_metaspace;
    } else {
        classes.unloaded += 1;
        classes.unloaded_bytes += bytes as u64;
        classes.metaspace -= in_metaspace;
        *freed_metaspace += in_metaspace;
    }
}

pub(crate) fn count_pause(pause: &Pause, cause: Cause) -> Collection {
    let Figures { latest, classes, freed_metaspace, .. } = &mut *figures();
    let collector = Collector::of(pause);
    let freed = std::mem::take(freed_metaspace);
    let latest = &mut latest[collector as usize];
    let (count, time) = latest.map(|it| (it.count, it.time)).unwrap_or_default();
    *latest.insert(Collection {
        pause: *pause,
        cause,
        before: usages_with(pause.before, classes.metaspace + freed),
        after: usages_with(pause.after, classes.metaspace),
        count: count + 1,
        time: time + pause.duration,
    })
}

/// Counts a safepoint, and returns when the one before it ended.
pub(crate) fn count_safepoint(safepoint: &Safepoint) -> Instant {
    let totals = &mut figures().safepoints;
    totals.count += 1;
    totals.reaching_time += safepoint.reached - safepoint.requested;
    totals.time += safepoint.ended - safepoint.requested;
    totals.last_end.replace(safepoint.ended).unwrap_or(jdk().started)
}

/// Saves the counts of a snapshot's classes, whose loading a restored VM does not see.
pub fn save(out: &mut Writer) {
    let classes = classes();
    out.u64(classes.loaded - classes.unloaded);
    out.u64(classes.loaded_bytes - classes.unloaded_bytes);
}

/// Reads what [`save`] wrote.
pub fn restore(input: &mut Reader<'_>) {
    let classes = &mut figures().classes;
    classes.loaded += input.u64();
    classes.loaded_bytes += input.u64();
}
