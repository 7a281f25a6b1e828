//! The diagnostic commands, which `jcmd` and the `DiagnosticCommand` bean run.

mod agent;
mod classes;
mod compiler;
mod heap;
mod recorder;
mod syntax;
mod system;
mod threads;
mod vm;

use ijen_binding::{KnownMethod, jdk};
use ijen_runtime::{Exception, Thread, Thrown, Value};

pub(crate) use self::heap::class_histogram;
pub use self::recorder::start_recordings;
pub(crate) use self::syntax::{Access, Command, Form, Source};
use self::syntax::{Arguments, argument, switch};
pub use self::threads::print_threads;
pub(crate) use self::threads::{owned_synchronizers, thread_dump};
pub(crate) use self::vm::{change_flag, set_flag, system_properties};

const HELP: Command = Command {
    name: "help",
    description: "Lists the commands, or describes one.",
    parameters: &[
        switch("-all", "Gives each command's description too"),
        argument("command name", Form::Optional, "The command to describe"),
    ],
    run: help,
    ..Command::PLAIN
};

/// The commands that a source may give, in the order of their names.
pub(crate) fn all(source: Source) -> Vec<&'static Command> {
    let tables = [
        agent::COMMANDS,
        classes::COMMANDS,
        compiler::COMMANDS,
        heap::COMMANDS,
        recorder::COMMANDS,
        system::COMMANDS,
        threads::COMMANDS,
        vm::COMMANDS,
        &[HELP],
    ];
    let mut commands: Vec<_> = tables.into_iter().flatten().collect();
    commands.retain(|it| it.since <= jdk().release && (source == Source::Attach || it.access != Access::ToolsOnly));
    commands.sort_by_key(|command| command.name);
    commands
}

pub(crate) fn find(name: &str, source: Source) -> Option<&'static Command> {
    all(source).into_iter().find(|command| command.name == name)
}

/// Runs one command with its arguments, and returns its output.
pub(crate) fn execute(t: &mut Thread, line: &str, source: Source) -> Result<String, Thrown> {
    let line = line.trim();
    if line.is_empty() || line.starts_with('#') {
        return Ok(String::new());
    }
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let Some(command) = find(name, source) else {
        return Err(t.throw(Exception::IllegalArgumentException, format_args!("Unknown diagnostic command {name}")));
    };
    if matches!(rest.split_whitespace().next(), Some("-h" | "-help" | "--help")) {
        return Ok(command.help());
    }
    let arguments = if command.reads_own_line {
        Arguments::unread(rest, source)
    } else {
        Arguments::parse(command.parameters, rest, ' ', source).map_err(|message| refuse(t, message))?
    };
    (command.run)(t, &arguments)
}

fn refuse(t: &mut Thread, message: impl std::fmt::Display) -> Thrown {
    t.throw(Exception::IllegalArgumentException, message)
}

fn help(_: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    if let Some(name) = arguments.text("command name") {
        let unknown = || format!("Help unavailable : '{name}' : No such command\n");
        return Ok(find(name, arguments.source).map_or_else(unknown, Command::help));
    }
    let commands = all(arguments.source).into_iter();
    if arguments.is_on("-all") {
        return Ok(commands.map(|command| format!("{}\n\t{}\n\n", command.name, command.description)).collect());
    }
    let names: String = commands.map(|command| format!("{}\n", command.name)).collect();
    Ok(format!("The following commands are available:\n{names}\nUse 'help <command>' to learn more about one.\n"))
}

/// Calls a method of the library that returns text in a `byte[]`.
pub(crate) fn call_for_text(t: &mut Thread, method: &KnownMethod, args: &[Value]) -> Result<String, Thrown> {
    let bytes = method.call(t, args)?.handle().map(|array| t.obj(array).to_vec()).unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
