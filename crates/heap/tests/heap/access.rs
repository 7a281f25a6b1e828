//! Fields, arrays and the write barrier.

use ijen_heap::layout::array_size;
use ijen_heap::*;

use crate::world::*;

#[test]
fn primitives_keep_their_bits() {
    let mut world = World::new(MB, 0);
    let index = world.push(WIDE, 0);
    let object = world.root(index);
    object.put(16, -2_i16);
    object.put(18, true);
    object.put(20, f32::from_bits(0x7FA0_0001));
    object.put(24, i64::MIN);
    assert_eq!((object.get::<u16>(16), object.get::<bool>(18), object.get::<bool>(19)), (0xFFFE, true, false));
    assert_eq!(object.get::<f32>(20).to_bits(), 0x7FA0_0001);
    assert_eq!(object.get::<f64>(24).to_bits(), (-0.0_f64).to_bits());
}

#[test]
fn array_sizes_round_up() {
    assert_eq!([array_size(0, 0), array_size(1, 0), array_size(4, 1), array_size(3, 2)], [16, 24, 24, 32]);
    assert_eq!(array_size(u32::MAX, 3), 16 + 8 * u32::MAX as usize);
}

#[test]
fn a_buffer_never_overflows() {
    let tlab = Tlab::default();
    assert_eq!(tlab.bump(1), None);
    tlab.top.set(u32::MAX - 4);
    tlab.end.set(u32::MAX);
    assert_eq!([u32::MAX, 5, 4, 1].map(|units| tlab.bump(units)), [None, None, Some(RawRef(u32::MAX - 4)), None]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn overlapping_copies_act_like_memmove() {
    fn compare<T: Primitive + From<u8> + PartialEq + std::fmt::Debug>() {
        let mut world = World::new(MB, 0);
        let index = world.push(PRIMITIVES[size_of::<T>().ilog2() as usize], 340);
        let (array, start) = (world.root(index), (0..340).map(|n| T::from(n as u8)).collect::<Vec<_>>());
        for count in (0..70).chain([96, 255, 256, 300]) {
            for (from, to) in [(0, 0), (0, 1), (1, 0), (3, 12), (12, 3), (0, 33), (40, 1)] {
                let mut expected = start.clone();
                expected.copy_within(from..from + count, to);
                array.write_elements(0, &start);
                // SAFETY: the elements are primitive.
                unsafe { array.copy_elements(from, array, to, count) };
                assert_eq!(array.to_vec::<T>(), expected, "{count} from {from} to {to}");
            }
        }
    }
    compare::<u8>();
    compare::<u16>();
    compare::<u32>();
    compare::<u64>();
}

#[test]
#[should_panic(expected = "out of bounds")]
fn an_index_past_the_end_panics() {
    let mut world = World::new(MB, 0);
    let index = world.push(BYTES, 3);
    world.root(index).element::<u8>(3);
}

#[test]
#[should_panic(expected = "out of bounds")]
fn a_copy_whose_end_overflows_panics() {
    let mut world = World::new(MB, 0);
    let index = world.push(OBJECTS, 3);
    // SAFETY: the elements are primitive.
    unsafe { world.root(index).copy_elements(1, world.root(index), 1, usize::MAX) };
}

#[test]
#[should_panic(expected = "bad reference offset")]
fn a_slot_outside_its_object_is_refused() {
    // SAFETY: the id is new.
    unsafe { World::new(MB, 0).heap.define_shape(ClassId(20), Shape::Instance { size: 16, references: vec![16] }) };
}

#[test]
fn every_kind_of_store_keeps_a_young_object_alive() {
    let stores: [fn(Obj, Obj); _] = [
        |old, young| old.put_element(0, young.ref_element(0)),
        // SAFETY: both are arrays of references, which hold any object.
        |old, young| assert_eq!(unsafe { old.swap_ref(16, young.ref_element(0)) }, None),
        |old, young| {
            // SAFETY: both are arrays of references, which hold any object.
            assert_eq!(unsafe { old.compare_exchange_ref(16, None, young.ref_element(0)) }, None);
            // SAFETY: both are arrays of references, which hold any object.
            assert_eq!(unsafe { old.compare_exchange_ref(16, None, Some(old)) }, young.ref_element(0));
        },
        // SAFETY: both are arrays of references, which hold any object.
        |old, young| unsafe { young.copy_elements(0, old, 0, 1) },
        // SAFETY: it is an array of references, which holds any object.
        |old, young| unsafe { old.fill_ref_elements(0, 1, young.ref_element(0)) },
        // SAFETY: the two have one class and one size.
        |old, young| unsafe { old.copy_body_from(young) },
    ];
    for store in stores {
        let mut world = World::new(MB, 0);
        let old = world.push(OBJECTS, 1);
        world.run(true);
        let (young, target) = (world.push(OBJECTS, 1), world.push(NODE, 0));
        world.root(target).put(VALUE, 42_u64);
        world.root(young).put_element(0, Some(world.root(target)));
        store(world.root(old), world.root(young));
        world.roots.strong.truncate(1);
        for _ in 0..6 {
            world.run(false);
            assert_eq!(world.root(old).ref_element(0).unwrap().get::<u64>(VALUE), 42);
        }
    }
}

#[test]
fn the_checker_finds_broken_invariants() {
    let mut world = World::new(MB, 0);
    let old = world.push(NODE, 0);
    world.run(true);
    let young = world.push(NODE, 0);
    assert_eq!(world.check(), Ok(Census { objects: 2, bytes: 48 }));

    let (holder, young) = (world.root(old).raw(), world.root(young).raw());
    // SAFETY: only the checker follows the forged references, and it tests each first.
    let forge = |reference: u32| unsafe { world.root(old).set(LEFT, reference) };
    forge(young.0);
    assert_eq!(world.check(), Err(Corruption::NotRemembered { holder, offset: LEFT }));
    forge(holder.0 + 3);
    assert_eq!(world.check(), Err(Corruption::Dangling { holder, object: RawRef(holder.0 + 3) }));
    let inside = RawRef(holder.0 + 2);
    forge(inside.0);
    assert_eq!(world.check(), Err(Corruption::UndefinedClass { holder, object: inside }));
    world.root(old).put(VALUE, EMPTY.header());
    assert_eq!(world.check(), Err(Corruption::Overlap(holder, inside)));
}
