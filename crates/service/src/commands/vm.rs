//! The commands about the VM as a whole.

use std::fs;
use std::io::{self, Write};

use ijen_binding::{KnownMethod, jdk, uptime, vm_options, with_current_flags};
use ijen_codecache::{CodeSpace, Compilations};
use ijen_flags::{Category, Effect, Flag, Origin, Type, Value, table};
use ijen_runtime::{Thread, Thrown};

use super::syntax::Kind::Text;
use super::syntax::{Access, Arguments, Command, Form, argument, option, switch};
use super::{call_for_text, refuse};
use crate::java::{initial_property, throw_io};

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "VM.version",
        description: "Prints the versions of the VM and of the JDK.",
        access: Access::ReadProperties,
        run: |_, _| Ok(format!("ijen 64-Bit VM version {}\nJDK {}\n", env!("CARGO_PKG_VERSION"), jdk().version)),
        ..Command::PLAIN
    },
    Command {
        name: "VM.command_line",
        description: "Prints the options and the command that the VM was started with.",
        run: |_, _| Ok(command_line()),
        ..Command::PLAIN
    },
    Command {
        name: "VM.flags",
        description: "Prints the flags that were given or derived.",
        parameters: &[switch("-all", "Prints every flag, with its origin")],
        run: |_, given| Ok(with_current_flags(|it| if given.is_on("-all") { it.listing() } else { it.command_line() })),
        ..Command::PLAIN
    },
    Command {
        name: "VM.set_flag",
        description: "Changes a manageable flag.",
        access: Access::Control,
        parameters: &[
            argument("flag name", Form::Mandatory, "The flag"),
            argument("string value", Form::Optional, "Its new value"),
        ],
        run: |_, given| {
            let [name, value] = ["flag name", "string value"].map(|it| given.text(it).unwrap_or_default());
            Ok(set_flag(name, value, Origin::Management).err().map(|message| message + "\n").unwrap_or_default())
        },
        ..Command::PLAIN
    },
    Command {
        name: "VM.system_properties",
        description: "Prints the system properties.",
        access: Access::ReadProperties,
        run: |t, _| system_properties(t),
        ..Command::PLAIN
    },
    Command {
        name: "VM.uptime",
        description: "Prints the seconds since the VM started.",
        parameters: &[switch("-date", "Prints the date first")],
        run: |_, given| {
            let date = if given.is_on("-date") { ijen_log::local_date() + ": " } else { String::new() };
            Ok(format!("{date}{:.3} s\n", uptime().as_secs_f64()))
        },
        ..Command::PLAIN
    },
    Command {
        name: "VM.dynlibs",
        description: "Prints what is mapped into the process.",
        run: |t, _| match fs::read("/proc/self/maps") {
            Ok(maps) => Ok(String::from_utf8_lossy(&maps).into_owned()),
            Err(error) => Err(throw_io(t, error)),
        },
        ..Command::PLAIN
    },
    Command {
        name: "VM.native_memory",
        description: "Prints the memory of the heap, of compiled code and of the C library's allocator.",
        parameters: &[switch("summary", "Is the only report"), option("scale", Text, "KB, MB or GB")],
        run: native_memory,
        ..Command::PLAIN
    },
    Command {
        name: "VM.log",
        description: "Lists or changes the logs of -Xlog.",
        access: Access::Control,
        parameters: &[
            option("what", Text, "The tags and their levels"),
            option("output", Text, "stdout, stderr, a file, or #N from the list"),
            option("decorators", Text, "The fields at the start of a line"),
            option("output_options", Text, "filecount and filesize"),
            switch("disable", "Turns every log off"),
            switch("list", "Lists the tags and the outputs"),
            switch("rotate", "Starts new files"),
        ],
        run: configure_logs,
        ..Command::PLAIN
    },
    Command {
        name: "Compiler.codecache",
        description: "Prints the size of the compiled code.",
        run: |_, _| {
            let [size, used] = [CodeSpace::capacity() >> 10, CodeSpace::used() >> 10];
            let Compilations { finished, failed, .. } = Compilations::get();
            let free = size - used;
            Ok(format!(
                "CodeCache: size={size}Kb used={used}Kb free={free}Kb\n compilations={finished}, failed={failed}\n"
            ))
        },
        ..Command::PLAIN
    },
    Command {
        name: "System.trim_native_heap",
        description: "Gives the free memory of the C library's allocator back to the system.",
        access: Access::Control,
        run: |t, _| {
            let size = || (status_kilobytes("VmRSS") + status_kilobytes("VmSwap")).cast_signed();
            let before = size();
            t.blocking(ijen_os::memory::trim_allocator);
            let after = size();
            Ok(format!("Trim native heap: RSS+Swap: {before}K->{after}K ({:+}K)\n", after - before))
        },
        ..Command::PLAIN
    },
    Command {
        name: "PerfCounter.print",
        description: "Prints the performance counters.",
        access: Access::ToolsOnly,
        run: |t, _| Ok(crate::counters::describe(&t.runtime())),
        ..Command::PLAIN
    },
];

