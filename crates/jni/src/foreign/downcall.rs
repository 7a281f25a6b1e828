//! Calls from Java to C.

use std::ptr;
use std::sync::LazyLock;

use hashbrown::HashMap;
use ijen_binding::{Bindings, KnownField, Unused, natives, nothing_to_do};
use ijen_classfile::{BasicType, ClassBuilder, JavaStr, MethodFlags};
use ijen_runtime::{
    Args, Context, DirectDowncall, Exception, Handle, LinkedCall, MethodRef, Obj, Slot, Thread, Thrown,
};
use parking_lot::Mutex;

use super::moves::Moves;
use crate::abi::{Call, Storage};

pub(super) const SUPPORT: Bindings = Bindings {
    class: "jdk/internal/vm/ForeignLinkerSupport",
    natives: natives!["isSupported0" => |_: &mut Thread| Ok(true)],
    intrinsics: &[],
};

pub(super) const ENTRY_POINT: Bindings = Bindings {
    class: "jdk/internal/foreign/abi/NativeEntryPoint",
    natives: natives!["registerNatives" => nothing_to_do, "makeDowncallStub" => make, "freeDowncallStub0" => free],
    intrinsics: &[],
};

/// By descriptor, the methods that calls of `linkToNative` run. Their classes are never unloaded.
static LINKERS: LazyLock<Mutex<HashMap<Vec<u8>, MethodRef>>> = LazyLock::new(Mutex::default);

/// Links a call of `MethodHandle.linkToNative` to a native method with the same descriptor.
///
/// # Panics
/// If no JDK is installed, since the method trusts its caller to be the library.
pub fn link_to_native(t: &mut Thread, descriptor: JavaStr<'_>) -> Result<LinkedCall, Thrown> {
    ijen_binding::jdk();
    let known = LINKERS.lock().get(descriptor.0).copied();
    let method = match known {
        Some(method) => method,
        None => {
            let mut class = ClassBuilder::new("java/lang/invoke/Downcall");
            class.method(MethodFlags::STATIC | MethodFlags::NATIVE, "call", descriptor);
            // SAFETY: the class has no code.
            let class = unsafe { ijen_invoke::define_generated(t, t.core().object, &mut class) }?;
            let method = class.and_then(|class| class.method_at(0)).ok_or_else(|| t.raise(Exception::InternalError))?;
            // SAFETY: the body reads the method's own descriptor.
            unsafe { ijen_runtime::bind_native(method, Some(call)) };
            *LINKERS.lock().entry(descriptor.to_vec()).or_insert(method)
        }
    };
    Ok(LinkedCall { method, appendix: None })
}

/// Returns the address of the call's [`Moves`], which the library holds as that of a downcall stub. The storages already
/// say whether there is a return buffer, and whether `errno` is wanted.
#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn make(
    t: &mut Thread,
    method_type: Handle,
    _abi: Unused,
    arguments: Handle,
    results: Handle,
    _has_return_buffer: bool,
    _captured_state: i32,
    _needs_transition: bool,
) -> Result<i64, Thrown> {
    let moves = Moves::read(t, method_type, arguments, results)?;
    Ok(Box::into_raw(Box::new(moves)).expose_provenance() as i64)
}

fn free(_: &mut Thread, address: i64) -> Result<bool, Thrown> {
    // SAFETY: the library frees what `make` returned once, when its entry point is unreachable.
    drop(unsafe { Box::from_raw(ptr::with_exposed_provenance_mut::<Moves>(address as usize)) });
    Ok(true)
}

/// # Safety
/// The object is a `NativeEntryPoint`, and is reachable for as long as the result is used.
unsafe fn moves_of<'a>(context: &Context, entry_point: Obj<'_>) -> &'a Moves {
    static ADDRESS: KnownField<i64> = KnownField::new(ENTRY_POINT.class, "downcallStubAddress");
    // SAFETY: `make` returned the address, and `free` waits for the entry point to become unreachable.
    unsafe { &*ptr::with_exposed_provenance(ADDRESS.get(context, entry_point) as usize) }
}

/// How compiled code can make the call of a `NativeEntryPoint` by itself, if it can.
pub fn direct_downcall(context: &Context, entry_point: Obj<'_>) -> Option<DirectDowncall> {
    let class = context.class_of(entry_point);
    if class.name() != ENTRY_POINT.class || !class.loader().is_boot() {
        return None;
    }
    // SAFETY: it is an entry point, which the reference keeps.
    unsafe { moves_of(context, entry_point) }.as_direct()
}

/// The body of `linkToNative`. Its arguments are those of the [`Moves`], and then its `NativeEntryPoint`.
fn call(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    // SAFETY: the library passes the entry point as the last argument.
    let entry_point = unsafe { args.obj(t, method.basic_types().0.len() - 1) };
    let entry_point = entry_point.expect("a native method handle has an entry point");
    // The handle keeps the entry point from being cleaned.
    t.root(entry_point);
    // SAFETY: the entry point stays reachable.
    let moves = unsafe { moves_of(t, entry_point) };

    // A `critical` function may be given addresses in the heap. It runs outside the VM like any other, so that nothing
    // waits for it if it blocks.
    let mut pinned = Vec::new();
    for (index, &(kind, storage)) in moves.arguments.iter().enumerate() {
        let is_array = kind == BasicType::Reference && storage.is_some();
        // SAFETY: the method's descriptor has this argument, of this kind.
        let array = if is_array { unsafe { args.obj(t, index) } } else { None };
        if let Some(array) = array.map(|array| t.root(array)) {
            pinned.push(t.pin_array(array));
        }
    }

    let mut call = Call::default();
    let mut function = 0;
    let mut buffer = 0;
    let mut errno = 0;
    for (index, &(kind, storage)) in moves.arguments.iter().enumerate() {
        let Some(storage) = storage else { continue };
        let bits = match kind {
            BasicType::Reference => {
                // SAFETY: the method's descriptor has this argument, of this kind.
                let base = unsafe { args.obj(t, index) }.map_or(0, |array| array.address().expose_provenance());
                // SAFETY: the method's descriptor has this argument, of this kind.
                unsafe { args.slot(index + 1) }.0.wrapping_add(base as u64)
            }
            // SAFETY: the method's descriptor has this argument, of this kind.
            _ => unsafe { args.slot(index) }.0,
        };
        match storage {
            Storage::Function => function = bits as usize,
            Storage::ReturnBuffer => buffer = bits as usize,
            Storage::CapturedState => errno = bits as usize,
            _ => call.set(storage, bits),
        }
    }

    // SAFETY: linking a function is a restricted operation, whose user vouches for the function and its descriptor.
    // The library has checked the size of the segment for `errno`, and keeps it open.
    let run = || unsafe {
        let results = call.run(function);
        if errno != 0 {
            ptr::with_exposed_provenance_mut::<i32>(errno).write_unaligned(ijen_os::thread::errno_address().read());
        }
        results
    };
    let results = crate::vm::outside_vm(t, run);
    for array in pinned {
        // SAFETY: the function has returned, and may not keep the addresses.
        unsafe { t.unpin_array(array) };
    }
    for (storage, word) in moves.buffered_results() {
        // SAFETY: the library has allocated the buffer with room for each result.
        unsafe {
            ptr::with_exposed_provenance_mut::<u64>(buffer).add(word).write_unaligned(call.result(&results, storage))
        };
    }
    let bits = moves.results.first().map_or(0, |&storage| call.result(&results, storage));
    Ok(crate::types::primitive_from_c(moves.result_type, bits).to_slot(t))
}
