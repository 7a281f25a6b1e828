//! Whatever is wrong with the cache, the program runs.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::{IJEN, JDK, User, run, seen_in};

const PROGRAM: &str = "app.Surroundings seeds";

/// Runs the program, and says whether it ran on a snapshot.
#[track_caller]
fn starts(command: &mut Command) -> bool {
    let (seen, was_used) = run(command);
    assert!(seen.status == Some(0) && seen.stdout.contains("splittable: "), "{seen:#?}");
    was_used
}

fn only_snapshot(user: &User) -> PathBuf {
    let [path] = &user.snapshots()[..] else { panic!("{:?}", user.snapshots()) };
    path.clone()
}

/// After `spoil`, a start must replace the file, which it does only when it has refused it.
#[track_caller]
fn check_replaced(user: &User, spoil: impl FnOnce(&Path)) {
    let path = only_snapshot(user);
    spoil(&path);
    // The second name keeps the inode number from being used again.
    let kept = user.0.path().join("kept");
    fs::hard_link(&path, &kept).unwrap();
    assert!(starts(&mut user.ijen(PROGRAM)));
    let [old, new] = [&kept, &path].map(|path| fs::symlink_metadata(path).unwrap());
    assert!(old.ino() != new.ino() && new.is_file() && new.mode() & 0o777 == 0o600);
    fs::remove_file(kept).unwrap();
}

fn user_with_snapshot() -> User {
    let user = User::new();
    assert!(starts(&mut user.ijen(PROGRAM)));
    user
}

#[test]
fn a_snapshot_is_private_and_made_once() {
    let user = user_with_snapshot();
    let facts =
        || fs::metadata(only_snapshot(&user)).map(|it| (it.ino(), it.modified().unwrap(), it.mode() & 0o777)).unwrap();
    let first = facts();
    assert!(starts(&mut user.ijen(PROGRAM)));
    assert_eq!((facts(), first.2), (first, 0o600));
    assert_eq!(fs::metadata(user.snapshot_folder()).unwrap().mode() & 0o777, 0o700);
}

#[test]
fn share_off_leaves_the_cache_alone() {
    let user = User::new();
    assert!(!starts(&mut user.ijen(&format!("-Xshare:off {PROGRAM}"))));
    assert!(!user.snapshot_folder().exists());
}

#[test]
fn a_truncated_or_damaged_snapshot_is_replaced() {
    let user = user_with_snapshot();
    let size = fs::metadata(only_snapshot(&user)).unwrap().len() as usize;
    for length in [0, 10, size / 2, size - 1] {
        check_replaced(&user, |path| File::options().write(true).open(path).unwrap().set_len(length as u64).unwrap());
    }
    for position in [8, 100_000, size - 1000, size - 30, size - 1] {
        check_replaced(&user, |path| {
            let mut content = fs::read(path).unwrap();
            // Each snapshot has a size of its own.
            let position = if position < size / 2 { position } else { content.len() - (size - position) };
            content[position] ^= 4;
            fs::write(path, content).unwrap();
        });
    }
}

#[test]
fn a_damaged_record_is_computed_again() {
    let user = user_with_snapshot();
    let path = only_snapshot(&user);
    let mut content = fs::read(&path).unwrap();
    // The trailer gives the lengths of the heap, which is padded, and of the cache records after it.
    let length = |from_end| u32::from_le_bytes(*content[content.len() - from_end..].first_chunk().unwrap()) as usize;
    let start = length(24).next_multiple_of(64 << 10);
    let length = length(20);
    assert!(length > 0);
    for byte in content[start..][..length].iter_mut().step_by(997) {
        *byte ^= 0x40;
    }
    fs::write(&path, &content).unwrap();
    assert!(starts(&mut user.ijen(PROGRAM)));
    assert!(fs::read(&path).unwrap() == content);
}

#[test]
fn a_snapshot_of_another_build_is_not_used() {
    let user = user_with_snapshot();
    let other = User::new();
    let copy = other.0.path().join("copy");
    // A copy made here could still be open for writing in the child of another test.
    assert!(Command::new("cp").arg(IJEN).arg(&copy).status().unwrap().success());
    assert!(starts(&mut other.command(&copy, PROGRAM)));
    assert_ne!(only_snapshot(&user).file_name(), only_snapshot(&other).file_name());
    check_replaced(&user, |path| _ = fs::copy(only_snapshot(&other), path).unwrap());
}

#[test]
fn a_changed_jdk_gets_a_new_snapshot() {
    let user = User::new();
    let home = user.0.path().join("jdk");
    fs::create_dir_all(home.join("lib")).unwrap();
    for folder in ["", "lib"] {
        for entry in fs::read_dir(JDK.home().join(folder)).unwrap().map(Result::unwrap) {
            if !["lib", "libjava.so"].iter().any(|own| entry.file_name() == *own) {
                symlink(entry.path(), home.join(folder).join(entry.file_name())).unwrap();
            }
        }
    }
    for count in [1, 2] {
        fs::copy(JDK.home().join("lib/libjava.so"), home.join("lib/libjava.so")).unwrap();
        assert!(starts(user.ijen(PROGRAM).env("JAVA_HOME", &home)));
        assert_eq!(user.snapshots().len(), count);
    }
}

