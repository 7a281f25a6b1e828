//! The commands and the flags of Flight Recorder. The library carries them out.

use ijen_binding::{KnownMethod, jdk, vm_options};
use ijen_classfile::BasicType;
use ijen_log::{Level, Topic};
use ijen_natives::exceptions::evidence;
use ijen_natives::reflection::boxed;
use ijen_runtime::{Handle, Thread, Thrown, Value};

use super::refuse;
use super::syntax::Kind::{Integer, Text};
use super::syntax::{Access, Arguments, Command, Form, Parameter, Source, argument, option, switch};
use crate::java::{load_module, strings_of};

const START: &str = "jdk/jfr/internal/dcmd/DCmdStart";
const NAME: Parameter = option("name", Text, "The recording's name or number");
const FILE: Parameter = option("filename", Text, "The file or folder to write. %p is the process id, and %t the time");
const MAX_AGE: Parameter = option("maxage", Text, "How far back events reach, such as 10m");
const MAX_SIZE: Parameter = option("maxsize", Text, "The most bytes of events, such as 100M");
const IN_LIBRARY: Command = Command { access: Access::Control, reads_own_line: true, ..Command::PLAIN };

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "JFR.start",
        description: "Starts a recording. It also takes the options and the event settings of its .jfc file.",
        impact: "Medium: Depends on the settings.",
        parameters: &[
            NAME,
            option("settings", Text, "default, profile, none or a .jfc file"),
            option("delay", Text, "How long to wait first, such as 30s"),
            option("duration", Text, "How long to record"),
            switch("disk", "Whether events go to the repository, or stay in memory"),
            FILE,
            MAX_AGE,
            MAX_SIZE,
            switch("dumponexit", "Writes the file when the VM exits"),
        ],
        run: |t, given| run(t, START, given),
        ..IN_LIBRARY
    },
    Command {
        name: "JFR.dump",
        description: "Writes what has been recorded so far to a file.",
        parameters: &[
            NAME,
            FILE,
            MAX_AGE,
            MAX_SIZE,
            option("begin", Text, "The time of the first event, such as 13:20 or -5m"),
            option("end", Text, "The time of the last event"),
        ],
        run: |t, given| run(t, "jdk/jfr/internal/dcmd/DCmdDump", given),
        ..IN_LIBRARY
    },
    Command {
        name: "JFR.stop",
        description: "Ends a recording.",
        parameters: &[NAME, FILE],
        run: |t, given| run(t, "jdk/jfr/internal/dcmd/DCmdStop", given),
        ..IN_LIBRARY
    },
    Command {
        name: "JFR.check",
        description: "Lists the recordings.",
        access: Access::Monitor,
        parameters: &[NAME, switch("verbose", "Prints the settings of each event too")],
        run: |t, given| run(t, "jdk/jfr/internal/dcmd/DCmdCheck", given),
        ..IN_LIBRARY
    },
    Command {
        name: "JFR.view",
        description: "Prints a table of recent events.",
        impact: "Medium: Depends on the number of events.",
        access: Access::Monitor,
        since: 21,
        parameters: &[
            argument("view", Form::Mandatory, "A view such as hot-methods, or a type of event"),
            MAX_AGE,
            MAX_SIZE,
            option("width", Integer, "The table's width in characters"),
        ],
        run: |t, given| run(t, "jdk/jfr/internal/dcmd/DCmdView", given),
        ..IN_LIBRARY
    },
    Command {
        name: "JFR.configure",
        description: "Prints or changes the settings that all recordings share.",
        access: Access::Control,
        parameters: SHARED,
        run: |t, given| Ok(configure(t, given, true).unwrap_or_else(|thrown| message_of(t, thrown) + "\n")),
        ..Command::PLAIN
    },
];

/// The options of `JFR.configure` and of `-XX:FlightRecorderOptions`, which name some differently.
const SHARED: &[Parameter] = &[
    option("repositorypath", Text, "The folder for the chunks of running recordings"),
    option("repository", Text, "The same"),
    switch("preserve-repository", "Keeps the chunks when the VM exits, since JDK 21"),
    option("stackdepth", Integer, "The most frames in a stack trace, up to 2048"),
    option("maxchunksize", Text, "The size at which a new chunk starts"),
    option("memorysize", Text, "How much a recording in memory keeps"),
    option("dumppath", Text, "Has no effect"),
    option("globalbuffercount", Integer, "Has no effect"),
    option("numglobalbuffers", Integer, "Has no effect"),
    option("globalbuffersize", Text, "Has no effect"),
    option("thread_buffer_size", Text, "Has no effect"),
    option("threadbuffersize", Text, "Has no effect"),
    option("old-object-queue-size", Integer, "Has no effect"),
    switch("retransform", "Has no effect"),
    switch("samplethreads", "Has no effect"),
];

