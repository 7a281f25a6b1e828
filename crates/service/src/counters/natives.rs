//! The natives of `Perf`: reading a VM's counters, and adding some to this one's.

use ijen_binding::{Bindings, KnownMethod, Unused, direct_buffer, natives, nothing_to_do, uptime};
use ijen_classfile::BasicType;
use ijen_runtime::{Exception, Handle, Thread, Thrown};
use memmap2::{MmapMut, MmapOptions};
use parking_lot::Mutex;

use super::layout::Value;
use super::values::ADDED;
use crate::java::{string_of, throw_io};

/// The library's counters are buffers on the heap, so that a snapshot can hold them. Only its constant texts are shared.
pub(crate) const PERF: Bindings = Bindings {
    class: "jdk/internal/perf/Perf",
    natives: natives![
        "registerNatives" => nothing_to_do,
        "attach" => |t: &mut Thread, _: Unused, _user: Unused, pid: i32| attach(t, pid),
        "attach0" => |t: &mut Thread, _: Unused, pid: i32| attach(t, pid),
        "detach" => detach,
        "createLong" => new_long_counter,
        "createByteArray" => new_bytes_counter,
        "highResCounter" => ticks,
        "highResFrequency" => ticks_per_second,
    ],
    intrinsics: &[],
};

static MAPPINGS: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

/// Maps the counters of a process, where 0 is this one.
fn attach(t: &mut Thread, pid: i32) -> Result<Handle, Thrown> {
    let pid = if pid == 0 { std::process::id() } else { pid.cast_unsigned() };
    let file = t.blocking(|| {
        if pid == std::process::id() {
            super::sample();
        }
        super::file::open_of(pid)
    });
    let file = file.ok_or_else(|| t.throw(Exception::IllegalArgumentException, "Process not found"))?;
    // SAFETY: only Java code reads the bytes, and it expects them to change. A page that nobody writes here follows the
    // file, and one that the file has lost gives an `InternalError`.
    let mut mapping = unsafe { MmapOptions::new().map_copy(&file) }.map_err(|error| throw_io(t, error))?;
    if mapping.is_empty() || i32::try_from(mapping.len()).is_err() {
        return Err(throw_io(t, "Could not determine PerfMemory size"));
    }
    // SAFETY: the mapping lasts until `detach`, which the library calls once the buffer is unreachable.
    let buffer =
        unsafe { direct_buffer::wrap(t, mapping.as_mut_ptr().expose_provenance() as i64, mapping.len() as i64) }?;
    MAPPINGS.lock().push(mapping);
    Ok(buffer)
}

fn detach(t: &mut Thread, _: Unused, buffer: Handle) -> Result<(), Thrown> {
    let address = direct_buffer::ADDRESS.get(t, t.obj(buffer));
    MAPPINGS.lock().retain(|mapping| mapping.as_ptr().addr() as i64 != address);
    Ok(())
}

fn new_long_counter(
    t: &mut Thread,
    _perf: Unused,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Option<Handle>, Thrown> {
    let bytes = t.new_primitive_array(BasicType::Byte, &value.to_ne_bytes())?;
    wrap(t, bytes)
}

fn new_bytes_counter(
    t: &mut Thread,
    _perf: Unused,
    name: Handle,
    variability: i32,
    _units: i32,
    value: Handle,
    capacity: i32,
) -> Result<Option<Handle>, Thrown> {
    const CONSTANT: i32 = 1;
    if variability == CONSTANT {
        let text = String::from_utf8_lossy(&t.obj(value).to_vec()).trim_end_matches('\0').to_owned();
        ADDED.lock().push((string_of(t, name).into(), Value::Constant(text)));
        t.blocking(super::sample);
    }
    let bytes = t.new_array(t.core().array_of(BasicType::Byte), capacity)?;
    let from = t.obj(value);
    let to = t.obj(bytes);
    // SAFETY: both are `byte[]`, and the count is within both.
    unsafe { from.copy_elements(0, to, 0, from.len().min(to.len())) };
    wrap(t, bytes)
}

fn wrap(t: &mut Thread, bytes: Handle) -> Result<Option<Handle>, Thrown> {
    static WRAP: KnownMethod = KnownMethod::new("java/nio/ByteBuffer", "wrap", "([B)Ljava/nio/ByteBuffer;");
    Ok(WRAP.call(t, &[bytes.into()])?.handle())
}

fn ticks(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(uptime().as_nanos() as i64)
}

fn ticks_per_second(_: &mut Thread) -> Result<i64, Thrown> {
    Ok(1_000_000_000)
}
