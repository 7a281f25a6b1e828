//! The class of a lambda. Its name and members are those that the library gives it, since programs look at them.

use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::jdk;
use ijen_classfile::{ClassBuilder, ClassFlags, CodeBuilder, FieldFlags, Kind, MethodFlags, Opcode, RefKind};
use ijen_runtime::ClassRef;

use super::convert::convert;
use super::{Lambda, Serialization};
use crate::fast_link::locals;
use crate::types::MethodClasses;

/// The static method that the call site calls. No class file can name it, and reflection leaves it out.
pub(super) const FACTORY: &str = "<factory>";
pub(super) const SERIALIZATION_METHODS: [&str; 3] = ["writeReplace", "writeObject", "readObject"];

const OBJECT: &str = "java/lang/Object";
const PRIVATE_FINAL: MethodFlags = MethodFlags::PRIVATE.union(MethodFlags::FINAL);

struct Generator<'a> {
    lambda: &'a Lambda<'a>,
    name: Vec<u8>,
    object: ClassRef,
}

pub(super) fn class(lambda: &Lambda<'_>) -> ClassBuilder {
    let mut name = [lambda.caller.name().0, b"$$Lambda"].concat();
    if jdk().release < 21 {
        name.extend(format!("${}", super::LAMBDA_COUNT.fetch_add(1, Relaxed) + 1).bytes());
    }
    let mut class = ClassBuilder::new(&name);
    class.flags(ClassFlags::FINAL | ClassFlags::SUPER | ClassFlags::SYNTHETIC);
    for interface in &lambda.interfaces {
        class.implements(interface.name());
    }
    let object = lambda.caller.superclasses().last().unwrap_or(lambda.caller);
    let generator = Generator { lambda, name, object };
    generator.add_captures(&mut class);
    for (index, method) in lambda.methods.iter().enumerate() {
        let flags = if index == 0 { MethodFlags::PUBLIC } else { MethodFlags::PUBLIC | MethodFlags::BRIDGE };
        class.method(flags, lambda.name, method.descriptor).code(|code| generator.forward(code, method));
    }
    match lambda.serialization {
        Serialization::Irrelevant => {}
        Serialization::Supported => generator.write_replace(&mut class),
        Serialization::Refused => refuse_serialization(&mut class),
    }
    class
}

fn kinds(classes: &[ClassRef]) -> impl Iterator<Item = Kind> {
    classes.iter().filter_map(|class| class.basic_type().kind())
}

fn field_name(index: usize) -> String {
    format!("arg${}", index + 1)
}

