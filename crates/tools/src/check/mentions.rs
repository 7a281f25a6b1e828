//! The classes that a framework may use by reflection: those that literals, strings, annotations and resources name.

use ijen_classfile::{Annotation, ClassFile, Constant, ElementValue, FieldType, Instruction, JavaStr, MethodFlags};
use ijen_runtime::{ClassRef, MethodRef, Thread};

use super::inventory::Inventory;
use super::program::Program;
use super::reflection::class_named;
use super::scan::{BrokenRef, Effect, Referrer, Use};
use crate::flow::DecodedMethod;
use crate::jars::{services_files, steering_annotations};
use crate::offline::try_catch;

/// The folders whose files may configure a framework.
const CONFIGURATION: [&str; 2] = ["META-INF", "OSGI-INF"];
/// The endings of files there that configure nothing.
const INERT: [&str; 9] = [".class", ".jar", ".MF", ".SF", ".so", ".json", ".html", "/pom.xml", ".kotlin_module"];

/// Adds a use for each class that a literal or a string of `method` names.
pub fn in_code(
    t: &mut Thread,
    inventory: &Inventory<'_>,
    method: MethodRef,
    decoded: &DecodedMethod<'_>,
    uses: &mut Vec<Use>,
) {
    let class = method.class();
    for (bci, instruction) in &decoded.instructions {
        let Instruction::Ldc(index) = *instruction else { continue };
        let (name, is_literal) = match method.class_file().pool.constant(index) {
            Some(Constant::Class(name)) => (Some(name.to_vec()), true),
            Some(Constant::String(text)) => (class_named(text), false),
            _ => continue,
        };
        // A class names itself for its logger, and for `assert`.
        let Some(name) = name.filter(|name| inventory.has(name) && **name != *class.name()) else { continue };
        if let Ok(named) = try_catch(t, |t| t.load_class(class.loader(), JavaStr(&name))) {
            uses.push(Use { bci: bci.0, is_deferred: !is_literal, outcome: Ok(Effect::Mention(named)) });
        }
    }
}

/// The classes that services files and other resources name. A provider that does not load is a broken reference.
pub fn in_resources(t: &mut Thread, program: &Program, inventory: &Inventory<'_>) -> Vec<Result<Effect, BrokenRef>> {
    let mut load = |name: &[u8]| try_catch(t, |t| t.load_class(program.loader, JavaStr(name)));
    let mut found = Vec::new();
    for source in program.sources() {
        for (service, providers) in services_files(source) {
            if load(&service).is_ok() {
                for name in
                    providers.iter().filter(|name| class_named(JavaStr(JavaStr(name).dotted().as_bytes())).is_some())
                {
                    let broken = |error| BrokenRef::of_class(error, Referrer::Loading, JavaStr(name));
                    found.push(load(name).map(Effect::Mention).map_err(broken));
                }
            }
        }
        let files = CONFIGURATION.iter().flat_map(|folder| source.resource_names(folder));
        for path in files.chain(["WEB-INF/web.xml".to_owned()]).filter(|it| !INERT.iter().any(|end| it.ends_with(end)))
        {
            let Ok(Some(content)) = source.find_resource(&path) else { continue };
            let words = content.split(|byte| !byte.is_ascii_alphanumeric() && !b"._$".contains(byte));
            let names = words.filter_map(|word| class_named(JavaStr(word))).filter(|name| inventory.has(name));
            found.extend(names.filter_map(|name| load(&name).ok()).map(|class| Ok(Effect::Mention(class))));
        }
    }
    found
}

/// Whether a class or one of its methods has an annotation, by which a scan of the class path may find it.
pub fn is_annotated(class: ClassRef) -> bool {
    class.file().is_some_and(|file| {
        file.annotation_names(file).next().is_some()
            || file.methods.iter().any(|method| file.annotation_names(method).next().is_some())
    })
}

/// The annotations of a class whose types do not load.
pub fn broken_annotations(t: &mut Thread, class: ClassRef) -> Vec<BrokenRef> {
    let broken = |name| {
        let error = try_catch(t, |t| t.load_class(class.loader(), name)).err()?;
        Some(BrokenRef::of_class(error, Referrer::Annotated(class), name))
    };
    class.file().map(steering_annotations).into_iter().flatten().filter_map(broken).collect()
}

/// What a framework may do with a class: make it, call its public and annotated methods, and use what its annotations
/// name. A class or method whose annotations name an absent class is taken to be conditional on that class.
pub fn effects(t: &mut Thread, class: ClassRef) -> Vec<Effect> {
    let Some(file) = class.file() else { return Vec::new() };
    let Some(mut effects) = named_by(t, class, file.annotations(file).unwrap_or_default()) else { return Vec::new() };
    effects.push(Effect::Initialize(class));
    effects.extend(class.is_concrete().then_some(Effect::Instance(class)));
    effects.extend(class.superclass().map(Effect::Mention));
    for method in class.methods() {
        let annotations = file.annotations(method.info()).unwrap_or_default();
        let is_open =
            method.is_constructor() || method.flags().contains(MethodFlags::PUBLIC) || !annotations.is_empty();
        if let Some(named) = named_by(t, class, annotations).filter(|_| is_open) {
            effects.extend(named.into_iter().chain([Effect::Run(method)]));
        }
    }
    for field in class.fields() {
        effects.extend(injected(t, class, file, field));
    }
    effects
}

/// The classes that an annotated field names: its type, which may be injected, and those in its annotations.
fn injected(t: &mut Thread, class: ClassRef, file: &ClassFile, field: ijen_runtime::FieldRef) -> Vec<Effect> {
    let annotations = file.annotations(field.info()).unwrap_or_default();
    if annotations.is_empty() {
        return Vec::new();
    }
    let own_type = try_catch(t, |t| t.load_type(class, Some(field.field_type()))).ok().map(Effect::Mention);
    named_by(t, class, annotations).into_iter().flatten().chain(own_type).collect()
}

/// The classes that are the values of some annotations of `class`; `None` if one of them does not load.
fn named_by(t: &mut Thread, class: ClassRef, annotations: Vec<Annotation<'_>>) -> Option<Vec<Effect>> {
    let mut pending: Vec<_> = annotations.into_iter().map(ElementValue::Annotation).collect();
    let mut effects = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            ElementValue::Annotation(annotation) => pending.extend(annotation.elements.into_iter().map(|(_, it)| it)),
            ElementValue::Array(values) => pending.extend(values),
            ElementValue::Class(descriptor) => {
                let named = try_catch(t, |t| t.load_type(class, FieldType::parse(descriptor))).ok()?;
                effects.push(Effect::Mention(named));
            }
            _ => {}
        }
    }
    Some(effects)
}
