//! How agents name classes, fields, methods and objects.

use std::ptr;
use std::sync::LazyLock;

use hashbrown::{HashMap, HashSet};
use ijen_classfile::{ClassFile, Constant, FieldType, Instruction};
use ijen_jni::tools::{Argument, OBSOLETE, Ref};
use ijen_runtime::{ClassRef, Context, FieldRef, Global, Handle, Meta, MethodRef};
use parking_lot::RwLock;

use crate::error::{Error, Result, require};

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

/// The ids that have been given out or used. An id is an address, so that of an unloaded method must not be followed.
#[derive(Default)]
struct Issued {
    current: HashSet<usize>,
    /// Each with a weak reference to the mirror of its version, of whose unloading nobody is told.
    obsolete: HashMap<usize, Global>,
    /// Those that have been searched for in vain since a class was last loaded.
    unknown: HashSet<usize>,
}

static ISSUED: LazyLock<RwLock<Issued>> = LazyLock::new(RwLock::default);

/// A new class may have methods where unloaded ones were.
pub(crate) fn forget_unknown() {
    ISSUED.write().unknown.clear();
}

/// Makes the ids of a class's methods invalid.
pub(crate) fn retire_methods(class: ClassRef) {
    let mut issued = ISSUED.write();
    class.all_methods().for_each(|method| _ = issued.current.remove(&method.as_ptr().addr()));
}

impl MethodId {
    /// The id that stands for a method in all versions of its class.
    pub fn of(method: MethodRef) -> Self {
        let address = method.original().as_ptr().expose_provenance();
        if !ISSUED.read().current.contains(&address) {
            ISSUED.write().current.insert(address);
        }
        Self(address)
    }

    /// The id for a frame that runs this body.
    pub fn of_body(context: &Context, method: MethodRef) -> Self {
        if is_current(method) {
            return Self::of(method);
        }
        let id = Self(method.as_ptr().expose_provenance() | OBSOLETE);
        if !id.is_valid(context) {
            let version = Global::weak(context, context.mirror(method.version()));
            if let Some(earlier) = ISSUED.write().obsolete.insert(id.0, version) {
                earlier.release(context);
            }
        }
        id
    }

    fn is_valid(self, context: &Context) -> bool {
        if self.is_obsolete() {
            return ISSUED.read().obsolete.get(&self.0).is_some_and(|version| version.get(context).is_some());
        }
        if ISSUED.read().current.contains(&self.0) {
            return true;
        }
        if ISSUED.read().unknown.contains(&self.0) {
            return false;
        }
        // It may be from JNI.
        let in_class = |class: ClassRef| class.all_methods().find(|method| method.as_ptr().addr() == self.0);
        let is_found = context.loaded_classes().into_iter().find_map(in_class).map(Self::of).is_some();
        ISSUED.write().unknown.extend((!is_found).then_some(self.0));
        is_found
    }

    pub fn argument(self) -> Argument {
        Argument::Bits(self.0 as u64)
    }

    pub fn is_obsolete(self) -> bool {
        self.0 & OBSOLETE != 0
    }

    /// The body that it stands for, which stays loaded to the end of the scope.
    pub fn get(self, context: &Context) -> Result<MethodRef> {
        require(self.is_valid(context), Error::INVALID_METHODID)?;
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
    if newest == method || method.is_removed() {
        return !method.is_removed();
    }
    let Some((old, new)) = method.bytecode().zip(newest.bytecode()) else { return true };
    let files = [method.class_file(), newest.class_file()];
    let mut pairs = old.instructions().flatten().zip(new.instructions().flatten());
    old.bytecode.len() == new.bytecode.len()
        && pairs.all(|((at, first), (other_at, second))| {
            at == other_at
                && old.bytecode[at.index()] == new.bytecode[at.index()]
                && match (pool_index(&first), pool_index(&second)) {
                    (Some(first), Some(second)) => mean_the_same(files, [first, second], 0),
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

/// Whether two constants differ only in the indexes in them. Dynamic ones that are nested deeply count as different, as
/// they may be circular.
fn mean_the_same(files: [&ClassFile; 2], indexes: [u16; 2], depth: u32) -> bool {
    const MAX_DEPTH: u32 = 2;
    let [first, second] = [0, 1].map(|side| files[side].pool.constant(indexes[side]));
    match (first, second) {
        (
            Some(Constant::MethodHandle { kind, member }),
            Some(Constant::MethodHandle { kind: its_kind, member: its }),
        ) => kind == its_kind && mean_the_same(files, [member, its], depth),
        (Some(Constant::Dynamic(first)), Some(Constant::Dynamic(second)))
        | (Some(Constant::InvokeDynamic(first)), Some(Constant::InvokeDynamic(second))) => {
            let operands = |file: &ClassFile, number| {
                let method = file.bootstrap_method(number).into_iter();
                Vec::from_iter(method.flat_map(|it| [it.handle].into_iter().chain(it.arguments)))
            };
            let operands = [operands(files[0], first.bootstrap), operands(files[1], second.bootstrap)];
            depth < MAX_DEPTH
                && (first.name, first.descriptor, operands[0].len())
                    == (second.name, second.descriptor, operands[1].len())
                && operands[0].iter().zip(&operands[1]).all(|(&a, &b)| mean_the_same(files, [a, b], depth + 1))
        }
        _ => match [0, 1].map(|side| files[side].pool.member(indexes[side])) {
            [Some(a), Some(b)] => (a.class_name, a.name, a.descriptor) == (b.class_name, b.name, b.descriptor),
            _ => first == second,
        },
    }
}
