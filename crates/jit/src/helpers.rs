//! The Rust functions that compiled code calls. None collects.
//!
//! Compiled code passes only ids of live classes and references that are current, which every `unsafe` here rests on.

use std::sync::atomic::Ordering::Acquire;

use ijen_heap::layout::{ARRAY_DATA, UNIT, array_size};
use ijen_ir::Helper;
use ijen_runtime::{ClassId, ClassRef, Context, MethodId, Obj, RawRef, Slot};

/// The most dimensions that [`NEW_ARRAYS`] makes.
pub(crate) const MAX_DIMENSIONS: usize = 3;

/// The number of what is not a function, but the entry for calls of C functions.
pub(crate) const DOWNCALL_ENTRY: u8 = u8::MAX;

macro_rules! helpers {
    ($($number:literal $name:ident = $function:ident, $is_pure:literal;)*) => {
        $(pub(crate) const $name: Helper = Helper { number: $number, is_pure: $is_pure };)*

        pub(crate) fn address(number: u8) -> Option<usize> {
            match number {
                $($number => Some($function as *const () as usize),)*
                DOWNCALL_ENTRY => Some(ijen_interpreter::tiering::downcall_entry()),
                _ => None,
            }
        }
    };
}

helpers! {
    0 MAY_USE = may_use, true;
    1 REMAINDER = remainder, true;
    2 MEMBER_ENTRY = member_entry, false;
    3 NEW_ARRAYS = new_arrays, false;
    4 IS_STRESS_DUE = is_stress_due, false;
    5 COPY_BYTES = copy_bytes, false;
    6 COPY_ELEMENTS = copy_elements, false;
}

fn class(context: &Context, id: u32) -> Option<ClassRef> {
    // SAFETY: see the module.
    unsafe { context.entries().materialized(ClassId(id)) }
}

/// Whether this thread may use the static members of a class without initializing it (JVMS §5.5). Once it may, that lasts
/// for as long as the frame that asks.
extern "C" fn may_use(context: &Context, id: u32) -> u32 {
    class(context, id).is_some_and(|class| class.is_initialized() || class.is_being_initialized_by(context.id())).into()
}

/// `drem`, on the bits of its operands.
extern "C" fn remainder(_: &Context, left: u64, right: u64) -> u64 {
    let [x, y] = [left, right].map(f64::from_bits);
    let quotient = (x / y).abs();
    if !(quotient < (1u64 << 52) as f64 && y.is_finite() && has_fused_multiply_add()) {
        return (x % y).to_bits();
    }
    // The rounded quotient is at most 1 too large, and what either leaves is exact.
    let rest = (-(quotient as i64) as f64).mul_add(y.abs(), x.abs());
    (if rest < 0.0 { rest + y.abs() } else { rest }).copysign(x).to_bits()
}

fn has_fused_multiply_add() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// The entry of a method handle's target, selected for the receiver; 0 leaves it to the interpreter.
extern "C" fn member_entry(context: &Context, id: u64, receiver: u32) -> u64 {
    // SAFETY: the id is from a live member, which keeps its class alive. For the receiver, see the module.
    let (method, receiver) = unsafe { (context.method(MethodId(id)), context.obj_at(RawRef(receiver))) };
    let Some(receiver) = receiver.filter(|_| method.table_slot().is_some()) else { return method.entry() as u64 };
    let index = context.class_of(receiver).table_index(method);
    // SAFETY: the library has cast the receiver to the method's class.
    index.map_or(0, |index| unsafe { context.entry_of(receiver).table(index) }.load(Acquire) as u64)
}

/// `multianewarray`; 0 if that would throw or collect.
extern "C" fn new_arrays(context: &Context, id: u32, dimensions: usize, first: i32, second: i32, third: i32) -> u64 {
    fn make<'t>(context: &'t Context, class: ClassRef, lengths: &[i32]) -> Option<Obj<'t>> {
        let length = u32::try_from(lengths[0]).ok()?;
        let array = context.try_new_array(class, length).or_else(|| {
            context.make_room(array_size(length, class.element_shift()?) / UNIT);
            context.try_new_array(class, length)
        })?;
        if lengths.len() == 1 {
            return Some(array);
        }
        for index in 0..array.len() {
            // SAFETY: the element is of the array's component type.
            unsafe { array.set_ref_element(index, Some(make(context, class.component()?, &lengths[1..])?)) };
        }
        Some(array)
    }
    let lengths = &[first, second, third][..dimensions];
    let is_usual = lengths.iter().all(|length| (0..1 << 24).contains(length));
    Slot::of(class(context, id).filter(|_| is_usual).and_then(|class| make(context, class, lengths))).0
}

/// The address of an array's data at a byte offset.
fn data(context: &Context, array: u32, offset: usize) -> *mut u8 {
    context.heap().base().wrapping_add(array as usize * UNIT + ARRAY_DATA + offset)
}

extern "C" fn copy_bytes(context: &Context, source: u32, from: usize, target: u32, to: usize, bytes: usize) {
    // SAFETY: compiled code has checked both ranges, of arrays of a primitive type.
    unsafe { ijen_heap::move_bytes(data(context, source, from), data(context, target, to), bytes) };
}

extern "C" fn copy_elements(context: &Context, source: u32, from: usize, target: u32, to: usize, bytes: usize) {
    // SAFETY: as above.
    unsafe { ijen_heap::move_elements(data(context, source, from), data(context, target, to), bytes) };
}

/// True about once in `period` calls, for deoptimization stress.
extern "C" fn is_stress_due(context: &Context, period: u32) -> u32 {
    context.random().is_multiple_of(period).into()
}
