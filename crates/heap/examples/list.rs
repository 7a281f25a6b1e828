//! Keeps a linked list alive while it allocates garbage, then prints what the collector did.

#![forbid(unsafe_code)]

use ijen_heap::{Config, HeapError, LocalHeap, Shape};

const NEXT: usize = 8;
const VALUE: usize = 12;

fn main() -> Result<(), HeapError> {
    let mut heap = LocalHeap::new(Config { limit: 64 << 20, ..Config::default() })?;
    let node_class = heap.define(Shape::Instance { size: 16, references: vec![NEXT as u32] });
    let mut head = heap.allocate(node_class, 0).expect("out of memory");

    for value in 0..5_000_000_u32 {
        let mut node = heap.allocate(node_class, 0).expect("out of memory");
        heap.set(&node, VALUE, value);
        if value % 1000 == 0 {
            heap.set_ref(&node, NEXT, Some(&head));
            std::mem::swap(&mut head, &mut node);
        }
        heap.release(node);
    }

    let list = std::iter::successors(Some(heap.get(&head)), |node| node.get_ref(NEXT));
    println!("sum of the kept values: {}", list.map(|node| u64::from(node.get::<u32>(VALUE))).sum::<u64>());
    println!("{} KB in use; {:#?}", heap.used() >> 10, heap.stats());
    Ok(())
}
