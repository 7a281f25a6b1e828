//! The runtime functions that compiled code calls, and the unchecked reads of the front end. None collects, so their callers keep values in processor registers.
//!
//! Compiled code passes only ids of live classes and references that are current, which every `unsafe` here rests on.

use std::sync::atomic::Ordering::Acquire;

use ijen_interpreter::tiering::MethodCode;
use ijen_runtime::{
    Args, Class, ClassId, ClassRef, Context, Intrinsic, LockOwner, Method, MethodId, Obj, RawRef, Slot,
};

fn object(context: &Context, raw: u32) -> Option<Obj<'_>> {
    // SAFETY: see the module.
    unsafe { context.obj_at(RawRef(raw)) }
}

/// The object behind a reference that the front end has read from a root or a field.
pub(crate) fn known_object(context: &Context, raw: RawRef) -> Option<Obj<'_>> {
    // The front end never lets a collection happen.
    object(context, raw.0)
}

/// The interpreter's code for a method that the compiler has been told of, or that an instruction calls.
pub(crate) fn code_of(method: &Method) -> Option<MethodCode<'_>> {
    // SAFETY: no instruction can call an initializer (JVMS §2.9.2), so the compiler meets one only through its loops.
    unsafe { MethodCode::of(method) }
}

/// The method that a method handle's member names; `None` if that is unresolved.
pub(crate) fn method_with_id(context: &Context, id: u64) -> Option<ijen_runtime::MethodRef> {
    // SAFETY: the id is from a live member, which keeps its class alive.
    (id != 0).then(|| unsafe { context.method(MethodId(id)) })
}

/// Where the class entries of its subclasses list a class, if it is shallow enough for that.
pub(crate) fn display_offset(context: &Context, class: &Class) -> Option<usize> {
    // SAFETY: the class is live.
    unsafe { context.entries().get(class.id()) }.display_offset()
}

/// A function that is called through [`preserving`].
pub(crate) type Rare = extern "C" fn(&Context, usize);

/// Calls `function`, and preserves every register. Compiled code uses only the low halves of the floating-point ones.
// SAFETY: nine pushes and the return address keep the stack aligned, and all that is pushed is popped.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub(crate) extern "C" fn preserving(context: &Context, argument: usize, function: Rare) {
    std::arch::naked_asm!(
        ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push \\r; .endr",
        "sub rsp, 128",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movsd [rsp + 8 * \\n], xmm\\n; .endr",
        "call rdx",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movsd xmm\\n, [rsp + 8 * \\n]; .endr",
        "add rsp, 128",
        ".irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax; pop \\r; .endr",
        "ret",
    )
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) extern "C" fn preserving(_: &Context, _: usize, _: Rare) {
    unreachable!("only x86-64 has compiled code")
}

/// Refills the thread's allocation buffer, if that needs no collection.
pub(crate) extern "C" fn make_room(context: &Context, units: usize) {
    // An array whose length is negative or past the limit asks for more, and a large eden could have that.
    const MAX_UNITS: usize = 1 << 24;
    if units <= MAX_UNITS {
        context.make_room(units);
    }
}

/// The slow path of the write barrier.
pub(crate) extern "C" fn remember(context: &Context, slot: usize) {
    // SAFETY: compiled code has just stored a young reference in this slot of an old object.
    unsafe { context.heap().remember(slot as *mut u32) };
}

/// The full subtype test. It is false for class id 0, which stands for null.
pub(crate) extern "C" fn is_subtype(context: &Context, class: u32, other: u32) -> u64 {
    // SAFETY: see the module.
    u64::from(class != 0 && unsafe { context.entries().is_subtype(ClassId(class), ClassId(other)) })
}

/// Where an interface's itable starts, or 0 if the class does not implement it.
pub(crate) extern "C" fn itable(context: &Context, class: u32, interface: u32) -> u64 {
    // SAFETY: see the module.
    unsafe { context.entries().get(ClassId(class)) }.itable(ClassId(interface)).unwrap_or(0).into()
}

