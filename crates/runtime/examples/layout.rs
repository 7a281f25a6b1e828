//! Loads two classes, with no JDK, and shows where their fields go and which methods they select.

use std::error::Error;
use std::sync::Arc;

use ijen_classfile::{ClassBuilder, FieldFlags, MethodFlags};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{BareLibrary, Config, Runtime, Thread, Thrown};

fn class(name: &str, superclass: &str, fields: &[(&str, &str)]) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut class = ClassBuilder::new(name);
    class.extends(superclass).method(MethodFlags::PUBLIC | MethodFlags::NATIVE, "draw", "()V");
    for (field, descriptor) in fields {
        class.field(FieldFlags::PUBLIC, field, descriptor);
    }
    Ok(class.finish()?)
}

fn show(t: &mut Thread) -> Result<(), Thrown> {
    t.bootstrap()?;
    let (shape, circle) = (t.load_boot_class("Shape")?, t.load_boot_class("Circle")?);
    for field in circle.fields().chain(shape.fields()) {
        println!("{field} is at offset {}", field.offset());
    }
    for method in shape.methods() {
        println!("for {method}, a Circle selects {}", t.select(circle, method)?);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let classes = Memory::new("example")
        .with(b"Shape", class("Shape", "java/lang/Object", &[("visible", "Z")])?)
        .with(b"Circle", class("Circle", "Shape", &[("radius", "D"), ("layer", "S")])?);
    let runtime = Runtime::new(Config::default(), Box::new(Interpreter::default()), Arc::new(BareLibrary(classes)))?;
    let outcome = runtime.attach(None)?.run(1 << 20, |t| show(t).map_err(|thrown| t.take_exception(thrown)));
    Ok(outcome.map_err(|error| format!("{error:?}"))?)
}
