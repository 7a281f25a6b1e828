//! Making test input, and reading reports.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ijen_classfile::{ClassBuilder, CodeBuilder, MethodFlags};
use ijen_tools::Report;
use ijen_vm::Installation;

pub fn write(path: PathBuf, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// Writes a class below `root`, with one static method `run`.
pub fn class(
    root: &Path,
    name: &str,
    superclass: &str,
    descriptor: &str,
    code: impl FnOnce(&mut CodeBuilder<'_>),
) -> PathBuf {
    let mut class = ClassBuilder::new(name);
    class.extends(superclass).method(MethodFlags::PUBLIC | MethodFlags::STATIC, "run", descriptor).code(code);
    write(root.join(format!("{name}.class")), class.finish().unwrap())
}

/// Runs a tool of the JDK in `folder`.
pub fn tool(folder: &Path, name: &str, arguments: &[&str]) {
    let mut command = Command::new(Installation::find(None).unwrap().home().join("bin").join(name));
    let output = command.arg("-J-XX:TieredStopAtLevel=1").args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Compiles the sources below `tests/java/NAME` to `folder/NAME`.
pub fn compile(folder: &Path, name: &str, options: &[&str]) {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java").join(name)];
    let mut sources = Vec::new();
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(children) => pending.extend(children.map(|child| child.unwrap().path())),
            Err(_) => sources.push(path.display().to_string()),
        }
    }
    let sources: Vec<_> = sources.iter().map(String::as_str).collect();
    tool(folder, "javac", &[&["-d", name], options, &sources].concat());
}

/// The text without its colours.
pub fn text(report: &impl Report) -> String {
    anstream::adapter::strip_str(&report.to_text()).to_string()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
