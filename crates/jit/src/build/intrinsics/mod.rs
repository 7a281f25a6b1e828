//! The library's methods that are a few nodes, or that fold when their receiver is a constant.

mod arrays;
mod cases;
mod classes;
mod coding;
mod foreign;
mod memory;
mod numbers;
mod strings;
mod text;
mod vectors;

use ijen_heap::layout::HASH;
use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, Test, Value};
use ijen_regcode::intrinsics::{IntrinsicId as Id, UnsafeAccess};
use ijen_regcode::library::KnownField;
use ijen_regcode::vectors::is_vector_code;
use ijen_runtime::{Context, FieldRef, MethodRef, ThreadRoot};

use super::{Builder, Built, Flow};

/// A call of one of these methods.
#[derive(Clone, Copy)]
struct Call<'a> {
    id: Id,
    method: MethodRef,
    /// The method's number in the broker's list.
    number: u16,
    arguments: &'a [Value],
}

/// What building such a call gives. `None` has emitted nothing with an effect, and leaves the call to be made.
type Replaced = Built<Option<Flow>>;

impl Builder<'_, '_> {
    /// Ends the step with a result, if there is one.
    fn answer(&mut self, result: Option<Value>) -> Replaced {
        result.map(|value| self.define(value)).transpose()
    }

    pub(super) fn built_in(&mut self, method: MethodRef, number: u16, arguments: &[Value]) -> Replaced {
        if let Some(access) = UnsafeAccess::of(&method) {
            return self.unsafe_access(access, arguments);
        }
        let Some(id) = Id::of(&method) else { return self.downcall(method, number, arguments) };
        let call = Call { id, method, number, arguments };
        let result = match id {
            Id::IntValueOf | Id::LongValueOf | Id::CharValueOf => {
                self.broker.box_cache(number).and_then(|cache| self.new_box(method.class(), cache, arguments[0]))
            }
            Id::StringLength | Id::StringIsEmpty | Id::StringCharAt | Id::StringCoder | Id::StringIsLatin1 => {
                self.string(call)?
            }
            Id::StringEquals => return self.string_equals(call),
            Id::Utf16GetChar | Id::Utf16PutChar => Some(self.wide_text(arguments)?),
            Id::AppendChar | Id::AppendString | Id::BuilderToString => return self.builder(call),
            Id::StringCompareTo | Id::StringStartsWith | Id::StringEndsWith => return self.compare_strings(call),
            Id::StringIndexOf | Id::StringIndexOfFrom | Id::StringIndexOfString | Id::StringIndexOfStringFrom => {
                return self.index_of(call);
            }
            Id::Substring => return self.substring(call),
            Id::CountPositives | Id::HasNegatives => return self.count_ascii(call),
            Id::Inflate | Id::Compress | Id::EncodeAscii | Id::EncodeLatin1 => return self.convert_text(call),
            Id::Mismatch => return self.mismatch(call),
            Id::CopyOf | Id::CopyOfRange => self.copy_range(call)?,
            Id::ClassIsInstance
            | Id::ClassCast
            | Id::ClassIsArray
            | Id::ClassIsPrimitive
            | Id::ClassIsInterface
            | Id::ClassIsAssignableFrom => return self.reflective(call),
            Id::ObjectGetClass => self.mirror_of(method.class(), arguments[0]),
            Id::ClassSuperclass => self.superclass_of(arguments[0]),
            Id::ArrayLength => Some(self.length_of_any(arguments[0])?),
            Id::ObjectClone => self.clone_object(arguments[0])?,
            Id::NewArray => self.new_array_of(arguments)?,
            Id::ArrayCopy => return self.copy_array(call),
            Id::GetCallerClass => self.caller_class(),
            Id::AllocateInstance => self.allocate_instance(arguments[1]),
            Id::ObjectHashCode | Id::IdentityHashCode => {
                // Null reads as having no hash yet.
                let object = self.materialize(arguments[0])?;
                let hash = self.load(Access::new(BasicType::Int, HASH, Alias::Unknown), object, None);
                return self.cached_hash(call, hash);
            }
            Id::StringHashCode => {
                let hash = KnownField::StringHash.of(method.class()).map(|field| self.load_field(arguments[0], field));
                return hash.map_or(Ok(None), |hash| self.cached_hash(call, hash));
            }
            Id::CurrentThread => Some(self.own_root(ThreadRoot::Current)),
            Id::ScopedValueCache => Some(self.own_root(ThreadRoot::ScopedValueCache)),
            Id::CurrentCarrierThread => Some(self.own_root(ThreadRoot::Carrier)),
            Id::ReachabilityFence => {
                if !self.graph[arguments[0]].op.floats() {
                    self.emit(Op::KeepAlive, None, arguments);
                }
                return Ok(Some(Flow::Next));
            }
            Id::ReferenceGet | Id::RefersTo => return self.referent(call),
            Id::ReferenceClear => {
                let (Some(field), null) = (KnownField::Referent.of(method.class()), self.null()) else {
                    return Ok(None);
                };
                return self.store_field(arguments[0], field, null).map(|()| Some(Flow::Next));
            }
            Id::IsCompileConstant => Some(self.int(self.known_object(arguments[0]).is_some().into())),
            // The compiler has profiles of its own.
            Id::ProfileBoolean => Some(arguments[0]),
            Id::RequireNonNull => self.check_not_null(arguments[0]).map(|()| Some(arguments[0]))?,
            Id::CheckIndexInt
            | Id::CheckIndexLong
            | Id::CheckFromToIndexInt
            | Id::CheckFromToIndexLong
            | Id::CheckFromIndexSizeInt
            | Id::CheckFromIndexSizeLong => self.check_range(call).map(|()| Some(arguments[0]))?,
            Id::LoadFence
            | Id::LoadLoadFence
            | Id::StoreFence
            | Id::StoreStoreFence
            | Id::FullFence
            | Id::OnSpinWait => {
                if id == Id::OnSpinWait {
                    self.emit(Op::SpinWait, None, &[]);
                }
                // Stores keep their order anyway.
                if !matches!(id, Id::StoreFence | Id::StoreStoreFence) {
                    self.fence(id == Id::FullFence);
                }
                return Ok(Some(Flow::Next));
            }
            _ if is_vector_code(method.class()) => return self.vector_operation(call),
            _ => self.numeric(id, arguments)?,
        };
        self.answer(result)
    }

