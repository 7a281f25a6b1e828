//! Collecting the old generation beside the program.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ijen_heap::*;

use crate::world::*;

/// Adds a root for an array of `len` nodes, each of which has its index for a value.
fn push_nodes(world: &mut World, len: usize) -> usize {
    let table = world.push(OBJECTS, len);
    for index in 0..len {
        replace_node(world, table, index);
    }
    table
}

fn replace_node(world: &mut World, table: usize, index: usize) {
    let node = world.allocate(NODE, 0).unwrap();
    world.obj(node).unwrap().put(VALUE, index as u64);
    world.root(table).put_element(index, world.obj(node));
}

fn assert_nodes(world: &World, table: usize, indices: impl Iterator<Item = usize>) {
    for index in indices {
        assert_eq!(world.root(table).ref_element(index).unwrap().get::<u64>(VALUE), index as u64);
    }
}

/// Adds a root for an array of `len` old references of `class`, all to the object of the root `referent`.
fn push_references(world: &mut World, class: ClassId, len: usize, referent: usize) -> usize {
    let table = world.push(OBJECTS, len);
    for index in 0..len {
        let reference = world.allocate(class, 0).unwrap();
        world.obj(reference).unwrap().put_ref(REFERENT, Some(world.root(referent)));
        world.root(table).put_element(index, world.obj(reference));
    }
    table
}

#[test]
#[cfg_attr(miri, ignore)]
fn random_replacement_reuses_holes_and_needs_no_full_collection() {
    const LEN: usize = 200_000;
    let mut world = World::concurrent(256 * MB);
    let table = world.push(OBJECTS, LEN);
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..8 * LEN {
        let value = world.allocate(BYTES, random.usize(8..400)).unwrap();
        world.root(table).put_element(if round < LEN { round } else { random.usize(..LEN) }, world.obj(value));
    }
    let live = world.check().unwrap().bytes;
    let stats = world.heap.stats();
    assert!(stats.full.count == 0 && stats.cycles.count >= 2, "{stats:?}");
    assert!(world.heap.committed() < 4 * live, "{} MB for {} MB", world.heap.committed() / MB, live / MB);
}

