//! What `ObjectMethods.bootstrap` does, for the `equals`, `hashCode` and `toString` that compilers give a record.

use ijen_binding::KnownMethod;
use ijen_classfile::{
    BasicType, ClassBuilder, ClassFlags, CodeBuilder, Constant, JavaStr, Kind, MethodFlags, Opcode, RefKind,
};
use ijen_natives::loaders::has_security_manager;
use ijen_natives::reflection::wrapper_name;
use ijen_runtime::{FieldRef, LinkedCall, Thread, Thrown};

use super::fast_link::{self, Site};

pub(crate) const BOOTSTRAP: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;\
    Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
    [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;";
const OBJECT: &str = "Ljava/lang/Object;";
const OBJECTS: &str = "java/util/Objects";
const BUILDER: &str = "java/lang/StringBuilder";

/// The components' names and fields, if the site is about the caller's own instance fields.
fn components<'a>(site: &Site<'a>) -> Option<Vec<(&'a [u8], FieldRef)>> {
    let file = site.caller.file().filter(|_| !site.caller.is_hidden())?;
    let [(class, Constant::Class(_)), (_, Constant::String(names)), getters @ ..] = &site.arguments[..] else {
        return None;
    };
    let names: Vec<_> = names.0.split(|&byte| byte == b';').filter(|_| !names.0.is_empty()).collect();
    // On 17 the names become part of a format.
    let is_plain = names.len() == getters.len() && names.iter().all(|name| !name.is_empty() && !name.contains(&b'%'));
    let field = |&(_, getter): &(u16, Constant<'_>)| {
        let Constant::MethodHandle { kind: RefKind::GetField, member } = getter else { return None };
        let member = file.pool.member(member).filter(|it| it.class == file.this_class)?;
        site.caller.declared_field(member.name, member.descriptor).filter(|field| !field.is_static())
    };
    let fields: Vec<_> = getters.iter().map(field).collect::<Option<_>>()?;
    (is_plain && *class == file.this_class.get()).then(|| names.into_iter().zip(fields).collect())
}

pub(crate) fn link(t: &mut Thread, site: &Site<'_>) -> Result<Option<LinkedCall>, Thrown> {
    static SIMPLE_NAME: KnownMethod = KnownMethod::new("java/lang/Class", "getSimpleName", "()Ljava/lang/String;");
    let record = site.caller;
    let name = site.call.name;
    let rest = site.call.descriptor.0.strip_prefix(b"(").and_then(|it| it.strip_prefix(&record.descriptor()[..]));
    let Some((components, rest)) = components(site).zip(rest) else { return Ok(None) };
    // The library's getters load the types of the components, which a security manager may refuse.
    if !record.loader().is_boot() && has_security_manager(t) {
        return Ok(None);
    }
    let fields: Vec<_> = components.iter().map(|&(_, field)| field).collect();

    let mut class = ClassBuilder::new(JavaStr(&[record.name().0, b"$$RecordMethod"].concat()));
    // Branches need no stack map in this version.
    class.version(49, 0).flags(ClassFlags::FINAL | ClassFlags::SUPER | ClassFlags::SYNTHETIC);
    let mut method = class.method(MethodFlags::STATIC, name, site.call.descriptor);
    match (name.0, rest) {
        (b"equals", b"Ljava/lang/Object;)Z") => _ = method.code(|code| equals(code, record.name(), &fields)),
        (b"hashCode", b")I") => _ = method.code(|code| hash_code(code, &fields)),
        (b"toString", b")Ljava/lang/String;") => {
            let mirror = t.root(t.mirror(record));
            let Some(title) = SIMPLE_NAME.call(t, &[mirror.into()])?.handle() else { return Ok(None) };
            let title = t.text(t.obj(title)).to_mutf8();
            method.code(|code| to_string(code, &title, &components));
        }
        _ => return Ok(None),
    }
    // SAFETY: the code reads the record's own fields, and the descriptor has been checked.
    let method = unsafe { fast_link::define(t, record, &mut class) }?.and_then(|class| class.method_at(0));
    Ok(method.map(|method| LinkedCall { method, appendix: None }))
}

/// Pushes a field of the record in a local variable, and gives its erased descriptor.
fn get(code: &mut CodeBuilder<'_>, local: u16, field: FieldRef) -> String {
    code.load(Kind::Reference, local).get_field(field.class().name(), field.name(), field.descriptor());
    if field.kind() == BasicType::Reference { OBJECT.to_owned() } else { field.descriptor().to_string() }
}

/// Emits `equals`, which like the library's compares the last component first.
fn equals(code: &mut CodeBuilder<'_>, record: JavaStr<'_>, fields: &[FieldRef]) {
    let [same, different] = code.labels();
    code.load(Kind::Reference, 0).load(Kind::Reference, 1).branch(Opcode::IfAcmpeq, same);
    code.load(Kind::Reference, 1).instance_of(record).branch(Opcode::Ifeq, different);
    code.load(Kind::Reference, 1).check_cast(record).store(Kind::Reference, 1);
    for &field in fields.iter().rev() {
        let both = get(code, 0, field) + &get(code, 1, field);
        match field.kind() {
            BasicType::Reference => {
                code.invoke_static(OBJECTS, "equals", format!("({both})Z")).branch(Opcode::Ifeq, different)
            }
            kind => {
                code.invoke_static(wrapper_name(kind), "compare", format!("({both})I")).branch(Opcode::Ifne, different)
            }
        };
    }
    code.bind(same).int(1).op(Opcode::Ireturn).bind(different).int(0).op(Opcode::Ireturn);
}

fn hash_code(code: &mut CodeBuilder<'_>, fields: &[FieldRef]) {
    code.int(0);
    for &field in fields {
        let erased = get(code.int(31).op(Opcode::Imul), 0, field);
        let holder = if field.kind() == BasicType::Reference { OBJECTS } else { wrapper_name(field.kind()) };
        code.invoke_static(holder, "hashCode", format!("({erased})I")).op(Opcode::Iadd);
    }
    code.op(Opcode::Ireturn);
}

fn to_string(code: &mut CodeBuilder<'_>, title: &[u8], components: &[(&[u8], FieldRef)]) {
    if components.is_empty() {
        code.string(JavaStr(&[title, b"[]"].concat())).op(Opcode::Areturn);
        return;
    }
    let append = |code: &mut CodeBuilder<'_>, erased: &str| {
        _ = code.invoke_virtual(BUILDER, "append", format!("({erased})L{BUILDER};"))
    };
    let append_text = |code: &mut CodeBuilder<'_>, parts: &[&[u8]]| {
        append(code.string(JavaStr(&parts.concat())), "Ljava/lang/String;")
    };
    code.new_object(BUILDER).op(Opcode::Dup).invoke_special(BUILDER, "<init>", "()V");
    let opening = [title, b"["].concat();
    for (index, &(name, field)) in components.iter().enumerate() {
        append_text(code, &[if index == 0 { &opening } else { b", " }, name, b"="]);
        let erased = get(code, 0, field);
        append(code, if matches!(field.kind(), BasicType::Byte | BasicType::Short) { "I" } else { &erased });
    }
    append_text(code, &[b"]"]);
    code.invoke_virtual(BUILDER, "toString", "()Ljava/lang/String;").op(Opcode::Areturn);
}
