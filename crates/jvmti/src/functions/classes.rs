//! What there is to know of a class.

use ijen_classfile::{ClassFile, ClassFlags, Tag};
use ijen_jni::tools::Ref;
use ijen_natives::{loaders, reflection};
use ijen_runtime::{ClassRef, ClassState, Context, Handle};

use crate::environment::{Can, Env, LIVE, Needs, STARTED};
use crate::error::{Error, Result, require};
use crate::ids::{FieldId, MethodId, class_of, mirror};
use crate::pointers::{self, Out, hold};

/// Answers a question about a class.
fn answer<T>(env: Env, class: Ref, result: Out<T>, work: impl FnOnce(ClassRef) -> T) -> Error {
    env.run(STARTED, |t| result.set(work(class_of(t, class)?)))
}

/// Answers a question about the newest class file of a class.
fn read_file(env: Env, needs: Needs, class: Ref, work: impl FnOnce(&ClassFile) -> Result) -> Error {
    env.run(needs, |t| work(class_of(t, class)?.newest_version().file().ok_or(Error::ABSENT_INFORMATION)?))
}

fn prepared(context: &Context, class: Ref) -> Result<ClassRef> {
    let class = class_of(context, class)?;
    require(class.file().is_none() || class.state() != ClassState::Loaded, Error::CLASS_NOT_PREPARED).map(|()| class)
}

fn mirrors(context: &Context, classes: impl IntoIterator<Item = ClassRef>) -> Vec<Handle> {
    classes.into_iter().filter(|class| !class.is_primitive()).map(|class| mirror(context, class)).collect()
}

pub extern "C" fn loaded(env: Env, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    env.run_with(LIVE, |t, locals| locals.set_all(result, count, mirrors(t, t.loaded_classes())))
}

/// The classes that a loader has defined or initiated, with their array classes.
pub extern "C" fn initiated(env: Env, loader: Ref, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    env.run_with(LIVE, |t, locals| {
        let mut elements = Vec::from_iter(t.loaded_classes().into_iter().filter(|class| class.is_primitive()));
        loaders::loader_of(t, loader.get(t))
            .for_each_class(|class| elements.extend((!class.is_array()).then_some(class)));
        let with_arrays = |class| std::iter::successors(Some(class), |it: &ClassRef| it.existing_array_class());
        locals.set_all(result, count, mirrors(t, elements.into_iter().flat_map(with_arrays)))
    })
}

pub extern "C" fn signature(env: Env, class: Ref, descriptor: Out<*mut u8>, generic: Out<*mut u8>) -> Error {
    env.run(STARTED, |t| {
        let class = class_of(t, class)?;
        descriptor.set_optional_text(Some(&class.descriptor()))?;
        generic.set_optional_text(class.newest_version().file().and_then(|file| file.signature(file)).map(|it| it.0))
    })
}

pub extern "C" fn status(env: Env, class: Ref, result: Out<i32>) -> Error {
    const PREPARED: i32 = 3;
    const INITIALIZED: i32 = 4;
    const FAILED: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    answer(env, class, result, |class| match class.state() {
        _ if class.is_array() => ARRAY,
        _ if class.is_primitive() => PRIMITIVE,
        ClassState::Loaded => 0,
        ClassState::Linked | ClassState::Initializing => PREPARED,
        ClassState::Initialized => PREPARED | INITIALIZED,
        ClassState::Failed => PREPARED | FAILED,
    })
}

pub extern "C" fn modifiers(env: Env, class: Ref, result: Out<i32>) -> Error {
    answer(env, class, result, |class| {
        (reflection::source_modifiers(class) | class.flags() & ClassFlags::SUPER).bits().into()
    })
}

pub extern "C" fn is_interface(env: Env, class: Ref, result: Out<bool>) -> Error {
    answer(env, class, result, |class| class.is_interface())
}

pub extern "C" fn is_array(env: Env, class: Ref, result: Out<bool>) -> Error {
    answer(env, class, result, |class| class.is_array())
}

pub extern "C" fn is_modifiable(env: Env, class: Ref, result: Out<bool>) -> Error {
    answer(env, class, result, |class| class.is_redefinable())
}

pub extern "C" fn loader(env: Env, class: Ref, result: Out<Ref>) -> Error {
    env.run_with(STARTED, |t, locals| locals.set(result, hold(t, class_of(t, class)?.loader().object(t))))
}

pub extern "C" fn methods(env: Env, class: Ref, count: Out<i32>, result: Out<*mut MethodId>) -> Error {
    env.run(STARTED, |t| result.set_all(count, prepared(t, class)?.methods().map(MethodId::of)).map(drop))
}

pub extern "C" fn fields(env: Env, class: Ref, count: Out<i32>, result: Out<*mut FieldId>) -> Error {
    env.run(STARTED, |t| result.set_all(count, prepared(t, class)?.fields().map(FieldId::of)).map(drop))
}

pub extern "C" fn interfaces(env: Env, class: Ref, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    env.run_with(STARTED, |t, locals| {
        let class = prepared(t, class)?;
        locals.set_all(result, count, mirrors(t, class.interfaces().iter().copied().filter(|_| !class.is_array())))
    })
}

pub extern "C" fn source_file(env: Env, class: Ref, result: Out<*mut u8>) -> Error {
    read_file(env, STARTED.and(Can::GET_SOURCE_FILE), class, |file| {
        result.check()?;
        result.set(pointers::text(&file.source_file().ok_or(Error::ABSENT_INFORMATION)?)?)
    })
}

pub extern "C" fn debug_extension(env: Env, class: Ref, result: Out<*mut u8>) -> Error {
    read_file(env, STARTED.and(Can::GET_DEBUG_EXTENSION), class, |file| {
        result.check()?;
        result.set(pointers::text(&file.source_debug_extension().ok_or(Error::ABSENT_INFORMATION)?)?)
    })
}

pub extern "C" fn version(env: Env, class: Ref, minor: Out<i32>, major: Out<i32>) -> Error {
    read_file(env, STARTED, class, |file| {
        minor.set(file.version.minor.into()).and(major.set(file.version.major.into()))
    })
}

pub extern "C" fn constant_pool(env: Env, class: Ref, count: Out<i32>, size: Out<i32>, result: Out<*mut u8>) -> Error {
    // After the magic number, the version and the count (JVMS §4.1).
    const START: usize = 10;
    read_file(env, STARTED.and(Can::GET_CONSTANT_POOL), class, |file| {
        let bytes = file.bytes();
        let number = |at: usize| u16::from_be_bytes([bytes[at], bytes[at + 1]]);
        let entries = number(START - 2);
        let end = (1..entries).filter_map(|index| file.pool.tag(index)).fold(START, |at, tag| {
            at + match tag {
                Tag::Utf8 => 3 + usize::from(number(at + 1)),
                Tag::Long | Tag::Double => 9,
                Tag::MethodHandle => 4,
                Tag::Class | Tag::String | Tag::MethodType | Tag::Module | Tag::Package => 3,
                _ => 5,
            }
        });
        count.set(entries.into())?;
        result.set_all(size, bytes[START..end].iter().copied()).map(drop)
    })
}
