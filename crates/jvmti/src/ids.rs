//! How agents name classes, fields, methods and objects.

use std::ptr;

use ijen_classfile::{Constant, ConstantPool, FieldType, Instruction, JavaStr};
use ijen_jni::tools::{Argument, Ref};
use ijen_runtime::{ClassRef, Context, FieldRef, Global, Handle, Meta, MethodRef};

use crate::error::{Error, Result, require};
use crate::state::state;

pub(crate) fn object_of(context: &Context, object: Ref) -> Result<Handle> {
    object.handle(context).ok_or(Error::INVALID_OBJECT)
}

/// The class of a `jclass`, which stays loaded to the end of the scope.
pub(crate) fn class_of(context: &Context, class: Ref) -> Result<ClassRef> {
    class.handle(context).and_then(|mirror| context.mirrored(context.obj(mirror))).ok_or(Error::INVALID_CLASS)
}

pub(crate) fn mirror(context: &Context, class: ClassRef) -> Handle {
    context.root(context.mirror(class))
}

/// Whether an instance of `class` has a type, judging by names alone so that nothing is loaded.
pub(crate) fn has_type(class: ClassRef, wanted: FieldType<'_>) -> bool {
    match (class.component(), wanted.component()) {
        (Some(component), Some(wanted)) => has_type(component, wanted),
        (None, Some(_)) => false,
        _ if class.is_primitive() => class.basic_type() == wanted.basic_type(),
        _ => {
            let mut supertypes = class.superclasses().chain(class.all_interfaces().iter().copied());
            supertypes.any(|supertype| Some(supertype.name()) == wanted.class_name())
        }
    }
}

/// A `jfieldID`, which is JNI's.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct FieldId(usize);

impl FieldId {
    pub fn of(field: FieldRef) -> Self {
        Self(field.as_ptr().expose_provenance())
    }

    pub fn argument(self) -> Argument {
        Argument::Bits(self.0 as u64)
    }

    /// The field, which the class must declare or inherit.
    pub fn get(self, context: &Context, class: Ref) -> Result<FieldRef> {
        let class = class_of(context, class)?;
        let mut holders = class.superclasses().chain(class.all_interfaces().iter().copied());
        holders.find_map(|holder| holder.fields().find(|it| it.as_ptr().addr() == self.0)).ok_or(Error::INVALID_FIELDID)
    }
}

/// A `jmethodID`: JNI's, which stands for a method's newest body, or the marked address of a body that has been replaced.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(crate) struct MethodId(usize);

const OBSOLETE: usize = 1;

impl MethodId {
    /// The id that stands for a method in all versions of its class.
    pub fn of(method: MethodRef) -> Self {
        Self(method.original().as_ptr().expose_provenance())
    }

    /// The id for a frame that runs this body.
    pub fn of_body(context: &Context, method: MethodRef) -> Self {
        if is_current(method) {
            return Self::of(method);
        }
        let version = method.version();
        state().obsolete.entry(version).or_insert_with(|| Global::strong(context, context.mirror(version)));
        Self(method.as_ptr().expose_provenance() | OBSOLETE)
    }

    pub fn argument(self) -> Argument {
        Argument::Bits(self.0 as u64)
    }

    pub fn is_obsolete(self) -> bool {
        self.0 & OBSOLETE != 0
    }

    /// The body that it stands for, which stays loaded to the end of the scope.
    pub fn get(self, context: &Context) -> Result<MethodRef> {
        require(self.is_obsolete() || !state().is_unloaded(self.0), Error::INVALID_METHODID)?;
        // SAFETY: the agent has got the id from the VM, and its class has not been unloaded.
        let method: MethodRef = unsafe { Meta::from_ptr(ptr::with_exposed_provenance(self.0 & !OBSOLETE)) }
            .ok_or(Error::INVALID_METHODID)?;
        let body = if self.is_obsolete() { method } else { method.newest_version() };
        mirror(context, body.version());
        Ok(body)
    }
}

/// Whether a body is its method's newest, or differs from that only in the numbering of its constants.
pub(crate) fn is_current(method: MethodRef) -> bool {
    let newest = method.newest_version();
    if newest == method {
        return true;
    }
    let Some((old, new)) = method.bytecode().zip(newest.bytecode()) else { return true };
    let pools = [&method.class_file().pool, &newest.class_file().pool];
    let mut pairs = old.instructions().flatten().zip(new.instructions().flatten());
    old.bytecode.len() == new.bytecode.len()
        && pairs.all(|((at, first), (other_at, second))| {
            at == other_at
                && old.bytecode[at.index()] == new.bytecode[at.index()]
                && match (pool_index(&first), pool_index(&second)) {
                    (Some(first), Some(second)) => meaning(pools[0], first) == meaning(pools[1], second),
                    _ => first == second,
                }
        })
}

fn pool_index(instruction: &Instruction<'_>) -> Option<u16> {
    use Instruction as I;
    match *instruction {
        I::Ldc(index) | I::Ldc2(index) | I::New(index) | I::NewRefArray(index) | I::NewMultiArray(index, _) => {
            Some(index)
        }
        I::GetField(index) | I::PutField(index) | I::GetStatic(index) | I::PutStatic(index) => Some(index),
        I::InvokeVirtual(index) | I::InvokeSpecial(index) | I::InvokeStatic(index) => Some(index),
        I::InvokeInterface(index, _) | I::InvokeDynamic(index) | I::CheckCast(index) | I::InstanceOf(index) => {
            Some(index)
        }
        _ => None,
    }
}

/// A constant without the indexes in it.
fn meaning(pool: &ConstantPool, index: u16) -> (Option<[JavaStr<'_>; 3]>, Option<Constant<'_>>) {
    match pool.member(index) {
        Some(member) => (Some([member.class_name, member.name, member.descriptor]), None),
        None => (None, pool.constant(index)),
    }
}
