//! Following reflective calls whose target is a constant.

use ijen_classfile::{Constant, Instruction, JavaStr};
use ijen_runtime::{ClassRef, MethodRef, Thread};

use super::probes::callee;
use super::program::Program;
use super::scan::{BrokenRef, Effect, Referrer, Use, resolve_types};
use crate::flow::DecodedMethod;
use crate::offline::try_catch;

/// How many instructions before a call are searched for its constant argument.
const ARGUMENT_DISTANCE: usize = 5;

/// The internal name of the class that a string could name.
pub fn class_named(text: JavaStr<'_>) -> Option<Vec<u8>> {
    let is_word = |word: &[u8]| {
        word.first().is_some_and(|first| !first.is_ascii_digit())
            && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'))
    };
    let words: Vec<_> = text.split(|&byte| byte == b'.').collect();
    (words.iter().all(|word| is_word(word)) && words.last()?[0].is_ascii_uppercase()).then(|| words.join(&b'/'))
}

/// Whether `method` is `Class.forName` or a loader's `loadClass`.
pub fn is_class_lookup(method: MethodRef) -> bool {
    method.name() == "forName" && method.class().name() == "java/lang/Class"
        || method.name() == "loadClass" && method.class().extends_boot_class("java/lang/ClassLoader")
}

/// Adds the uses that the reflective calls of a method stand for, and gives the offsets of those that it cannot follow.
pub fn follow(
    t: &mut Thread,
    program: &Program,
    method: MethodRef,
    decoded: &DecodedMethod<'_>,
    uses: &mut Vec<Use>,
) -> Vec<u16> {
    let class = method.class();
    let Some(file) = class.file() else { return Vec::new() };
    let mut unknown_targets = Vec::new();
    for (at, (bci, instruction)) in decoded.instructions.iter().enumerate() {
        let Some(target) = callee(t, class, instruction).filter(|it| it.class().is_trusted()) else { continue };
        let mut constants =
            decoded.instructions[..at].iter().rev().take(ARGUMENT_DISTANCE).filter_map(|(_, it)| match *it {
                Instruction::Ldc(index) => file.pool.constant(index),
                _ => None,
            });
        let referrer = Referrer::Instruction(method, bci.0);
        let mut add = |is_deferred, outcome: Result<_, BrokenRef>| {
            uses.push(Use { bci: bci.0, is_deferred, outcome: outcome.map_err(Box::new) })
        };
        let load = |t: &mut Thread, loader, name: JavaStr<'_>| try_catch(t, |t| t.load_class(loader, name));
        match (target.class().name().as_bytes(), target.name().as_bytes()) {
            _ if is_class_lookup(target) => {
                match constants.find_map(|it| if let Constant::String(text) = it { class_named(text) } else { None }) {
                    // Code that looks a class up by name expects that it may be absent.
                    Some(name) => {
                        if let Ok(found) = load(t, class.loader(), JavaStr(&name)) {
                            for effect in creation(found) {
                                add(true, Ok(effect));
                            }
                        }
                    }
                    None => unknown_targets.push(bci.0),
                }
            }
            (b"java/util/ServiceLoader", b"load") => {
                let named: Vec<_> =
                    constants.filter_map(|it| if let Constant::Class(name) = it { Some(name) } else { None }).collect();
                if named.is_empty() {
                    unknown_targets.push(bci.0);
                }
                for provider in named.iter().flat_map(|service| providers(program, service)) {
                    match load(t, program.loader, JavaStr(&provider)) {
                        Ok(provider) => {
                            for effect in creation(provider) {
                                add(false, Ok(effect));
                            }
                        }
                        Err(error) => add(false, Err(BrokenRef::of_class(error, referrer, JavaStr(&provider)))),
                    }
                }
            }
            (
                b"java/lang/Class",
                getter @ (b"getDeclaredMethods" | b"getDeclaredFields" | b"getDeclaredConstructors"),
            ) => {
                let Some((_, Instruction::Ldc(index))) = decoded.instructions[..at].last() else { continue };
                let Ok(listed) = try_catch(t, |t| t.resolve_class(class, *index)) else { continue };
                for descriptor in member_descriptors(listed, getter) {
                    if let Err(error) = try_catch(t, |t| resolve_types(t, listed, JavaStr(&descriptor))) {
                        let missing =
                            crate::offline::missing_class(&error).map(|name| name.to_vec()).unwrap_or_default();
                        add(false, Err(BrokenRef::of_class(error, referrer, JavaStr(&missing))));
                    }
                }
            }
            (b"java/lang/reflect/Method", b"invoke") | (b"java/lang/reflect/Constructor", b"newInstance") => {
                unknown_targets.push(bci.0)
            }
            _ => {}
        }
    }
    unknown_targets
}

/// The effects of instantiating `class` by reflection.
pub fn creation(class: ClassRef) -> impl Iterator<Item = Effect> {
    let constructor = class.declared_method("<init>", "()V").filter(|_| class.is_concrete());
    let factory =
        class.methods().find(|it| it.is_static() && it.name() == "provider" && it.descriptor().starts_with(b"()"));
    let instance = constructor.into_iter().flat_map(move |it| [Effect::Instance(class), Effect::Run(it)]);
    [Effect::Initialize(class)].into_iter().chain(instance).chain(factory.map(Effect::Run))
}

/// The internal names of the providers of `service` outside the JDK.
fn providers(program: &Program, service: &[u8]) -> Vec<Vec<u8>> {
    let builtin = program.vm.builtin();
    let declared = builtin.modules().filter(|module| !module.is_system()).flat_map(|module| &module.providers);
    let declared = declared.filter(|(provided, _)| provided == service).map(|(_, provider)| provider.clone());
    let sources = builtin.class_path().sources().chain(program.nested.iter().flat_map(|path| path.sources()));
    declared.chain(sources.flat_map(|source| source.providers(service).unwrap_or_default())).collect()
}

/// The descriptors of the members that `lister`, one of the `Class.getDeclared` methods, returns.
fn member_descriptors(class: ClassRef, getter: &[u8]) -> Vec<Vec<u8>> {
    if getter.ends_with(b"Fields") {
        return class.fields().map(|field| field.descriptor().to_vec()).collect();
    }
    let listed = class.methods().filter(|method| method.is_constructor() == getter.ends_with(b"Constructors"));
    listed.map(|method| method.descriptor().to_vec()).collect()
}
