//! The embedding API. A process boots one VM, so this is one test.

use std::sync::mpsc;

use ijen_classfile::{ClassBuilder, Kind, MethodFlags, Opcode};
use ijen_vm::{Error, Event, Exception, Java, Object, Options, Value, Vm};

fn bridge() -> Vec<u8> {
    let mut class = ClassBuilder::new("Bridge");
    let flags = MethodFlags::PUBLIC | MethodFlags::STATIC;
    class.method(flags | MethodFlags::NATIVE, "measure", "(Ljava/lang/String;)I");
    class.method(flags, "twice", "(Ljava/lang/String;)I").code(|code| {
        code.load(Kind::Reference, 0).invoke_static("Bridge", "measure", "(Ljava/lang/String;)I");
        code.ops(&[Opcode::Dup, Opcode::Iadd, Opcode::Ireturn]);
    });
    class.finish().unwrap()
}

fn failure<T>(result: Result<T, Exception>) -> String {
    result.err().map(|exception| exception.description).unwrap_or_default()
}

fn calls(java: &mut Java<'_>) -> Result<Object, Exception> {
    let math = java.class("java.lang.Math")?;
    let list = java.class("java.util.ArrayList")?;
    assert_eq!(java.call_static::<i64>(&math, "max", &[2i64.into(), 7i64.into()])?, 7);
    assert_eq!(java.call_static::<f64>(&math, "max", &[2.5.into(), 1.0.into()])?, 2.5);
    assert!(
        failure(java.call_static::<()>(&math, "max", &[2.into(), 7i64.into()]))
            .starts_with("java.lang.NoSuchMethodError")
    );
    assert!(
        failure(java.call_static::<bool>(&math, "abs", &[2.into()])).ends_with("returned Int(2), which is no bool")
    );
    assert_eq!(
        failure(java.call_static::<()>(&math, "floorDiv", &[1.into(), 0.into()])),
        "java.lang.ArithmeticException: / by zero"
    );
    assert_eq!(failure(java.class("Absent")), "java.lang.NoClassDefFoundError: Absent");

    let builder = java.class("java.lang.StringBuilder").and_then(|class| java.construct(&class, &[]))?;
    assert!(failure(java.call::<()>(&builder, "append", &["é".into()])).contains("append(Ljava/lang/String;)"));
    java.call::<()>(&builder, "append(Ljava/lang/String;)", &["é😀".into()])?;
    assert_eq!(java.call::<String>(&builder, "toString", &[])?, "é😀");
    let list = java.construct(&list, &[])?;
    assert!(failure(java.call::<()>(&list, "addAll", &[builder.into()])).starts_with("java.lang.NoSuchMethodError"));
    assert!(java.call::<bool>(&list, "add", &[Value::Null])?);
    Ok(list)
}

fn natives(java: &mut Java<'_>) -> Result<(), Exception> {
    assert!(failure(java.define_class(vec![1, 2, 3])).starts_with("java.lang.ClassFormatError"));
    assert!(
        failure(java.define_class(ClassBuilder::new("java/lang/Extra").finish().unwrap()))
            .starts_with("java.lang.SecurityException")
    );
    let class = java.define_class(bridge())?;
    java.register(&class, "measure", |java, arguments| match &arguments[..] {
        [Value::String(text)] if text.is_empty() => Ok("no number".into()),
        [Value::String(text)] => Ok((text.len() as i32).into()),
        _ => Err(java.exception("java.lang.IllegalStateException", "no text")),
    })?;
    assert_eq!(java.call_static::<i32>(&class, "twice", &["abc".into()])?, 6);
    assert_eq!(
        failure(java.call_static::<i32>(&class, "twice", &[Value::Null])),
        "java.lang.IllegalStateException: no text"
    );
    assert!(
        failure(java.call_static::<i32>(&class, "twice", &["".into()])).starts_with("java.lang.ClassCastException")
    );
    Ok(())
}

#[test]
fn a_rust_program_drives_the_vm() {
    let (sender, initialized) = mpsc::channel();
    let observer = move |event: Event<'_>| {
        if let Event::Initialized(class) = event {
            _ = sender.send(class.to_string());
        }
    };
    let mut vm =
        Vm::boot(Options { observers: vec![Box::new(observer)], leaves_signals: true, ..Options::default() }).unwrap();
    let list = vm.with(calls).unwrap().unwrap();
    vm.with(natives).unwrap().unwrap();
    assert!(initialized.try_iter().any(|name| name == "Bridge"));

    let first = vm.with(move |java| {
        let system = java.class("java.lang.System")?;
        java.call_static::<()>(&system, "gc", &[])?;
        java.call::<Option<Object>>(list, "get", &[0.into()])
    });
    assert!(first.unwrap().unwrap().is_none());
    let exit =
        vm.with(|java| java.class("java.lang.System").and_then(|it| java.call_static::<()>(&it, "exit", &[7.into()])));
    assert!(matches!(exit, Err(Error::Exited(7))));
}
