//! Deoptimization: replacing a compiled frame with the interpreter's frames that its site describes.

use std::cell::Cell;

use ijen_classfile::BasicType;
use ijen_codecache::{CompiledFrame, Location, ObjectRecord, ObjectShape, SiteKind};
use ijen_heap::layout::ARRAY_DATA;
use ijen_regcode::Register;
use ijen_runtime::{ClassId, Context, Global, Handle, LockOwner, Notice, Slot, Thread, Thrown, Value};
use smallvec::SmallVec;

use super::Activation;
use super::activation::code_of;
use super::stubs::{Departure, Resumption};
use super::unwind::{abandon, depart};
use crate::execute::calls::Call;
use crate::execute::{run_from, slow};
use crate::frames::{Fp, Position};

/// What has become of the instruction that the innermost frame is at.
pub(super) enum Arrival {
    /// It has yet to run.
    Repeat,
    /// It is a call, which has returned.
    Returned { bits: u64, is_reference: bool },
    /// It has thrown.
    Threw(Thrown),
}

/// A value of a frame state, in a form that a collection leaves valid.
#[derive(Clone, Copy)]
enum Held {
    Value(Value),
    Virtual(u16),
}

fn hold_bits(context: &Context, bits: u64, is_reference: bool) -> Value {
    // SAFETY: the site says that it is a reference, which nothing has outdated.
    unsafe { Value::from_slot(context, if is_reference { BasicType::Reference } else { BasicType::Long }, Slot(bits)) }
}

fn hold(context: &Context, frame: CompiledFrame<'_>, location: Location) -> Held {
    match (location, frame.read(location)) {
        (Location::Virtual(index), _) => Held::Virtual(index),
        (_, read) => {
            Held::Value(read.map_or(Value::NULL, |(bits, is_reference)| hold_bits(context, bits, is_reference)))
        }
    }
}

impl Held {
    fn resolve(self, objects: &[Handle]) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Virtual(index) => Value::Reference(Some(objects[usize::from(index)])),
        }
    }
}

/// The box that `valueOf` shares for a number, if it has one.
fn shared_box(
    context: &Context,
    frame: CompiledFrame<'_>,
    record: ObjectRecord<'_>,
    fields: &[Held],
) -> Option<Handle> {
    let (ObjectShape::Box { cache, least }, [Held::Value(bits)]) = (record.shape(), fields) else { return None };
    let number = match record.fields().next()?.1 {
        BasicType::Long => bits.to_slot(context).get::<i64>(),
        _ => bits.to_slot(context).get::<i32>().into(),
    };
    let cache = frame.code.metadata.objects[usize::from(cache)].get(context)?;
    let index = usize::try_from(number.checked_sub(least.into())?).ok().filter(|&index| index < cache.len())?;
    Some(context.root(cache.ref_element(index)?))
}

/// Gives an object of the Vector API the array with its lanes.
fn fill_vector(
    t: &mut Thread,
    object: Handle,
    record: ObjectRecord<'_>,
    words: &[Held],
    [length, stride]: [u8; 2],
) -> Result<(), Thrown> {
    let (payload, element, _) = record.fields().next().expect("a vector has a word");
    let array = t.new_array(t.core().array_of(element), length.into())?;
    for index in 0..usize::from(length) {
        let start = index * usize::from(stride);
        let bits = words[start / 8].resolve(&[]).to_slot(t).0 >> (8 * (start % 8));
        let lane = hold_bits(t, if element == BasicType::Boolean { bits & 1 } else { bits }, false);
        // SAFETY: the new array has this element.
        unsafe { lane.store(t, t.obj(array), ARRAY_DATA + index * element.size(), element) };
    }
    // SAFETY: the compiler has given the offset of the field for such an array.
    unsafe { Value::Reference(Some(array)).store(t, t.obj(object), payload, BasicType::Reference) };
    Ok(())
}

/// Allocates the virtual objects, and fills them.
fn materialize(t: &mut Thread, frame: CompiledFrame<'_>, records: &[ObjectRecord<'_>]) -> Result<Vec<Handle>, Thrown> {
    let hold_fields = |record: &ObjectRecord<'_>| Vec::from_iter(record.fields().map(|(.., at)| hold(t, frame, at)));
    let values = Vec::from_iter(records.iter().map(hold_fields));
    let mut objects = Vec::new();
    for (&record, fields) in records.iter().zip(&values) {
        let class = t.class(ClassId(record.class())).expect("a frame keeps the classes of its code");
        objects.push(match shared_box(t, frame, record, fields) {
            Some(shared) => shared,
            None if record.shape() == ObjectShape::Array => t.new_array(class, fields.len() as i32)?,
            None => t.allocate_object(class)?,
        });
    }
    for ((record, fields), &object) in records.iter().zip(values).zip(&objects) {
        if let ObjectShape::Vector { length, stride } = record.shape() {
            fill_vector(t, object, *record, &fields, [length, stride])?;
            continue;
        }
        for ((offset, kind, _), value) in record.fields().zip(fields) {
            // SAFETY: the compiler has listed the object's own fields. A shared box gets the number that it has.
            unsafe { value.resolve(&objects).store(t, t.obj(object), offset, kind) };
        }
    }
    Ok(objects)
}

