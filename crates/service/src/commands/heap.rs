//! The commands about the heap.

use std::fmt::Write;

use ijen_binding::{KnownField, KnownMethod, Reference, vm_options};
use ijen_heapgraph::{ClassShare, LiveObjects, histogram};
use ijen_runtime::{Cause, Context, Exception, Thread, Thrown, World};

use super::refuse;
use super::syntax::{Access, Arguments, Command, Form, Kind, Parameter, argument, option, switch};
use crate::heap_dump::{self, Dump};

const ALL: Parameter = switch("-all", "Runs no collection first. Unreachable objects are left out all the same");
const PARALLEL: Parameter = option("-parallel", Kind::Integer, "Has no effect");
const HEAP_SIZED: &str = "High: Stops the program for a time that depends on the live objects.";

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "GC.run",
        description: "Collects the whole heap.",
        impact: HEAP_SIZED,
        access: Access::Control,
        run: |t, _| {
            t.collect_garbage_for(Cause::DiagnosticCommand);
            Ok(String::new())
        },
        ..Command::PLAIN
    },
    Command {
        name: "GC.run_finalization",
        description: "Calls System.runFinalization().",
        impact: "Medium: Depends on the finalizers.",
        access: Access::Control,
        run: |t, _| RUN_FINALIZATION.call(t, &[]).map(|_| String::new()),
        ..Command::PLAIN
    },
    Command {
        name: "GC.finalizer_info",
        description: "Prints the number of each class's instances that wait to be finalized.",
        impact: "Medium: Depends on the number of those instances.",
        run: |t, _| finalizer_queue(t),
        ..Command::PLAIN
    },
    Command {
        name: "GC.heap_info",
        description: "Prints the size and the use of each space.",
        run: |t, _| Ok(crate::logs::describe_heap(&t.runtime())),
        ..Command::PLAIN
    },
    Command {
        name: "GC.class_histogram",
        description: "Prints the number and the size of each class's live instances.",
        impact: HEAP_SIZED,
        parameters: &[ALL, PARALLEL],
        run: |t, given| bad_parallel(given).map_or_else(|| class_histogram(t, !given.is_on("-all")), Ok),
        ..Command::PLAIN
    },
    Command {
        name: "GC.heap_dump",
        description: "Writes the live objects to an HPROF file.",
        impact: HEAP_SIZED,
        access: Access::ToolsOnly,
        parameters: &[
            argument("filename", Form::Mandatory, "The file. %p stands for the process id"),
            ALL,
            option("-gz", Kind::Integer, "Compresses the file, from 1 (fastest) to 9 (smallest)"),
            switch("-overwrite", "Replaces the file if it exists"),
            PARALLEL,
        ],
        run: dump,
        ..Command::PLAIN
    },
];

static RUN_FINALIZATION: KnownMethod = KnownMethod::new("java/lang/System", "runFinalization", "()V");

fn finalizer_queue(t: &mut Thread) -> Result<String, Thrown> {
    const ENTRY: &str = "java/lang/ref/FinalizerHistogram$Entry";
    static HISTOGRAM: KnownMethod = KnownMethod::new(
        "java/lang/ref/FinalizerHistogram",
        "getFinalizerHistogram",
        "()[Ljava/lang/ref/FinalizerHistogram$Entry;",
    );
    static COUNT: KnownField<i32> = KnownField::new(ENTRY, "instanceCount");
    static NAME: KnownField<Reference> = KnownField::new(ENTRY, "className");
    if !vm_options().runs_finalizers {
        return Ok("Finalization is disabled\n".to_owned());
    }
    let entries = HISTOGRAM.call(t, &[])?.handle();
    let Some(entries) = entries.map(|it| t.obj(it)).filter(|it| !it.is_empty()) else {
        return Ok("No instances waiting for finalization found\n".to_owned());
    };
    let mut text = format!("Unreachable instances waiting for finalization\n#instances  class name\n{:-<23}\n", "");
    for entry in (0..entries.len()).filter_map(|index| entries.ref_element(index)) {
        if let Some(name) = NAME.get(t, entry) {
            _ = writeln!(text, "{:>10}  {}", COUNT.get(t, entry), t.text(name));
        }
    }
    Ok(text)
}

/// Stops the world, and gives `work` the live objects.
pub(super) fn with_live_objects<T>(
    t: &mut Thread,
    operation: &'static str,
    work: impl for<'w> FnOnce(&'w Context, &'w World, &LiveObjects<'w>) -> T,
) -> Result<T, Thrown> {
    let result = t.stop_the_world(operation, |context, world| {
        LiveObjects::find(context, world).map(|objects| work(context, world, &objects))
    });
    result.map_err(|error| t.throw(Exception::OutOfMemoryError, format_args!("cannot trace the heap: {error}")))
}

pub(crate) fn class_histogram(t: &mut Thread, collects: bool) -> Result<String, Thrown> {
    if collects {
        t.collect_garbage_for(Cause::HeapInspection);
    }
    with_live_objects(t, "GC_HeapInspection", |context, _, objects| {
        let runtime = context.runtime();
        let shares = histogram(objects);
        let mut text = format!(" num     #instances         #bytes  class name (module)\n{:-<55}\n", "");
        for (rank, &ClassShare { class, instances, bytes }) in (1..).zip(&shares) {
            _ = write!(text, "{rank:>4}: {instances:>13} {bytes:>14}  {class}");
            let module = runtime.module_of(class);
            let modules = runtime.modules().read();
            _ = match (modules.get(module).name(), modules.get(module).version()) {
                (Some(name), Some(version)) => writeln!(text, " ({name}@{version})"),
                (Some(name), None) => writeln!(text, " ({name})"),
                (None, _) => writeln!(text),
            };
        }
        let instances: u64 = shares.iter().map(|share| share.instances).sum();
        let bytes: u64 = shares.iter().map(|share| share.bytes).sum();
        text + &format!("Total {instances:>13} {bytes:>14}\n")
    })
}

/// The complaint about a wrong `-parallel`. As on HotSpot, it is the command's output.
fn bad_parallel(arguments: &Arguments) -> Option<String> {
    let count = arguments.integer("-parallel").filter(|&count| count < 0)?;
    Some(format!("Parallel thread number out of range (>=0): {count}\n"))
}

fn dump(t: &mut Thread, arguments: &Arguments) -> Result<String, Thrown> {
    if let Some(complaint) = bad_parallel(arguments) {
        return Ok(complaint);
    }
    let gzip_level = arguments.integer("-gz").map(heap_dump::gzip_level).transpose().map_err(|it| refuse(t, it))?;
    let file = arguments.file("filename");
    let overwrites = arguments.is_on("-overwrite");
    Ok(Dump { path: file.as_ref(), collects: !arguments.is_on("-all"), overwrites, gzip_level }.write_and_describe(t))
}
