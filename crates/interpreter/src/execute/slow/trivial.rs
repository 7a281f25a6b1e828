//! Getters, setters and constant methods, whose work a call does without opening a frame. None can throw, so no stack trace misses their frames.

use ijen_classfile::{Instruction, Instructions, Kind};
use ijen_runtime::{FieldRef, MethodRef, Slot, SlotValue, Value};
use smallvec::SmallVec;

use crate::code::Code;
use crate::variants::Callee;

/// The length in bytes of the longest such body: `aload_0`, a load, `putfield`, `return`.
const MAX_LENGTH: usize = 6;

/// What a call of this code does, and the call's target word.
pub(super) fn callee(code: &Code) -> (Callee, u64) {
    let entry = code.entry().address() as u64;
    if code.intrinsic.is_some() && (code.probes.is_none() || code.method.is_native()) {
        return (Callee::Intrinsic, entry);
    }
    if !code.uses_monitors
        && !code.is_watched
        && let Some(found) = trivial(code)
    {
        return found;
    }
    (Callee::Method, entry)
}

pub(crate) fn is_trivial(code: &Code) -> bool {
    trivial(code).is_some()
}

fn trivial(code: &Code) -> Option<(Callee, u64)> {
    use Instruction::{GetField, IntConst, Load, NullConst, PutField, Return};
    if code.bytecode.len() > MAX_LENGTH || code.probes.is_some() {
        return None;
    }
    let method = code.method;
    let instructions: SmallVec<[_; MAX_LENGTH]> =
        Instructions::new(code.bytecode()).map(|it| Some(it.ok()?.1)).collect::<Option<_>>()?;
    let narrowed = |value: i32| Value::primitive(method.result_type(), value.to_slot()).int().map(i32::to_slot);
    let constant = |Slot(bits)| (Callee::Constant, bits);
    let takes = |count| method.argument_types().count() == count;
    match &instructions[..] {
        [Return(None)] | [NullConst, Return(_)] => Some(constant(Slot(0))),
        [IntConst(value), Return(_)] => narrowed(*value).map(constant),
        [Load(Kind::Reference, 0), GetField(index), Return(_)] if takes(1) => {
            let field = own_plain_field(method, *index).filter(|field| field.kind() == method.result_type())?;
            Some((Callee::Getter(field.kind()), field.offset() as u64))
        }
        [Load(Kind::Reference, 0), Load(_, 1), PutField(index), Return(None)] if takes(2) => {
            let field =
                own_plain_field(method, *index).filter(|it| !it.flags().contains(ijen_classfile::FieldFlags::FINAL))?;
            Some((Callee::Setter(field.kind()), field.offset() as u64))
        }
        _ => None,
    }
}

/// A non-volatile instance field that the class of an instance method declares, whose resolution cannot fail.
fn own_plain_field(method: MethodRef, index: u16) -> Option<FieldRef> {
    let version = method.version();
    let file = version.file()?;
    let reference = file.pool.member(index).filter(|it| it.class == file.this_class && !method.is_static())?;
    let class = method.class();
    let field = class.declared_field(reference.name, reference.descriptor)?;
    (!field.is_static() && !field.flags().contains(ijen_classfile::FieldFlags::VOLATILE)).then_some(field)
}
