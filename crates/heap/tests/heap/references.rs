//! Soft, weak, final and phantom references.

use ijen_heap::*;

use crate::world::*;

/// Makes a rooted reference to the object in root `referent`.
fn refer(world: &mut World, class: ClassId, referent: usize) -> usize {
    let reference = world.push(class, 0);
    world.root(reference).put_ref(REFERENT, Some(world.root(referent)));
    world.root(reference).put(TIMESTAMP, world.heap.soft_clock());
    reference
}

fn raws<const N: usize>(world: &World, roots: [usize; N]) -> [RawRef; N] {
    let mut raws = roots.map(|root| world.roots.strong[root]);
    raws.sort();
    raws
}

#[test]
fn weak_references_clear_before_the_finalizer_and_phantoms_after_it() {
    for full in [false, true] {
        let mut world = World::new(MB, 0);
        let object = world.push(NODE, 0);
        let [weak, finalizer, phantom] = [WEAK, FINAL, PHANTOM].map(|class| refer(&mut world, class, object));
        world.roots.strong[object] = RawRef::NULL;

        assert!(world.run(full).references_enqueued);
        assert_eq!(world.take_pending(), raws(&world, [weak, finalizer]));
        assert_eq!(world.root(weak).get_ref(REFERENT), None);
        assert_eq!(world.root(finalizer).get_ref(NEXT), Some(world.root(finalizer)));

        assert!(!world.run(full).references_enqueued, "an object is finalized once");
        assert_eq!(world.root(phantom).get_ref(REFERENT).unwrap().class_id(), NODE);

        world.root(finalizer).put_ref(REFERENT, None);
        assert!(world.run(full).references_enqueued);
        assert_eq!(world.take_pending(), raws(&world, [phantom]));
        assert_eq!(world.root(phantom).get_ref(REFERENT), None);
    }
}

#[test]
fn objects_that_hold_each_other_are_finalized_together() {
    for full in [false, true] {
        let mut world = World::new(MB, 0);
        let pair = [world.push(NODE, 0), world.push(NODE, 0)];
        world.root(pair[0]).put_ref(LEFT, Some(world.root(pair[1])));
        world.root(pair[1]).put_ref(LEFT, Some(world.root(pair[0])));
        let finalizers = pair.map(|object| refer(&mut world, FINAL, object));
        world.roots.strong[..2].fill(RawRef::NULL);
        world.run(full);
        assert_eq!(world.take_pending(), raws(&world, finalizers));
    }
}

#[test]
fn the_pending_list_is_a_root() {
    let mut world = World::new(MB, 0);
    for round in 0..12 {
        let object = world.push(NODE, 0);
        refer(&mut world, WEAK, object);
        world.roots.strong[object] = RawRef::NULL;
        assert!(world.run(round % 6 == 5).references_enqueued);
        world.roots.strong.clear();
    }
    assert!(world.heap.has_pending_references());
    assert_eq!(world.take_pending().len(), 12);
    assert!(!world.heap.has_pending_references());
}

#[test]
#[cfg_attr(miri, ignore)]
fn soft_references_last_until_they_are_stale_or_memory_is_short() {
    let mut world = World::new(64 * MB, 0);
    let [fresh, stale] = [(); 2].map(|()| {
        let array = world.push(BYTES, 20 * MB);
        let reference = refer(&mut world, SOFT, array);
        world.roots.strong[array] = RawRef::NULL;
        reference
    });
    world.root(stale).put(TIMESTAMP, world.heap.soft_clock() - 65_000);
    world.run(true);
    assert_eq!(world.take_pending(), raws(&world, [stale]));

    world.root(fresh).put(TIMESTAMP, world.heap.soft_clock());
    world.push(BYTES, 50 * MB);
    assert_eq!(world.take_pending(), raws(&world, [fresh]));
    assert_eq!(world.root(fresh).get_ref(REFERENT), None);
}

#[test]
fn a_reference_that_stays_in_place_follows_a_pending_one_that_moves() {
    let mut world = World::new(MB, 0);
    let staying = world.push(PHANTOM, 0);
    world.push(BYTES, 64 * KB);
    world.run(true);
    let object = world.push(NODE, 0);
    world.root(staying).put_ref(REFERENT, Some(world.root(object)));
    let moving = refer(&mut world, WEAK, object);
    world.roots.strong[object] = RawRef::NULL;
    world.run(true);
    assert_eq!(world.take_pending(), raws(&world, [staying, moving]));
}
