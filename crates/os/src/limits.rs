//! The processors, memory and other resources that the machine or container allows the process.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::cgroup::{self, Group};

/// How long a quota that has been read counts as current, as on HotSpot.
const QUOTA_LIFETIME: Duration = Duration::from_millis(20);

static HEEDS_CONTROL_GROUPS: AtomicBool = AtomicBool::new(true);

/// Makes the functions of this module report the machine's resources from now on, whatever the control groups allow.
pub fn ignore_control_groups() {
    HEEDS_CONTROL_GROUPS.store(false, Relaxed);
}

/// False after [`ignore_control_groups`].
pub fn heeds_control_groups() -> bool {
    HEEDS_CONTROL_GROUPS.load(Relaxed)
}

fn root() -> &'static Path {
    Path::new("/")
}

/// The processors that the current thread may run on now, or the control group's quota, rounded up, if that is lower.
pub fn processors() -> NonZeroUsize {
    let allowed = affinity().unwrap_or_else(|| sysconf(libc::_SC_NPROCESSORS_ONLN));
    let count = quota().map_or(allowed, |quota| allowed.min(quota));
    NonZeroUsize::new(count as usize).unwrap_or(NonZeroUsize::MIN)
}

fn affinity() -> Option<u64> {
    // Room for 8,192 processors, the most that Linux supports.
    let mut mask = [0u64; 128];
    // SAFETY: the size is that of the buffer.
    let status = unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    (status == 0).then(|| mask.iter().map(|word| u64::from(word.count_ones())).sum())
}

fn quota() -> Option<u64> {
    static GROUP: LazyLock<Option<Group>> = LazyLock::new(|| Group::find(root(), "cpu"));
    static LATEST: Mutex<Option<(Instant, Option<u64>)>> = Mutex::new(None);
    if !heeds_control_groups() {
        return None;
    }
    let group = GROUP.as_ref()?;
    let mut latest = LATEST.lock().ok()?;
    match *latest {
        Some((time, quota)) if time.elapsed() < QUOTA_LIFETIME => quota,
        _ => latest.insert((Instant::now(), group.processors())).1,
    }
}

pub(crate) fn sysconf(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}

/// The machine's memory in bytes.
pub fn physical_memory() -> u64 {
    sysconf(libc::_SC_PHYS_PAGES) * crate::memory::page_size() as u64
}

/// The machine's memory in bytes, or the control group's limit if that is lower.
pub fn memory() -> u64 {
    if !heeds_control_groups() {
        return physical_memory();
    }
    let limit = Group::find(root(), "memory").and_then(|group| group.memory());
    physical_memory().min(limit.unwrap_or(u64::MAX))
}

/// Whether the control groups look like a container's: they are read-only, or limit memory or processors.
pub fn is_containerized() -> bool {
    (heeds_control_groups() && cgroup::are_read_only(root()))
        || memory() < physical_memory()
        || quota().is_some_and(|quota| quota < sysconf(libc::_SC_NPROCESSORS_ONLN))
}

fn resource_limit(resource: libc::__rlimit_resource_t) -> Option<libc::rlimit> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a local of the right type.
    (unsafe { libc::getrlimit(resource, &mut limit) } == 0).then_some(limit)
}

/// The most bytes that the process may map (`ulimit -v`), if there was such a limit at the first call.
pub fn address_space() -> Option<usize> {
    static LIMIT: LazyLock<Option<libc::rlimit>> = LazyLock::new(|| resource_limit(libc::RLIMIT_AS));
    LIMIT.filter(|limit| limit.rlim_cur != libc::RLIM_INFINITY).map(|limit| limit.rlim_cur as usize)
}

/// Raises the soft limit on open files to the hard one, if the system agrees. Child processes inherit it.
pub fn raise_open_files() {
    if let Some(limit) = resource_limit(libc::RLIMIT_NOFILE)
        && limit.rlim_cur < limit.rlim_max
    {
        // SAFETY: it only reads the structure.
        unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit }) };
    }
}

/// The system's load over the last 1, 5 and 15 minutes.
pub fn load_averages() -> Option<[f64; 3]> {
    let mut averages = [0.0; 3];
    // SAFETY: the buffer has room for three values.
    (unsafe { libc::getloadavg(averages.as_mut_ptr(), 3) } == 3).then_some(averages)
}

/// How many bytes to reserve for a table that should have `wanted`: no more than a 64th of [`address_space`].
pub fn reservation(wanted: usize) -> usize {
    address_space().map_or(wanted, |limit| wanted.min(1 << (limit / 64).max(1 << 20).ilog2()))
}
