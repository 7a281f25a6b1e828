//! Allocation, both kinds of collection, and short array copies.

#[path = "../tests/heap/world.rs"]
pub mod world;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ijen_heap::{Config, Heap, RawRef, Request};
use world::*;

/// Builds a binary tree from the leaves up, and leaves it in the last root.
fn push_tree(world: &mut World, depth: u32) {
    if depth == 0 {
        world.push(NODE, 0);
        return;
    }
    push_tree(world, depth - 1);
    push_tree(world, depth - 1);
    let node = world.allocate(NODE, 0).unwrap();
    for side in [RIGHT, LEFT] {
        let child = world.roots.strong.pop().unwrap();
        world.obj(node).unwrap().put_ref(side, world.obj(child));
    }
    world.roots.strong.push(node);
}

fn nodes(depth: u32) -> Throughput {
    Throughput::Elements((2 << depth) - 1)
}

fn mutator(criterion: &mut Criterion) {
    criterion.bench_function("new heap of 4 GB", |bencher| {
        bencher.iter(|| Heap::new(Config { limit: 4096 * MB, ..Config::default() }));
    });
    let mut world = World::new(1024 * MB, 0);
    criterion.bench_function("allocate 24 bytes", |bencher| bencher.iter(|| world.allocate(NODE, 0)));
    let array = world.push(PRIMITIVES[1], 64);
    let array = world.root(array);
    criterion.bench_function("copy 12 chars", |bencher| {
        // SAFETY: the elements are primitive.
        bencher.iter(|| unsafe { black_box(array).copy_elements(black_box(1), array, black_box(32), black_box(12)) });
    });
}

fn pauses(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pause");
    let mut pause = |name, depth, prepare: fn(&mut World, u32), request| {
        let mut world = World::new(1024 * MB, 0);
        group.sample_size(10).throughput(nodes(depth)).bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                let mut total = Duration::ZERO;
                for _ in 0..count {
                    prepare(&mut world, depth);
                    let start = std::time::Instant::now();
                    world.collect(request);
                    total += start.elapsed();
                }
                total
            });
        });
    };
    let replace_tree = |world: &mut World, depth| {
        world.roots.strong.fill(RawRef::NULL);
        push_tree(world, depth);
    };
    let keep_tree = |world: &mut World, depth| {
        if world.roots.strong.is_empty() {
            push_tree(world, depth);
        }
    };
    pause("minor, 3 MB survive", 16, replace_tree, Request::Allocate { bytes: 8 });
    pause("full, 48 MB move", 20, replace_tree, Request::Full);
    pause("full, 48 MB stay", 20, keep_tree, Request::Full);
}

criterion_group!(benches, mutator, pauses);
criterion_main!(benches);
