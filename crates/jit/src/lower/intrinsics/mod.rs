//! The library's methods that are a few machine instructions, or that fold when their receiver is a constant.

mod memory;
mod numbers;
mod text;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::Kind;
use ijen_heap::layout::{ARRAY_DATA, HASH};
use ijen_regcode::intrinsics::{IntrinsicId as Id, UnsafeAccess};
use ijen_regcode::library::{self, BoxCache, KnownField};
use ijen_runtime::{ClassEntry, ClassRef, Context, MethodRef, SlotValue, ThreadRoot};
use smallvec::SmallVec;

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Edge, Facts};
use super::{Lowering, Site};

/// An array of a known length up to this is cloned element by element.
const MAX_CLONED: i32 = 8;

fn truth(value: bool) -> Cell {
    Cell::constant(Kind::Int, value.to_slot())
}

impl Lowering<'_> {
    fn values(&mut self, cells: &[Cell]) -> SmallVec<[Value; 4]> {
        cells.iter().map(|&cell| self.value_of(cell)).collect()
    }

    /// The result of a call, if its method is one of these. `None` has emitted nothing with an effect.
    pub(super) fn built_in(&mut self, site: Site<'_>, method: MethodRef, arguments: &[Cell]) -> Option<Cell> {
        let class = method.class();
        let arguments = &arguments[..method.argument_types().count().min(arguments.len())];
        if let Some(access) = UnsafeAccess::of(&method) {
            return self.access(access, arguments).map(|value| Cell::of(Kind::Int, value));
        }
        let id = Id::of(&method)?;
        let value = match id {
            Id::IntValueOf | Id::LongValueOf | Id::CharValueOf => {
                return self.new_box(site, class, BoxCache::of(id, class)?, arguments[0]);
            }
            Id::StringLength | Id::StringIsEmpty | Id::StringCharAt | Id::StringCoder | Id::StringIsLatin1 => {
                self.string(site, class, id, arguments)?
            }
            Id::Utf16GetChar | Id::Utf16PutChar => self.wide_text(site, arguments),
            Id::ClassIsInstance
            | Id::ClassCast
            | Id::ClassIsArray
            | Id::ClassIsPrimitive
            | Id::ClassIsInterface
            | Id::ClassIsAssignableFrom => return self.reflective(site, id, arguments),
            Id::ObjectGetClass => return Some(self.mirror_of(class, arguments[0])),
            Id::ObjectClone => return self.clone_array(site, arguments[0]),
            Id::CurrentThread => return Some(self.own_root(ThreadRoot::Current)),
            Id::CurrentCarrierThread => return Some(self.own_root(ThreadRoot::Carrier)),
            // Its argument is live up to here, which is all that it asks.
            Id::ReachabilityFence => return Some(Cell::default()),
            Id::RefersTo => {
                let referent = self.field_of(arguments[0], KnownField::Referent.of(class)?);
                let values = self.values(&[referent, arguments[1]]);
                let is_same = self.ins().icmp(IntCC::Equal, values[0], values[1]);
                self.ins().uextend(I32, is_same)
            }
            Id::IsCompileConstant => {
                return Some(truth(arguments[0].facts.object.is_some()));
            }
            Id::GetCallerClass => {
                // Only the library's own frames are ever skipped.
                let caller = site.frame.chain.iter().nth_back(1)?.class();
                let is_plain =
                    !caller.loader().is_boot() && !caller.is_unchecked() && site.method().class().is_trusted();
                return is_plain.then(|| self.load_mirror(caller));
            }
            Id::RequireNonNull => {
                self.check_not_null(site, arguments[0]);
                return Some(arguments[0].with(Facts { is_not_null: true, ..arguments[0].facts }));
            }
            Id::CheckIndexInt
            | Id::CheckIndexLong
            | Id::CheckFromToIndexInt
            | Id::CheckFromToIndexLong
            | Id::CheckFromIndexSizeInt
            | Id::CheckFromIndexSizeLong => {
                self.check_range(site, id, arguments);
                return Some(arguments[0]);
            }
            Id::LoadFence | Id::LoadLoadFence | Id::StoreFence | Id::StoreStoreFence => {
                self.ins().sequence_point();
                return Some(Cell::default());
            }
            Id::FullFence => {
                self.store_load_fence();
                return Some(Cell::default());
            }
            Id::AllocateInstance => {
                let class = self.mirrored(*arguments.get(1)?).filter(|&class| library::is_plainly_allocated(class))?;
                return Some(self.new_instance(site, class));
            }
            // See `shortcut`.
            Id::ObjectHashCode | Id::StringHashCode | Id::AppendChar => return None,
            _ => self.numeric(site, id, arguments)?,
        };
        Some(Cell::of(Kind::Int, value))
    }

    /// Answers the commonest case of a call: goes on with its result, and gives the path for all other cases.
    pub(super) fn shortcut(&mut self, method: MethodRef, arguments: &[Cell]) -> Option<(Cell, Edge)> {
        let class = method.class();
        match Id::of(&method)? {
            Id::ObjectHashCode => Some(self.cached_hash(arguments[0], Region::Metadata, HASH)),
            Id::StringHashCode => {
                let offset = KnownField::StringHash.of(class)?.offset();
                Some(self.cached_hash(arguments[0], Region::Field(offset), offset))
            }
            Id::AppendChar => self.append_char(class, arguments),
            _ => None,
        }
    }

    fn cached_hash(&mut self, object: Cell, region: Region, offset: usize) -> (Cell, Edge) {
        let object = self.value_of(object);
        let address = self.address(object);
        let (hash, other) = (self.load(region, I32, address, offset), self.rare_path());
        self.continue_if(hash, other.block);
        (Cell::of(Kind::Int, hash), other)
    }

    fn own_root(&mut self, root: ThreadRoot) -> Cell {
        Cell::of(Kind::Reference, self.load_reference(Region::Thread, self.context, Context::own_root_offset(root)))
    }

    /// Gives up unless an index or a range is within a length.
    fn check_range(&mut self, site: Site<'_>, id: Id, arguments: &[Cell]) {
        let (count, test) = match id {
            Id::CheckIndexInt | Id::CheckIndexLong => (2, IntCC::UnsignedLessThan),
            _ => (3, IntCC::UnsignedLessThanOrEqual),
        };
        let mut ascending = self.values(&arguments[..count]);
        if matches!(id, Id::CheckFromIndexSizeInt | Id::CheckFromIndexSizeLong) {
            ascending[1] = self.ins().iadd(ascending[0], ascending[1]);
        }
        let is_length = self.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, ascending[count - 1], 0);
        self.guard(site, is_length, Reason::Event);
        for pair in ascending.windows(2) {
            let is_in_order = self.ins().icmp(test, pair[0], pair[1]);
            self.guard(site, is_in_order, Reason::Event);
        }
    }

    /// The copy of a short constant array, as in an enum's `values`, which may then stay unmade.
    fn clone_array(&mut self, site: Site<'_>, array: Cell) -> Option<Cell> {
        let class = array.facts.class.filter(|_| array.facts.object.is_some())?;
        let (kind, length) = (class.component()?.basic_type(), self.length_of_cell(site, array));
        let count = Some(length.constant?.get::<i32>()).filter(|&count| count <= MAX_CLONED)?;
        let (copy, original) = (self.array_of(site, class, length), self.value_of(array));
        let (original, region) = (self.address(original), Region::Elements(kind));
        for offset in (0..count as usize).map(|index| ARRAY_DATA + index * kind.size()) {
            let element = Cell::of(kind.kind()?, self.read(region, kind, original, offset, false));
            if !self.set_unmade_field(copy, offset, element) {
                let reference = self.value_of(copy);
                let address = self.address(reference);
                self.write(region, kind, copy, (address, offset), element);
            }
        }
        Some(copy)
    }

    /// The methods of a constant `Class`.
    fn reflective(&mut self, site: Site<'_>, id: Id, arguments: &[Cell]) -> Option<Cell> {
        let class = self.mirrored(*arguments.first()?)?;
        match (id, arguments) {
            (Id::ClassIsInstance, &[_, object]) => Some(self.instance_of(object, class)),
            (Id::ClassCast, &[_, object]) => Some(self.cast(site, object, class)),
            (Id::ClassIsArray, _) => Some(truth(class.is_array())),
            (Id::ClassIsPrimitive, _) => Some(truth(class.is_primitive())),
            (Id::ClassIsInterface, _) => Some(truth(class.is_interface())),
            (Id::ClassIsAssignableFrom, &[_, other]) => {
                let other = self.mirrored(other).filter(|it| !it.is_primitive() && !class.is_primitive())?;
                Some(truth(other.is_subtype_of(class)))
            }
            _ => None,
        }
    }

    /// The class that a constant `Class` stands for.
    fn mirrored(&mut self, mirror: Cell) -> Option<ClassRef> {
        let class = self.known(mirror).and_then(|mirror| self.t.mirrored(mirror))?;
        Some(self.refer_to(class))
    }

    /// The `Class` of an object that is not null. Any class shows where in a class its mirror is.
    fn mirror_of(&mut self, any: ClassRef, object: Cell) -> Cell {
        if let Some(class) = object.facts.class {
            return self.load_mirror(class);
        }
        let id = self.class_id(object);
        let entry = self.class_entry(id);
        let class = self.load_constant(I64, entry, ClassEntry::CLASS);
        let mirror =
            self.load_reference(Region::Metadata, class, any.mirror_root().as_ptr() as usize - any.as_ptr() as usize);
        Cell::of(Kind::Reference, mirror).with(Facts { is_not_null: true, ..Facts::default() })
    }
}
