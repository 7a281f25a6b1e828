//! The interpreter's register form as text.

use ijen_classfile::{BasicType, Bci, Instruction, Kind};
use ijen_regcode::{Op, Operand, Outcomes, Register, Step, translate};
use ijen_runtime::MethodRef;

use crate::{Line, disassemble};

/// The blocks of a method that has been verified. Each line has the offset of the bytecode that it comes from.
pub fn listing(method: MethodRef) -> Vec<Line> {
    let form = match translate(&method) {
        Ok(form) => form,
        Err(error) => return vec![Line { offset: 0, text: format!("<{error}>") }],
    };
    let mut lines = Vec::new();
    for id in form.layout() {
        let block = form.block(id);
        let role =
            if block.is_handler { format!(" catches into {}", register(&form.first_temporary)) } else { String::new() };
        lines.push(Line { offset: block.bci, text: format!("b{}:{role}", id.0) });
        for step in &form.steps[block.steps.clone()] {
            let result = step.result.map(|(it, _)| format!("{} = ", register(&it))).unwrap_or_default();
            let text = format!("  {result}{}", spell(step, || constant_at(method, step.bci)));
            lines.push(Line { offset: step.bci, text });
        }
    }
    lines
}

fn constant_at(method: MethodRef, bci: u16) -> Option<String> {
    let (instruction, _) = Instruction::decode(method.bytecode()?.bytecode, Bci(bci)).ok()?;
    Some(disassemble::constant(&method.class().file()?.pool, disassemble::pool_index(&instruction)?))
}

/// The common operations have a spelling of their own, and the others show as Rust prints them.
fn spell(step: &Step, constant: impl Fn() -> Option<String>) -> String {
    let named = || constant().unwrap_or_default();
    let result_kind = step.result.map(|(_, kind)| kind);
    let word = |it: &dyn std::fmt::Debug| format!("{it:?}").to_lowercase();
    let list = |all: &[Register]| all.iter().map(register).collect::<Vec<_>>().join(", ");
    let holder = |object: &Option<Register>| object.as_ref().map_or("static".to_owned(), register);
    let index_of = |index| operand(index, Some(Kind::Int));
    let with_constant = |text: String| match constant() {
        Some(constant) => format!("{text} {constant}"),
        None => text,
    };
    match &step.op {
        Op::Move(value) => operand(value, result_kind),
        Op::LoadConstant(_) => format!("constant {}", named()),
        Op::Binary(kind, op, left, right) => {
            format!("{}.{} {}, {}", word(op), word(kind), register(left), operand(right, Some(*kind)))
        }
        Op::Shift(kind, op, left, right) => {
            format!("{}.{} {}, {}", word(op), word(kind), register(left), index_of(right))
        }
        Op::Convert(from, to, value) => format!("convert.{} {} to {to}", word(from), register(value)),
        Op::ArrayLength(array) => format!("length {}", register(array)),
        Op::ArrayLoad { array, index, .. } => format!("{}[{}]", register(array), index_of(index)),
        Op::ArrayStore { element, array, index, value, .. } => {
            format!("{}[{}] = {}", register(array), index_of(index), operand(value, element.kind()))
        }
        Op::GetField { object, .. } => format!("get {} {}", holder(object), named()),
        Op::PutField { object, value, .. } => {
            let kind =
                named().rsplit(':').next().and_then(|descriptor| BasicType::of(descriptor.bytes().next()?).kind());
            format!("put {} {} = {}", holder(object), named(), operand(value, kind))
        }
        Op::Call { arguments, .. } => format!("call {} ({})", named(), list(arguments)),
        Op::New(_) => format!("new {}", named()),
        Op::CheckCast(_, object) | Op::CheckReceiver(object) => format!("cast {} to {}", register(object), named()),
        Op::InstanceOf(_, object) => format!("{} instanceof {}", register(object), named()),
        Op::LoadAppendix(_) => with_constant("LoadAppendix".to_owned()),
        Op::NewArray(_, length) => with_constant(format!("NewArray({})", register(length))),
        Op::NewMultiArray(_, lengths) => with_constant(format!("NewMultiArray([{}])", list(lengths))),
        Op::Report(_) => "show".to_owned(),
        Op::Probe(_) => "probe".to_owned(),
        Op::Return(BasicType::Void, _) => "return".to_owned(),
        Op::Return(kind, value) => format!("return {}", operand(value, kind.kind())),
        Op::Goto(target) => format!("goto b{}", target.0),
        Op::Branch { kind, outcomes, left, right, taken, otherwise, .. } => {
            let (left, right) = (register(left), operand(right, Some(*kind)));
            format!("if {left} {} {right} goto b{} else b{}", relation(*outcomes, *kind), taken.0, otherwise.0)
        }
        Op::Switch { key, cases, default, .. } => {
            let cases: String = cases.iter().map(|(key, target)| format!("{key}: b{}, ", target.0)).collect();
            format!("switch {} {{ {cases}default: b{} }}", register(key), default.0)
        }
        other => {
            let plain = format!("{other:?}");
            let mut parts = plain.split("Register(");
            let head = parts.next().unwrap_or_default().to_owned();
            let text = parts.fold(head, |text, part| text + "r" + &part.replacen(')', "", 1));
            with_constant(text)
        }
    }
}

fn register(it: &Register) -> String {
    format!("r{}", it.0)
}

fn operand(it: &Operand, kind: Option<Kind>) -> String {
    match (it, kind) {
        (Operand::Register(it), _) => register(it),
        (Operand::Constant(slot), Some(Kind::Long)) => format!("{}L", slot.get::<i64>()),
        (Operand::Constant(slot), Some(Kind::Float)) => format!("{:?}f", slot.get::<f32>()),
        (Operand::Constant(slot), Some(Kind::Double)) => format!("{:?}d", slot.get::<f64>()),
        (Operand::Constant(_), Some(Kind::Reference)) => "null".to_owned(),
        (Operand::Constant(slot), _) => slot.get::<i32>().to_string(),
    }
}

/// `?` marks a test that NaN passes.
fn relation(outcomes: Outcomes, kind: Kind) -> String {
    let ordered = ["never", "<", "==", "<=", ">", "!=", ">=", "always"][usize::from(outcomes.0 & !Outcomes::UNORDERED)];
    let takes_nan = matches!(kind, Kind::Float | Kind::Double) && outcomes.0 & Outcomes::UNORDERED != 0;
    format!("{ordered}{}", if takes_nan { "?" } else { "" })
}
