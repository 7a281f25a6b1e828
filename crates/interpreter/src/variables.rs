//! Reading a frame's local variables and operand stack as JVMS §2.6 lays them out.
//!
//! Nothing is stored for this. The method is translated again to find where the values are.

use ijen_classfile::{Bci, Instruction, Kind};
use ijen_runtime::{Context, Method, Slot, Value};

use ijen_regcode::Register;
use ijen_regcode::frame::HEADER_WORDS;
use ijen_runtime::Frame;

use crate::code::Code;
use crate::execute::compiled::Activation;
use crate::frames::{Fp, Position};
use ijen_regcode::{Operand, locate_values};

const UNUSED: Value = Value::Long(0);

/// See [`ijen_runtime::Engine::frame_values`].
pub(crate) fn frame_values(context: &Context, frame: Frame) -> [Vec<Value>; 2] {
    let at = Position::from_anchor(frame.anchor).expect("a frame is at an instruction");
    if frame.args.is_some() {
        return values_at(context, at);
    }
    let activation = Activation::at(Position { ip: Activation::mark(), ..at }).expect("it has the mark");
    let ordinal = Activation::ordinal(frame.lock_owner);
    let found = activation.java_frames().find(|(other, ..)| Activation::ordinal(other.lock_owner) == ordinal);
    let (Some((_, compiled, record)), Some(code)) = (found, Code::existing(&frame.method)) else {
        return Default::default();
    };
    let mut slots = vec![Slot(0); HEADER_WORDS + usize::from(code.registers)];
    // SAFETY: the slots have room for the header and all registers.
    let fp = unsafe { Fp::new(slots.as_mut_ptr().add(HEADER_WORDS)) };
    fp.open(code.entry(), at.ip, 0);
    for (register, location) in record.registers() {
        fp.set(Register(register), Slot(compiled.read(location).map_or(0, |(bits, _)| bits)));
    }
    values_at(context, Position { fp, ..at })
}

fn values_at(context: &Context, at: Position) -> [Vec<Value>; 2] {
    let code = at.fp.code();
    let site = code.site(at.ip);
    let Some(locations) = locate_values(&code.method, code.style(), site.step as usize) else {
        return Default::default();
    };
    let read = |kind: Kind, operand: Operand| match (kind, operand) {
        // A reference that the collector does not follow is stale.
        (Kind::Reference, Operand::Register(register)) if code.references_at(at.ip).any(|it| it == register) => {
            Value::Reference(at.object(context, register).map(|object| context.root(object)))
        }
        (Kind::Reference, _) => Value::Reference(None),
        (_, Operand::Register(register)) => primitive(kind, at.fp.get(register)),
        (_, Operand::Constant(slot)) => primitive(kind, slot),
    };
    let kinds = variable_kinds(&code.method, Bci(site.bci));
    let mut variables = vec![UNUSED; kinds.len()];
    for (index, (kind, register)) in kinds.into_iter().zip(locations.variables).enumerate() {
        if let Some((kind, register)) = kind.zip(register)
            && let Some(last_slot) = variables.get_mut(index + kind.slots() - 1)
        {
            *last_slot = read(kind, Operand::Register(register));
        }
    }
    let mut operands = Vec::new();
    for (kind, operand) in locations.operands {
        operands.extend(std::iter::repeat_n(UNUSED, kind.slots() - 1));
        operands.push(read(kind, operand));
    }
    [variables, operands]
}

fn primitive(kind: Kind, slot: Slot) -> Value {
    Value::Long(if kind.slots() == 2 { slot.0.cast_signed() } else { (slot.0 as u32).into() })
}

/// Whether a slot is part of a local variable that has a value at an instruction.
pub fn has_variable(method: &Method, bci: u16, slot: usize) -> bool {
    let mut kinds = variable_kinds(method, Bci(bci)).into_iter().enumerate();
    kinds.any(|(index, kind)| kind.is_some_and(|kind| (index..index + kind.slots()).contains(&slot)))
}

/// What each local variable holds on one path to an instruction. All paths agree on those that verified code can read.
fn variable_kinds(method: &Method, goal: Bci) -> Vec<Option<Kind>> {
    let Some(code) = method.bytecode() else { return Vec::new() };
    let mut arguments = Vec::new();
    for argument in method.argument_types() {
        arguments.push(argument.kind());
        arguments.extend(std::iter::repeat_n(None, argument.slots() - 1));
    }
    arguments.resize(code.max_locals.into(), None);
    let mut visited = vec![false; code.bytecode.len()];
    let mut paths = vec![(Bci(0), arguments)];
    while let Some((bci, mut kinds)) = paths.pop() {
        if bci == goal {
            return kinds;
        }
        if visited.get_mut(bci.index()).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        let Ok((instruction, next)) = Instruction::decode(code.bytecode, bci) else { continue };
        paths.extend(code.handlers().filter(|it| it.start == bci).map(|it| (it.handler, kinds.clone())));
        instruction.for_each_target(|target| paths.push((target, kinds.clone())));
        if let Instruction::Store(kind, index) = instruction {
            store(&mut kinds, index.into(), kind);
        }
        if instruction.falls_through() {
            paths.push((next, kinds));
        }
    }
    vec![None; code.max_locals.into()]
}

fn store(kinds: &mut [Option<Kind>], index: usize, kind: Kind) {
    // A store into the second half of a `long` or `double` ends that value (JVMS §2.6.1).
    if let Some(before) = index.checked_sub(1).and_then(|before| kinds.get_mut(before)) {
        before.take_if(|kind| kind.slots() == 2);
    }
    for (slot, content) in kinds.iter_mut().skip(index).zip([Some(kind), None]).take(kind.slots()) {
        *slot = content;
    }
}

/// Writes a variable of an interpreted frame; `None` if it has no such variable, or if only one of the two is a reference.
///
/// # Safety
/// The frame is stopped, and its code may use the value as it would the old one.
pub(crate) unsafe fn set_variable(context: &Context, at: Position, index: usize, value: Value) -> Option<()> {
    let code = at.fp.code();
    let locations = locate_values(&code.method, code.style(), code.site(at.ip).step as usize)?;
    let register = (*locations.variables.get(index)?)?;
    let holds_reference = code.references_at(at.ip).any(|it| it == register);
    (holds_reference == matches!(value, Value::Reference(_))).then(|| at.fp.set(register, value.to_slot(context)))
}
