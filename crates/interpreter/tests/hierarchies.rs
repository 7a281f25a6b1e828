//! Hierarchies at and past the limits, on a small native stack.

mod support;

use ijen_classfile::{ClassBuilder, ClassFlags, MethodFlags, Opcode};
use ijen_runtime::{Exception, Thread};
use support::{STATIC, call, class, with_classes};

/// An interface with a default method `m` that gives `answer`.
fn interface(name: &str, parent: Option<&str>, answer: i32) -> ClassBuilder {
    let mut interface = class(name);
    interface.version(52, 0).flags(ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT);
    interface.method(MethodFlags::PUBLIC, "m", "()I").code(|code| _ = code.int(answer).op(Opcode::Ireturn));
    if let Some(parent) = parent {
        interface.implements(parent);
    }
    interface
}

/// Loads `C0`, `C1` and so on, and tells which fails first and how.
fn first_failure(t: &mut Thread) -> (usize, Exception) {
    let failures = (0..).find_map(|number| Some((number, t.load_boot_class(&format!("C{number}")).err()?)));
    let (number, thrown) = failures.unwrap();
    (number, t.take_exception(thrown).unwrap_err().kind)
}

#[test]
fn a_long_chain_of_superclasses_is_refused() {
    let link = |number: usize| {
        let mut link = class(&format!("C{number}"));
        if let Some(parent) = number.checked_sub(1) {
            link.extends(format!("C{parent}").as_str());
        }
        link
    };
    with_classes((0..10_000).map(link).collect(), 0, |t| {
        let thrown = t.load_boot_class("C9999").unwrap_err();
        assert_eq!(t.take_exception(thrown).unwrap_err().kind, Exception::StackOverflowError);
        assert_eq!(first_failure(t), (2048, Exception::LinkageError));
    });
}

#[test]
fn a_long_chain_of_superinterfaces_is_refused() {
    let link = |number: usize| {
        interface(&format!("C{number}"), number.checked_sub(1).map(|parent| format!("C{parent}")).as_deref(), 0)
    };
    assert_eq!(with_classes((0..2100).map(link).collect(), 0, first_failure), (2048, Exception::LinkageError));
}

#[test]
fn the_most_specific_of_ten_thousand_defaults_is_selected() {
    let mut classes: Vec<_> = (0..10_000).map(|number| interface(&format!("I{number}"), None, number)).collect();
    let mut last = interface("Last", None, -1);
    let mut test = class("Test");
    for number in 0..10_000 {
        last.implements(format!("I{number}").as_str());
    }
    test.implements("Last").method(MethodFlags::PUBLIC, "<init>", "()V").code(|code| {
        code.op(Opcode::Aload0).invoke_special("java/lang/Object", "<init>", "()V").op(Opcode::Return);
    });
    test.method(STATIC, "run", "()I").code(|code| {
        code.new_object("Test").op(Opcode::Dup).invoke_special("Test", "<init>", "()V");
        code.invoke_interface("I77", "m", "()I").op(Opcode::Ireturn);
    });
    classes.extend([last, test]);
    assert_eq!(with_classes(classes, 0, |t| call(t, "run", &[]).unwrap()), (-1).into());
}
