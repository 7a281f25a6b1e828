//! Reading the library's description of where the values of a call go.

use ijen_binding::KnownField;
use ijen_classfile::{BasicType, MethodDescriptor};
use ijen_runtime::{Context, DirectDowncall, Exception, Handle, Obj, Thread, Thrown};

use crate::abi::Storage;
use crate::types::is_float;

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";

/// The types of a call's values, and where each is passed.
pub(super) struct Moves {
    /// An argument without storage is an offset, which is added to the address of the object before it.
    pub arguments: Box<[(BasicType, Option<Storage>)]>,
    pub result_type: BasicType,
    /// The result's registers. Several are returned through a buffer; see [`Moves::buffered_results`].
    pub results: Box<[Storage]>,
}

impl Moves {
    /// Reads a `MethodType` and two arrays of `VMStorage`.
    pub fn read(t: &mut Thread, method_type: Handle, arguments: Handle, results: Handle) -> Result<Self, Thrown> {
        let read = || {
            let descriptor = ijen_invoke::descriptor_of(t, t.obj(method_type))?;
            let descriptor = MethodDescriptor::parse(&descriptor[..])?;
            let arguments = read_storages(t, t.obj(arguments))?;
            let results = read_storages(t, t.obj(results))?;
            (descriptor.parameters().count() == arguments.len()).then_some(Self {
                arguments: descriptor.parameters().map(|it| it.basic_type()).zip(arguments).collect(),
                result_type: descriptor.result_type(),
                results: results.into_iter().collect::<Option<_>>()?,
            })
        };
        read().ok_or_else(|| t.throw(Exception::UnsupportedOperationException, "ijen cannot pass this call's values"))
    }

    /// The same call, if each value is in the register that a C compiler would choose for its type.
    pub fn as_direct(&self) -> Option<DirectDowncall> {
        let ((BasicType::Long, Some(Storage::Function)), arguments) = self.arguments.split_first()? else {
            return None;
        };
        let arguments = match arguments {
            [others @ .., (_, Some(Storage::Extra))] => others,
            all => all,
        };
        let mut integers = (0..).map(Storage::Integer);
        let mut floats = (0..).map(Storage::Float);
        let is_usual = |&(kind, storage): &(BasicType, Option<Storage>)| {
            // An offset from an array has no register of its own.
            storage.is_none() || storage == if is_float(kind) { floats.next() } else { integers.next() }
        };
        let result = if is_float(self.result_type) { Storage::Float(0) } else { Storage::Extra };
        let is_direct = arguments.iter().all(is_usual) && (self.results.is_empty() || *self.results == [result]);
        is_direct.then_some(DirectDowncall { arguments: arguments.len() as u8, result: self.result_type })
    }

    /// The results that go through the return buffer, each with the word at which it starts.
    pub fn buffered_results(&self) -> impl Iterator<Item = (Storage, usize)> {
        let buffered = if self.results.len() > 1 { &self.results[..] } else { &[] };
        buffered.iter().scan(0, |next, &storage| Some((storage, std::mem::replace(next, *next + storage.words()))))
    }
}

/// Decodes an array of `VMStorage`; `None` if one of them is not part of the C calling convention.
fn read_storages(context: &Context, storages: Obj<'_>) -> Option<Vec<Option<Storage>>> {
    static STORAGE_TYPE: KnownField<i8> = KnownField::new(STORAGE, "type");
    static INDEX: KnownField<i32> = KnownField::new(STORAGE, "indexOrOffset");
    let mut decoded = Vec::new();
    for index in 0..storages.len() {
        decoded.push(match storages.ref_element(index) {
            Some(it) => Some(Storage::of(STORAGE_TYPE.get(context, it), INDEX.get(context, it).try_into().ok()?)?),
            None => None,
        });
    }
    Some(decoded)
}
