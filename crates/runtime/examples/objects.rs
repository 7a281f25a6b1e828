//! Loads a class with no JDK, makes an object, and shows that it survives a collection and refuses a wrong value.

#![forbid(unsafe_code)]

use std::error::Error;

use ijen_classfile::{ClassBuilder, FieldFlags};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{Config, Runtime, Thread, Thrown};

fn show(t: &mut Thread) -> Result<(), Thrown> {
    let class = t.load_boot_class("Circle")?;
    let radius = class.field_named("radius").expect("it was built below");
    let circle = t.new_object(class)?;
    t.set_field(Some(circle), radius, 2.5_f64.into())?;
    t.collect_garbage();
    println!("{radius} is {:?}", t.get_field(Some(t.obj(circle)), radius));
    if let Err(thrown) = t.set_field(Some(circle), radius, circle.into()) {
        println!("{:?}", t.take_exception(thrown));
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut class = ClassBuilder::new("Circle");
    class.field(FieldFlags::PUBLIC, "radius", "D");
    let classes = Memory::new("example").with(b"Circle", class.finish()?);
    let runtime = Runtime::standalone(Config::default(), Box::new(Interpreter::default()), classes)?;
    // The argument is how much of this thread's native stack the VM may use.
    let outcome = runtime.attach(None)?.run(1 << 20, |t| show(t).map_err(|thrown| t.take_exception(thrown)));
    Ok(outcome.map_err(|error| format!("{error:?}"))?)
}
