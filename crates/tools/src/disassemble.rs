//! Instructions and constants as text.

use ijen_classfile::{Bci, ClassFile, Code, Constant, ConstantPool, Instruction, Opcode};
use serde::Serialize;

/// A disassembled instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    /// The offset in the method's bytecode.
    pub offset: u16,
    /// The mnemonic and operands.
    pub text: String,
}

/// Disassembles a method. An undecodable instruction ends the list with a line that says why.
pub fn instructions(file: &ClassFile, code: &Code<'_>) -> Vec<Line> {
    let mut lines = Vec::new();
    for decoded in code.instructions() {
        match decoded {
            Ok((bci, instruction)) => {
                lines.push(Line {
                    offset: bci.0,
                    text: format_instruction(&file.pool, &code.bytecode[bci.index()..], instruction),
                });
            }
            Err(error) => {
                lines.push(Line { offset: error.bci.0, text: format!("<{}>", error.kind) });
                break;
            }
        }
    }
    lines
}

fn format_instruction(pool: &ConstantPool, bytes: &[u8], instruction: Instruction<'_>) -> String {
    use Instruction::*;
    let word = |at: usize| Opcode::of(bytes[at]).map_or("", Opcode::mnemonic);
    let mnemonic = if word(0) == "wide" { format!("wide {}", word(1)) } else { word(0).to_owned() };
    let entry = |index| format!("#{index} {}", constant(pool, index));
    let operands = match instruction {
        IntConst(value) if mnemonic.ends_with("push") => value.to_string(),
        Load(_, slot) | Store(_, slot) | Ret(slot) if !mnemonic.contains('_') => slot.to_string(),
        Increment(slot, amount) => format!("{slot}, {amount}"),
        NewArray(element) => element.to_string(),
        NewMultiArray(index, dimensions) => format!("{}, {dimensions}", entry(index)),
        TableSwitch(switch) => cases(switch.cases(), switch.default),
        LookupSwitch(switch) => cases(switch.cases(), switch.default),
        _ => match pool_index(&instruction) {
            Some(index) => entry(index),
            None => {
                let mut target = String::new();
                instruction.for_each_target(|bci| target = bci.to_string());
                target
            }
        },
    };
    if operands.is_empty() { mnemonic } else { format!("{mnemonic} {operands}") }
}

fn cases(cases: impl Iterator<Item = (i32, Bci)>, default: Bci) -> String {
    let cases: String = cases.map(|(key, target)| format!("{key}: {target}, ")).collect();
    format!("{{ {cases}default: {default} }}")
}

/// The constant that an instruction refers to.
pub fn pool_index(instruction: &Instruction<'_>) -> Option<u16> {
    use Instruction::*;
    match *instruction {
        Ldc(index)
        | Ldc2(index)
        | GetStatic(index)
        | PutStatic(index)
        | GetField(index)
        | PutField(index)
        | InvokeVirtual(index)
        | InvokeSpecial(index)
        | InvokeStatic(index)
        | InvokeInterface(index, _)
        | InvokeDynamic(index)
        | New(index)
        | NewRefArray(index)
        | NewMultiArray(index, _)
        | CheckCast(index)
        | InstanceOf(index) => Some(index),
        _ => None,
    }
}

/// The value of the constant at `index`.
pub fn constant(pool: &ConstantPool, index: u16) -> String {
    use Constant::*;
    match pool.constant(index) {
        None => "<no such constant>".to_owned(),
        Some(Utf8(text) | Class(text) | MethodType(text) | Module(text) | Package(text)) => text.to_string(),
        Some(String(text)) => format!("\"{text}\""),
        Some(Integer(value)) => value.to_string(),
        Some(Long(value)) => format!("{value}L"),
        Some(Float(value)) => format!("{value:?}f"),
        Some(Double(value)) => format!("{value:?}d"),
        Some(Field(it) | Method(it) | InterfaceMethod(it)) => {
            format!("{}.{}:{}", it.class_name, it.name, it.descriptor)
        }
        Some(NameAndType { name, descriptor }) => format!("{name}:{descriptor}"),
        Some(MethodHandle { kind, member }) if pool.member(member).is_some() => {
            format!("{kind:?} {}", constant(pool, member))
        }
        Some(MethodHandle { kind, member }) => format!("{kind:?} #{member}"),
        Some(Dynamic(it) | InvokeDynamic(it)) => format!("{}:{} by bootstrap {}", it.name, it.descriptor, it.bootstrap),
    }
}
