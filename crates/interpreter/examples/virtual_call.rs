//! Runs a virtual call with no JDK: two classes are built in memory, verified, and interpreted.

#![forbid(unsafe_code)]

use std::error::Error;

use ijen_classfile::{ClassBuilder, Kind, MethodFlags, Opcode};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{Config, Runtime, Thread, Thrown, Value};

fn shape(name: &str, superclass: &str, corners: i32) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut class = ClassBuilder::new(name);
    class.extends(superclass).default_constructor();
    class.method(MethodFlags::PUBLIC, "corners", "()I").code(|code| _ = code.int(corners).op(Opcode::Ireturn));
    class.method(MethodFlags::PUBLIC | MethodFlags::STATIC, "count", "(LShape;)I").code(|code| {
        code.load(Kind::Reference, 0).invoke_virtual("Shape", "corners", "()I").op(Opcode::Ireturn);
    });
    Ok(class.finish()?)
}

fn corners_of_a_square(t: &mut Thread) -> Result<Value, Thrown> {
    let class = t.load_boot_class("Square")?;
    let square = t.new_object(class)?;
    let count = class.find_method("count", "(LShape;)I").expect("it was built above");
    t.call(count, &[square.into()])
}

fn main() -> Result<(), Box<dyn Error>> {
    let classes = Memory::new("example")
        .with(b"Shape", shape("Shape", "java/lang/Object", 0)?)
        .with(b"Square", shape("Square", "Shape", 4)?);
    let runtime = Runtime::standalone(Config::default(), Box::new(Interpreter::default()), classes)?;
    // The argument is how much of this thread's native stack the VM may use.
    let outcome =
        runtime.attach(None)?.run(1 << 20, |t| corners_of_a_square(t).map_err(|thrown| t.take_exception(thrown)));
    println!("A square has {:?} corners", outcome.map_err(|error| format!("{error:?}"))?);
    Ok(())
}
