//! Redefining and retransforming classes, by the machinery of `java.lang.instrument`.

use bytes::Bytes;
use ijen_binding::{KnownField, Reference};
use ijen_jni::tools::Ref;
use ijen_runtime::{ClassRef, Context, Exception, Thread};
use ijen_service::agents::change_classes;

use crate::environment::{Can, Env, LIVE};
use crate::error::{Error, Result, require};
use crate::ids::class_of;
use crate::pointers::In;

/// A `jvmtiClassDefinition`.
#[repr(C)]
pub struct Definition {
    class: Ref,
    length: i32,
    bytes: In<u8>,
}

const BY_EXCEPTION: [(Exception, Error); 5] = [
    (Exception::UnsupportedClassVersionError, Error::UNSUPPORTED_VERSION),
    (Exception::ClassFormatError, Error::INVALID_CLASS_FORMAT),
    (Exception::ClassCircularityError, Error::CIRCULAR_CLASS_DEFINITION),
    (Exception::OutOfMemoryError, Error::OUT_OF_MEMORY),
    (Exception::LinkageError, Error::FAILS_VERIFICATION),
];

const BY_MESSAGE: [(&str, Error); 8] = [
    ("wrong name", Error::NAMES_DONT_MATCH),
    ("add a method", Error::UNSUPPORTED_REDEFINITION_METHOD_ADDED),
    ("delete a method", Error::UNSUPPORTED_REDEFINITION_METHOD_DELETED),
    ("change the schema", Error::UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED),
    ("change superclass", Error::UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED),
    ("change the class modifiers", Error::UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED),
    ("change method modifiers", Error::UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED),
    ("change the class NestHost", Error::UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED),
];

/// The code for the pending exception of a redefinition.
fn refusal(context: &Context) -> Error {
    static MESSAGE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "detailMessage");
    let message = context.pending_exception().and_then(|exception| MESSAGE.get(context, exception));
    let message = message.map(|message| context.text(message).to_string()).unwrap_or_default();
    let by_message = BY_MESSAGE.into_iter().find_map(|(words, error)| message.contains(words).then_some(error));
    let by_exception = BY_EXCEPTION.into_iter().find_map(|(kind, error)| context.pending_is(kind).then_some(error));
    by_message.or(by_exception).unwrap_or(Error::INTERNAL)
}

fn change(t: &mut Thread, requests: Vec<(ClassRef, Option<Bytes>)>) -> Result {
    require(requests.iter().all(|(class, _)| class.is_redefinable()), Error::UNMODIFIABLE_CLASS)?;
    change_classes(t, requests).map_err(|_| refusal(t))
}

pub extern "C" fn redefine(env: Env, count: i32, definitions: In<Definition>) -> Error {
    env.run(LIVE.and(Can::REDEFINE), |t| {
        let read = |it: &Definition| {
            // SAFETY: the agent has passed the length of the class file.
            Ok((class_of(t, it.class)?, Some(Bytes::copy_from_slice(unsafe { it.bytes.read(it.length) }?))))
        };
        // SAFETY: the agent has passed the length of the array.
        let requests = unsafe { definitions.read(count) }?.iter().map(read).collect::<Result<_>>()?;
        change(t, requests)
    })
}

pub extern "C" fn retransform(env: Env, count: i32, classes: In<Ref>) -> Error {
    env.run(LIVE.and(Can::RETRANSFORM), |t| {
        // SAFETY: the agent has passed the length of the array.
        let requests =
            unsafe { classes.read(count) }?.iter().map(|&it| Ok((class_of(t, it)?, None))).collect::<Result<_>>()?;
        change(t, requests)
    })
}
