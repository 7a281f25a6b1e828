//! Tests of the public interface. Some need `javac` and `java`, from `JAVA_HOME` or else the `PATH`.

mod accessors;
mod builder;
mod bytecode;
mod fuzz;
mod hotspot;
mod jdk;
mod mutants;
mod reading;
mod text;

use ijen_classfile::{ClassBuilder, ClassFile, ParseError, ParseOptions};

fn parse(bytes: &[u8]) -> Result<ClassFile, ParseError> {
    ClassFile::parse(bytes.to_vec().into(), &ParseOptions::default())
}

fn build(class: &mut ClassBuilder) -> ClassFile {
    parse(&class.finish().unwrap()).unwrap()
}