#[test]
fn a_snapshot_that_others_could_have_written_is_replaced() {
    let user = user_with_snapshot();
    check_replaced(&user, |path| fs::set_permissions(path, Permissions::from_mode(0o620)).unwrap());
    check_replaced(&user, |path| {
        let elsewhere = user.0.path().join("elsewhere");
        fs::rename(path, &elsewhere).and_then(|()| symlink(elsewhere, path)).unwrap();
    });
    check_replaced(&user, |path| {
        fs::remove_file(path).unwrap();
        assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    });
    // Only root can give a file away.
    if chown(only_snapshot(&user), Some(65534), None).is_ok() {
        check_replaced(&user, |_| {});
    }
}

#[test]
fn a_folder_that_others_can_write_is_avoided() {
    let user = user_with_snapshot();
    fs::remove_file(only_snapshot(&user)).unwrap();
    fs::set_permissions(user.snapshot_folder(), Permissions::from_mode(0o777)).unwrap();
    assert!(starts(&mut user.ijen(PROGRAM)), "the temporary files are the next choice");
    assert!(user.snapshots().is_empty());
}

#[test]
fn first_starts_may_race() {
    let user = User::new();
    let children = [(); 6].map(|()| user.ijen(PROGRAM).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    for (seen, was_used) in children.map(|child| seen_in(child.wait_with_output().unwrap())) {
        assert!(seen.status == Some(0) && seen.stderr.is_empty() && was_used, "{seen:#?}");
    }
    only_snapshot(&user);
}

/// The program, with files limited to this many blocks. A write past the limit kills its process, unless `trap` says not.
fn with_file_limit(user: &User, trap: &str, blocks: u32) -> Command {
    let mut shell = user.command("/bin/sh", "-c");
    shell.arg(format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {PROGRAM}")).arg(IJEN);
    shell
}

#[test]
fn a_kill_while_writing_leaves_no_snapshot() {
    let user = User::new();
    assert!(!starts(&mut with_file_limit(&user, "", 100)));
    let remains = only_snapshot(&user);
    assert!(remains.to_str().unwrap().contains("unfinished-") && fs::metadata(&remains).unwrap().len() > 0);
    let in_use = user.snapshot_folder().join("unfinished-in-use");
    fs::copy(&remains, &in_use).unwrap();
    let writer = fs::File::open(&in_use).unwrap();
    writer.lock().unwrap();
    assert!(starts(&mut user.ijen(PROGRAM)));
    assert!(!remains.exists() && in_use.exists());
}

/// The process's executable is then the dynamic loader, so all builds of ijen would share one file.
#[test]
fn nothing_is_cached_if_the_dynamic_loader_is_the_command() {
    let user = User::new();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let loader = maps.split_whitespace().find(|word| word.contains("/ld-linux")).unwrap();
    assert!(!starts(user.command(loader, "").arg(IJEN).args(PROGRAM.split(' '))));
    assert_eq!(user.ijen("cache list").output().unwrap().stdout, b"");
}

#[test]
fn a_disk_without_room_leaves_nothing() {
    let user = User::new();
    for blocks in [0, 100] {
        assert!(!starts(&mut with_file_limit(&user, "trap '' XFSZ;", blocks)));
        assert!(user.snapshots().is_empty());
    }
}

#[test]
fn no_writable_folder_is_needed() {
    // Not even root can make a folder below a file.
    let nowhere = Path::new(IJEN).join("folder");
    assert!(!starts(User::new().ijen(PROGRAM).env("XDG_CACHE_HOME", &nowhere).env("TMPDIR", &nowhere)));
}

#[test]
fn the_oldest_files_make_room() {
    let user = user_with_snapshot();
    fs::remove_file(only_snapshot(&user)).unwrap();
    let add = |name: &str, written| {
        let file = File::create(user.snapshot_folder().join(name)).unwrap();
        file.set_len(40 << 20).and_then(|()| file.set_modified(written)).unwrap();
    };
    add("older", SystemTime::UNIX_EPOCH);
    add("newer", SystemTime::now());
    assert!(starts(&mut user.ijen(PROGRAM)));
    let names = user.snapshots();
    assert!(names.len() == 2 && names.iter().all(|path| !path.ends_with("older")), "{names:?}");
}

#[test]
fn the_verb_builds_lists_and_clears() {
    let user = User::new();
    let output = |line| {
        let (seen, _) = run(&mut user.ijen(line));
        assert!(seen.status == Some(0) && seen.stderr.is_empty(), "{seen:#?}");
        seen.stdout
    };
    assert_eq!(output("cache list"), "");
    output("cache build");
    let built = only_snapshot(&user);
    assert!(output("cache list").ends_with(&format!(" KB  {}\n", built.display())));
    assert!(starts(&mut user.ijen(PROGRAM)));
    assert_eq!(only_snapshot(&user), built);
    output("cache clear");
    assert!(user.snapshots().is_empty());
    assert!(run(&mut user.ijen("cache polish")).0.stderr.starts_with("Usage: ijen cache"));
}
