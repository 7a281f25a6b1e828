//! Objects that collections leave in place: large ones and pinned ones.

use ijen_heap::*;

use crate::world::*;

#[test]
#[cfg_attr(miri, ignore)]
fn large_objects_die_young_and_leave_zeroed_memory() {
    let mut world = World::new(1024 * MB, 0);
    let holder = world.push(NODE, 0);
    for _ in 0..100 {
        world.allocate(BYTES, 5 * MB).unwrap();
        let buffer = world.allocate(BYTES, 5 * MB).unwrap();
        let buffer = world.obj(buffer).unwrap();
        // So one is alive in each collection.
        world.root(holder).put_ref(LEFT, Some(buffer));
        for index in (0..5 * MB).step_by(64 * KB) {
            assert_eq!(buffer.element::<u8>(index), 0);
            buffer.set_element(index, 1_u8);
        }
    }
    let stats = world.heap.stats();
    assert_eq!((stats.full.count, stats.cycles.count, world.heap.stage()), (0, 0, Stage::Idle));
    assert!(world.heap.committed() < 64 * MB);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_fresh_large_object_lives_on_any_path() {
    for is_marking in [false, true] {
        let mut world = World::concurrent(1024 * MB);
        let old = world.push(NODE, 0);
        world.run(true);
        if is_marking {
            world.start_cycle();
        }
        let young = world.push(NODE, 0);
        let large = world.push(OBJECTS, 300 * KB);
        for (holder, offset) in [(old, LEFT), (young, LEFT), (large, 16)] {
            let array = world.allocate(BYTES, 2 * MB).unwrap();
            world.root(holder).put_ref(offset, world.obj(array));
        }
        let dead = world.allocate(BYTES, 2 * MB).unwrap();
        world.roots.weak.push(dead);
        world.run(false);
        assert_eq!((world.check().unwrap().objects, world.roots.weak[0]), (6, RawRef::NULL));
        for _ in 0..5 {
            world.run(false);
            assert_eq!(world.check().unwrap().objects, 6);
        }
        world.advance_to(Stage::Idle);
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn pinned_objects_stay_in_place_while_the_rest_is_collected() {
    for stress in [0, 5] {
        let mut world = World::new(8 * MB, stress);
        world.roots.strong = vec![RawRef::NULL; 100];
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..if stress == 0 { 40_000 } else { 4000 } {
            let len = random.usize(1..3000);
            let array = world.allocate(BYTES, len).unwrap();
            world.obj(array).unwrap().write_elements(0, &vec![len as u8; len]);
            world.roots.strong[round % 100] = array;
            if random.usize(..300) == 0 {
                let pinned = world.roots.strong[random.usize(..=round.min(99))];
                world.roots.pinned.push(pinned);
                if world.roots.pinned.len() > 3 {
                    // The first stays to the end.
                    let unpinned = world.roots.pinned.remove(1);
                    world.roots.strong[random.usize(..100)] = unpinned;
                }
                world.check().unwrap();
                let all = world.roots.pinned.iter().chain(&world.roots.strong);
                for array in all.filter_map(|&array| world.obj(array)) {
                    assert_eq!(array.to_vec::<u8>(), vec![array.len() as u8; array.len()]);
                }
            }
        }
        assert!(world.collect(Request::Full).is_blocked);
        world.roots.strong.append(&mut world.roots.pinned);
        world.run(true);
        assert_eq!(world.heap.used(), world.check().unwrap().bytes);
    }
}
