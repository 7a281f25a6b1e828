//! Which types a lambda adapts to which, and the code that does it.

use ijen_classfile::{BasicType, CodeBuilder, Kind, Opcode};
use ijen_natives::reflection::{widens, wrapped_type, wrapper_name};
use ijen_runtime::{ClassRef, Thread, Thrown};

/// Which conversions are allowed between two types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// No conversion is needed.
    Subtype,
    /// Widening, boxing and unboxing, which cannot fail except on null.
    Argument,
    /// Also casts, and dropping the value.
    Result,
}

pub(super) fn is_adaptable(
    t: &mut Thread,
    from: ClassRef,
    to: ClassRef,
    strictness: Strictness,
) -> Result<bool, Thrown> {
    use BasicType::{Reference, Void};
    let may_cast = strictness == Strictness::Result;
    Ok(match (from.basic_type(), to.basic_type()) {
        _ if from == to => true,
        (Reference, Reference) => may_cast || from.is_subtype_of(to),
        _ if strictness == Strictness::Subtype => false,
        (_, Void) => may_cast,
        (Void, _) => false,
        (Reference, to) => match wrapped_type(from) {
            Some(from) => widens(from, to),
            None => may_cast && from.name() != "java/lang/Void",
        },
        (from, Reference) => t.load_boot_class(wrapper_name(from))?.is_subtype_of(to),
        (from, to) => widens(from, to),
    })
}

/// Converts the value on top of the stack, between types that are adaptable as results.
pub(super) fn convert(code: &mut CodeBuilder<'_>, from: ClassRef, to: ClassRef) {
    use BasicType::{Boolean, Char, Reference, Void};
    match (from.basic_type(), to.basic_type()) {
        (_, Void) => {}
        (Reference, Reference) if from.is_subtype_of(to) => {}
        (Reference, Reference) => _ = code.check_cast(to.name()),
        (Reference, to) => match wrapped_type(from) {
            Some(from) => {
                unbox(code, wrapper_name(from), from);
                widen(code, from, to);
            }
            None => {
                let holder = if matches!(to, Boolean | Char) { wrapper_name(to) } else { "java/lang/Number" };
                unbox(code.check_cast(holder), holder, to);
            }
        },
        (from, Reference) => {
            let wrapper = wrapper_name(from);
            let letter = char::from(from.letter());
            code.invoke_static(wrapper, "valueOf", format!("({letter})L{wrapper};"));
        }
        (from, to) => widen(code, from, to),
    }
}

fn unbox(code: &mut CodeBuilder<'_>, holder: &str, to: BasicType) {
    code.invoke_virtual(holder, format!("{}Value", to.keyword()), format!("(){}", char::from(to.letter())));
}

fn widen(code: &mut CodeBuilder<'_>, from: BasicType, to: BasicType) {
    code.op(match from.kind().zip(to.kind()) {
        Some((Kind::Int, Kind::Long)) => Opcode::I2l,
        Some((Kind::Int, Kind::Float)) => Opcode::I2f,
        Some((Kind::Int, Kind::Double)) => Opcode::I2d,
        Some((Kind::Long, Kind::Float)) => Opcode::L2f,
        Some((Kind::Long, Kind::Double)) => Opcode::L2d,
        Some((Kind::Float, Kind::Double)) => Opcode::F2d,
        _ => return,
    });
}
