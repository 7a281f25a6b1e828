//! Telling a probe, by which code finds out whether something optional is there, from a failure that it reports.

use ijen_classfile::{Handler, Instruction};
use ijen_jdk::evidence;
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, MethodRef, Obj};
use ijen_tools::flow::DecodedMethod;

use super::descriptions::{is_jdk, is_user_code};
use super::failure::{ExceptionKind, FailureRecord};
use super::objects::is_or_descends_from;

/// How many calls of the program's own may lie between a probe and its handler.
const MAX_DEPTH: usize = 4;

/// What becomes of an error, as far as the handlers on its stack show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handling {
    /// It looks like a probe's.
    Expected,
    /// A handler that knows nothing of its origin goes on with the work.
    Caught,
    /// It unwinds most of the stack, so the thread gives up its work.
    Abandoned,
}

/// Classifies the error `throwable`, whose record is `failure`. It is `None` if that is only the answer to a lookup of
/// a method handle.
pub fn handling(context: &Context, throwable: Obj<'_>, failure: &FailureRecord) -> Option<Handling> {
    let thrown = context.class_of(throwable);
    let frames = evidence::frames(context, throwable);
    if frames.first().is_some_and(|(it, _)| it.class().name() == "java/lang/invoke/MethodHandleNatives") {
        return None;
    }
    if is_probe(context, throwable, failure, None) {
        return Some(Handling::Expected);
    }
    // What becomes of an exception that wraps the error cannot be seen.
    let stops = |&(method, bci): &(MethodRef, u16)| {
        let wraps = |it: Handler| DecodedMethod::of(&method).reaches(&it, |it| matches!(it, Instruction::New(_)));
        method.class().name().starts_with(b"java/lang/reflect/")
            || handler(method, bci, thrown).is_some()
            || catching(&method, bci, thrown).any(wraps)
    };
    match frames.iter().position(stops) {
        Some(unwound) if 2 * unwound < frames.len() => Some(Handling::Caught),
        _ => Some(Handling::Abandoned),
    }
}

/// Whether `throwable`, whose record is `failure`, was expected by the code that caught it. `asked` is the loader that
/// lacked a class.
///
/// A probe's handler is close to it. It either names the very exception, or belongs to the code that probes. A test
/// runner, a server or a plugin host instead catches everything, in code that it has called from afar.
pub fn is_probe(context: &Context, throwable: Obj<'_>, failure: &FailureRecord, asked: Option<LoaderId>) -> bool {
    use ExceptionKind::{
        ClassNotFound, IllegalAccess, NoClassDefFound, NoSuchMember, UnsatisfiedLink, UnsupportedVersion,
    };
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
    let is_invoked = |(method, _): &(MethodRef, u16)| method.class().name() == "java/lang/reflect/Method";
    if frames[first..last].iter().any(is_invoked) || asked.is_some_and(|asked| !sees(context, catcher, asked)) {
        return false;
    }
    let outermost_name = |class: ClassRef| class.name().split(|&byte| byte == b'$').next().map(<[u8]>::to_vec);
    is_exact
        || match failure.kind {
            ClassNotFound | UnsatisfiedLink => catcher.source() == prober.class().source(),
            NoClassDefFound | UnsupportedVersion => {
                first == last || catcher == prober.class() && only_probes(&frames[last])
            }
            NoSuchMember => first == last,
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

/// The handlers at this instruction that name a class of `thrown`.
fn catching(method: &MethodRef, bci: u16, thrown: ClassRef) -> impl Iterator<Item = Handler> {
    let handlers = method.bytecode().into_iter().flat_map(|code| code.handlers());
    handlers.filter(move |it| (it.start.0..it.end.0).contains(&bci)).filter(move |it| {
        let caught = it.catch_type.map(|index| method.class_file().pool.class_name(index));
        thrown.superclasses().any(|class| Some(class.name()) == caught)
    })
}

/// Whether a handler deals with `thrown` at this instruction, and if so whether it names its very class.
fn handler(method: MethodRef, bci: u16, thrown: ClassRef) -> Option<bool> {
    let file = method.class_file();
    let handler = catching(&method, bci, thrown).find(|handler| {
        let code = DecodedMethod::of(&method);
        !code.exits(file, handler)
            && code.reaches(handler, |it| matches!(it, Instruction::Return(_) | Instruction::Goto(_)))
    })?;
    Some(file.pool.class_name(handler.catch_type?) == thrown.name())
}

/// Whether `loader` is that of `class`, or an ancestor of it. What another loader lacks is none of its own business.
fn sees(context: &Context, class: ClassRef, loader: LoaderId) -> bool {
    context.loader(loader).is_none_or(|loader| is_or_descends_from(context, class.loader(), loader))
}
