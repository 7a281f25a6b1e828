//! The safe interface. These are small enough for Miri.

use std::num::NonZeroU32;

use ijen_heap::layout::{ARRAY_DATA, SLOT};
use ijen_heap::{ClassId, Config, LocalHeap, LocalRoot, Shape};

const NEXT: usize = 8;
const VALUE: usize = 12;

fn heap_with_node(stress: u32) -> (LocalHeap, ClassId, LocalRoot) {
    let mut heap =
        LocalHeap::new(Config { stress: NonZeroU32::new(stress), limit: 256 << 10, ..Config::default() }).unwrap();
    let class = heap.define(Shape::Instance { size: 16, references: vec![NEXT as u32] });
    let node = heap.allocate(class, 0).unwrap();
    (heap, class, node)
}

#[test]
fn a_list_and_an_array_survive_collections_of_both_kinds() {
    let (mut heap, class, mut head) = heap_with_node(13);
    let array_class = heap.define(Shape::ReferenceArray);
    let array = heap.allocate(array_class, 4).unwrap();
    for value in 1..=60_u32 {
        let node = heap.allocate(class, 0).unwrap();
        heap.set(&node, VALUE, value);
        heap.set_ref(&node, NEXT, Some(&head));
        heap.set_ref(&array, ARRAY_DATA + value as usize % 4 * SLOT, Some(&node));
        heap.release(std::mem::replace(&mut head, node));
        if value % 25 == 0 {
            heap.collect();
        }
    }
    let values = std::iter::successors(Some(heap.get(&head)), |node| node.get_ref(NEXT)).map(|it| it.get::<u32>(VALUE));
    assert!(values.eq((0..=60).rev()));
    let element = heap.follow(&array, ARRAY_DATA + SLOT).unwrap();
    assert_eq!(heap.get(&element).get::<u32>(VALUE), 57);
}

#[test]
fn an_array_that_cannot_fit_is_refused() {
    let (mut heap, ..) = heap_with_node(0);
    let longs = heap.define(Shape::PrimitiveArray { element_shift: 3 });
    assert!(heap.allocate(longs, u32::MAX).is_none());
    let small = heap.allocate(longs, 2).unwrap();
    heap.get(&small).set_element(1, -1_i64);
    assert_eq!(heap.get(&small).to_vec::<i64>(), [0, -1]);
}

#[test]
fn an_access_that_does_not_fit_the_shape_panics() {
    let (heap, _, node) = heap_with_node(0);
    let misuses: [&dyn Fn(); 9] = [
        &|| heap.set(&node, 0, 1_u32),
        &|| heap.set(&node, NEXT, 1_u64),
        &|| heap.set(&node, NEXT + 1, 1_u8),
        &|| heap.set(&node, 16, 1_u32),
        &|| heap.set_ref(&node, VALUE, None),
        &|| _ = heap.get(&node).get::<u32>(16),
        &|| _ = heap.get(&node).get_ref(VALUE),
        &|| _ = heap.get(&node).len(),
        &|| heap.get(&node).set_element(0, 1_u8),
    ];
    for (number, misuse) in misuses.into_iter().enumerate() {
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(misuse)).is_err(), "misuse {number}");
    }
}
