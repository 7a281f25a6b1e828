//! Parses and decodes the classes of `java.lang` and `java.util` in the installed JDK.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use bytes::Bytes;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ijen_classfile::{ClassFile, Code, Instruction, ParseOptions};

fn jdk_classes() -> Vec<Bytes> {
    let home = env::var_os("JAVA_HOME").expect("JAVA_HOME names a JDK");
    let (home, out) = (Path::new(&home), tempfile::tempdir().unwrap());
    let mut jimage = Command::new(home.join("bin/jimage"));
    jimage.args(["extract", "--include", "regex:/java.base/java/(lang|util)/[^/]*class", "--dir"]);
    assert!(jimage.arg(out.path()).arg(home.join("lib/modules")).status().unwrap().success());
    let files = ["lang", "util"].map(|package| fs::read_dir(out.path().join("java.base/java").join(package)).unwrap());
    files.into_iter().flatten().map(|entry| fs::read(entry.unwrap().path()).unwrap().into()).collect()
}

fn benchmarks(criterion: &mut Criterion) {
    let classes = jdk_classes();
    let size: usize = classes.iter().map(Bytes::len).sum();
    println!("{} classes, {size} bytes", classes.len());
    let parse = |trusted| {
        let options = ParseOptions { trusted, ..ParseOptions::default() };
        classes.iter().map(move |bytes| ClassFile::parse(bytes.clone(), &options).unwrap())
    };
    let mut group = criterion.benchmark_group("classes");
    group.throughput(Throughput::Bytes(size as u64));
    for (name, trusted) in [("trusted", true), ("checked", false)] {
        group.bench_function(name, |bencher| bencher.iter(|| parse(trusted).for_each(|file| _ = black_box(file))));
    }

    let files: Vec<_> = parse(true).collect();
    let bodies: Vec<_> =
        files.iter().flat_map(|file| file.methods.iter().filter_map(|method| file.code(method))).collect();
    group.throughput(Throughput::Elements(bodies.iter().map(|code| code.instructions().count() as u64).sum()));
    group.bench_function("decode", |bencher| bencher.iter(|| bodies.iter().map(sum_operands).sum::<usize>()));
}

/// Matches on each instruction, as a verifier or translator does.
fn sum_operands(code: &Code<'_>) -> usize {
    let mut sum = 0;
    for decoded in code.instructions() {
        let Ok((_, instruction)) = decoded else { break };
        match instruction {
            Instruction::Load(kind, slot) | Instruction::Store(kind, slot) => sum += kind.slots() + usize::from(slot),
            Instruction::GetField(index) | Instruction::InvokeVirtual(index) => sum += usize::from(index),
            _ => instruction.for_each_target(|target| sum += target.index()),
        }
    }
    sum
}

criterion_group!(benches, benchmarks);
criterion_main!(benches);
