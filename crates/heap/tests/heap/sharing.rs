//! Collections that are large enough to run on several threads.

use std::num::NonZeroUsize;

use ijen_heap::*;

use crate::world::*;

const TABLE: usize = 0;
const ENTRIES: usize = 60_000;

/// Each entry of a large array is a node that holds an array, and a node that many entries share.
fn renew(world: &mut World, index: usize, stamp: u64) {
    let len = if index.is_multiple_of(1000) { 3000 } else { 1 + index % 7 };
    let longs = world.push(PRIMITIVES[3], len);
    world.root(longs).set_element(len - 1, stamp);
    let node = world.allocate(NODE, 0).unwrap();
    let longs = world.roots.strong.pop().unwrap();
    let (node, table) = (world.obj(node).unwrap(), world.root(TABLE));
    node.put(VALUE, stamp);
    node.put_ref(LEFT, world.obj(longs));
    node.put_ref(RIGHT, table.ref_element(index % 500).filter(|_| index >= 500));
    table.put_element(index, Some(node));
}

#[test]
#[cfg_attr(miri, ignore)]
fn any_number_of_threads_keeps_the_same_objects() {
    let census = |threads| {
        let mut world = World::new(256 * MB, 0);
        world.heap.set_collector_threads(NonZeroUsize::new(threads).unwrap());
        world.push(OBJECTS, ENTRIES);
        let mut stamps = vec![0; ENTRIES];
        for round in 0..12 {
            for index in (0..ENTRIES).filter(|index| round == 0 || (index + round) % 3 != 0) {
                stamps[index] = (round * ENTRIES + index) as u64;
                renew(&mut world, index, stamps[index]);
            }
            let (weak, entry) = (world.push(WEAK, 0), world.root(TABLE).ref_element(ENTRIES - 1 - round).map(Obj::raw));
            world.root(weak).put_ref(REFERENT, world.obj(entry.unwrap()));
            world.collect(if round % 4 == 3 { Request::Full } else { Request::Allocate { bytes: 8 } });
            for (index, &stamp) in stamps.iter().enumerate() {
                let node = world.root(TABLE).ref_element(index).unwrap();
                let longs = node.get_ref(LEFT).unwrap();
                assert_eq!((node.get::<u64>(VALUE), longs.element::<u64>(longs.len() - 1)), (stamp, stamp));
            }
        }
        let census = world.check().unwrap();
        assert_eq!(census.bytes, world.heap.used(), "an object was copied twice, or a dead one was kept");
        (census.objects, world.take_pending().len())
    };
    let alone = census(1);
    assert_eq!([census(2), census(5)], [alone; 2]);
}

/// Stress makes every seventh collection parallel, however small the heap is.
#[test]
fn workers_keep_objects_that_several_holders_share() {
    const NODES: usize = 24;
    let mut world = World::new(MB / 4, 1);
    world.heap.set_collector_threads(NonZeroUsize::new(3).unwrap());
    world.push(OBJECTS, NODES);
    for index in 0..NODES {
        let node = world.allocate(NODE, 0).unwrap();
        let node = world.obj(node).unwrap();
        let table = world.root(TABLE);
        node.put(VALUE, index as u64);
        node.put_ref(LEFT, table.ref_element(index / 2));
        table.put_element(index, Some(node));
    }
    for _ in 0..7 {
        world.collect(Request::Full);
    }
    assert_eq!(world.check().unwrap().objects, NODES + 1);
    for index in 1..NODES {
        let node = world.root(TABLE).ref_element(index).unwrap();
        assert_eq!(node.get_ref(LEFT).unwrap().get::<u64>(VALUE), index as u64 / 2);
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_little_garbage_does_not_move_a_large_old_generation() {
    let mut world = World::new(1024 * MB, 0);
    let [dead, first] = [NODE, NODE].map(|class| world.push(class, 0));
    for _ in 0..20 * MB / (8 * KB) {
        world.push(BYTES, 8 * KB);
    }
    world.run(true);
    let (dead_place, fulls) = (std::mem::take(&mut world.roots.strong[dead]), world.heap.stats().full.count);
    let (place, young) = (world.roots.strong[first], world.push(NODE, 0));
    world.root(first).put_ref(LEFT, Some(world.root(young)));
    world.roots.weak.extend([dead_place, place]);
    while world.heap.stats().full.count == fulls {
        world.allocate(BYTES, 40 * MB).unwrap();
    }
    world.check().unwrap();
    assert_eq!(world.roots.weak, [RawRef::NULL, place]);
    assert_eq!(world.obj(place).unwrap().get_ref(LEFT), Some(world.root(young)));
}
