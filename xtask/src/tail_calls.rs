//! Checks that the optimizer has turned each handler's call of the next into a jump.
//!
//! One that had not would grow the native stack each time that it ran. It would also have a return instruction, which
//! no handler has but the one that ends a call from Rust.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

const HANDLERS: [&str; 3] = ["execute::dispatch::handler", "execute::dispatch::escape", "execute::machine::remember"];

pub fn check(ijen: &Path) -> Result<()> {
    let mut objdump = Command::new("objdump");
    objdump.args(["--disassemble", "--demangle", "--no-show-raw-insn"]).arg(ijen).stdout(Stdio::piped());
    let mut objdump = objdump.spawn().context("cannot start objdump, which is in binutils")?;
    let (handlers, returning) =
        scan_handlers(BufReader::new(objdump.stdout.take().context("it is piped")?).lines().map_while(Result::ok));
    ensure!(
        objdump.wait()?.success() && handlers > 1000,
        "objdump shows only {handlers} handlers in {}",
        ijen.display()
    );
    ensure!(returning.len() <= 1, "these handlers return instead of jumping:\n{}", returning.join("\n"));
    eprintln!("all {handlers} handlers end in a jump");
    Ok(())
}

/// The number of handlers in a disassembly, and those that return.
fn scan_handlers(lines: impl Iterator<Item = String>) -> (usize, Vec<String>) {
    let mut handlers = 0;
    let mut returning = Vec::new();
    let mut current = None;
    for line in lines {
        if line.ends_with(">:") {
            current = HANDLERS.iter().any(|name| line.contains(&format!("<ijen_interpreter::{name}"))).then_some(line);
            handlers += usize::from(current.is_some());
        } else if line.split_whitespace().nth(1).is_some_and(|mnemonic| mnemonic.starts_with("ret")) {
            returning.extend(current.take());
        }
    }
    (handlers, returning)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_handlers_return_counts() {
        let listing = "10 <ijen_interpreter::execute::dispatch::handler>:\n 10:\tjmp *%rax\n20 <other>:\n 20:\tret\n\
                       30 <ijen_interpreter::execute::dispatch::escape>:\n 30:\tcall *%rax\n 32:\tret";
        let (handlers, returning) = super::scan_handlers(listing.lines().map(str::to_owned));
        assert_eq!(
            (handlers, &returning[..]),
            (2, &["30 <ijen_interpreter::execute::dispatch::escape>:".to_owned()][..])
        );
    }
}
