//! Each resource is used up twice, within a cap on memory and time, and the VM goes on.

use std::fs;

use ijen_classfile::ClassBuilder;

use crate::support::{FOLDER, Run, capped, ijen};

#[track_caller]
fn survives(options: &str, resource: &str, error: &str) {
    let printed = capped(400, &format!("{options} -cp classes app.Exhaust {resource}")).prints();
    let lines: Vec<_> = printed.lines().collect();
    let is_error = |line: &str| line.starts_with(error);
    assert!(
        matches!(lines[..], [first, second, "goes on: [1, 2]"] if is_error(first) && is_error(second)),
        "{printed}"
    );
}

#[test]
fn the_heap() {
    survives("", "heap", "java.lang.OutOfMemoryError: Java heap space");
}

#[test]
fn the_java_stack() {
    survives("", "stack", "java.lang.StackOverflowError");
    survives("-Xss1k", "stack", "java.lang.StackOverflowError");
}

#[test]
fn the_native_stack() {
    survives("", "native-stack", "java.lang.StackOverflowError");
}

#[test]
fn threads() {
    survives("", "threads", "java.lang.OutOfMemoryError: unable to create native thread");
}

#[test]
fn the_class_space() {
    survives("-XX:MaxMetaspaceSize=100k", "classes", "java.lang.OutOfMemoryError: Metaspace");
}

/// The table shrinks with the limit on addresses, to 65,536 classes here.
#[test]
fn the_table_of_classes() {
    survives("", "classes", "java.lang.OutOfMemoryError: Metaspace");
}

#[test]
fn addresses_for_classes() {
    let large = ClassBuilder::new("Large").attribute("Padding", &vec![0; 1 << 20]).finish().unwrap();
    fs::write(FOLDER.join("Large.class"), large).unwrap();
    survives("", "large-classes Large.class", "java.lang.OutOfMemoryError: Metaspace");
}

#[test]
fn file_descriptors() {
    survives("", "descriptors", "java.io.FileNotFoundException: Exhaust.java (Too many open files)");
}

#[test]
fn direct_memory() {
    survives("-XX:MaxDirectMemorySize=8m", "direct", "java.lang.OutOfMemoryError: Cannot reserve 1048576 bytes");
}

#[test]
fn a_start_needs_few_addresses() {
    assert_eq!(capped(300, "-cp classes app.Probe ?absent").prints(), "null\n");
    capped(300, "-Xmx1g -cp classes app.Probe").fails_with("cannot reserve addresses for a heap of 1073741824 bytes");
}

#[test]
fn the_default_heap_is_hotspots() {
    for (memory, heap) in [(64, 32), (200, 100), (300, 126), (600, 150)] {
        assert_eq!(
            ijen(&format!("-XX:MaxRAM={memory}m -cp classes app.Probe heap")).prints(),
            format!("{}\n", heap << 20)
        );
    }
}

/// Pages of files are left out, since a container that is short of memory drops them.
#[test]
fn a_start_fits_a_container_of_64_mb() {
    let status = ijen("-XX:MaxRAM=64m -Xshare:off -cp classes app.Probe status").prints();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB")).unwrap();
    assert!(kilobytes.trim().parse::<u32>().unwrap() < 48 << 10, "{status}");
}
