//! Limits, growth and running out of memory.

use std::time::Duration;

use ijen_heap::*;

use crate::world::*;

#[test]
fn limits_out_of_range_are_refused() {
    let new = |limit| Heap::new(Config { limit, ..Config::default() });
    assert!(matches!(new(Heap::MIN_LIMIT - 1), Err(HeapError::TooSmall(_))));
    assert!(matches!(new(Heap::MAX_LIMIT + 1), Err(HeapError::TooLarge(_))));
}

#[test]
fn the_largest_heap_works_at_its_top() {
    let mut world = World::new(Heap::MAX_LIMIT, 0);
    let array = world.push(OBJECTS, 1);
    for full in [false, false, true, false, true] {
        let node = world.allocate(NODE, 0).unwrap();
        world.root(array).put_element(0, world.obj(node));
        world.run(full);
        assert_eq!(world.check().unwrap().objects, 2);
    }
}

#[test]
fn one_array_can_take_nearly_the_whole_heap() {
    let mut world = World::new(64 * MB, 0);
    for len in [50 * MB, 63 * MB, 50 * MB] {
        let array = world.push(BYTES, len);
        for index in (0..len).step_by(MB / 2) {
            assert_eq!(world.root(array).element::<u8>(index), 0);
            world.root(array).set_element(index, 1_u8);
        }
        for _ in 0..5000 {
            world.allocate(BYTES, KB).unwrap();
        }
        assert_eq!(world.allocate(BYTES, 20 * MB), None);
        world.roots.strong.clear();
    }
}

#[test]
fn an_impossible_size_is_out_of_memory() {
    let mut world = World::new(MB, 0);
    for bytes in [MB, 1 << 35, usize::MAX] {
        // SAFETY: this is the only thread.
        assert_eq!(unsafe { world.heap.allocate(&world.tlab, bytes) }, None);
        assert_eq!(world.collect(Request::Allocate { bytes }).allocated, None);
    }
    assert!(world.allocate(NODE, 0).is_some());
}

#[test]
fn a_leak_fills_the_heap_and_fails_without_thrashing() {
    for garbage_per_leak in [0, 9] {
        let mut world = World::new(8 * MB, 0);
        while let Some(object) = (0..=garbage_per_leak).try_fold(RawRef::NULL, |_, _| world.allocate(WIDE, 0)) {
            world.roots.strong.push(object);
        }
        let (live, stats) = (world.check().unwrap().bytes, world.heap.stats());
        assert!(live > 8 * MB / 100 * 97, "only {live} bytes are live");
        assert!(stats.full.count < 20, "{stats:?}");

        world.roots.strong.clear();
        assert!(world.allocate(BYTES, 7 * MB).is_some());
    }
}

#[test]
fn short_lived_garbage_keeps_eden_small() {
    let mut world = World::new(1024 * MB, 0);
    for _ in 0..200_000 {
        world.allocate(BYTES, KB).unwrap();
    }
    assert!(world.heap.committed() < 28 * MB);
    assert_eq!(world.heap.stats().full.count, 0);
}

#[test]
fn eden_grows_further_while_much_of_it_survives() {
    // The pause goal would make the size depend on the machine's speed.
    let mut world = World::with(Config { limit: 4096 * MB, pause_goal: Duration::from_secs(1000), ..World::config() });
    world.roots.strong = vec![RawRef::NULL; 5 * MB / (8 * KB)];
    for index in (0..world.roots.strong.len()).cycle().take(3072 * MB / (8 * KB)) {
        world.roots.strong[index] = world.allocate(BYTES, 8 * KB).unwrap();
    }
    let eden = world.heap.generations().eden.committed / MB;
    assert!((96..200).contains(&eden), "{eden} MB");
}

#[test]
fn memory_follows_the_live_data_while_it_ages_and_dies() {
    let mut world = World::new(4096 * MB, 0);
    world.roots.strong = vec![RawRef::NULL; 20 * MB / (8 * KB)];
    for index in (0..world.roots.strong.len()).cycle().take(1024 * MB / (8 * KB)) {
        world.roots.strong[index] = world.allocate(BYTES, 8 * KB).unwrap();
        assert!(world.heap.committed() < 110 * MB, "{} MB", world.heap.committed() / MB);
    }
}

#[test]
fn memory_goes_back_when_the_live_data_dies() {
    let mut world = World::new(1024 * MB, 0);
    for _ in 0..20 {
        let array = world.push(BYTES, 10 * MB);
        world.root(array).set_element(5 * MB, 1_u8);
    }
    assert!(world.heap.committed() > 200 * MB);
    world.roots.strong.clear();
    world.run(true);
    assert!(world.heap.committed() < 64 * MB);
    let array = world.push(BYTES, 200 * MB);
    // SAFETY: they are bytes, and nothing writes them.
    assert!(unsafe { world.root(array).elements::<u8>() }.chunks(MB).all(|chunk| chunk == vec![0; MB]));
}

#[test]
fn each_pause_is_recorded_with_the_usage_of_each_space() {
    let mut world = World::new(64 * MB, 0);
    world.push(BYTES, 10 * KB);
    for (id, kind) in [(0, PauseKind::Minor), (1, PauseKind::Full)] {
        world.allocate(BYTES, 100 * KB).unwrap();
        let before = world.heap.generations();
        world.run(kind == PauseKind::Full);
        let [pause] = world.heap.latest_pauses()[..] else { panic!("one collection has run") };
        assert_eq!((pause.id, pause.kind, pause.before), (id, kind, before));
        assert!(before.eden.used >= 100 * KB && pause.after.eden.used == 0);
        assert!((10 * KB..20 * KB).contains(&pause.after.total().used));
        for usage in [pause.after.eden, pause.after.survivor, pause.after.old] {
            assert!(usage.used <= usage.committed);
        }
        assert_eq!(pause.after.total().committed, world.heap.committed());
    }
}
