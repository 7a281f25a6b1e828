//! Attributes as lines of text (JVMS §4.7).

use ijen_classfile::{
    Annotation, AnnotationError, Class, ClassFile, Code, CpIndex, ElementValue, FieldInfo, FrameKind, HasAttributes,
    JavaStr, LocalVariable, MethodInfo, PackageGrant, TypeAnnotation, VerificationType,
};

use super::{Attribute, flag_words};
use crate::disassemble::constant;

/// The lines of an attribute, or `None` if it was not recognized.
type Entries = Option<Vec<String>>;

/// Decodes each attribute of `owner`: by `particular`, or as one that any owner can have, or else as its bytes.
fn decode(file: &ClassFile, owner: &impl HasAttributes, mut particular: impl FnMut(&str) -> Entries) -> Vec<Attribute> {
    let decode_one = |it: ijen_classfile::Attribute<'_>| {
        let name = it.name.to_string();
        let entries = particular(&name).or_else(|| general(file, &name, it.data));
        let hex = |row: &[u8]| joined(row.iter().map(|byte| format!("{byte:02x}")), " ");
        Attribute { entries: entries.unwrap_or_else(|| it.data.chunks(32).map(hex).collect()), name }
    };
    file.attributes(owner).map(decode_one).collect()
}

/// Decodes an attribute whose meaning does not depend on its owner.
fn general(file: &ClassFile, name: &str, data: &[u8]) -> Entries {
    let pool = &file.pool;
    let decoded: Result<Vec<String>, AnnotationError> =
        match name.trim_start_matches("RuntimeVisible").trim_start_matches("RuntimeInvisible") {
            "Annotations" => Annotation::decode_all(pool, data).map(|all| all.iter().map(annotation).collect()),
            "ParameterAnnotations" => Annotation::decode_parameters(pool, data).map(|all| {
                let parameter =
                    |(number, its): (usize, &Vec<_>)| format!("{number}: {}", joined(its.iter().map(annotation), " "));
                all.iter().enumerate().map(parameter).collect()
            }),
            "TypeAnnotations" => {
                TypeAnnotation::decode_all(pool, data).map(|all| all.iter().map(type_annotation).collect())
            }
            "Signature" | "SourceFile" | "ConstantValue" | "NestHost" | "ModuleMainClass" | "ModuleTarget" => {
                Ok(vec![constant(pool, u16::from_be_bytes(data.try_into().ok()?))])
            }
            "SourceDebugExtension" => Ok(JavaStr(data).to_string().lines().map(str::to_owned).collect()),
            _ => return None,
        };
    Some(decoded.unwrap_or_else(|error| vec![error.to_string()]))
}

pub fn of_field(file: &ClassFile, field: &FieldInfo) -> Vec<Attribute> {
    decode(file, field, |_| None)
}

pub fn of_method(file: &ClassFile, method: &MethodInfo) -> Vec<Attribute> {
    let mut attributes = decode(file, method, |name| match name {
        "Code" => Some(Vec::new()),
        "Exceptions" => class_names(file, file.exceptions(method)),
        "AnnotationDefault" => Some(vec![element(&file.annotation_default(method).ok()??)]),
        "MethodParameters" => each(file.method_parameters(method)?, |it| {
            format!("{} (flags {:#06x})", it.name.unwrap_or("<no name>".into()), it.flags)
        }),
        _ => None,
    });
    attributes.retain(|attribute| attribute.name != "Code");
    attributes
}

pub fn handlers(file: &ClassFile, code: &Code<'_>) -> Vec<String> {
    let caught = |class: Option<_>| class.map_or("any".into(), |class| file.pool.class_name(class));
    code.handlers()
        .map(|it| format!("{} to {}: {} at {}", it.start, it.end, caught(it.catch_type), it.handler))
        .collect()
}

pub fn of_code(file: &ClassFile, code: &Code<'_>) -> Vec<Attribute> {
    let variable = |it: LocalVariable<'_>| {
        format!("slot {} from {} for {}: {} {}", it.slot, it.start, it.length, it.name, it.descriptor)
    };
    // The reader joins the tables of one name, so only the first has entries.
    let mut seen = hashbrown::HashSet::new();
    decode(file, code, |name| match name {
        "LineNumberTable" | "LocalVariableTable" | "LocalVariableTypeTable" if !seen.insert(name.to_owned()) => {
            Some(Vec::new())
        }
        "LineNumberTable" => each(code.line_numbers(), |it| format!("line {} at {}", it.line, it.start)),
        "LocalVariableTable" => each(code.local_variables(), variable),
        "LocalVariableTypeTable" => each(code.local_variable_types(), variable),
        "StackMapTable" => {
            let frames =
                code.stack_map_table()?.map(|it| it.map(|it| format!("{}: {}", it.bci, frame(file, it.kind))).ok());
            frames.collect()
        }
        _ => None,
    })
}

