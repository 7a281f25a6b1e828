//! Reporting a watched method's frame to the listeners.

use ijen_classfile::Kind;
use ijen_runtime::{Event, Slot, Thread, Value};

use super::SlowResult;
use crate::frames::Position;
use ijen_regcode::{Register, ValueLocation, kind_of_tag};

/// The instruction's second word is the number of [`ValueLocation`]s that follow it.
pub(super) fn report(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    t.poll();
    let count = at.ip.word(1) as usize;
    if t.runtime().listeners().all(|it| !it.watches_bytecode() || it.has_seen_enough()) {
        return Ok(at.go_to(t, at.ip.forward(2 + count), Slot(0)));
    }
    let read = |register: Register, kind: Kind| match kind {
        Kind::Reference => Value::Reference(at.object(t, register).map(|object| t.root(object))),
        _ => Value::primitive(kind.basic_type(), at.fp.get(register)),
    };
    let mut variables = Vec::new();
    let mut stack = Vec::new();
    for word in (0..count).map(|index| at.ip.word(2 + index)) {
        match ValueLocation::from_fields(std::array::from_fn(|field| (word >> (16 * field)) as u16)) {
            ValueLocation::Operand { value, kind } => stack.push(kind.map(|kind| read(value, kind))),
            ValueLocation::Variable { index, value, tag, is_followed } => {
                let kind = kind_of_tag(at.fp.get(tag).0 as u16).filter(|&it| is_followed == (it == Kind::Reference));
                if let Some(kind) = kind {
                    variables.push((index, read(value, kind)));
                }
            }
        }
    }
    let code = at.fp.code();
    let bci = code.site(at.ip).bci;
    t.emit(Event::Instruction { method: code.method, bci, variables: &variables, stack: &stack });
    Ok(at.go_to(t, at.ip.forward(2 + count), Slot(0)))
}
