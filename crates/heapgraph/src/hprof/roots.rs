//! The threads' stacks and the roots of a dump.

use std::io;
use std::ops::ControlFlow;

use hashbrown::{HashMap, HashSet};
use ijen_natives::method_traits::is_hidden;
use ijen_natives::stack_walk::Location;
use ijen_runtime::{Context, Frame, Obj, RawRef, RootKind, ThreadId, ThreadRoot, World};

use super::output::Output;
use super::{NO_TRACE, Names, id_of, tag};

const ROOT_UNKNOWN: u8 = 0xff;
const ROOT_JNI_GLOBAL: u8 = 0x01;
const ROOT_JAVA_FRAME: u8 = 0x03;
const ROOT_STICKY_CLASS: u8 = 0x05;
const ROOT_THREAD_OBJECT: u8 = 0x08;
const NO_FRAME: u32 = u32::MAX;
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -3;

/// A thread that has a `Thread` object. Its stack trace has the serial number after its own.
pub(super) struct DumpedThread<'w> {
    serial: u32,
    object: Obj<'w>,
    /// The objects in its variables and operands, each with the depth of a frame that has it.
    variables: HashSet<(RawRef, u32)>,
}

pub(super) type Threads<'w> = HashMap<ThreadId, DumpedThread<'w>>;

/// Visits the frames of a mounted virtual thread, and then those of its carrier.
fn walk(thread: &Context, mut visit: impl FnMut(Frame)) {
    let mut visit = |frame| {
        visit(frame);
        ControlFlow::<()>::Continue(())
    };
    if thread.carries_virtual_thread() {
        thread.walk(&mut visit);
    }
    thread.walk_carrier(&mut visit);
}

pub(super) fn write_stacks<'w>(out: &mut Output<'_>, world: &'w World, names: &mut Names) -> io::Result<Threads<'w>> {
    write_trace(out, NO_TRACE, 0, &[])?;
    let mut threads = Threads::new();
    let mut last_frame_id = 0;
    for thread in world.threads() {
        let Some(object) = thread.own(ThreadRoot::Carrier) else { continue };
        let mut locations = Vec::new();
        let mut variables = HashSet::new();
        walk(thread, |frame| {
            if !frame.method.is_native() {
                let mark = thread.handle_mark();
                // SAFETY: the walk is visiting the frame.
                for value in unsafe { thread.frame_values(frame) }.into_iter().flatten() {
                    variables.extend(value.handle().map(|it| (thread.obj(it).raw(), locations.len() as u32)));
                }
                // SAFETY: only those values have handles since the mark.
                unsafe { thread.release_to(mark) };
            }
            if !is_hidden(frame.method) {
                locations.push(Location::of(frame));
            }
        });
        let mut frame_ids = Vec::new();
        for location in locations {
            last_frame_id += 1;
            write_frame(out, last_frame_id, location, names)?;
            frame_ids.push(last_frame_id);
        }
        let serial = threads.len() as u32 + 1;
        write_trace(out, serial + 1, serial, &frame_ids)?;
        threads.insert(thread.id(), DumpedThread { serial, object, variables });
    }
    Ok(threads)
}

fn write_frame(out: &mut Output<'_>, id: u64, location: Location, names: &mut Names) -> io::Result<()> {
    let method = location.method;
    let source = method.class_file().source_file().unwrap_or("Unknown Source".into());
    let strings = [names.id(out, &method.name())?, names.id(out, &method.descriptor())?, names.id(out, &source)?];
    let line = if method.is_native() { NATIVE_LINE } else { location.line().map_or(UNKNOWN_LINE, i32::from) };
    out.record(tag::FRAME, |out| {
        out.u64(id);
        for string in strings {
            out.u64(string);
        }
        out.u32(method.class().id().0);
        out.u32(line.cast_unsigned());
    })
}

fn write_trace(out: &mut Output<'_>, serial: u32, thread: u32, frame_ids: &[u64]) -> io::Result<()> {
    out.record(tag::TRACE, |out| {
        out.u32(serial);
        out.u32(thread);
        out.u32(frame_ids.len() as u32);
        for &id in frame_ids {
            out.u64(id);
        }
    })
}

pub(super) fn write_all(
    out: &mut Output<'_>,
    context: &Context,
    world: &World,
    threads: &Threads<'_>,
) -> io::Result<()> {
    let mut depths = HashMap::<_, Vec<u32>>::new();
    for thread in threads.values() {
        out.start_item(ROOT_THREAD_OBJECT)?;
        out.u64(id_of(Some(thread.object)));
        out.u32(thread.serial);
        out.u32(thread.serial + 1);
        for &(raw, depth) in &thread.variables {
            depths.entry((thread.serial, raw)).or_default().push(depth);
        }
    }
    let mut roots = Vec::new();
    context.for_each_root(world, |kind, object| roots.push((kind, object)));
    let mut written = HashSet::new();
    for (kind, object) in roots {
        let (tag, serial) = match kind {
            RootKind::Permanent => (ROOT_STICKY_CLASS, 0),
            RootKind::Global => (ROOT_JNI_GLOBAL, 0),
            RootKind::Running(_, method) if method.class().is_permanent() => continue,
            RootKind::Running(thread, _) | RootKind::Thread(thread) => match threads.get(&thread.id()) {
                Some(thread) => (ROOT_JAVA_FRAME, thread.serial),
                None => (ROOT_UNKNOWN, 0),
            },
        };
        let is_primitive_type = context.mirrored(object).is_some_and(|class| class.is_primitive());
        let tag = if tag == ROOT_STICKY_CLASS && is_primitive_type { ROOT_UNKNOWN } else { tag };
        if !written.insert((tag, serial, object.raw())) {
            continue;
        }
        for &depth in depths.get(&(serial, object.raw())).map_or(&[NO_FRAME][..], Vec::as_slice) {
            out.start_item(tag)?;
            out.u64(id_of(Some(object)));
            if tag == ROOT_JNI_GLOBAL {
                out.u64(0);
            } else if tag == ROOT_JAVA_FRAME {
                out.u32(serial);
                out.u32(depth);
            }
        }
    }
    Ok(())
}
