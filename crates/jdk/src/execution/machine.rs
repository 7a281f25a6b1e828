//! The processors and memory that the machine, or the container, gives the VM.

use std::fs;
use std::path::Path;

use ijen_runtime::{Thread, Thrown, address_limit};

use super::state;
use crate::binding::{Bindings, natives};

pub(super) const RUNTIME: Bindings = Bindings {
    class: "java/lang/Runtime",
    natives: natives![
        "availableProcessors" => available_processors,
        "freeMemory" => free_memory,
        "totalMemory" => total_memory,
        "maxMemory" => max_memory,
        "gc" => gc,
    ],
    intrinsics: &[],
};

pub(crate) fn available_processors(_: &mut Thread) -> Result<i32, Thrown> {
    let count = || std::thread::available_parallelism().map_or(1, |count| count.get() as i32);
    Ok(*state().processors.get_or_init(|| state().settings.processors.map_or_else(count, i32::from)))
}

fn free_memory(t: &mut Thread) -> Result<i64, Thrown> {
    Ok(t.heap().committed().saturating_sub(t.heap().used()) as i64)
}

fn total_memory(t: &mut Thread) -> Result<i64, Thrown> {
    Ok(t.heap().committed() as i64)
}

fn max_memory(t: &mut Thread) -> Result<i64, Thrown> {
    Ok(t.heap().limit() as i64)
}

fn gc(t: &mut Thread) -> Result<(), Thrown> {
    t.collect_garbage();
    Ok(())
}

fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}

pub(super) fn page_size() -> usize {
    system_value(libc::_SC_PAGESIZE) as usize
}

/// Makes the C library read the files of the user's locale, which it then keeps, without switching to it.
pub(super) fn load_locale() {
    // SAFETY: the name is a C string. Freeing the result would unload the files.
    unsafe { libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), std::ptr::null_mut()) };
}

/// Makes the C library grow a thread's heap in large steps. Left alone it makes a system call for each page, which takes
/// a tenth of a start. Where addresses are limited, threads share one heap instead, since each would reserve 64 MB.
pub(super) fn tune_allocator() {
    if address_limit().is_some() {
        // SAFETY: `mallopt` has no preconditions.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        return;
    }
    // SAFETY: `mallopt` has no preconditions.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 32 << 20);
        // Setting any parameter stops this one from rising by itself.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
}

/// The machine's memory in bytes, or the limit of the process's control group if that is lower.
pub fn available_memory() -> u64 {
    let physical = system_value(libc::_SC_PHYS_PAGES) * page_size() as u64;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    group_limit(&groups, Path::new("/sys/fs/cgroup")).map_or(physical, |limit| limit.min(physical))
}

/// The lowest memory limit of the listed groups and their parents, in either version of the hierarchy at `root`.
fn group_limit(groups: &str, root: &Path) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|it| it == "memory") => (root.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse::<u64>().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::group_limit;

    #[test]
    fn the_lowest_limit_of_a_group_and_its_parents_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in
            [("a/b/memory.max", "max\n"), ("a/memory.max", "4096\n"), ("memory/memory.limit_in_bytes", "512\n")]
        {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        assert_eq!(group_limit("0::/a/b\n", root.path()), Some(4096));
        assert_eq!(group_limit("0::/\n", root.path()), None);
        // In a container the group's own folder is mounted as the root.
        assert_eq!(group_limit("5:cpu:/a\n4:memory:/docker/1f\n", root.path()), Some(512));
    }
}