impl Generator<'_> {
    /// Adds the fields for the captured values, the constructor and the factory.
    fn add_captures(&self, class: &mut ClassBuilder) {
        let MethodClasses { parameters: captured, result, descriptor } = &self.lambda.factory;
        for (index, value) in captured.iter().enumerate() {
            class.field(FieldFlags::PRIVATE | FieldFlags::FINAL, field_name(index), value.descriptor());
        }
        let parameters: Vec<u8> = captured.iter().flat_map(|it| it.descriptor()).collect();
        let constructor = [b"(", &*parameters, b")V"].concat();
        class.method(MethodFlags::PRIVATE, "<init>", &constructor).code(|code| {
            code.load(Kind::Reference, 0).invoke_special(OBJECT, "<init>", "()V");
            for (index, (kind, local)) in locals(kinds(captured), 1).enumerate() {
                code.load(Kind::Reference, 0).load(kind, local);
                code.put_field(&self.name, field_name(index), captured[index].descriptor());
            }
            code.op(Opcode::Return);
        });

        let flags = MethodFlags::PRIVATE | MethodFlags::STATIC | MethodFlags::SYNTHETIC;
        if captured.is_empty() {
            // The site's one instance is its appendix.
            let identity = [b"(", &*result.descriptor(), b")", &*result.descriptor()].concat();
            class.method(flags, FACTORY, identity).code(|code| _ = code.load(Kind::Reference, 0).op(Opcode::Areturn));
        } else {
            class.method(flags, FACTORY, descriptor).code(|code| {
                code.new_object(&self.name).op(Opcode::Dup);
                for (kind, local) in locals(kinds(captured), 0) {
                    code.load(kind, local);
                }
                code.invoke_special(&self.name, "<init>", &constructor).op(Opcode::Areturn);
            });
        }
    }

    fn load_captured(&self, code: &mut CodeBuilder<'_>, index: usize) {
        let descriptor = self.lambda.factory.parameters[index].descriptor();
        code.load(Kind::Reference, 0).get_field(&self.name, field_name(index), descriptor);
    }

    /// Emits the body of an interface method, which adapts its arguments, calls the target and adapts the result.
    fn forward(&self, code: &mut CodeBuilder<'_>, method: &MethodClasses<'_>) {
        let Lambda { factory, instantiated, target, .. } = self.lambda;
        let class = target.named.class.name();
        let name = target.named.name;
        let descriptor = target.named.descriptor;
        if target.kind == RefKind::NewInvokeSpecial {
            code.new_object(class).op(Opcode::Dup);
        }
        for index in 0..factory.parameters.len() {
            self.load_captured(code, index);
        }
        for (index, (kind, local)) in locals(kinds(&method.parameters), 1).enumerate() {
            let checked = instantiated.parameters[index];
            convert(code.load(kind, local), method.parameters[index], checked);
            convert(code, checked, target.classes.parameters[factory.parameters.len() + index]);
        }
        match (target.kind, target.named.class.is_interface()) {
            (RefKind::NewInvokeSpecial, _) => code.invoke_special(class, name, descriptor),
            (RefKind::InvokeStatic, false) => code.invoke_static(class, name, descriptor),
            (RefKind::InvokeStatic, true) => code.invoke_static_interface(class, name, descriptor),
            (_, false) => code.invoke_virtual(class, name, descriptor),
            (_, true) => code.invoke_interface(class, name, descriptor),
        };
        convert(code, target.classes.result, method.result);
        code.return_kind(method.result.basic_type().kind());
    }

    fn write_replace(&self, class: &mut ClassBuilder) {
        const FORM: &str = "java/lang/invoke/SerializedLambda";
        const CONSTRUCTOR: &str = "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;I\
            Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V";
        let Lambda { caller, factory, name, methods, instantiated, target, .. } = self.lambda;
        let kind = match target.kind {
            RefKind::InvokeInterface if !target.holder.is_interface() => RefKind::InvokeVirtual,
            kind => kind,
        };
        class.method(PRIVATE_FINAL, "writeReplace", "()Ljava/lang/Object;").code(|code| {
            code.new_object(FORM).op(Opcode::Dup).ldc(|pool| pool.class(caller.name()));
            code.string(factory.result.name()).string(name).string(methods[0].descriptor);
            code.int(kind as i32).string(target.holder.name()).string(target.named.name);
            code.string(target.named.descriptor).string(instantiated.descriptor);
            code.int(factory.parameters.len() as i32).new_ref_array(OBJECT);
            for (index, &value) in factory.parameters.iter().enumerate() {
                self.load_captured(code.op(Opcode::Dup).int(index as i32), index);
                convert(code, value, self.object);
                code.op(Opcode::Aastore);
            }
            code.invoke_special(FORM, "<init>", CONSTRUCTOR).op(Opcode::Areturn);
        });
    }
}

fn refuse_serialization(class: &mut ClassBuilder) {
    const REFUSAL: &str = "java/io/NotSerializableException";
    for (name, stream) in [("writeObject", "ObjectOutputStream"), ("readObject", "ObjectInputStream")] {
        class.method(PRIVATE_FINAL, name, format!("(Ljava/io/{stream};)V")).throws(REFUSAL).code(|code| {
            code.new_object(REFUSAL).op(Opcode::Dup).string("Non-serializable lambda");
            code.invoke_special(REFUSAL, "<init>", "(Ljava/lang/String;)V").op(Opcode::Athrow);
        });
    }
}
