//! Native methods that agents have renamed with a prefix, in order to wrap them in methods of the old name.

use ijen_binding::Unused;
use ijen_classfile::JavaStr;
use ijen_runtime::{ClassRef, Handle, MethodRef, Thread, Thrown};

use super::instrumentation::agent;
use super::{AGENTS, NATIVE_AGENTS};

/// Replaces the prefixes of one kind of an agent's transformers.
pub(super) fn set(t: &mut Thread, _: Unused, index: i64, prefixes: Handle, retransformers: bool) -> Result<(), Thrown> {
    let agent = agent(t, index)?;
    let array = t.obj(prefixes);
    let given = (0..array.len()).filter_map(|index| array.ref_element(index)).map(|it| t.text(it).to_mutf8());
    agent.native_prefixes.lock()[usize::from(retransformers)] = given.filter(|prefix| !prefix.is_empty()).collect();
    Ok(())
}

/// All prefixes, in the order in which their transformers run.
fn prefixes() -> Vec<Vec<u8>> {
    let agents = AGENTS.read();
    let of_kind = |retransformers: bool| {
        let of_java = agents.iter().flat_map(move |it| it.native_prefixes.lock()[usize::from(retransformers)].clone());
        NATIVE_AGENTS.get().into_iter().flat_map(move |native| (native.prefixes)(retransformers)).chain(of_java)
    };
    of_kind(false).chain(of_kind(true)).collect()
}

/// The wrapper that has taken a renamed native method's old name, under which the native's body is found.
pub fn wrapper_of(native: MethodRef) -> Option<MethodRef> {
    let mut name = native.name().0;
    for prefix in prefixes().iter().rev() {
        name = name.strip_prefix(&prefix[..]).unwrap_or(name);
    }
    if name.len() == native.name().len() {
        return None;
    }
    native.class().find_method(name, native.descriptor()).filter(|wrapper| !wrapper.is_native())
}

/// The native method that the method `name` wraps, perhaps through further wrappers.
pub fn wrapped_native(class: ClassRef, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> Option<MethodRef> {
    let mut names = vec![name.to_vec()];
    for prefix in prefixes() {
        // Any transformer may have left the method alone.
        for index in 0..names.len() {
            let longer = [&prefix[..], &names[index]].concat();
            match class.find_method(&longer[..], descriptor) {
                Some(method) if method.is_native() => return Some(method),
                Some(_) if !names.contains(&longer) => names.push(longer),
                _ => {}
            }
        }
    }
    None
}
