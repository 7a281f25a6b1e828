//! Running built classes with no JDK.

use std::num::NonZeroU32;

use ijen_classfile::{ClassBuilder, ClassFile, MethodFlags, ParseOptions};
use ijen_interpreter::Interpreter;
use ijen_loader::Memory;
use ijen_runtime::{Config, Library, Runtime, Thread, Trigger, Uncaught, Value, Verification};

pub const STATIC: MethodFlags = MethodFlags::PUBLIC.union(MethodFlags::STATIC);
const NATIVE_STACK: usize = 256 << 10;

/// A class of a version that needs no stack map frames.
pub fn class(name: &str) -> ClassBuilder {
    let mut class = ClassBuilder::new(name);
    class.version(49, 0);
    class
}

/// Runs `work` on a small native stack, in a runtime that verifies everything and collects at each `stress`th allocation.
pub fn with_classes<T: Send>(classes: Vec<ClassBuilder>, stress: u32, work: impl FnOnce(&mut Thread) -> T + Send) -> T {
    let mut source = Memory::new("test");
    for mut class in classes {
        let bytes = class.finish().unwrap();
        let file = ClassFile::parse(bytes.clone().into(), &ParseOptions::default()).unwrap();
        source.insert(&file.name(), bytes);
    }
    let mut config = Config { verification: Verification::All, ..Config::default() };
    config.heap.stress = NonZeroU32::new(stress);
    // SAFETY: all is verified, the boot loader's classes are never unloaded, and no pointer outlives `work`.
    let runtime =
        unsafe { Runtime::with_library(config, Box::new(Interpreter::default()), Library::bare(source)) }.unwrap();
    let mut attachment = runtime.attach(None).unwrap();
    let run = move || {
        attachment.run(NATIVE_STACK, |t| {
            t.bootstrap().unwrap();
            work(t)
        })
    };
    let thread = std::thread::Builder::new().stack_size(NATIVE_STACK * 2);
    std::thread::scope(|scope| thread.spawn_scoped(scope, run).unwrap().join().unwrap())
}

/// Calls the static method of this name in the class `Test`.
pub fn call(t: &mut Thread, name: &str, args: &[Value]) -> Result<Value, Uncaught> {
    let result = t.load_boot_class("Test").and_then(|class| {
        t.initialize(class, Trigger::Vm)?;
        t.call(class.methods().find(|method| method.name() == name).unwrap(), args)
    });
    result.map_err(|thrown| t.take_exception(thrown).unwrap_err())
}
