//! Allocation for intrinsics. These functions refill the thread's buffer, and give `None` only if that would need a
//! collection, or the object is so large that it would start old. So what they make is young.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ijen_heap::layout::{UNIT, array_size};
use ijen_runtime::{ClassId, ClassRef, Context, Obj};

/// Whether an agent wants to hear of each object that cloning or reflection makes.
pub static IS_WATCHED: AtomicBool = AtomicBool::new(false);

/// `None` if such an object must be left to the method's real body, which announces it.
#[inline(always)]
pub fn unless_watched() -> Option<()> {
    (!IS_WATCHED.load(Relaxed)).then_some(())
}

/// Makes an object of `units` × 8 bytes. `length` makes it an array.
///
/// # Safety
/// As for [`Context::try_allocate`].
#[inline(always)]
pub unsafe fn try_allocate(context: &Context, class: ClassId, units: u32, length: Option<u32>) -> Option<Obj<'_>> {
    with_refill(
        context,
        units as usize,
        #[inline(always)]
        move || {
            // SAFETY: the caller's promise; the reference is new.
            unsafe { context.obj_at(context.try_allocate(class, units, length)?) }
        },
    )
}

/// Makes an instance of an initialized, concrete class.
#[inline]
pub fn try_new_object(context: &Context, class: ClassRef) -> Option<Obj<'_>> {
    with_refill(context, class.instance_size() as usize / UNIT, move || context.try_new_object(class))
}

/// Makes an array of the array class `class`.
#[inline]
pub fn try_new_array(context: &Context, class: ClassRef, length: u32) -> Option<Obj<'_>> {
    let units = array_size(length, class.element_shift()?) / UNIT;
    with_refill(context, units, move || context.try_new_array(class, length))
}

#[inline(always)]
fn with_refill<'t>(context: &Context, units: usize, allocate: impl Fn() -> Option<Obj<'t>>) -> Option<Obj<'t>> {
    if let Some(object) = allocate() {
        return Some(object);
    }
    std::hint::cold_path();
    context.make_room(units);
    allocate()
}
