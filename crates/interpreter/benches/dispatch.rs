//! The cost of each kind of call and of field access, per iteration of a counted loop.

#[path = "../tests/support/mod.rs"]
mod support;

use criterion::{Criterion, Throughput};
use ijen_classfile::{ClassBuilder, CodeBuilder, FieldFlags, Kind, MethodFlags, Opcode};
use support::{STATIC, call, class, with_classes};

const ITERATIONS: i32 = 10_000;
const STEP: &str = "(I)I";

fn add_one(code: &mut CodeBuilder<'_>, argument: u16) {
    code.load(Kind::Int, argument).int(1).ops(&[Opcode::Iadd, Opcode::Ireturn]);
}

fn implementation(name: &str, superclass: &str, body: impl FnOnce(&mut CodeBuilder<'_>)) -> ClassBuilder {
    let mut class = class(name);
    class.extends(superclass).implements("Function").default_constructor();
    class.field(FieldFlags::PUBLIC, "value", "I");
    class.method(MethodFlags::PUBLIC, "step", STEP).code(body);
    class
}

/// Adds a method that repeats `iteration` on a receiver and a sum. The receiver alternates between two new objects.
fn add_loop(test: &mut ClassBuilder, name: &str, receivers: [&str; 2], iteration: impl FnOnce(&mut CodeBuilder<'_>)) {
    test.method(STATIC, name, STEP).code(|code| {
        for (receiver, variable) in receivers.into_iter().zip(2..) {
            code.new_object(receiver)
                .op(Opcode::Dup)
                .invoke_special(receiver, "<init>", "()V")
                .store(Kind::Reference, variable);
        }
        let start = code.int(0).store(Kind::Int, 1).here();
        iteration(code.load(Kind::Reference, 2).load(Kind::Int, 1));
        code.store(Kind::Int, 1);
        if receivers[0] != receivers[1] {
            code.load(Kind::Reference, 2).load(Kind::Reference, 3).store(Kind::Reference, 2).store(Kind::Reference, 3);
        }
        code.increment(0, -1).load(Kind::Int, 0).branch(Opcode::Ifgt, start).load(Kind::Int, 1).op(Opcode::Ireturn);
    });
}

fn classes() -> Vec<ClassBuilder> {
    let mut function = ClassBuilder::interface("Function");
    function.method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, "step", STEP);
    let base = implementation("Base", "java/lang/Object", |code| add_one(code, 1));
    let derived = implementation("Derived", "Base", |code| add_one(code, 1));
    // The shape of a lambda's class: its method passes the arguments on to the lambda's body.
    let lambda = implementation("Lambda", "java/lang/Object", |code| {
        code.load(Kind::Int, 1).invoke_static("Test", "step", STEP).op(Opcode::Ireturn);
    });

    let mut test = class("Test");
    test.method(STATIC, "step", STEP).code(|code| add_one(code, 0));
    add_loop(&mut test, "static", ["Base"; 2], |code| {
        _ = code.invoke_static("Test", "step", STEP).ops(&[Opcode::Swap, Opcode::Pop])
    });
    add_loop(&mut test, "virtual_one_class", ["Base"; 2], |code| _ = code.invoke_virtual("Base", "step", STEP));
    add_loop(&mut test, "virtual_two_classes", ["Base", "Derived"], |code| {
        _ = code.invoke_virtual("Base", "step", STEP)
    });
    add_loop(&mut test, "interface_one_class", ["Base"; 2], |code| _ = code.invoke_interface("Function", "step", STEP));
    add_loop(&mut test, "interface_two_classes", ["Base", "Derived"], |code| {
        _ = code.invoke_interface("Function", "step", STEP)
    });
    add_loop(&mut test, "lambda", ["Lambda"; 2], |code| _ = code.invoke_interface("Function", "step", STEP));
    add_loop(&mut test, "field", ["Base"; 2], |code| {
        code.int(1)
            .op(Opcode::Iadd)
            .put_field("Base", "value", "I")
            .load(Kind::Reference, 2)
            .get_field("Base", "value", "I");
    });
    vec![function, base, derived, lambda, test]
}

fn main() {
    with_classes(classes(), 0, |t| {
        let mut criterion = Criterion::default().configure_from_args();
        let mut group = criterion.benchmark_group("dispatch");
        group.throughput(Throughput::Elements(ITERATIONS as u64));
        for name in [
            "static",
            "virtual_one_class",
            "virtual_two_classes",
            "interface_one_class",
            "interface_two_classes",
            "lambda",
            "field",
        ] {
            assert_eq!(call(t, name, &[ITERATIONS.into()]), Ok(ITERATIONS.into()), "{name}");
            group.bench_function(name, |bencher| bencher.iter(|| call(t, name, &[ITERATIONS.into()])));
        }
        group.finish();
        criterion.final_summary();
    });
}
