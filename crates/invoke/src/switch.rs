//! What `SwitchBootstraps` does, for a `switch` with patterns whose labels are classes, strings or an enum's constants.

use std::collections::BTreeMap;

use ijen_binding::jdk;
use ijen_classfile::{ClassBuilder, ClassFlags, CodeBuilder, Constant, JavaStr, Kind, MethodFlags, Opcode};
use ijen_runtime::{ClassRef, LinkedCall, Thread, Thrown};

use super::fast_link::{self, Site};
use super::types::MethodClasses;

enum Label<'a> {
    Class(JavaStr<'a>),
    /// Matches a string selector with this text, or an enum constant with this name.
    Text(JavaStr<'a>),
}

/// The type of what the switch selects on, if that is a class.
fn selector(t: &mut Thread, site: &Site<'_>) -> Result<Option<ClassRef>, Thrown> {
    let MethodClasses { parameters, descriptor, .. } = MethodClasses::resolve(t, site.caller, site.call.descriptor)?;
    let is_plain = parameters.len() == 2 && descriptor.ends_with(b";I)I") && !site.caller.is_hidden();
    Ok(is_plain.then(|| parameters[0]))
}

pub(crate) fn link_on_type(t: &mut Thread, site: &Site<'_>) -> Result<Option<LinkedCall>, Thrown> {
    // Earlier libraries take no other type.
    let object = t.core().object;
    let is_allowed = selector(t, site)?.is_some_and(|class| class == object || jdk().release >= 25);
    if is_allowed { link(t, site, None) } else { Ok(None) }
}

pub(crate) fn link_on_enum(t: &mut Thread, site: &Site<'_>) -> Result<Option<LinkedCall>, Thrown> {
    let is_enum = |class: &ClassRef| {
        let extends_enum = class.superclass().is_some_and(|it| it.name() == "java/lang/Enum" && it.loader().is_boot());
        extends_enum && class.flags().contains(ClassFlags::ENUM)
    };
    selector(t, site)?.filter(is_enum).map_or(Ok(None), |class| link(t, site, Some(class)))
}

fn link(t: &mut Thread, site: &Site<'_>, enumeration: Option<ClassRef>) -> Result<Option<LinkedCall>, Thrown> {
    let mut labels = Vec::new();
    for &(index, constant) in &site.arguments {
        labels.push(match constant {
            Constant::Class(name) => {
                let class = t.resolve_class(site.caller, index)?;
                if enumeration.is_some_and(|own| own != class) {
                    return Ok(None);
                }
                Label::Class(name)
            }
            // The library refuses what cannot be a method's name (JVMS §4.2.2).
            Constant::String(name)
                if enumeration.is_some() && (name.is_empty() || name.iter().any(|it| b".;[/<>".contains(it))) =>
            {
                return Ok(None);
            }
            Constant::String(text) => Label::Text(text),
            _ => return Ok(None),
        });
    }
    let mut class = ClassBuilder::new(JavaStr(&[site.caller.name().0, b"$$TypeSwitch"].concat()));
    // Branches need no stack map in this version.
    class.version(49, 0).flags(ClassFlags::FINAL | ClassFlags::SUPER | ClassFlags::SYNTHETIC);
    class
        .method(MethodFlags::STATIC, "typeSwitch", site.call.descriptor)
        .code(|code| first_match(code, &labels, enumeration.is_some()));
    // SAFETY: the descriptor has been checked, and the code only tests its first argument.
    let method = unsafe { fast_link::define(t, site.caller, &mut class) }?.and_then(|class| class.method_at(0));
    Ok(method.map(|method| LinkedCall { method, appendix: None }))
}

/// Emits code that returns the index of the first label that matches, from the index in the second argument; -1 for
/// null.
fn first_match(code: &mut CodeBuilder<'_>, labels: &[Label<'_>], compares_names: bool) {
    let count = labels.len() as i32;
    let [is_present, search] = code.labels();
    let tests: Vec<_> = (0..=count).map(|_| code.label()).collect();
    code.load(Kind::Int, 1).branch(Opcode::Ifeq, search);
    code.load(Kind::Int, 1).int(count + 1).invoke_static("java/util/Objects", "checkIndex", "(II)I").op(Opcode::Pop);
    code.bind(search).load(Kind::Reference, 0).branch(Opcode::Ifnonnull, is_present).int(-1).op(Opcode::Ireturn);
    let by_hash = compares_names.then(|| code.label());
    code.bind(is_present).load(Kind::Int, 1).branch(Opcode::Ifeq, by_hash.unwrap_or(tests[0]));
    code.load(Kind::Int, 1).table_switch(0, &tests, tests[labels.len()]);
    if let Some(by_hash) = by_hash {
        // The search starts at the first label that may match.
        let mut cases = BTreeMap::new();
        let mut passed = 0;
        while let Some(Label::Text(name)) = labels.get(passed) {
            let hash = name.utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
            cases.entry(hash).or_insert(tests[passed]);
            passed += 1;
        }
        code.bind(by_hash).load(Kind::Reference, 0).invoke_virtual("java/lang/Enum", "name", "()Ljava/lang/String;");
        code.invoke_virtual("java/lang/String", "hashCode", "()I").lookup_switch(&Vec::from_iter(cases), tests[passed]);
    }
    for (position, label) in labels.iter().enumerate() {
        code.bind(tests[position]);
        match *label {
            Label::Class(name) => _ = code.load(Kind::Reference, 0).instance_of(name),
            Label::Text(text) => {
                code.string(text).load(Kind::Reference, 0);
                if compares_names {
                    code.invoke_virtual("java/lang/Enum", "name", "()Ljava/lang/String;");
                }
                code.invoke_virtual("java/lang/String", "equals", "(Ljava/lang/Object;)Z");
            }
        }
        code.branch(Opcode::Ifeq, tests[position + 1]).int(position as i32).op(Opcode::Ireturn);
    }
    code.bind(tests[labels.len()]).int(count).op(Opcode::Ireturn);
}