#[test]
#[cfg_attr(miri, ignore)]
fn sparse_regions_are_evacuated_and_given_back() {
    const LEN: usize = 2_000_000;
    let mut world = World::concurrent(512 * MB);
    let table = push_nodes(&mut world, LEN);
    world.run(true);
    for index in 0..LEN {
        let node = world.root(table).ref_element(index).unwrap();
        if index % 20 == 0 {
            node.put_ref(LEFT, world.root(table).ref_element((index + 40_000) % LEN));
        }
    }
    for index in (0..LEN).filter(|index| index % 20 != 0) {
        world.root(table).put_element(index, None);
    }
    let held = world.push(EMPTY, 0);
    world.roots.strong[held] = world.root(table).ref_element(LEN / 2).unwrap().raw();
    let place = world.roots.strong[held];

    world.collect(Request::Idle);
    world.advance_to(Stage::Idle);
    assert_eq!(world.heap.stats().full.count, 1);
    assert!(world.heap.generations().old.committed < 16 * MB, "{:?}", world.heap.generations());
    assert_eq!(world.roots.strong[held], place);
    assert_nodes(&world, table, (0..LEN).step_by(20));
    for index in (0..LEN).step_by(20) {
        let left = world.root(table).ref_element(index).unwrap().get_ref(LEFT);
        assert_eq!(left, world.root(table).ref_element((index + 40_000) % LEN));
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn weak_references_seem_to_be_cleared_at_once() {
    const LEN: usize = 50_000;
    let mut world = World::concurrent(64 * MB);
    let (dead, live) = (world.push(NODE, 0), world.push(NODE, 0));
    let (cleared, kept) = (push_references(&mut world, WEAK, LEN, dead), push_references(&mut world, WEAK, LEN, live));
    world.run(true);
    world.roots.strong[dead] = RawRef::NULL;
    world.start_cycle();
    world.advance_to(Stage::ClearingWeak);

    let references = |table| (0..LEN).map(|index| world.root(table).ref_element(index).unwrap()).collect::<Vec<_>>();
    assert!(references(cleared).iter().any(|reference| reference.get_ref(REFERENT).is_some()));
    assert!(references(cleared).iter().all(|reference| reference.referent().is_none()));
    assert!(references(kept).iter().all(|reference| reference.referent() == Some(world.root(live))));
    world.advance_to(Stage::Idle);
    // SAFETY: there is one thread.
    let first = unsafe { world.heap.take_some_pending_references(3.try_into().unwrap()) };
    assert_eq!(std::iter::successors(world.obj(first), |reference| reference.get_ref(DISCOVERED)).count(), 3);
    assert_eq!(world.take_pending().len(), LEN - 3);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_referent_that_is_read_behind_the_barrier_survives() {
    const LEN: usize = 50_000;
    let mut world = World::concurrent(64 * MB);
    let root = world.push(NODE, 0);
    world.root(root).put(VALUE, 7_u64);
    let table = push_references(&mut world, WEAK, LEN, root);
    world.run(true);
    world.roots.strong[root] = RawRef::NULL;
    world.start_cycle();
    world.advance_to(Stage::ClearingWeak);
    let referent = (0..LEN).find_map(|index| world.root(table).ref_element(index).unwrap().get_ref(REFERENT));
    world.roots.strong[root] = referent.unwrap().raw();
    world.collect(Request::Minor);
    world.advance_to(Stage::Idle);
    assert_eq!(world.root(root).get::<u64>(VALUE), 7);
    assert_eq!(world.take_pending().len(), LEN);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_cycle_ends_though_a_class_is_reached_before_each_pause() {
    let mut world = World::concurrent(64 * MB);
    push_nodes(&mut world, 50_000);
    world.run(true);
    world.start_cycle();
    for _ in 0..100 {
        while world.step(Heap::STEP) == Progress::Working {}
        world.heap.reach_class(NODE);
        world.collect(Request::Minor);
    }
    assert!(world.heap.stats().cycles.count > 0);
}

#[test]
fn a_cycle_clears_each_kind_of_reference_in_its_turn() {
    let mut world = World::concurrent(MB);
    let object = world.push(NODE, 0);
    let tables = [WEAK, FINAL, PHANTOM].map(|class| push_references(&mut world, class, 1, object));
    world.run(true);
    world.roots.strong[object] = RawRef::NULL;
    let references = |world: &World| tables.map(|table| world.root(table).ref_element(0).unwrap().raw());
    world.run_cycle();
    let [weak, finalizer, phantom] = references(&world);
    assert_eq!(world.take_pending().into_iter().filter(|it| [weak, finalizer].contains(it)).count(), 2);
    assert!(world.obj(phantom).unwrap().get_ref(REFERENT).is_some());

    world.obj(finalizer).unwrap().put_ref(REFERENT, None);
    world.run_cycle();
    assert_eq!(world.take_pending(), [references(&world)[2]]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_full_collection_can_interrupt_each_stage() {
    for stage in [Stage::Marking, Stage::ClearingWeak, Stage::ClearingPhantom, Stage::Sweeping] {
        let mut world = World::concurrent(64 * MB);
        let nodes = push_nodes(&mut world, 200_000);
        let dead = world.push(NODE, 0);
        for class in [WEAK, PHANTOM] {
            push_references(&mut world, class, 20_000, dead);
        }
        world.run(true);
        world.roots.strong[dead] = RawRef::NULL;
        world.start_cycle();
        world.advance_to(stage);
        world.step(Heap::STEP);
        assert_eq!(world.heap.stage(), stage);
        world.run(true);
        assert_eq!((world.heap.stage(), world.take_pending().len()), (Stage::Idle, 40_000));
        assert_eq!(world.heap.used(), world.check().unwrap().bytes);
        assert_nodes(&world, nodes, 0..200_000);
    }
}

#[test]
fn threads_mark_while_another_moves_references() {
    let len = if cfg!(miri) { 50 } else { 200_000 };
    let mut world = World::concurrent(64 * MB);
    let table = push_nodes(&mut world, len);
    world.start_cycle();
    let (heap, roots, array) = (&world.heap, &world.roots, world.root(table));
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                // SAFETY: no collection runs until the threads have ended.
                while !is_done.load(Relaxed) && unsafe { heap.step(roots, 16) } != Progress::NeedsPause {
                    std::hint::spin_loop();
                }
            });
        }
        for _ in 0..2 {
            for index in 0..len / 2 {
                let [first, last] = [index, len - 1 - index].map(|index| array.ref_element(index));
                array.put_element(index, last);
                array.put_element(len - 1 - index, first);
            }
        }
        is_done.store(true, Relaxed);
    });
    world.advance_to(Stage::Idle);
    assert_nodes(&world, table, 0..len);
}