fn frame(file: &ClassFile, kind: FrameKind<'_>) -> String {
    let one = |it| match it {
        VerificationType::Object(class) => file.pool.class_name(class).to_string(),
        VerificationType::Uninitialized(bci) => format!("uninitialized {bci}"),
        other => format!("{other:?}").to_lowercase(),
    };
    match kind {
        FrameKind::Same => "same".to_owned(),
        FrameKind::SameLocals(top) => format!("same locals, stack [{}]", one(top)),
        FrameKind::Chop(number) => format!("chop {number}"),
        FrameKind::Append(locals) => format!("append [{}]", joined(locals.map(one), ", ")),
        FrameKind::Full { locals, stack } => {
            format!("locals [{}], stack [{}]", joined(locals.map(one), ", "), joined(stack.map(one), ", "))
        }
    }
}

pub fn of_class(file: &ClassFile) -> Vec<Attribute> {
    let pool = &file.pool;
    decode(file, file, |name| match name {
        "NestMembers" => class_names(file, file.nest_members()),
        "PermittedSubclasses" => class_names(file, file.permitted_subclasses()?),
        "InnerClasses" => each(file.inner_classes(), |it| {
            let name = it.name.map(|name| format!(" as {name}")).unwrap_or_default();
            let outer = it.outer.map(|outer| format!(" of {}", pool.class_name(outer))).unwrap_or_default();
            format!("{}{name}{outer} [{}]", pool.class_name(it.inner), flag_words(it.flags.iter_names()).join(" "))
        }),
        "EnclosingMethod" => each(file.enclosing_method().into_iter(), |it| {
            let method = it.method.map(|(name, descriptor)| format!(".{name}:{descriptor}"));
            format!("{}{}", pool.class_name(it.class), method.unwrap_or_default())
        }),
        "BootstrapMethods" => each(file.bootstrap_methods().enumerate(), |(number, it)| {
            let arguments = joined(it.arguments.map(|index| constant(pool, index)), ", ");
            format!("{number}: {} with [{arguments}]", constant(pool, it.handle))
        }),
        "Record" => each(file.record_components()?, |it| {
            let details = decode(file, &it, |_| None).into_iter().flat_map(|attribute| attribute.entries);
            joined([format!("{} {}", pool.utf8(it.name), pool.utf8(it.descriptor))].into_iter().chain(details), "; ")
        }),
        "ModulePackages" => each(file.module_packages()?, |package| package.to_string()),
        "Module" => module(file),
        _ => None,
    })
}

fn module(file: &ClassFile) -> Entries {
    let module = file.module()?;
    let names =
        |word: &str, names: &mut dyn Iterator<Item = JavaStr<'_>>| match joined(names.map(JavaStr::dotted), ", ") {
            list if list.is_empty() => list,
            list => format!(" {word} {list}"),
        };
    let grant = |verb, mut it: PackageGrant<'_>| format!("{verb} {}{}", it.package.dotted(), names("to", &mut it.to));
    let when = |condition: bool, word| if condition { word } else { "" };
    let version = module.version.map(|version| format!("@{version}")).unwrap_or_default();
    let mut lines = vec![format!("{}module {}{version}", when(module.is_open(), "open "), module.name)];
    lines.extend(module.requires.map(|it| {
        format!("requires {}{}{}", when(it.is_transitive(), "transitive "), when(it.is_static(), "static "), it.module)
    }));
    lines.extend(module.exports.map(|it| grant("exports", it)));
    lines.extend(module.opens.map(|it| grant("opens", it)));
    lines.extend(module.uses.map(|service| format!("uses {}", service.dotted())));
    lines.extend(
        module.provides.map(|mut it| format!("provides {}{}", it.service.dotted(), names("with", &mut it.with))),
    );
    Some(lines)
}

fn annotation(it: &Annotation<'_>) -> String {
    let elements = it.elements.iter().map(|(name, value)| format!("{name} = {}", element(value)));
    format!("@{}({})", it.descriptor, joined(elements, ", "))
}

fn type_annotation(it: &TypeAnnotation<'_>) -> String {
    format!("{} on target {:#04x} {:?}, path {:?}", annotation(&it.annotation), it.target_type, it.target_info, it.path)
}

fn element(value: &ElementValue<'_>) -> String {
    match value {
        ElementValue::Boolean(it) => it.to_string(),
        ElementValue::Byte(it) => it.to_string(),
        ElementValue::Char(it) => format!("'{}'", String::from_utf16_lossy(&[*it])),
        ElementValue::Short(it) => it.to_string(),
        ElementValue::Int(it) => it.to_string(),
        ElementValue::Long(it) => format!("{it}L"),
        ElementValue::Float(it) => format!("{it:?}f"),
        ElementValue::Double(it) => format!("{it:?}d"),
        ElementValue::String(it) => format!("\"{it}\""),
        ElementValue::Enum { descriptor, name } => format!("{descriptor}.{name}"),
        ElementValue::Class(it) => format!("{it}.class"),
        ElementValue::Annotation(it) => annotation(it),
        ElementValue::Array(all) => format!("[{}]", joined(all.iter().map(element), ", ")),
    }
}

fn class_names(file: &ClassFile, classes: impl Iterator<Item = CpIndex<Class>>) -> Entries {
    each(classes, |class| file.pool.class_name(class).to_string())
}

fn each<T>(items: impl Iterator<Item = T>, format: impl Fn(T) -> String) -> Entries {
    Some(items.map(format).collect())
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
