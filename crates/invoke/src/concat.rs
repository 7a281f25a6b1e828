//! What `StringConcatFactory.makeConcatWithConstants` does, for the call sites that compilers emit.
//!
//! Sites whose parameters are alike share one generated method. It turns objects and floating-point numbers into
//! strings from left to right, and passes everything to a native with the site's [`Recipe`], which is the appendix.

use std::sync::LazyLock;

use hashbrown::HashMap;
use ijen_classfile::{BasicType, ClassBuilder, ClassFlags, Constant, Kind, MethodFlags, Opcode};
use ijen_intrinsics::concat::{CLASS, Operand, encode_recipe};
use ijen_runtime::{ClassRef, LinkedCall, MethodRef, Thread, Thrown};
use parking_lot::Mutex;

use super::fast_link::{self, Site, locals};
use super::types::MethodClasses;

const STRING: &str = "Ljava/lang/String;";
/// The library's limit on a site's parameters.
const MAX_SLOTS: usize = 200;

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
    // `join` makes only compact strings.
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
        encode_recipe(template, constants, parameters.iter().map(|it| it.operand()))
    });
    let Some(recipe) = recipe.filter(|_| slots <= MAX_SLOTS && string.is_subtype_of(classes.result)) else {
        return Ok(None);
    };
    let Some(method) = method_for(t, string, parameters)? else { return Ok(None) };
    Ok(Some(LinkedCall { method, appendix: Some(t.new_primitive_array(BasicType::Byte, &recipe)?) }))
}

fn method_for(t: &mut Thread, string: ClassRef, parameters: Vec<Parameter>) -> Result<Option<MethodRef>, Thrown> {
    /// The generated methods, whose classes are never unloaded.
    static METHODS: LazyLock<Mutex<HashMap<Vec<Parameter>, MethodRef>>> = LazyLock::new(Mutex::default);
    if let Some(&method) = METHODS.lock().get(&parameters) {
        return Ok(Some(method));
    }
    // SAFETY: the code only converts each parameter by its type, and passes it on.
    let method =
        unsafe { fast_link::define(t, string, &mut generate(&parameters)) }?.and_then(|class| class.method_at(0));
    Ok(method.map(|method| *METHODS.lock().entry(parameters).or_insert(method)))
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