    fn cached_hash(&mut self, call: Call<'_>, hash: Value) -> Replaced {
        let zero = self.int(0);
        self.with_cases(call, |this, cases| {
            this.require(cases, Test(Cond::Ne, hash, zero))?;
            this.define(hash)
        })
    }

    /// Only a call changes one of these.
    fn own_root(&mut self, root: ThreadRoot) -> Value {
        let thread = self.graph.floating(Op::Thread, Kind::Long);
        self.load(Access::new(BasicType::Reference, Context::own_root_offset(root), Alias::Field(0)), thread, None)
    }

    /// [`ijen_heap::Obj::referent`], or whether it is the call's second argument.
    fn referent(&mut self, call: Call<'_>) -> Replaced {
        let fields = [KnownField::Discovered, KnownField::Referent].map(|field| field.of(call.method.class()));
        let [Some(discovered), Some(referent)] = fields else { return Ok(None) };
        // The collector may write these at any time, so no load of one is shared or moved.
        let access = |field: FieldRef| Access::new(BasicType::Reference, field.offset(), Alias::Unknown);
        let reference = self.materialize(call.arguments[0])?;
        let other = call.arguments.get(1).map(|&other| self.materialize(other)).transpose()?;
        self.with_cases(call, |this, cases| {
            let link = this.load(access(discovered), reference, None);
            this.require(cases, Test(Cond::Ne, link, reference))?;
            let referent = this.load(access(referent), reference, None);
            let result = other.map_or(referent, |other| this.truth(Test(Cond::Eq, referent, other)));
            this.define(result)
        })
    }

    /// Deoptimizes unless an index or a range is within a length.
    fn check_range(&mut self, Call { id, arguments, .. }: Call<'_>) -> Built {
        let zero = self.graph.integer(self.graph.kind(arguments[0]), 0);
        if let Id::CheckIndexInt | Id::CheckIndexLong = id {
            self.check(Cond::Ge, arguments[1], zero)?;
            return self.check(Cond::Below, arguments[0], arguments[1]);
        }
        let has_size = matches!(id, Id::CheckFromIndexSizeInt | Id::CheckFromIndexSizeLong);
        let end = if has_size { self.binary(Binary::Add, arguments[0], arguments[1]) } else { arguments[1] };
        self.check(Cond::Ge, arguments[2], zero)?;
        self.check(Cond::BelowOrEqual, arguments[0], end)?;
        self.check(Cond::BelowOrEqual, end, arguments[2])
    }
}
