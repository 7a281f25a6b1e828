//! The limits of control groups, in version 1 and 2.

use std::fs;
use std::path::{Path, PathBuf};

const USUAL_MOUNT: &str = "sys/fs/cgroup";

/// The process's group in the hierarchy of one controller.
pub struct Group {
    /// Whether the hierarchy is of version 2.
    is_unified: bool,
    /// The folder of the group, and those of the parents that are mounted. The limits of all of them apply.
    folders: Vec<PathBuf>,
}

impl Group {
    /// Finds the group for `controller`, in the file system at `root`.
    pub fn find(root: &Path, controller: &str) -> Option<Self> {
        let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
        let entries = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
        // A system with both versions leaves to version 2 only what version 1 does not control.
        let (controllers, path) = entries()
            .find(|(controllers, _)| list_contains(controllers, controller))
            .or_else(|| entries().find(|(controllers, _)| controllers.is_empty()))?;
        let is_unified = controllers.is_empty();
        let usual = root.join(USUAL_MOUNT).join(if is_unified { "" } else { controller });
        let marker_file = if is_unified { "cgroup.controllers" } else { "tasks" };
        // The table of mounts can be long, so a start reads it only if it must.
        let (mount, path) = if usual.join(path).join(marker_file).exists() {
            (usual, Path::new(path))
        } else {
            find_mount(root, (!is_unified).then_some(controller), Path::new(path))?
        };
        Some(Self { is_unified, folders: path.ancestors().map(|group| mount.join(group)).collect() })
    }

    /// The lowest limit on memory, in bytes.
    pub fn memory(&self) -> Option<u64> {
        let file = if self.is_unified { "memory.max" } else { "memory.limit_in_bytes" };
        self.folders.iter().filter_map(|folder| read_number(&folder.join(file))).min()
    }

    /// The lowest quota of processor time, in processors and rounded up. Shares and weights are no limit.
    pub fn processors(&self) -> Option<u64> {
        let quota_of = |folder: &PathBuf| {
            let (quota, period): (u64, u64) = if self.is_unified {
                let text = fs::read_to_string(folder.join("cpu.max")).ok()?;
                let (quota, period) = text.trim().split_once(' ')?;
                (quota.parse().ok()?, period.parse().ok()?)
            } else {
                (read_number(&folder.join("cpu.cfs_quota_us"))?, read_number(&folder.join("cpu.cfs_period_us"))?)
            };
            (quota > 0 && period > 0).then(|| quota.div_ceil(period))
        };
        self.folders.iter().filter_map(quota_of).min()
    }
}

fn list_contains(names: &str, name: &str) -> bool {
    names.split(',').any(|it| it == name)
}

/// The number in a file; `None` for "max" and "-1", which mean no limit.
fn read_number(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

/// A mounted hierarchy, from a line of `mountinfo`.
struct Mount<'a> {
    /// The group that is visible at the mount point.
    group: &'a str,
    mount_point: &'a str,
    is_read_only: bool,
    /// The names of the controllers, separated by commas; `None` for version 2.
    controllers: Option<&'a str>,
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (mount, file_system) = line.split_once(" - ")?;
        let mut fields = file_system.split(' ');
        let controllers = match fields.next()? {
            "cgroup2" => None,
            "cgroup" => Some(fields.nth(1)?),
            _ => return None,
        };
        let mut fields = mount.split(' ').skip(3);
        let group = fields.next()?.trim_start_matches('/');
        let mount_point = fields.next()?.trim_start_matches('/');
        Some(Self { group, mount_point, is_read_only: list_contains(fields.next()?, "ro"), controllers })
    }
}

fn read_mounts(root: &Path) -> String {
    // The path of any other mount may be in any encoding.
    String::from_utf8_lossy(&fs::read(root.join("proc/self/mountinfo")).unwrap_or_default()).into_owned()
}

/// Where a hierarchy is mounted, and the path of `group` from there.
fn find_mount<'a>(root: &Path, controller: Option<&str>, group: &'a Path) -> Option<(PathBuf, &'a Path)> {
    let is_wanted = |mount: &Mount<'_>| match controller {
        Some(controller) => mount.controllers.is_some_and(|names| list_contains(names, controller)),
        None => mount.controllers.is_none(),
    };
    let table = read_mounts(root);
    let mounts = table.lines().filter_map(Mount::parse).filter(is_wanted);
    let mount =
        mounts.min_by_key(|mount| (!group.starts_with(mount.group), !mount.mount_point.starts_with(USUAL_MOUNT)))?;
    Some((root.join(mount.mount_point), group.strip_prefix(mount.group).unwrap_or(Path::new(""))))
}

/// Whether the groups are mounted for reading only, as container engines do.
pub fn are_read_only(root: &Path) -> bool {
    let table = read_mounts(root);
    let mounts: Vec<_> = table.lines().filter_map(Mount::parse).collect();
    !mounts.is_empty() && mounts.iter().all(|mount| mount.is_read_only)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limits on processors and memory in a file system with these files.
    fn limits(files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in files {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let find = |controller| Group::find(root.path(), controller);
        (find("cpu").and_then(|it| it.processors()), find("memory").and_then(|it| it.memory()))
    }

    #[test]
    fn the_lowest_limit_of_a_group_and_its_parents_counts() {
        let files = [
            ("proc/self/cgroup", "0::/a/b\n"),
            ("sys/fs/cgroup/a/b/cgroup.controllers", "cpu memory\n"),
            ("sys/fs/cgroup/a/b/memory.max", "max\n"),
            ("sys/fs/cgroup/a/b/cpu.max", "800000 100000\n"),
            ("sys/fs/cgroup/a/memory.max", "4096\n"),
            ("sys/fs/cgroup/a/cpu.max", "210000 100000\n"),
            ("sys/fs/cgroup/cpu.max", "max 100000\n"),
        ];
        assert_eq!(limits(&files), (Some(3), Some(4096)));
        assert_eq!(limits(&files[..3]), (None, None));
    }

    #[test]
    fn version_1_may_mount_a_containers_group_as_the_top() {
        let mounts = "1 0 0:1 /docker/1f /sys/fs/cgroup/cpu,cpuacct ro shared:1 - cgroup cgroup rw,cpu,cpuacct\n\
                      2 0 0:2 /docker/1f /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n\
                      3 0 0:3 / /sys/fs/cgroup/unified ro - cgroup2 cgroup2 rw\n";
        let files = [
            ("proc/self/cgroup", "0::/\n6:cpuset:/\n5:cpu,cpuacct:/docker/1f/job\n4:memory:/docker/1f\n"),
            ("proc/self/mountinfo", mounts),
            ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"),
            ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
            ("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "10000\n"),
            ("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "512\n"),
        ];
        assert_eq!(limits(&files), (Some(1), Some(512)));
    }

    #[test]
    fn a_hierarchy_may_be_mounted_anywhere() {
        let files = [
            ("proc/self/cgroup", "0::/a\n"),
            ("proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:3 / /groups rw - cgroup2 none rw\n"),
            ("groups/a/cpu.max", "150000 100000\n"),
        ];
        assert_eq!(limits(&files), (Some(2), None));
    }
}
