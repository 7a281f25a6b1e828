//! What `StringConcatFactory.makeConcatWithConstants` does, for the call sites that compilers emit.
//!
//! Sites whose parameters are alike share one generated method. It turns objects and floating-point numbers into
//! strings from left to right, and passes everything to a native with the site's [`Recipe`], which is the appendix.

mod recipe;

use ijen_classfile::{BasicType, ClassBuilder, ClassFlags, Constant, Kind, MethodFlags, Opcode};
use ijen_runtime::{Args, ClassRef, Context, Exception, LinkedCall, MethodRef, Slot, Thread, Thrown};

use self::recipe::{Operand, Recipe};
use super::shortcut::{self, Site, locals};
use super::types::MethodClasses;
use crate::binding::{Bindings, Native};
use crate::primitives::{fill_string, try_new_bytes, try_new_string};
use crate::state::jdk;

const CLASS: &str = "java/lang/String$$StringConcat";
const STRING: &str = "Ljava/lang/String;";
/// The library's limit on a site's parameters.
const MAX_SLOTS: usize = 200;

pub(super) const JOIN: Bindings = Bindings {
    class: CLASS,
    natives: &[Native { name: "join", body: join, fits: |_| true }],
    intrinsics: &[("join", try_join)],
};

/// A parameter of a site, erased as far as its conversion allows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Parameter {
    Ready(Operand),
    Float,
    Double,
    Object,
}

impl Parameter {
    fn of(class: ClassRef, string: ClassRef) -> Self {
        match class.basic_type() {
            BasicType::Boolean => Self::Ready(Operand::Boolean),
            BasicType::Char => Self::Ready(Operand::Char),
            BasicType::Byte | BasicType::Short | BasicType::Int => Self::Ready(Operand::Int),
            BasicType::Long => Self::Ready(Operand::Long),
            BasicType::Float => Self::Float,
            BasicType::Double => Self::Double,
            _ if class == string => Self::Ready(Operand::String),
            _ => Self::Object,
        }
    }

    fn operand(self) -> Operand {
        if let Self::Ready(operand) = self { operand } else { Operand::String }
    }

    fn kind(self) -> Kind {
        match self {
            Self::Ready(Operand::Boolean | Operand::Char | Operand::Int) => Kind::Int,
            Self::Ready(Operand::Long) => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Ready(Operand::String) | Self::Object => Kind::Reference,
        }
    }

    fn descriptor(self) -> &'static str {
        match self.kind() {
            Kind::Int => "I",
            Kind::Long => "J",
            Kind::Float => "F",
            Kind::Double => "D",
            Kind::Reference if self == Self::Object => "Ljava/lang/Object;",
            Kind::Reference => STRING,
        }
    }
}

pub(super) fn link(t: &mut Thread, site: &Site<'_>) -> Result<Option<LinkedCall>, Thrown> {
    // The shortcut makes compact strings.
    if !t.runtime().config().compact_strings {
        return Ok(None);
    }
    let string = t.string_class()?;
    let classes = MethodClasses::resolve(t, site.caller, site.call.descriptor)?;
    let parameters: Vec<_> = classes.parameters.iter().map(|&class| Parameter::of(class, string)).collect();
    let slots: usize = parameters.iter().map(|it| it.kind().slots()).sum();
    let texts = site.arguments.iter().map(|&(_, it)| if let Constant::String(text) = it { Some(text) } else { None });
    let recipe = texts.collect::<Option<Vec<_>>>().and_then(|texts| {
        let (&template, constants) = texts.split_first()?;
        Recipe::encode(template, constants, parameters.iter().map(|it| it.operand()))
    });
    let Some(recipe) = recipe.filter(|_| slots <= MAX_SLOTS && string.is_subtype_of(classes.result)) else {
        return Ok(None);
    };
    let Some(method) = method_for(t, string, parameters)? else { return Ok(None) };
    Ok(Some(LinkedCall { method, appendix: Some(t.new_primitive_array(BasicType::Byte, &recipe)?) }))
}

fn method_for(t: &mut Thread, string: ClassRef, parameters: Vec<Parameter>) -> Result<Option<MethodRef>, Thrown> {
    let known = &jdk().invoke.concatenations;
    if let Some(&method) = known.lock().get(&parameters) {
        return Ok(Some(method));
    }
    let method = shortcut::define(t, string, &mut generate(&parameters))?.and_then(|class| class.method_at(0));
    Ok(method.map(|method| *known.lock().entry(parameters).or_insert(method)))
}

fn generate(parameters: &[Parameter]) -> ClassBuilder {
    let given: String = parameters.iter().map(|it| it.descriptor()).collect();
    let converted: String = parameters.iter().map(|it| Parameter::Ready(it.operand()).descriptor()).collect();
    let join = format!("([B{converted}){STRING}");
    let mut class = ClassBuilder::new(CLASS);
    class.flags(ClassFlags::FINAL | ClassFlags::SUPER | ClassFlags::SYNTHETIC);
    class.method(MethodFlags::STATIC, "concat", format!("({given}[B){STRING}")).code(|code| {
        code.load(Kind::Reference, parameters.iter().map(|it| it.kind().slots() as u16).sum());
        for (parameter, (kind, local)) in parameters.iter().zip(locals(parameters.iter().map(|it| it.kind()), 0)) {
            code.load(kind, local);
            let (holder, name) = match parameter {
                Parameter::Ready(_) => continue,
                Parameter::Float => ("java/lang/Float", "toString"),
                Parameter::Double => ("java/lang/Double", "toString"),
                Parameter::Object => ("java/lang/StringConcatHelper", "stringOf"),
            };
            code.invoke_static(holder, name, format!("({}){STRING}", parameter.descriptor()));
        }
        code.invoke_static(CLASS, "join", &join).op(Opcode::Areturn);
    });
    class.method(MethodFlags::STATIC | MethodFlags::NATIVE, "join", &join);
    class
}

fn try_join(context: &Context, args: Args) -> Option<Slot> {
    let recipe = Recipe::of(context, args)?;
    let (length, is_wide) = recipe.measure()?;
    let bytes = try_new_bytes(context, length, is_wide)?;
    recipe.write(bytes, is_wide)?;
    Some(Slot::of(Some(fill_string(context, try_new_string(context)?, bytes, is_wide))))
}

fn join(t: &mut Thread, _: MethodRef, args: Args) -> Result<Slot, Thrown> {
    // Only a `String` that was made without a constructor has no characters.
    let Some((length, is_wide)) = Recipe::of(t, args).and_then(Recipe::measure) else {
        return Err(t.raise(Exception::NullPointerException));
    };
    let Ok(size) = i32::try_from(length << u8::from(is_wide)) else {
        return Err(t.throw(Exception::OutOfMemoryError, "Overflow: String length out of range"));
    };
    let bytes = t.new_array(t.core().array_of(BasicType::Byte), size)?;
    let class = t.string_class()?;
    let string = t.allocate_object(class)?;
    match Recipe::of(t, args).and_then(|recipe| recipe.write(t.obj(bytes), is_wide)) {
        Some(()) => Ok(Slot::of(Some(fill_string(t, t.obj(string), t.obj(bytes), is_wide)))),
        None => Err(t.throw(Exception::InternalError, "a string changed during concatenation")),
    }
}
