//! Shows where the fields of two classes go, and which methods they select.

#![forbid(unsafe_code)]

use std::error::Error;

use ijen_classfile::{ClassBuilder, ClassFile, FieldFlags, MethodFlags, ParseOptions};
use ijen_metadata::StandaloneClasses;

fn class(name: &str, superclass: &str, fields: &[(&str, &str)]) -> Result<ClassFile, Box<dyn Error>> {
    let mut class = ClassBuilder::new(name);
    class.extends(superclass).method(MethodFlags::PUBLIC | MethodFlags::NATIVE, "draw", "()V");
    for (field, descriptor) in fields {
        class.field(FieldFlags::PUBLIC, field, descriptor);
    }
    Ok(ClassFile::parse(class.finish()?.into(), &ParseOptions::default())?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut classes = StandaloneClasses::new().ok_or("the process has classes already")?;
    let shape = classes.define(class("Shape", "java/lang/Object", &[("visible", "Z")])?)?;
    let circle = classes.define(class("Circle", "Shape", &[("radius", "D"), ("layer", "S")])?)?;
    for field in circle.fields().chain(shape.fields()) {
        println!("{field} is at offset {}", field.offset());
    }
    for method in shape.methods() {
        println!("for {method}, a Circle selects {}", circle.selection(method)[0]);
    }
    Ok(())
}
