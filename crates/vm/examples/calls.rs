//! Boots the installed JDK's class library, and calls into it.

use ijen_vm::{Exception, Java, Options, Vm};

fn calls(java: &mut Java<'_>) -> Result<(), Exception> {
    let integer = java.class("java.lang.Integer")?;
    let hexadecimal: String = java.call_static(&integer, "toHexString", &[48879.into()])?;
    println!("{}", java.call::<String>(hexadecimal, "toUpperCase", &[])?);
    if let Err(exception) = java.call_static::<i32>(&integer, "parseInt", &["twelve".into()]) {
        println!("{exception}");
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(Vm::boot(Options::default())?.with(calls)??)
}
