//! Prints the register form of `a * a + 1`, with no JDK.

#![forbid(unsafe_code)]

use std::error::Error;

use ijen_classfile::{ClassBuilder, Kind, MethodFlags, Opcode};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{Config, Runtime};

fn main() -> Result<(), Box<dyn Error>> {
    let mut class = ClassBuilder::new("Example");
    class.method(MethodFlags::STATIC, "f", "(I)I").code(|code| {
        code.load(Kind::Int, 0).load(Kind::Int, 0).op(Opcode::Imul).int(1).op(Opcode::Iadd).op(Opcode::Ireturn);
    });
    let classes = Memory::new("example").with(b"Example", class.finish()?);
    let runtime = Runtime::standalone(Config::default(), Box::new(Interpreter::default()), classes)?;
    let form = runtime.attach(None)?.run(1 << 20, |t| {
        let class = t.load_boot_class("Example").expect("it was built above");
        ijen_regcode::translate(&class.find_method("f", "(I)I").expect("it was built above"))
    })?;
    for step in &form.steps {
        println!("{:?} -> {:?}", step.op, step.result);
    }
    Ok(())
}
