//! Classes, threads and the stress mode.

use std::sync::atomic::Ordering::Relaxed;

use ijen_heap::*;

use crate::world::*;

#[test]
fn a_class_lives_while_it_has_an_instance_or_a_mirror() {
    let mut world = World::new(MB, 0);
    let (node, mirror) = (world.push(NODE, 0), world.push(MIRROR, 0));
    world.root(mirror).put(MIRROR_CLASS, WIDE.0);
    for class in [NODE, WIDE, OBJECTS] {
        world.roots.classes[class.0 as usize] = world.allocate(EMPTY, 0).unwrap();
    }
    world.run(true);
    world.roots.reported.get_mut().unwrap().sort();
    assert_eq!(*world.roots.reported.lock().unwrap(), [EMPTY, NODE, WIDE, MIRROR]);
    assert_eq!(world.check().unwrap().objects, 4);

    world.roots.strong[node] = RawRef::NULL;
    world.run(true);
    assert!(!world.roots.reported.lock().unwrap().contains(&NODE));
    // SAFETY: the shape is wrong on purpose, and only the checker reads through it.
    unsafe { world.heap.define_shape(NODE, Shape::Instance { size: 24, references: vec![VALUE as u32] }) };
    let reused = world.push(NODE, 0);
    world.root(reused).put(LEFT, u32::MAX);
    world.root(reused).put_ref(VALUE, Some(world.root(mirror)));
    world.run(true);
    assert_eq!(world.root(reused).get_ref(VALUE), Some(world.root(mirror)));
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_long_list_needs_no_deep_recursion() {
    let mut world = World::new(16 * MB, 0);
    let head = world.push(NODE, 0);
    for _ in 1..200_000 {
        let node = world.allocate(NODE, 0).unwrap();
        world.obj(node).unwrap().put_ref(RIGHT, Some(world.root(head)));
        world.roots.strong[head] = node;
    }
    world.collect(Request::Full);
    assert_eq!(world.heap.used(), 200_000 * 24);
    assert_eq!(std::iter::successors(Some(world.root(head)), |node| node.get_ref(RIGHT)).count(), 200_000);
}

#[test]
#[cfg_attr(miri, ignore)]
fn threads_allocate_and_remember_side_by_side() {
    const THREADS: usize = 4;
    const EACH: usize = 5000;
    let mut world = World::new(64 * MB, 0);
    let table = world.push(OBJECTS, THREADS * EACH);
    world.run(true);
    let (heap, array) = (&world.heap, world.root(table));
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                let tlab = Tlab::default();
                for index in (thread..THREADS * EACH).step_by(THREADS) {
                    // SAFETY: no collection runs until the threads have ended.
                    let node = unsafe { heap.obj(heap.allocate(&tlab, 24).unwrap()) }.unwrap();
                    // SAFETY: the memory has a node's size.
                    unsafe { node.header() }.store(NODE.header(), Relaxed);
                    node.put(VALUE, index as u64);
                    array.put_element(index, Some(node));
                }
            });
        }
    });
    world.run(false);
    for index in 0..THREADS * EACH {
        assert_eq!(world.root(table).ref_element(index).unwrap().get::<u64>(VALUE), index as u64);
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn stress_collects_at_every_nth_allocation_and_mostly_in_the_nursery() {
    let mut world = World::new(1024 * MB, 3);
    for _ in 0..6000 {
        world.allocate(NODE, 0).unwrap();
    }
    let Stats { minor, full, .. } = world.heap.stats();
    assert_eq!(minor.count + full.count, 2000);
    assert!(full.count > 0 && minor.count > 20 * full.count);
}

#[test]
fn stress_moves_objects_to_new_places_and_poisons_the_old_ones() {
    let mut world = World::new(16 * MB, 1);
    let object = world.push(NODE, 0);
    let mut places = vec![world.root(object).raw()];
    for full in [false, false, false, false, true, true] {
        let left = world.root(object).address();
        world.run(full);
        // SAFETY: the address is inside the heap.
        assert_eq!(unsafe { *left.add(VALUE) }, 0xDB);
        assert!(!places.contains(&world.root(object).raw()));
        places.push(world.root(object).raw());
    }
}
