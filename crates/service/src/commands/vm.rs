//! The commands about the VM as a whole.

use std::io::{self, Write};

use ijen_binding::{KnownMethod, jdk, uptime, vm_options, with_current_flags};
use ijen_flags::{Category, Effect, Flag, Origin, Type, Value, table};
use ijen_natives::exceptions::describe_failure;
use ijen_natives::threads::THREADS;
use ijen_os::limits;
use ijen_os::signal::{Disposition, Signal};
use ijen_runtime::{Thread, Thrown};

use super::syntax::Kind::Text;
use super::syntax::{Access, Arguments, Command, Form, argument, option, switch};
use super::system::{read_proc, status_kilobytes};
use super::{call_for_text, refuse};
use crate::java::initial_property;

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "VM.version",
        description: "Prints the versions of the VM and of the JDK.",
        access: Access::ReadProperties,
        run: |_, _| Ok(versions()),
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
        // As on HotSpot, the refusal of a security manager is the output.
        run: |t, _| Ok(system_properties(t).unwrap_or_else(|thrown| describe_failure(t, thrown))),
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
        name: "VM.info",
        description: "Prints a report on the VM, the process and the machine.",
        run: |t, _| report(t),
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

fn versions() -> String {
    format!("ijen 64-Bit VM version {}\nJDK {}\n", env!("CARGO_PKG_VERSION"), jdk().version)
}

/// What a report of a fault needs. It leaves out the environment, which often has secrets.
fn report(t: &mut Thread) -> Result<String, Thrown> {
    let classes = crate::figures::classes();
    let threads = THREADS.counts();
    let process = format!(
        "pid: {}\nuptime: {:.3} s\nresident: {}K, at most {}K\nclasses: {} loaded, {} unloaded\n\
         threads: {} live, {} daemon, at most {}\n",
        std::process::id(),
        uptime().as_secs_f64(),
        status_kilobytes("VmRSS"),
        status_kilobytes("VmHWM"),
        classes.loaded,
        classes.unloaded,
        threads.live,
        threads.daemons,
        threads.peak,
    );
    let machine = format!(
        "{}CPU: {}\nprocessors: {}\nmemory: {}M of {}M\ncontainer limits: {}\nload: {}",
        read_proc(t, "/proc/version")?,
        crate::process::entry("/proc/cpuinfo", "model name").as_deref().unwrap_or(std::env::consts::ARCH),
        limits::processors(),
        limits::memory() >> 20,
        limits::physical_memory() >> 20,
        if limits::is_containerized() { "yes" } else { "no" },
        read_proc(t, "/proc/loadavg")?,
    );
    let sections = [
        ("Flags", with_current_flags(|flags| flags.command_line())),
        ("Process", process),
        ("Heap", crate::logs::describe_heap(&t.runtime())),
        ("Code", super::compiler::describe_code()),
        ("Signal Handlers", signal_handlers()),
        ("Limits", read_proc(t, "/proc/self/limits")?),
        ("Machine", machine),
        ("Dynamic libraries", read_proc(t, "/proc/self/maps")?),
    ];
    let sections = sections.map(|(title, text)| format!("\n{title}:\n{}\n", text.trim_end()));
    Ok(format!("{}\n{}{}", versions(), command_line(), sections.concat()))
}

/// A line for each signal that does not have its default action.
fn signal_handlers() -> String {
    let line = |signal: Signal| {
        let action = match signal.disposition()? {
            Disposition::Default => return None,
            Disposition::Ignored | Disposition::Discarded => "ignored".to_owned(),
            Disposition::Queued => "passed to a Java thread".to_owned(),
            handler @ Disposition::Handler(_) => format!("handler at {:#x}", handler.to_raw()),
        };
        Some(format!("{:>9}: {action}\n", signal.name()?))
    };
    (1..32).map(Signal).filter_map(line).collect()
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

fn configure_logs(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    let parts = ["what", "output", "decorators", "output_options"].map(|name| arguments.text(name));
    let mut text = String::new();
    if arguments.is_on("disable") {
        t.blocking(|| ijen_log::Command::DISABLE.apply()).map_err(|error| refuse(t, error))?;
    }
    if parts.iter().any(Option::is_some) {
        let [what, output, decorators, options] = parts.map(Option::unwrap_or_default);
        let command = ijen_log::Command::from_parts(what, output.as_ref(), decorators, options);
        let command = command
            .and_then(|command| t.blocking(|| command.apply()).map(|()| command))
            .map_err(|error| refuse(t, error))?;
        text.extend(command.unknown_selections().iter().map(|tags| format!("ijen has no log {tags}\n")));
    }
    if arguments.is_on("rotate") {
        t.blocking(ijen_log::rotate_files);
    }
    if arguments.is_on("list") || arguments.all().next().is_none() {
        text += &(ijen_log::help() + &ijen_log::describe_outputs());
    }
    Ok(text)
}
