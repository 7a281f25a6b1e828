//! Reading the library's description of where the values of a call go.

use ijen_binding::KnownField;
use ijen_classfile::{BasicType, MethodDescriptor};
use ijen_runtime::{Context, Exception, Handle, Obj, Thread, Thrown};

use crate::processor::Place;

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";

/// The types of a call's values, and their places.
pub(super) struct Moves {
    /// `None` is the place of an offset, which is added to the address of the object before it.
    pub arguments: Box<[(BasicType, Option<Place>)]>,
    pub result_type: BasicType,
    /// More than one go through a buffer; see [`Moves::buffered_results`].
    pub results: Box<[Place]>,
}

impl Moves {
    /// Reads a `MethodType` and two arrays of `VMStorage`.
    pub fn read(t: &mut Thread, method_type: Handle, arguments: Handle, results: Handle) -> Result<Self, Thrown> {
        let read = || {
            let descriptor = ijen_invoke::descriptor_of(t, t.obj(method_type))?;
            let descriptor = MethodDescriptor::parse(&descriptor[..])?;
            let (arguments, results) = (places(t, t.obj(arguments))?, places(t, t.obj(results))?);
            (descriptor.parameters().count() == arguments.len()).then_some(Self {
                arguments: descriptor.parameters().map(|it| it.basic_type()).zip(arguments).collect(),
                result_type: descriptor.result_type(),
                results: results.into_iter().collect::<Option<_>>()?,
            })
        };
        read().ok_or_else(|| t.throw(Exception::UnsupportedOperationException, "ijen cannot pass this call's values"))
    }

    /// The results that go through the return buffer, each with the word at which it starts.
    pub fn buffered_results(&self) -> impl Iterator<Item = (Place, usize)> {
        let buffered = if self.results.len() > 1 { &self.results[..] } else { &[] };
        buffered.iter().scan(0, |next, &place| Some((place, std::mem::replace(next, *next + place.words()))))
    }
}

/// `None` if one is not a place of the C convention.
fn places(context: &Context, storages: Obj<'_>) -> Option<Vec<Option<Place>>> {
    static SORT: KnownField<i8> = KnownField::new(STORAGE, "type");
    static INDEX: KnownField<i32> = KnownField::new(STORAGE, "indexOrOffset");
    let place = |storage| Place::of(SORT.get(context, storage), INDEX.get(context, storage).try_into().ok()?);
    (0..storages.len()).map(|index| storages.ref_element(index).map_or(Some(None), |it| place(it).map(Some))).collect()
}
