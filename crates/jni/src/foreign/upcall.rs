//! Calls from C to Java.
//!
//! All stubs are the same few instructions, which pass on their own address. A page of them is filled once and only
//! then made executable, so making an upcall writes no code. Each is followed by the address of its [`Link`].

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use ijen_binding::{Bindings, KnownField, Reference, Unused, natives, nothing_to_do};
use ijen_natives::exceptions;
use ijen_runtime::{Exception, Global, Handle, Thread, Thrown, Value};
use memmap2::{Mmap, MmapMut};
use parking_lot::Mutex;
use smallvec::SmallVec;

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
/// The room for a stub and the address after it, which keeps the next stub aligned.
const STRIDE: usize = STUB_SIZE + 16;

static STUB_TABLE: LazyLock<Mutex<Stubs>> = LazyLock::new(Mutex::default);

struct Target {
    handle: Global,
    moves: Moves,
}

/// Leads from a stub to its target without a lock. It is null while the stub is unused.
type Link = AtomicPtr<Target>;

/// # Safety
/// The address is that of a stub.
unsafe fn link_of(stub: usize) -> &'static Link {
    // SAFETY: `take_unused` has put that address there, and frees no link.
    unsafe { &*ptr::with_exposed_provenance(ptr::with_exposed_provenance::<usize>(stub + STUB_SIZE).read()) }
}

#[derive(Default)]
pub(super) struct Stubs {
    mappings: Vec<Mmap>,
    /// The free stubs, longest unused first, so that a call through a stale pointer is likely to be noticed.
    unused: VecDeque<usize>,
    /// By address, the stubs that are in use.
    targets: HashMap<usize, Arc<Target>>,
}

impl Stubs {
    fn take_unused(&mut self) -> io::Result<usize> {
        loop {
            if let Some(stub) = self.unused.pop_front() {
                return Ok(stub);
            }
            let mut mapping = MmapMut::map_anon(STUBS_PER_MAPPING * STRIDE)?;
            let links = Vec::from_iter((0..STUBS_PER_MAPPING).map(|_| Link::default())).leak();
            for (room, link) in mapping.chunks_mut(STRIDE).zip(&*links) {
                let address = ptr::from_ref(link).expose_provenance().to_ne_bytes();
                room[..STUB_SIZE].copy_from_slice(&stub_code(receive));
                room[STUB_SIZE..][..address.len()].copy_from_slice(&address);
            }
            let mapping = mapping.make_exec()?;
            self.unused.extend(mapping.chunks(STRIDE).map(|stub| stub.as_ptr().expose_provenance()));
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
    let moves = Moves::read(t, method_type, arguments, results)?;
    let stub = STUB_TABLE.lock().take_unused();
    let stub = stub.map_err(|it| t.throw(Exception::OutOfMemoryError, format_args!("no upcall stub: {it}")))?;
    let target = Arc::new(Target { handle: Global::strong(t, t.obj(handle)), moves });
    // SAFETY: it is a stub.
    unsafe { link_of(stub) }.store(Arc::as_ptr(&target).cast_mut(), Release);
    STUB_TABLE.lock().targets.insert(stub, target);
    Ok(stub as i64)
}

fn free(t: &mut Thread, stub: i64) -> Result<bool, Thrown> {
    let mut stubs = STUB_TABLE.lock();
    let Some(target) = stubs.targets.remove(&(stub as usize)) else { return Ok(false) };
    // SAFETY: it had a target, so it is a stub.
    unsafe { link_of(stub as usize) }.store(ptr::null_mut(), Release);
    Arc::into_inner(target).expect("only the table owns a target").handle.release(t);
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
    // SAFETY: a stub passes its own address. Whoever made it keeps its arena open until a call has reached Java code.
    let Target { handle, moves } =
        unsafe { link_of(stub).load(Acquire).as_ref() }.ok_or("its arena has been closed")?;
    let handle = t.root(handle.get(t).ok_or("its arena has been closed")?);

    // The call may close the arena, so its results are described by a copy.
    let only_result = if let [storage] = moves.results[..] { Some(storage) } else { None };
    let mut buffered = SmallVec::<[(Storage, usize); 4]>::new();
    let mut buffer = SmallVec::<[u64; 4]>::new();
    for (storage, word) in moves.buffered_results() {
        buffered.push((storage, word));
        buffer.resize(word + storage.words(), 0);
    }
    let buffer_address = buffer.as_mut_ptr().expose_provenance() as u64;
    let mut args = SmallVec::<[Value; 12]>::new();
    args.push(handle.into());
    for &(kind, storage) in &moves.arguments {
        let bits = match storage {
            Some(Storage::ReturnBuffer) | None => buffer_address,
            // SAFETY: whoever made the stub vouches that C calls it with the arguments of its descriptor.
            Some(storage) => unsafe { incoming.argument(storage) },
        };
        args.push(crate::types::primitive_from_c(kind, bits));
    }
    let method = ijen_invoke::entry_of(t, t.obj(handle)).ok_or("its method handle has no code")?;
    // SAFETY: the values have the types of the method that the library has made for this stub.
    let result =
        unsafe { t.call_unchecked(method, &args) }.map_err(|thrown| exceptions::describe_failure(t, thrown))?;

    if let Some(storage) = only_result {
        incoming.set_result(storage, result.to_slot(t).0);
    }
    for &(storage, word) in &buffered {
        incoming.set_result(storage, buffer[word]);
    }
    Ok(())
}
