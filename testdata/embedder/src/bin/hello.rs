//! Runs the class `Hello` from the folder that the argument names.

use ijen_vm::{Entry, Options, Program, Vm};

fn main() -> Result<(), ijen_vm::Error> {
    let program = Program { entry: Entry::Class("Hello".into()), arguments: Vec::new() };
    let options = Options { class_path: std::env::args_os().nth(1), program: Some(program), ..Options::default() };
    std::process::exit(Vm::boot(options)?.run())
}
