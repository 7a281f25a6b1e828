//! Allocation, type tests and monitors.

use ijen_classfile::Instruction;
use ijen_heap::layout::UNIT;
use ijen_runtime::{CallKind, ClassId, ClassRef, Context, Exception, Handle, Notice, RawRef, Slot, SlotValue, Thread};
use smallvec::SmallVec;

use super::{SlowResult, null_pointer, object_at};
use crate::execute::objects::New;
use crate::frames::Position;
use crate::variants::{self, pick};
use ijen_regcode::Register;

/// The class whose id linking put in the instruction.
fn linked_class(context: &Context, at: Position) -> ClassRef {
    // SAFETY: the method's class resolved it, and so keeps it alive.
    unsafe { context.entries().get(ClassId(at.ip.operand())) }.class()
}

fn produce_new(t: &mut Thread, at: Position, object: Handle) -> SlowResult {
    t.announce(Notice::Allocated(object));
    Ok(at.produce_object(t, object, 2))
}

pub(super) fn link_new(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    let Instruction::New(index) = code.instruction(at.ip) else { unreachable!("it is a new") };
    let class = t.resolve_class(code.method.version(), index)?;
    let object = t.new_object(class)?;
    if class.is_initialized()
        && let Ok(units) = u16::try_from(class.instance_size() as usize / UNIT)
    {
        code.patch(at.ip, |patch| patch.field(1, units).operand(class.id().0).install(pick!(New)));
    } else {
        // The compiler then knows that it has run.
        code.patch(at.ip, |patch| patch.install(pick!(super::LinkNew)));
    }
    produce_new(t, at, object)
}

pub(crate) fn new_object(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let object = t.allocate_object(linked_class(t, at))?;
    produce_new(t, at, object)
}

pub(super) fn link_new_array(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    let class = match code.instruction(at.ip) {
        Instruction::NewArray(element) => t.core().array_of(element),
        Instruction::NewRefArray(index) => {
            let element = t.resolve_class(code.method.version(), index)?;
            t.array_class(element)?
        }
        _ => unreachable!("it makes an array"),
    };
    let variant = variants::new_array(class.element_shift().expect("an array class"));
    code.patch(at.ip, |patch| patch.operand(class.id().0).install(variant));
    Ok(at.retry())
}

pub(crate) fn new_array(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let array = t.new_array(linked_class(t, at), at.fp.get(at.ip.register(1)).get())?;
    produce_new(t, at, array)
}

pub(super) fn new_multi_array(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    let Instruction::NewMultiArray(index, dimensions) = code.instruction(at.ip) else {
        unreachable!("it is a multianewarray")
    };
    let class = t.resolve_class(code.method.version(), index)?;
    // The handler stays the same, but this marks the site as linked for the compiler.
    code.patch(at.ip, |patch| patch.install(pick!(super::NewMultiArray)));
    let length = |dimension: usize| at.fp.get(Register(at.ip.word(2 + dimension) as u16)).get();
    let lengths: SmallVec<[i32; 4]> = (0..dimensions.into()).map(length).collect();
    let array = t.new_multi_array(class, &lengths)?;
    Ok(at.produce_object(t, array, 2 + lengths.len()))
}

/// Runs a `checkcast`, an `instanceof` or the receiver check of an interface's `invokespecial` on an object that is not
/// null. If `is_linked` is 0, it only links the instruction.
pub(crate) fn test_type(t: &mut Thread, at: Position, is_linked: u64) -> SlowResult {
    let code = at.fp.code();
    let instruction = code.instruction(at.ip);
    let from = code.method.version();
    let is_cast = !matches!(instruction, Instruction::InstanceOf(_));
    if is_linked == 0 {
        let class = match instruction {
            Instruction::CheckCast(index) | Instruction::InstanceOf(index) => t.resolve_class(from, index)?,
            Instruction::InvokeSpecial(index) => {
                t.link_call(from, index, CallKind::Special)?;
                code.method.class()
            }
            _ => unreachable!("it is a type test"),
        };
        let variant = variants::type_test(is_cast, code.site(at.ip).sources[1]);
        code.patch(at.ip, |patch| patch.operand(class.id().0).install(variant));
        return Ok(at.retry());
    }
    let class = linked_class(t, at);
    let object = at.object(t, at.ip.register(1)).expect("null takes the fast path");
    match (is_cast, t.is_instance(object, class)) {
        (false, is_instance) => Ok(at.produce(t, is_instance.to_slot(), 2)),
        (true, true) => Ok(at.produce(t, Slot::of(Some(object)), 2)),
        (true, false) if matches!(instruction, Instruction::InvokeSpecial(_)) => {
            let receiver = t.class_of(object);
            let message =
                format!("Receiver class {receiver} must be the current class or a subtype of interface {class}");
            Err(t.throw(Exception::IllegalAccessError, message))
        }
        (true, false) => Err(t.throw_class_cast(t.class_of(object), class)),
    }
}

/// An `aastore` whose store check needs the full subtype test. `offset` is that of the element.
pub(crate) fn store_checked(t: &mut Thread, at: Position, offset: u64) -> SlowResult {
    let [value, array] = [0, 1].map(|field| at.object(t, at.ip.register(field)).expect("null takes the fast path"));
    if t.class_of(array).component().is_some_and(|component| t.is_instance(value, component)) {
        // SAFETY: the handler has checked the index, and the store check has passed.
        unsafe { array.set_ref(offset as usize, Some(value)) };
        return Ok(at.done(t));
    }
    Err(t.throw(Exception::ArrayStoreException, t.class_of(value)))
}

pub(crate) fn register_finalizer(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let Some(object) = at.object(t, at.ip.register(1)) else { return null_pointer(t, at, 0) };
    t.runtime().library().references.register_finalizer(t, t.root(object))?;
    Ok(at.done(t))
}

pub(crate) fn enter_monitor(t: &mut Thread, at: Position, object: u64) -> SlowResult {
    let Some(object) = object_at(t, RawRef(object as u32)) else { return null_pointer(t, at, 0) };
    t.lock_or_unmount(t.root(object), at.fp.lock_owner())?;
    Ok(at.done(t))
}