pub(crate) fn system_properties(t: &mut Thread) -> Result<String, Thrown> {
    static SERIALIZE: KnownMethod =
        KnownMethod::new("jdk/internal/vm/VMSupport", "serializePropertiesToByteArray", "()[B");
    call_for_text(t, &SERIALIZE, &[])
}

fn command_line() -> String {
    let arguments = crate::jmx_agent::vm_arguments();
    let arguments = if arguments.is_empty() { arguments } else { format!("jvm_args: {arguments} \n") };
    let [command, path, launcher] = ["sun.java.command", "java.class.path", "sun.java.launcher"].map(initial_property);
    format!(
        "VM Arguments:\n{arguments}java_command: {command}\njava_class_path (initial): {path}\nLauncher Type: {launcher}\n"
    )
}

fn manageable_flag(name: &str) -> Result<Flag, String> {
    let flag = table::flag(name).ok_or_else(|| format!("flag {name} does not exist"))?;
    if flag.category == Category::Manageable {
        Ok(flag)
    } else {
        Err(format!("flag '{name}' cannot be changed: only 'writeable' flags can be set"))
    }
}

/// Changes a manageable flag to a value in a tool's words. The error is a message.
pub(crate) fn set_flag(name: &str, text: &str, origin: Origin) -> Result<(), String> {
    let flag = manageable_flag(name)?;
    let value = match (flag.kind, &*text.to_ascii_lowercase()) {
        (Type::Bool, "1" | "true") => Value::Bool(true),
        (Type::Bool, "0" | "false") => Value::Bool(false),
        (Type::Bool, _) => return Err("flag value must be a boolean (1/0 or true/false)".into()),
        (kind, _) => kind.parse(text.as_ref()).ok_or_else(|| format!("'{text}' is not a value of the flag {name}"))?,
    };
    change_flag(name, value, origin)
}

/// Changes a manageable flag. The error is a message.
pub(crate) fn change_flag(name: &str, value: Value, origin: Origin) -> Result<(), String> {
    let flag = manageable_flag(name)?;
    let is_ignored = flag.group.effect == Effect::Warning && value != flag.default_value();
    ijen_binding::change_flag(flag, value, origin).map_err(|error| error.to_string())?;
    if is_ignored && !vm_options().flags.is_off("PrintWarnings") {
        _ = writeln!(io::stderr(), "Warning: {}; ignoring the change of {name}", flag.group.text);
    }
    Ok(())
}

fn status_kilobytes(key: &str) -> usize {
    (crate::process::bytes("/proc/self/status", key).unwrap_or(0) >> 10) as usize
}

fn native_memory(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let unit = arguments.text("scale").unwrap_or("KB").to_uppercase();
    let Some(power) = ["KB", "MB", "GB"].iter().position(|known| *known == unit) else {
        return Err(refuse(t, format_args!("Incorrect scale value: {unit}")));
    };
    let scaled = |bytes: usize| format!("{}{unit}", bytes >> (10 * (power + 1)));
    let sizes = |reserved, committed| format!("reserved={}, committed={}", scaled(reserved), scaled(committed));
    let (used, free) = ijen_os::memory::allocator_usage();
    let classes = crate::figures::classes();
    let parts = [
        ("Java Heap", t.heap().limit(), t.heap().committed(), format!("used={}", scaled(t.heap().used()))),
        ("Code", CodeSpace::capacity(), CodeSpace::used(), format!("compilations #{}", Compilations::get().finished)),
        (
            "Malloc",
            used + free,
            used + free,
            format!("used={}, by the VM, direct buffers and native code", scaled(used)),
        ),
    ];
    let total = sizes(parts.iter().map(|part| part.1).sum(), parts.iter().map(|part| part.2).sum());
    let mut text = format!("\nNative Memory Tracking:\n\nTotal: {total}\n");
    text += &format!("       resident: {}\n", scaled(status_kilobytes("VmRSS") << 10));
    let threads = t.runtime().all_threads().len();
    text += &format!("       classes #{}, threads #{threads}\n", classes.loaded - classes.unloaded);
    for (name, reserved, committed, detail) in parts {
        text += &format!("\n-{name:>26} ({})\n{:28}({detail})\n", sizes(reserved, committed), "");
    }
    Ok(text)
}

fn configure_logs(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let parts = ["what", "output", "decorators", "output_options"].map(|name| arguments.text(name));
    let mut text = String::new();
    if arguments.is_on("disable") {
        ijen_log::Command::DISABLE.apply().map_err(|error| refuse(t, error))?;
    }
    if parts.iter().any(Option::is_some) {
        let [what, output, decorators, options] = parts.map(Option::unwrap_or_default);
        let command = ijen_log::Command::from_parts(what, output.as_ref(), decorators, options);
        let command =
            command.and_then(|command| command.apply().map(|()| command)).map_err(|error| refuse(t, error))?;
        text.extend(command.unknown_selections().iter().map(|tags| format!("ijen has no log {tags}\n")));
    }
    if arguments.is_on("rotate") {
        ijen_log::rotate_files();
    }
    if arguments.is_on("list") || arguments.all().next().is_none() {
        text += &(ijen_log::help() + &ijen_log::describe_outputs());
    }
    Ok(text)
}
