//! Linking constants and fields.

use ijen_classfile::{FieldFlags, Instruction, Opcode};
use ijen_runtime::{Event, FieldAccess, PoolValue, Thread, Trigger};

use super::SlowResult;
use crate::execute::arithmetic::{LoadRoot, LoadWord};
use crate::frames::Position;
use crate::variants::{self, Holder, pick};

pub(super) fn link_constant(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    let (Instruction::Ldc(index) | Instruction::Ldc2(index)) = code.instruction(at.ip) else {
        unreachable!("it is an ldc")
    };
    let value = t.resolve_constant(code.method.version(), index)?;
    load(at, value)
}

/// Makes the instruction load a resolved value, and runs it.
pub(super) fn load(at: Position, value: PoolValue) -> SlowResult {
    let (word, variant) = match value {
        PoolValue::Primitive(slot) => (slot.0, pick!(LoadWord)),
        PoolValue::Reference(root) => (root.as_ptr() as u64, pick!(LoadRoot)),
    };
    at.fp.code().patch(at.ip, |patch| patch.word(2, word).install(variant));
    Ok(at.retry())
}

pub(crate) fn link_field(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    let (opcode, index) = code.opcode_and_index(at.ip);
    let is_static = matches!(opcode, Some(Opcode::Getstatic | Opcode::Putstatic));
    let writes = matches!(opcode, Some(Opcode::Putfield | Opcode::Putstatic));
    let field = t.link_field(code.method, index, FieldAccess { is_static, writes })?;
    let class = field.class();
    let [value, object] = code.site(at.ip).sources;
    let holder = if is_static {
        t.initialize(class, if writes { Trigger::PutStatic } else { Trigger::GetStatic })?;
        if !writes && !class.is_initialized() && !class.is_trusted() {
            t.emit(Event::EarlyRead(field));
        }
        // The version that has added a field has no initializer to wait for.
        if class.is_initialized() || field.holder() != class { Holder::Static } else { Holder::EarlyStatic }
    } else {
        Holder::Instance(object)
    };
    let variant =
        variants::field(field.kind(), holder, writes.then_some(value), field.flags().contains(FieldFlags::VOLATILE));
    code.patch(at.ip, |patch| patch.place_of(field).install(variant));
    Ok(at.retry())
}
