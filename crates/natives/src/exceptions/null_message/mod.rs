//! The message of a `NullPointerException`: what failed, and which expression was null (JEP 358).
//!
//! The words are HotSpot's, because programs and their tests match on them.

mod sources;

use std::fmt::Write;

use ijen_binding::{Bindings, natives, with_current_flags};
use ijen_classfile::{BasicType, Bci, Code, ConstantPool, Instruction, JavaStr, Kind, MemberRef, MethodDescriptor};
use ijen_runtime::{Handle, MethodRef, Thread, Thrown};

use self::sources::{Sources, member_slots};
use super::backtrace::{self, BACKTRACE};

pub(crate) const NULL_POINTER_EXCEPTION: Bindings = Bindings {
    class: "java/lang/NullPointerException",
    natives: natives!["getExtendedNPEMessage" => extended_message],
    intrinsics: &[],
};

/// How many steps of a chain such as `a.b[0].c` are shown.
const MAX_STEPS: u8 = 5;
/// How many indices, which may nest, are spelled out.
const MAX_INDICES: u8 = 200;

fn extended_message(t: &mut Thread, exception: Handle) -> Result<Option<Handle>, Thrown> {
    let top =
        BACKTRACE.get(t, t.obj(exception)).and_then(|backtrace| backtrace::unpack_locations(t, backtrace, 1).pop());
    let is_wanted = with_current_flags(|flags| !flags.is_off("ShowCodeDetailsInExceptionMessages"));
    let message = top.filter(|top| is_wanted && !top.below_hidden).and_then(|top| message(top.method, top.bci));
    message.map(|message| t.new_string(message.as_str())).transpose()
}

/// The message for a failure at `bci`; `None` if that instruction cannot fail on null, so that a program made the
/// exception.
pub(crate) fn message(method: MethodRef, bci: Bci) -> Option<String> {
    let class = method.version();
    let code = method.bytecode()?;
    let pool = &class.file()?.pool;
    let (action, depth) = failed_action(pool, Instruction::decode(code.bytecode, bci).ok()?.0)?;
    let sources = Sources::of(&code, pool);
    let is_result = sources.source(bci, depth).is_some_and(|(_, source)| called_method(source).is_some());
    let mut describer = Describer { method, code: &code, pool, sources: &sources, indices_left: MAX_INDICES };
    Some(match describer.expression(bci, depth, MAX_STEPS) {
        Some(call) if is_result => format!("{action} because the return value of \"{call}\" is null"),
        Some(expression) => format!("{action} because \"{expression}\" is null"),
        None => action,
    })
}

/// A field that held null, as the instruction that read it names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NullField {
    /// The binary name of the class, for a static field.
    pub static_in: Option<String>,
    /// The field's name.
    pub name: String,
}

/// The field that supplied the null on which the instruction at `bci` failed.
pub(crate) fn null_field(method: MethodRef, bci: Bci) -> Option<NullField> {
    let class = method.version();
    let code = method.bytecode()?;
    let pool = &class.file()?.pool;
    let (_, depth) = failed_action(pool, Instruction::decode(code.bytecode, bci).ok()?.0)?;
    let (_, source) = Sources::of(&code, pool).source(bci, depth)?;
    let (Instruction::GetStatic(index) | Instruction::GetField(index)) = source else { return None };
    let field = pool.member(index)?;
    let static_in = matches!(source, Instruction::GetStatic(_)).then(|| field.class_name.dotted());
    Some(NullField { static_in, name: field.name.to_string() })
}

