//! Keeps a linked list alive while it allocates garbage, then prints what the collector did.

use std::sync::atomic::Ordering::Relaxed;

use ijen_heap::{ClassId, Config, Heap, HeapError, Phase, RawRef, Request, Roots, Shape, Tlab};

const NODE: ClassId = ClassId(1);
const NODE_SIZE: usize = 16;
const NEXT: usize = 8;
const VALUE: usize = 12;

/// The program's only root.
struct Head(RawRef);

impl Roots for Head {
    fn strong(&mut self, _: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        visit(&mut self.0);
    }

    fn class(&mut self, _: ClassId, _: &mut dyn FnMut(RawRef)) {}

    fn weak(&mut self, _: bool, _: &dyn Fn(RawRef) -> Option<RawRef>) {}
}

fn main() -> Result<(), HeapError> {
    let heap = Heap::new(Config { limit: 64 << 20, ..Config::default() })?;
    heap.define_shape(NODE, Shape::Instance { size: NODE_SIZE as u32, references: vec![NEXT as u32] });
    let (tlab, mut head) = (Tlab::default(), Head(RawRef::NULL));

    for value in 0..5_000_000_u32 {
        let raw = heap.allocate(&tlab, NODE_SIZE).or_else(|| {
            tlab.reset();
            // SAFETY: there is one thread, and `head` is the only reference that it keeps.
            unsafe { heap.collect(Request::Allocate { bytes: NODE_SIZE }, &mut head) }.allocated
        });
        // SAFETY: both references are current, and neither object is kept past the next allocation.
        let (node, next) = unsafe { (raw.and_then(|raw| heap.obj(raw)).expect("out of memory"), heap.obj(head.0)) };
        node.header().store(NODE.header(), Relaxed);
        node.set(VALUE, value);
        if value % 1000 == 0 {
            node.set_ref(NEXT, next);
            head.0 = node.raw();
        }
    }

    // SAFETY: the root is current, and nothing collects any more.
    let list = std::iter::successors(unsafe { heap.obj(head.0) }, |node| node.get_ref(NEXT));
    println!("sum of the kept values: {}", list.map(|node| u64::from(node.get::<u32>(VALUE))).sum::<u64>());
    println!("{} KB in use; {:#?}", heap.used() >> 10, heap.stats());
    Ok(())
}
