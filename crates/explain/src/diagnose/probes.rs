//! Telling a probe, by which code finds out whether something optional is there, from a failure that it reports.

use ijen_classfile::Instruction;
use ijen_jdk::evidence;
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, MethodRef, Obj};
use ijen_tools::flow::DecodedMethod;

use super::descriptions::{is_jdk, is_user_code};
use super::failure::{ExceptionKind, FailureRecord};
use super::objects::ancestry;

/// How many calls of the program's own may lie between a probe and its handler.
const MAX_DEPTH: usize = 4;

/// Whether `throwable`, whose record is `failure`, was expected by the code that caught it. `asked` is the loader that
/// lacked a class.
///
/// A probe's handler is close to it. It either names the very exception, or belongs to the code that probes. A test
/// runner, a server or a plugin host instead catches everything, in code that it has called from afar.
pub fn is_probe(context: &Context, throwable: Obj<'_>, failure: &FailureRecord, asked: Option<LoaderId>) -> bool {
    use ExceptionKind::{ClassNotFound, IllegalAccess, NoClassDefFound, UnsatisfiedLink, UnsupportedVersion};
    let thrown = context.class_of(throwable);
    let frames = evidence::frames(context, throwable);
    let mut own = frames.iter().enumerate().filter(|(_, (method, _))| is_user_code(*method)).take(MAX_DEPTH + 1);
    let Some((first, &(prober, _))) = own.clone().next() else {
        return !failure.at_launch && is_caught(&frames, thrown);
    };
    let Some((last, catcher, is_exact)) =
        own.find_map(|(at, &(method, bci))| Some((at, method.class(), handler(method, bci, thrown)?)))
    else {
        return false;
    };
    let is_reflective = |(method, _): &(MethodRef, u16)| method.class().name() == "java/lang/reflect/Method";
    if frames[first..last].iter().any(is_reflective) || asked.is_some_and(|asked| !sees(context, catcher, asked)) {
        return false;
    }
    let outermost_name = |class: ClassRef| class.name().split(|&byte| byte == b'$').next().map(<[u8]>::to_vec);
    is_exact
        || match failure.kind {
            ClassNotFound | UnsatisfiedLink => catcher.source() == prober.class().source(),
            NoClassDefFound | UnsupportedVersion => {
                first == last || catcher == prober.class() && only_probes(&frames[last])
            }
            IllegalAccess => {
                !thrown.extends_boot_class("java/lang/Error")
                    && outermost_name(catcher) == outermost_name(prober.class())
            }
            _ => false,
        }
}

/// Whether a method does little but probe. One with a loop serves requests or runs tests.
fn only_probes((method, _): &(MethodRef, u16)) -> bool {
    let mut has_loop = false;
    for (bci, instruction) in &DecodedMethod::of(method).instructions {
        instruction.for_each_target(|target| has_loop |= target.0 <= bci.0);
    }
    !has_loop && method.name() != "main"
}

fn is_caught(frames: &[(MethodRef, u16)], thrown: ClassRef) -> bool {
    frames
        .iter()
        .take(2 * MAX_DEPTH)
        .any(|&(method, bci)| is_jdk(method.class()) && handler(method, bci, thrown) == Some(true))
}

/// Whether a handler deals with `thrown` at this instruction, and if so whether it names its very class.
fn handler(method: MethodRef, bci: u16, thrown: ClassRef) -> Option<bool> {
    let pool = &method.class_file().pool;
    let covering = method.bytecode()?.handlers().filter(|it| (it.start.0..it.end.0).contains(&bci));
    covering.into_iter().find_map(|handler| {
        let caught = pool.class_name(handler.catch_type?);
        let goes_on = || {
            DecodedMethod::of(&method)
                .reaches(&handler, |it| matches!(it, Instruction::Return(_) | Instruction::Goto(_)))
        };
        (thrown.superclasses().any(|class| class.name() == caught) && goes_on()).then(|| caught == thrown.name())
    })
}

/// Whether `loader` is that of `class`, or an ancestor of it. What another loader lacks is none of its own business.
fn sees(context: &Context, class: ClassRef, loader: LoaderId) -> bool {
    let object = context.loader(loader).and_then(|loader| loader.object(context));
    object.is_none_or(|object| ancestry(context, class.loader()).contains(&object))
}
