//! Verifies all of `java.base` on one thread.

#[path = "../examples/verify_jar/library.rs"]
mod library;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use library::Library;

/// Parses each class unless the library already has.
fn verify_all(library: &mut Library, names: &[Vec<u8>]) {
    for name in names {
        let class = library.load(name).unwrap();
        ijen_verifier::verify(&class.0, &mut library.view(&class)).unwrap();
    }
}

fn java_base(criterion: &mut Criterion) {
    let mut library = Library::open("");
    let names = library.jdk.class_names_in("java.base").unwrap();
    let mut group = criterion.benchmark_group("java.base");
    group.sample_size(20).throughput(Throughput::Elements(names.len() as u64));
    group.bench_function("verify", |bencher| bencher.iter(|| verify_all(&mut library, &names)));
    group.bench_function("find, parse and verify", |bencher| {
        bencher.iter(|| verify_all(&mut Library::open(""), &names))
    });
    group.finish();
}

criterion_group!(benches, java_base);
criterion_main!(benches);
