//! The commands about threads.

use std::io::{self, Write};

use ijen_binding::{KnownMethod, with_current_flags};
use ijen_natives::stack_walk::{Synchronizer, describe_threads};
use ijen_runtime::{Context, Thread, Thrown, World};

use super::heap::{class_histogram, with_live_objects};
use super::syntax::{Access, Arguments, Command, Form, Kind, argument, option, switch};
use super::{call_for_text, refuse};

const VIRTUAL_THREADS: &str = "jdk/internal/vm/JcmdVThreadCommands";

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "Thread.print",
        description: "Prints the stack of each platform thread, and any deadlock.",
        impact: "Medium: Depends on the number of threads.",
        parameters: &[switch("-l", "Lists each thread's locks of java.util.concurrent"), switch("-e", "Has no effect")],
        run: |t, arguments| thread_dump(t, arguments.is_on("-l")),
        ..Command::PLAIN
    },
    Command {
        name: "Thread.dump_to_file",
        description: "Writes the stack of each thread, virtual ones too, to a file.",
        impact: "Medium: Depends on the number of threads.",
        access: Access::Control,
        since: 21,
        parameters: &[
            argument("filepath", Form::Mandatory, "The file. %p stands for the process id"),
            option("-format", Kind::Text, "plain or json"),
            switch("-overwrite", "Replaces the file if it exists"),
        ],
        run: dump_to_file,
        ..Command::PLAIN
    },
    Command {
        name: "Thread.vthread_scheduler",
        description: "Prints the state of the scheduler of virtual threads.",
        since: 25,
        run: |t, _| call_for_text(t, &KnownMethod::new(VIRTUAL_THREADS, "printScheduler", "()[B"), &[]),
        ..Command::PLAIN
    },
    Command {
        name: "Thread.vthread_pollers",
        description: "Prints how many virtual threads wait for each poller of I/O.",
        since: 25,
        run: |t, _| call_for_text(t, &KnownMethod::new(VIRTUAL_THREADS, "printPollers", "()[B"), &[]),
        ..Command::PLAIN
    },
];

/// Stops the world, and gives `work` the locks of `java.util.concurrent` that are held. Finding them traces the heap.
pub(crate) fn owned_synchronizers<T>(
    t: &mut Thread,
    operation: &'static str,
    work: impl FnOnce(&Context, &World, &[Synchronizer<'_>]) -> T,
) -> Result<T, Thrown> {
    with_live_objects(t, operation, |context, world, objects| {
        let mut owned = Vec::new();
        objects.for_each(|object| owned.extend(Synchronizer::if_owned(context, object)));
        work(context, world, &owned)
    })
}

pub(crate) fn thread_dump(t: &mut Thread, lists_synchronizers: bool) -> Result<String, Thrown> {
    if lists_synchronizers {
        return owned_synchronizers(t, "PrintThreads", |_, world, owned| describe_threads(world, Some(owned)));
    }
    Ok(t.stop_the_world("PrintThreads", |_, world| describe_threads(world, None)))
}

/// Prints on standard output what SIGQUIT asks for.
pub fn print_threads(t: &mut Thread) {
    let [locks, histogram] =
        ["PrintConcurrentLocks", "PrintClassHistogram"].map(|it| with_current_flags(|flags| flags.is_on(it)));
    let text =
        thread_dump(t, locks).and_then(|dump| Ok(if histogram { dump + &class_histogram(t, true)? } else { dump }));
    let text = text.unwrap_or_else(|thrown| ijen_natives::exceptions::describe_failure(t, thrown));
    _ = t.blocking(|| io::stdout().write_all(text.as_bytes()));
}

fn dump_to_file(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
    static PLAIN: KnownMethod = KnownMethod::new(DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B");
    static JSON: KnownMethod = KnownMethod::new(DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B");
    let method = match arguments.text("-format") {
        None | Some("plain") => &PLAIN,
        Some("json") => &JSON,
        Some(other) => return Err(refuse(t, format_args!("The format '{other}' is neither plain nor json."))),
    };
    let file = t.new_string(&*arguments.file("filepath"))?;
    call_for_text(t, method, &[file.into(), arguments.is_on("-overwrite").into()])
}
