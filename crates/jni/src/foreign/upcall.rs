//! Calls from C to Java.
//!
//! All stubs are the same few instructions, which pass on their own address. A page of them is filled once and only
//! then made executable, so making an upcall writes no code.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use ijen_binding::{Bindings, KnownField, Reference, Unused, natives, nothing_to_do};
use ijen_natives::exceptions;
use ijen_runtime::{Exception, Global, Handle, Thread, Thrown, Value};
use memmap2::{Mmap, MmapMut};
use parking_lot::RwLock;
use smallvec::{SmallVec, smallvec};

use super::moves::Moves;
use crate::abi::{Incoming, STUB_SIZE, Storage, stub_code};

pub(super) const LINKER: Bindings = Bindings {
    class: "jdk/internal/foreign/abi/UpcallLinker",
    natives: natives!["registerNatives" => nothing_to_do, "makeUpcallStub" => make],
    intrinsics: &[],
};

pub(super) const STUBS: Bindings = Bindings {
    class: "jdk/internal/foreign/abi/UpcallStubs",
    natives: natives!["registerNatives" => nothing_to_do, "freeUpcallStub0" => free],
    intrinsics: &[],
};

const HANDLE: &str = "java/lang/invoke/MethodHandle";
const CONVENTION: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
const STUBS_PER_MAPPING: usize = 128;

static STUB_TABLE: LazyLock<RwLock<Stubs>> = LazyLock::new(RwLock::default);

#[derive(Default)]
pub(super) struct Stubs {
    mappings: Vec<Mmap>,
    /// The free stubs, longest unused first, so that a call through a stale pointer is likely to be noticed.
    unused: VecDeque<usize>,
    /// By address, each stub's method handle.
    targets: HashMap<usize, (Global, Arc<Moves>)>,
}

impl Stubs {
    fn take_unused(&mut self) -> io::Result<usize> {
        loop {
            if let Some(stub) = self.unused.pop_front() {
                return Ok(stub);
            }
            let mut mapping = MmapMut::map_anon(STUBS_PER_MAPPING * STUB_SIZE)?;
            mapping.copy_from_slice(&stub_code(receive).repeat(STUBS_PER_MAPPING));
            let mapping = mapping.make_exec()?;
            self.unused.extend(mapping.chunks(STUB_SIZE).map(|stub| stub.as_ptr().expose_provenance()));
            self.mappings.push(mapping);
        }
    }
}

fn make(t: &mut Thread, handle: Handle, _abi: Unused, convention: Handle) -> Result<i64, Thrown> {
    static TYPE: KnownField<Reference> = KnownField::new(HANDLE, "type");
    static ARGUMENTS: KnownField<Reference> = KnownField::new(CONVENTION, "argRegs");
    static RESULTS: KnownField<Reference> = KnownField::new(CONVENTION, "retRegs");
    let (Some(method_type), Some(arguments), Some(results)) =
        (TYPE.load(t, handle), ARGUMENTS.load(t, convention), RESULTS.load(t, convention))
    else {
        return Err(t.raise(Exception::NullPointerException));
    };
    let moves = Arc::new(Moves::read(t, method_type, arguments, results)?);
    let stub = STUB_TABLE.write().take_unused();
    let stub = stub.map_err(|it| t.throw(Exception::OutOfMemoryError, format_args!("no upcall stub: {it}")))?;
    STUB_TABLE.write().targets.insert(stub, (Global::strong(t, t.obj(handle)), moves));
    Ok(stub as i64)
}

fn free(t: &mut Thread, stub: i64) -> Result<bool, Thrown> {
    let mut stubs = STUB_TABLE.write();
    let Some((handle, _)) = stubs.targets.remove(&(stub as usize)) else { return Ok(false) };
    handle.release(t);
    stubs.unused.push_back(stub as usize);
    Ok(true)
}

/// The function that every stub calls, with its own address.
extern "C" fn receive(stub: usize, incoming: &mut Incoming) {
    let outcome = crate::vm::call_back(|t| t.scope(|t| run(t, stub, incoming)));
    // Nothing can be thrown through C. The library ends the VM by itself if the user's method throws.
    if let Err(reason) = outcome.unwrap_or_else(|| Err("the thread cannot be attached".to_owned())) {
        _ = writeln!(io::stderr(), "FATAL ERROR in an upcall from native code: {reason}");
        std::process::abort();
    }
}

fn run(t: &mut Thread, stub: usize, incoming: &mut Incoming) -> Result<(), String> {
    let rooted = |(handle, moves): &(Global, Arc<Moves>)| Some((t.root(handle.get(t)?), Arc::clone(moves)));
    let (handle, moves) = STUB_TABLE.read().targets.get(&stub).and_then(rooted).ok_or("its arena has been closed")?;

    let mut buffer: SmallVec<[u64; 4]> =
        smallvec![0; moves.buffered_results().map(|(storage, _)| storage.words()).sum()];
    let buffer_address = buffer.as_mut_ptr().expose_provenance() as u64;
    let values = moves.arguments.iter().map(|&(kind, storage)| match storage {
        Some(Storage::ReturnBuffer) | None => crate::types::primitive_from_c(kind, buffer_address),
        // SAFETY: whoever made the stub vouches that C calls it with the arguments of its descriptor.
        Some(storage) => crate::types::primitive_from_c(kind, unsafe { incoming.argument(storage) }),
    });
    let args: SmallVec<[Value; 12]> = [handle.into()].into_iter().chain(values).collect();
    let method = ijen_invoke::entry_of(t, t.obj(handle)).ok_or("its method handle has no code")?;
    // SAFETY: the values have the types of the method that the library has made for this stub.
    let result =
        unsafe { t.call_unchecked(method, &args) }.map_err(|thrown| exceptions::describe_failure(t, thrown))?;

    if let [storage] = moves.results[..] {
        incoming.set_result(storage, result.to_slot(t).0);
    }
    for (storage, word) in moves.buffered_results() {
        incoming.set_result(storage, buffer[word]);
    }
    Ok(())
}
