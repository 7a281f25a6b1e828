//! Which of the tests are run.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::tree::Tree;

/// A test whose source has one of these looks inside HotSpot, or crashes it on purpose.
const INTERNAL_WORDS: [&str; 9] = [
    "WhiteBox",
    "ir_framework",
    "template_framework",
    "CreateCoredumpOnCrash",
    "sun.jvm.hotspot",
    "jdk.vm.ci",
    "CDSTestUtils",
    "pkill",
    "killall",
];

/// The folders that test the collectors, logs, archives and compiler controls that only HotSpot has, or need a huge heap.
const INTERNAL_FOLDERS: [&str; 22] = [
    "hotspot/jtreg/compiler/ciReplay",
    "hotspot/jtreg/compiler/compilercontrol",
    "hotspot/jtreg/compiler/codecache",
    "hotspot/jtreg/compiler/jvmci",
    "hotspot/jtreg/compiler/oracle",
    "hotspot/jtreg/compiler/print",
    "hotspot/jtreg/gc/arguments",
    "hotspot/jtreg/gc/epsilon",
    "hotspot/jtreg/gc/g1",
    "hotspot/jtreg/gc/parallel",
    "hotspot/jtreg/gc/serial",
    "hotspot/jtreg/gc/shenandoah",
    "hotspot/jtreg/gc/stringdedup",
    "hotspot/jtreg/gc/z",
    "hotspot/jtreg/runtime/CompressedOops",
    "hotspot/jtreg/runtime/ErrorHandling",
    "hotspot/jtreg/runtime/NMT",
    "hotspot/jtreg/runtime/cds",
    "hotspot/jtreg/runtime/logging",
    "hotspot/jtreg/runtime/signal",
    "jdk/java/util/Arrays/largeMemory",
    "jdk/jdk/internal/platform/docker",
];

/// Leaves out the tests of HotSpot's internals, and unless `with_long`, those that may take minutes.
pub fn applicable(tree: &Tree, tests: BTreeSet<String>, with_long: bool) -> Result<BTreeSet<String>> {
    let mut kept = BTreeSet::new();
    for test in tests {
        let source = fs::read(tree.path(Tree::file_of(&test)))?;
        let source = String::from_utf8_lossy(&source);
        let is_internal = INTERNAL_FOLDERS.iter().any(|folder| Path::new(&test).starts_with(folder))
            || INTERNAL_WORDS.iter().any(|word| source.contains(word));
        if !is_internal && (with_long || !is_long(&test, &source)) {
            kept.insert(test);
        }
    }
    Ok(kept)
}

/// Whether it is a stress test, or asks for a time limit of its own.
fn is_long(test: &str, source: &str) -> bool {
    let has_stress_key = source.lines().any(|line| line.contains("@key") && line.contains("stress"));
    test.contains("/stress/") || has_stress_key || source.contains("/timeout=")
}

/// Picks `size` tests. A test's rank depends on its name and the seed alone, so a sample survives tests that come and go.
pub fn sample(tests: BTreeSet<String>, size: usize, seed: u64) -> BTreeSet<String> {
    let mut ranked = Vec::from_iter(tests);
    ranked.sort_by_cached_key(|test| rank(test, seed));
    ranked.into_iter().take(size).collect()
}

/// A random number that depends only on the name and the seed.
pub fn rank(name: &str, seed: u64) -> u64 {
    name.bytes().fold(seed, |state, byte| fastrand::Rng::with_seed(state ^ u64::from(byte)).u64(..))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_sample_contains_a_smaller_one() {
        let tests: BTreeSet<String> = (0..100).map(|number| format!("jdk/T{number}.java")).collect();
        let small = sample(tests.clone(), 10, 1);
        assert_eq!(small.len(), 10);
        assert!(small.is_subset(&sample(tests.clone(), 40, 1)));
        assert_ne!(small, sample(tests, 10, 2));
    }
}