/// Has the interpreter finish the activation's innermost frame. If that ends in an exception which is not the base's to
/// pass on, the frame has been popped.
pub(super) fn deoptimize(
    t: &mut Thread,
    activation: Activation,
    frame: CompiledFrame<'_>,
    arrival: Arrival,
) -> Result<Resumption, Thrown> {
    let base_bottom = activation.is_base(frame).then(|| frame.bottom());
    // The handles must not keep anything alive for the rest of the method.
    let (at, thrown) = t.scope(|t| replace_frame(t, activation, frame, arrival))?;
    if let Some(bottom) = base_bottom {
        return Ok(depart(bottom, if thrown.is_some() { Departure::Catch } else { Departure::Resume }));
    }
    announce_allocation(t);
    let resume = thrown.map_or_else(|| at.resume_deoptimized(), |thrown| t.scope(|t| slow::unwind(t, at, thrown)));
    let Slot(value) = run_from(t, Position::innermost(t).unwrap_or(at), resume)?;
    Ok(Resumption { value, top: activation.top() })
}

thread_local! {
    /// An object that has exceeded the thread's limit on allocation, and whose instruction the interpreter will not run.
    static UNANNOUNCED: Cell<Option<Global>> = const { Cell::new(None) };
}

/// Call it once the interpreter has taken over the frames.
pub(super) fn announce_allocation(t: &mut Thread) {
    let Some(global) = UNANNOUNCED.take() else { return };
    t.scope(|t| {
        let object = t.root(global.get(t).expect("it is strong"));
        global.release(t);
        t.announce(Notice::Allocated(object));
    });
}

/// Pops the frame, and returns the innermost of the interpreter's with any exception that it must catch. Without room for
/// the virtual objects there can be no such frames, so the error goes to the caller, as on HotSpot.
fn replace_frame(
    t: &mut Thread,
    activation: Activation,
    frame: CompiledFrame<'_>,
    arrival: Arrival,
) -> Result<(Position, Option<Thrown>), Thrown> {
    let mut inlined = SmallVec::<[_; 8]>::from_iter(frame.inlined());
    let (virtual_objects, elided_locks) = inlined[0].1.extras();
    inlined.reverse();
    // The site may have no map of its references, so all is read before anything may collect.
    let locations = inlined.iter().flat_map(|(_, record)| record.registers()).chain(elided_locks.iter().copied());
    let values = SmallVec::<[Held; 32]>::from_iter(locations.map(|(_, location)| hold(t, frame, location)));
    let is_allocating = frame.site.kind() == SiteKind::Allocate;
    let (result, exception) = match arrival {
        Arrival::Repeat => (None, None),
        Arrival::Returned { bits, is_reference } => (Some(hold_bits(t, bits, is_reference)), None),
        Arrival::Threw(thrown) => (None, Some(t.take_exception(thrown))),
    };
    // With the heap's reserve the frames can be made, and the interpreter then meets the error where handlers see it.
    let outer = t.insists.replace(true);
    let objects = materialize(t, frame, &virtual_objects);
    t.insists.set(outer);
    let objects = objects.inspect_err(|_| abandon(t, activation, frame))?;
    if let Some(&object) = objects.last().filter(|_| is_allocating && t.exceeds_allocation_limit(0)) {
        UNANNOUNCED.set(Some(Global::strong(t, t.obj(object))));
    }
    let mut values = values.into_iter().map(|value| value.resolve(&objects));

    let is_base = activation.is_base(frame);
    activation.pop(frame);
    let mut positions = SmallVec::<[Position; 8]>::new();
    let mut lock_owners = SmallVec::<[LockOwner; 8]>::new();
    for (method, record) in &inlined {
        let code = code_of(method);
        let fp = match positions.last() {
            Some(&caller) => {
                let call = call_at(caller);
                let fp = call.callee_frame(caller.fp);
                fp.open(code.entry(), caller.ip.forward(1), call.0.word(1));
                fp
            }
            None if is_base => activation.base(),
            None => activation.open_callee(code.entry()),
        };
        // The interpreter's maps list dead references too.
        clear(fp);
        for ((register, _), value) in record.registers().zip(&mut values) {
            fp.set(Register(register), value.to_slot(t));
        }
        lock_owners.insert_many(0, std::iter::repeat_n(fp.lock_owner(), record.locks().into()));
        positions.push(Position { ip: code.at(record.position()), fp });
    }
    t.transfer_locks(activation.lock_owner(), &lock_owners);
    for ((depth, _), object) in elided_locks.into_iter().zip(values) {
        if let Some(object) = object.handle() {
            // It is new, or this thread holds its monitor already.
            t.try_lock(t.obj(object), positions[usize::from(depth)].fp.lock_owner());
        }
    }

    let mut at = positions[positions.len() - 1];
    if let Some(result) = result.filter(|_| exception.is_none()) {
        at.fp.set(call_at(at).result(), result.to_slot(t));
        at.ip = at.ip.forward(1);
    }
    at.publish(t);
    Ok((at, exception.map(|exception| t.rethrow(exception))))
}

/// The call that a frame is within.
fn call_at(position: Position) -> Call {
    let code = position.fp.code();
    Call(code.at(code.site(position.ip).offset))
}

fn clear(fp: Fp) {
    for register in (0..fp.code().registers).map(Register) {
        fp.set(register, Slot(0));
    }
}