/// What the instruction could not do, and how many slots lie above the null on the operand stack.
fn failed_action(pool: &ConstantPool, instruction: Instruction<'_>) -> Option<(String, usize)> {
    let elements = |kind| match kind {
        BasicType::Byte => "byte/boolean",
        BasicType::Reference => "object",
        other => BasicType::keyword(other),
    };
    Some(match instruction {
        Instruction::ArrayLoad(kind) => (format!("Cannot load from {} array", elements(kind)), 1),
        Instruction::ArrayStore(kind) => (format!("Cannot store to {} array", elements(kind)), 1 + kind.slots()),
        Instruction::ArrayLength => ("Cannot read the array length".to_owned(), 0),
        Instruction::Throw => ("Cannot throw exception".to_owned(), 0),
        Instruction::MonitorEnter => ("Cannot enter synchronized block".to_owned(), 0),
        Instruction::MonitorExit => ("Cannot exit synchronized block".to_owned(), 0),
        Instruction::GetField(index) => (format!("Cannot read field \"{}\"", pool.member(index)?.name), 0),
        Instruction::PutField(index) => {
            (format!("Cannot assign field \"{}\"", pool.member(index)?.name), member_slots(pool, index)?.1)
        }
        Instruction::InvokeStatic(_) => return None,
        _ => {
            let index = called_method(instruction)?;
            let member = pool.member(index).filter(|member| member.name != "<init>")?;
            (format!("Cannot invoke \"{}\"", method_name(member)?), member_slots(pool, index)?.0)
        }
    })
}

fn called_method(instruction: Instruction<'_>) -> Option<u16> {
    use Instruction::{InvokeInterface, InvokeSpecial, InvokeStatic, InvokeVirtual};
    match instruction {
        InvokeVirtual(index) | InvokeSpecial(index) | InvokeStatic(index) | InvokeInterface(index, _) => Some(index),
        _ => None,
    }
}

fn class_name(name: JavaStr<'_>) -> String {
    match name.as_bytes() {
        b"java/lang/Object" => "Object".to_owned(),
        b"java/lang/String" => "String".to_owned(),
        _ => name.dotted(),
    }
}

fn method_name(method: MemberRef<'_>) -> Option<String> {
    let mut text = format!("{}.{}(", class_name(method.class_name), method.name);
    for (position, parameter) in MethodDescriptor::parse(method.descriptor)?.parameters().enumerate() {
        let name = parameter.to_string();
        // HotSpot goes by prefix here, so `StringBuilder` loses its package too.
        let short = name.strip_prefix("java.lang.").filter(|it| it.starts_with("Object") || it.starts_with("String"));
        _ = write!(text, "{}{}", if position == 0 { "" } else { ", " }, short.unwrap_or(&name));
    }
    Some(text + ")")
}

struct Describer<'a> {
    method: MethodRef,
    code: &'a Code<'a>,
    pool: &'a ConstantPool,
    sources: &'a Sources<'a>,
    indices_left: u8,
}

impl Describer<'_> {
    /// The source text of the operand that lies `depth` slots down when the instruction at `user` starts.
    fn expression(&mut self, user: Bci, depth: usize, steps: u8) -> Option<String> {
        let (bci, source) = self.sources.source(user, depth).filter(|_| steps > 0)?;
        Some(match source {
            Instruction::NullConst => "null".to_owned(),
            Instruction::IntConst(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, slot) => self.variable(user, bci, slot),
            Instruction::ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let array = self.expression(bci, 1, steps - 1);
                let index = self.indices_left.checked_sub(1).and_then(|left| {
                    self.indices_left = left;
                    self.expression(bci, 0, steps)
                });
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Instruction::GetStatic(index) => {
                let field = self.pool.member(index)?;
                format!("{}.{}", class_name(field.class_name), field.name)
            }
            Instruction::GetField(index) => {
                let name = self.pool.member(index)?.name;
                self.expression(bci, 0, steps - 1).map_or_else(|| name.to_string(), |holder| format!("{holder}.{name}"))
            }
            _ => method_name(self.pool.member(called_method(source)?)?)?,
        })
    }

    fn variable(&self, user: Bci, load: Bci, slot: u16) -> String {
        let mut declared = self.code.local_variables().filter(|it| it.slot == slot);
        let covers = |start: Bci, length| (start.index()..=start.index() + usize::from(length)).contains(&load.index());
        if let Some(variable) = declared.find(|it| covers(it.start, it.length)) {
            return variable.name.to_string();
        }
        let receiver = usize::from(!self.method.is_static());
        let mut end = receiver;
        let parameter = self.method.signature().parameters().position(|parameter| {
            end += parameter.slots();
            usize::from(slot) < end
        });
        match parameter {
            _ if self.sources.is_assigned(user, slot) => format!("<local{slot}>"),
            _ if usize::from(slot) < receiver => "this".to_owned(),
            Some(position) => format!("<parameter{}>", position + 1),
            None => format!("<local{slot}>"),
        }
    }
}