/// Whether this thread may use the static members of a class without initializing it (JVMS §5.5).
pub(crate) extern "C" fn may_use(context: &Context, class: &Class) -> u64 {
    u64::from(class.is_initialized() || class.is_being_initialized_by(context.id()))
}

pub(crate) extern "C" fn try_lock(context: &Context, raw: u32, frame: usize) -> u64 {
    object(context, raw).is_some_and(|object| context.try_lock(object, LockOwner(frame))).into()
}

pub(crate) extern "C" fn unlock(context: &Context, raw: u32, frame: usize) -> u64 {
    object(context, raw).is_some_and(|object| context.unlock(object, LockOwner(frame))).into()
}

/// Wakes a thread that waits to enter a monitor which compiled code has just released.
pub(crate) extern "C" fn wake_entrant(context: &Context, raw: usize) {
    if let Some(object) = object(context, raw as u32) {
        context.wake_entrant(object);
    }
}

/// Leaves a synchronized method's monitor; false, with nothing done, unless the frame holds `expected` monitors.
pub(crate) extern "C" fn leave_monitors(context: &Context, expected: usize, frame: usize) -> u64 {
    let is_balanced = context.lock_count(LockOwner(frame)) == expected;
    if is_balanced && let Some(object) = context.last_lock_of(LockOwner(frame)) {
        context.unlock(object, LockOwner(frame));
    }
    is_balanced.into()
}

/// The result of an intrinsic, and whether it gave one.
#[repr(C)]
pub(crate) struct IntrinsicResult {
    value: u64,
    has_value: u64,
}

#[allow(improper_ctypes_definitions, reason = "compiled code only passes the function on")]
pub(crate) extern "C" fn call_intrinsic(
    context: &Context,
    arguments: *const Slot,
    intrinsic: Intrinsic,
) -> IntrinsicResult {
    // SAFETY: compiled code has stored the call's arguments there, and passes the callee's intrinsic.
    let result = unsafe { intrinsic(context, Args::new(arguments)) };
    IntrinsicResult { value: result.map_or(0, |slot| slot.0), has_value: result.is_some().into() }
}

/// The entry of a method handle's target, selected for the receiver if there is one; 0 leaves it to the interpreter.
pub(crate) extern "C" fn member_entry(context: &Context, id: u64, receiver: u32) -> u64 {
    let entry = method_with_id(context, id).and_then(|method| {
        match object(context, receiver).filter(|_| method.table_slot().is_some()) {
            Some(receiver) => {
                let index = context.class_of(receiver).table_index(method)?;
                // SAFETY: the library has cast the receiver to the method's class.
                Some(unsafe { context.entry_of(receiver).table(index) }.load(Acquire))
            }
            None => Some(method.entry()),
        }
    });
    entry.map_or(0, |entry| entry as u64)
}

/// Allocates a two-dimensional array; 0 if that would throw, or does not fit the thread's buffer.
pub(crate) extern "C" fn new_matrix(context: &Context, class: ClassRef, rows: i32, columns: i32) -> u64 {
    let make = || {
        let columns = u32::try_from(columns).ok()?;
        let matrix = context.try_new_array(class, u32::try_from(rows).ok()?)?;
        for row in 0..matrix.len() {
            // SAFETY: the row is of the matrix's component type.
            unsafe { matrix.set_ref_element(row, Some(context.try_new_array(class.component()?, columns)?)) };
        }
        Some(matrix)
    };
    Slot::of(make()).0
}

/// `drem`, on the bits of its operands.
pub(crate) extern "C" fn remainder(_: &Context, left: u64, right: u64) -> u64 {
    (f64::from_bits(left) % f64::from_bits(right)).to_bits()
}

/// True about once in `period` calls, for deoptimization stress.
pub(crate) extern "C" fn is_stress_due(context: &Context, period: u32) -> u64 {
    context.random().is_multiple_of(period).into()
}
