//! The commands about compiled code.

use std::fs::{self, File};
use std::io::{self, Write};

use ijen_binding::vm_options;
use ijen_codecache::{CODE_LISTER, CodeSpace, Compilations, perf_map_path};
use ijen_runtime::{Thread, Thrown};

use super::syntax::{Access, Arguments, Command, Form, argument};

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "Compiler.codecache",
        description: "Prints the size of the compiled code.",
        run: |_, _| Ok(describe_code()),
        ..Command::PLAIN
    },
    Command {
        name: "Compiler.perfmap",
        description: "Writes the address and the name of each compiled method, for perf.",
        access: Access::Control,
        parameters: &[argument(
            "filename",
            Form::Optional,
            "The file, by default /tmp/perf-%p.map. %p stands for the process id",
        )],
        run: write_perf_map,
        ..Command::PLAIN
    },
];

pub(super) fn describe_code() -> String {
    let [size, used] = [CodeSpace::capacity() >> 10, CodeSpace::used() >> 10];
    let Compilations { finished, failed, .. } = Compilations::get();
    let free = size - used;
    format!("CodeCache: size={size}Kb used={used}Kb free={free}Kb\n compilations={finished}, failed={failed}\n")
}

fn write_perf_map(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let path = if arguments.text("filename").is_some() { arguments.file("filename") } else { perf_map_path() };
    let map = CODE_LISTER.get().map(|list| list(t)).unwrap_or_default();
    let written = t.blocking(|| {
        if path != perf_map_path() {
            fs::write(&path, map)
        } else if vm_options().flags.is_on("DumpPerfMapAtExit") && fs::exists(&path)? {
            // The compiler has the file open, and keeps it current.
            Ok(())
        } else {
            replace_in_shared_folder(&path, &map)
        }
    });
    Ok(written
        .err()
        .map(|error| format!("Warning: Failed to create {path} for perf map: {error}\n"))
        .unwrap_or_default())
}

/// Makes a new file, so that it follows no link that another user has put there.
fn replace_in_shared_folder(path: &str, text: &str) -> io::Result<()> {
    _ = fs::remove_file(path);
    File::create_new(path)?.write_all(text.as_bytes())
}
