//! Heap dumps in HPROF 1.0.2, as HotSpot writes them. An object's id is its address.

mod classes;
mod objects;
mod output;
mod roots;

use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use hashbrown::HashMap;
use ijen_classfile::BasicType;
use ijen_runtime::{Context, Obj, World};

use self::output::Output;
use crate::LiveObjects;

const ID_SIZE: usize = 8;
/// The serial number of the empty stack trace, which stands for where each object was made.
const NO_TRACE: u32 = 1;

/// The tags of the records outside the heap's segments.
mod tag {
    pub const STRING: u8 = 0x01;
    pub const LOAD_CLASS: u8 = 0x02;
    pub const FRAME: u8 = 0x04;
    pub const TRACE: u8 = 0x05;
    pub const SEGMENT: u8 = 0x1c;
    pub const END: u8 = 0x2c;
}

/// Writes all live objects with their classes, their roots and the threads' stacks. With a `gzip_level`, each block is
/// compressed apart from the others, so that readers can seek.
pub fn write_hprof(
    context: &Context,
    world: &World,
    file: &mut (dyn Write + Send),
    gzip_level: Option<u8>,
) -> io::Result<()> {
    let objects = LiveObjects::find(context, world)?;
    output::write_with(file, gzip_level, |out| {
        out.bytes(b"JAVA PROFILE 1.0.2\0");
        out.u32(ID_SIZE as u32);
        out.u64(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64);
        let mut names = Names::default();
        let classes = classes::announce(out, &objects, &mut names)?;
        let threads = roots::write_stacks(out, world, &mut names)?;
        classes::write_all(out, context, &classes)?;
        roots::write_all(out, context, world, &threads)?;
        objects::write_all(out, &objects)?;
        out.record(tag::END, |_| {})
    })
}

/// The ids of the strings that have been written.
#[derive(Default)]
struct Names(HashMap<Box<[u8]>, u64>);

impl Names {
    /// The id of a string, which is written now if it is new.
    fn id(&mut self, out: &mut Output<'_>, name: &[u8]) -> io::Result<u64> {
        if let Some(&id) = self.0.get(name) {
            return Ok(id);
        }
        let id = self.0.len() as u64 + 1;
        self.0.insert(name.into(), id);
        out.record(tag::STRING, |out| {
            out.u64(id);
            out.bytes(name);
        })?;
        Ok(id)
    }
}

#[inline]
fn id_of(object: Option<Obj<'_>>) -> u64 {
    object.map_or(0, |object| object.address().addr() as u64)
}

fn type_code(kind: BasicType) -> u8 {
    match kind {
        BasicType::Reference | BasicType::Void => 2,
        BasicType::Boolean => 4,
        BasicType::Char => 5,
        BasicType::Float => 6,
        BasicType::Double => 7,
        BasicType::Byte => 8,
        BasicType::Short => 9,
        BasicType::Int => 10,
        BasicType::Long => 11,
    }
}

fn size_in_dump(kind: BasicType) -> usize {
    if kind == BasicType::Reference { ID_SIZE } else { kind.size() }
}
