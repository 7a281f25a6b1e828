//! Checks class files and lists their methods: `cargo run --example disassemble -- Main.class`.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use ijen_classfile::{ClassFile, MethodDescriptor, Opcode, ParseOptions};

fn list(path: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let file = ClassFile::parse(fs::read(path)?.into(), &ParseOptions::default())?;
    writeln!(out, "class {}, version {}", file.name().dotted(), file.version)?;
    for method in &file.methods {
        let descriptor = MethodDescriptor::parse(file.pool.utf8(method.descriptor)).ok_or("bad descriptor")?;
        writeln!(out, "  {}", descriptor.named(file.pool.utf8(method.name)))?;
        let Some(code) = file.code(method) else { continue };
        for decoded in code.instructions() {
            let (bci, instruction) = decoded?;
            let opcode = Opcode::of(code.bytecode[bci.index()]).ok_or("bad opcode")?;
            writeln!(out, "  {bci:5} {opcode:16} {instruction:?}")?;
        }
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let mut out = BufWriter::new(io::stdout());
    let mut status = ExitCode::SUCCESS;
    for path in env::args_os().skip(1) {
        if let Err(error) = list(path.as_ref(), &mut out) {
            eprintln!("{}: {error}", path.display());
            status = ExitCode::FAILURE;
        }
    }
    status
}