/// Makes an instance of one of the library's commands, and calls a method of it that returns lines.
fn call(t: &mut Thread, class: &'static str, descriptor: &'static str, args: &[Value]) -> Result<String, Thrown> {
    load_module(t, "jdk.jfr")?;
    let command = KnownMethod::new(class, "<init>", "()V").construct(t, &[])?;
    let lines = KnownMethod::new(class, "execute", descriptor).call(t, &[&[command.into()], args].concat())?;
    Ok(lines.handle().map(|it| strings_of(t, it)).unwrap_or_default().into_iter().map(|line| line + "\n").collect())
}

fn execute(t: &mut Thread, class: &'static str, source: &str, line: &str, delimiter: u8) -> Result<String, Thrown> {
    let args = [t.new_string(source)?.into(), t.new_string(line)?.into(), Value::Int(delimiter.into())];
    call(t, class, "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;", &args)
}

/// The message of the exception with which a command has failed.
fn message_of(t: &mut Thread, thrown: Thrown) -> String {
    let describe = |error: Handle| match evidence::message(t, t.obj(error)) {
        Some(message) if t.class_of(t.obj(error)).name().ends_with(b"Exception") => message,
        _ => t.runtime().library().throwables.summarize(t, t.obj(error)),
    };
    t.take_exception(thrown).map_or_else(|uncaught| uncaught.to_string(), describe)
}

fn run(t: &mut Thread, class: &'static str, given: &Arguments) -> Result<String, Thrown> {
    let source = if given.source == Source::Attach { "attach" } else { "mbean" };
    Ok(execute(t, class, source, &given.line, b' ').unwrap_or_else(|thrown| message_of(t, thrown) + "\n"))
}

fn configure(t: &mut Thread, given: &Arguments, is_verbose: bool) -> Result<String, Thrown> {
    let text = |names: &[&str]| names.iter().find_map(|name| given.text(name));
    let mut args = vec![is_verbose.into()];
    for path in [text(&["repositorypath", "repository"]), text(&["dumppath"])] {
        args.push(path.map(|it| t.new_string(it)).transpose()?.into());
    }
    let depth = given.integer("stackdepth").map(|it| Value::Int(it.clamp(1, 2048) as i32));
    args.push(depth.map(|it| boxed(t, BasicType::Int, it)).transpose()?.flatten().into());
    for names in [
        &["globalbuffercount", "numglobalbuffers"][..],
        &["globalbuffersize"],
        &["thread_buffer_size", "threadbuffersize"],
        &["memorysize"],
        &["maxchunksize"],
    ] {
        let size = text(names).map(|text| {
            let size = ijen_flags::parse_size(text).and_then(|size| i64::try_from(size).ok());
            let size = size.ok_or_else(|| refuse(t, format_args!("The {} '{text}' is not a size.", names[0])))?;
            boxed(t, BasicType::Long, size.into())
        });
        args.push(size.transpose()?.flatten().into());
    }
    let last = if jdk().release < 21 { "samplethreads" } else { "preserve-repository" };
    let last = given.text(last).map(|_| boxed(t, BasicType::Boolean, given.is_on(last).into()));
    args.push(last.transpose()?.flatten().into());
    let descriptor = "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;\
                      Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;";
    call(t, "jdk/jfr/internal/dcmd/DCmdConfigure", descriptor, &args)
}

/// Applies `-XX:FlightRecorderOptions` and each `-XX:StartFlightRecording`. The error is a message.
pub fn start_recordings(t: &mut Thread) -> Result<(), String> {
    let text = |name| {
        let value = vm_options().flags.text(name);
        value.map(|it| it.to_str().ok_or_else(|| format!("-XX:{name}: the value is not UTF-8"))).transpose()
    };
    let recordings = text("StartFlightRecording")?;
    // As on HotSpot, the start is announced unless -Xlog says otherwise.
    if recordings.is_some() && Topic::JFR_STARTUP.level() == Level::Warning {
        crate::logs::set_verbose(&["jfr+startup"], true);
    }
    if let Some(options) = text("FlightRecorderOptions")? {
        let given = Arguments::parse(SHARED, options, ',', Source::Attach);
        given
            .and_then(|given| configure(t, &given, false).map_err(|thrown| message_of(t, thrown)))
            .map_err(|message| format!("-XX:FlightRecorderOptions: {message}"))?;
    }
    for options in recordings.unwrap_or_default().lines() {
        let output = execute(t, START, "internal", options, b',');
        let output = output.map_err(|thrown| format!("-XX:StartFlightRecording: {}", message_of(t, thrown)))?;
        Topic::JFR_STARTUP.info(output.trim_end());
    }
    Ok(())
}
