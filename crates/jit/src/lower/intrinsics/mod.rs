//! The library's methods that are a few machine instructions, or that fold when their receiver is a constant.

mod memory;
mod numbers;
mod text;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use ijen_classfile::{BasicType, Kind};
use ijen_heap::layout::{ARRAY_DATA, HASH};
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

/// The class of a method that is the library's own, and has not been redefined.
fn library_class(method: MethodRef) -> Option<ClassRef> {
    Some(method.class()).filter(|class| class.is_trusted() && method.version() == *class)
}

impl Lowering<'_> {
    fn values(&mut self, cells: &[Cell]) -> SmallVec<[Value; 4]> {
        cells.iter().map(|&cell| self.value_of(cell)).collect()
    }

    /// The result of a call, if its method is one of these. `None` has emitted nothing with an effect.
    pub(super) fn built_in(&mut self, site: Site<'_>, method: MethodRef, arguments: &[Cell]) -> Option<Cell> {
        let (class, name) = (library_class(method)?, method.name().as_bytes());
        let arguments = &arguments[..method.argument_types().count().min(arguments.len())];
        let are_numbers = method.argument_types().all(|kind| kind != BasicType::Reference);
        let value = match (class.name().as_bytes(), name) {
            (b"java/lang/Integer", b"valueOf") if are_numbers => {
                return self.new_box(site, class, ("java/lang/Integer$IntegerCache", -128), arguments[0]);
            }
            (b"java/lang/Long", b"valueOf") if are_numbers => {
                return self.new_box(site, class, ("java/lang/Long$LongCache", -128), arguments[0]);
            }
            (b"java/lang/Character", b"valueOf") => {
                return self.new_box(site, class, ("java/lang/Character$CharacterCache", 0), arguments[0]);
            }
            (b"java/lang/Math" | b"java/lang/StrictMath", _) => self.math(site, class, name, arguments)?,
            (b"java/lang/Integer" | b"java/lang/Long", _) if are_numbers => self.bits(site, name, arguments)?,
            (b"java/lang/Float" | b"java/lang/Double", _) if are_numbers => self.floating(name, arguments)?,
            (b"java/lang/String", _) => self.string(site, class, name, arguments)?,
            (b"java/lang/StringUTF16", _) => self.wide_text(site, name, arguments)?,
            (b"java/lang/Class", _) => return self.reflective(site, name, arguments),
            (b"java/lang/Object", b"getClass") => return Some(self.mirror_of(class, arguments[0])),
            (b"java/lang/Object", b"clone") => return self.clone_array(site, arguments[0]),
            (b"java/lang/Thread", b"currentThread") => return Some(self.own_root(ThreadRoot::Current)),
            (b"java/lang/Thread", b"currentCarrierThread") => return Some(self.own_root(ThreadRoot::Carrier)),
            // Its argument is live up to here, which is all that it asks.
            (b"java/lang/ref/Reference", b"reachabilityFence") => return Some(Cell::default()),
            (b"java/lang/ref/Reference", b"refersTo0") => {
                let referent = self.field_of(arguments[0], class.field_named("referent")?);
                let values = self.values(&[referent, arguments[1]]);
                let is_same = self.ins().icmp(IntCC::Equal, values[0], values[1]);
                self.ins().uextend(I32, is_same)
            }
            (b"java/lang/invoke/MethodHandleImpl", b"isCompileConstant") => {
                return Some(truth(arguments[0].facts.object.is_some()));
            }
            (b"jdk/internal/reflect/Reflection", b"getCallerClass") => {
                // Only the library's own frames are ever skipped.
                let caller = site.frame.chain.iter().nth_back(1)?.class();
                let is_plain =
                    !caller.loader().is_boot() && !caller.is_unchecked() && site.method().class().is_trusted();
                return is_plain.then(|| self.load_mirror(caller));
            }
            (b"java/util/Objects", b"requireNonNull") => {
                self.check_not_null(site, arguments[0]);
                return Some(arguments[0].with(Facts { is_not_null: true, ..arguments[0].facts }));
            }
            (b"java/util/Objects" | b"jdk/internal/util/Preconditions", _) => {
                return self.check_range(site, name, arguments).map(|()| arguments[0]);
            }
            (b"jdk/internal/misc/Unsafe", _) => return self.unsafe_method(site, method, arguments),
            _ => return None,
        };
        Some(Cell::of(Kind::Int, value))
    }

    /// Answers the commonest case of a call: goes on with its result, and gives the path for all other cases.
    pub(super) fn shortcut(&mut self, method: MethodRef, arguments: &[Cell]) -> Option<(Cell, Edge)> {
        let class = library_class(method)?;
        match (class.name().as_bytes(), method.name().as_bytes()) {
            (b"java/lang/Object", b"hashCode") => Some(self.cached_hash(arguments[0], Region::Metadata, HASH)),
            (b"java/lang/String", b"hashCode") => {
                let offset = class.field_named("hash")?.offset();
                Some(self.cached_hash(arguments[0], Region::Field(offset), offset))
            }
            (b"java/lang/StringBuilder" | b"java/lang/AbstractStringBuilder", b"append")
                if method.descriptor().starts_with(b"(C)") =>
            {
                self.append_char(class, arguments)
            }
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
    fn check_range(&mut self, site: Site<'_>, name: &[u8], arguments: &[Cell]) -> Option<()> {
        let (count, test) = match name {
            b"checkIndex" => (2, IntCC::UnsignedLessThan),
            b"checkFromToIndex" | b"checkFromIndexSize" => (3, IntCC::UnsignedLessThanOrEqual),
            _ => return None,
        };
        let mut ascending = self.values(&arguments[..count]);
        if name == b"checkFromIndexSize" {
            ascending[1] = self.ins().iadd(ascending[0], ascending[1]);
        }
        let is_length = self.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, ascending[count - 1], 0);
        self.guard(site, is_length, Reason::Event);
        for pair in ascending.windows(2) {
            let is_in_order = self.ins().icmp(test, pair[0], pair[1]);
            self.guard(site, is_in_order, Reason::Event);
        }
        Some(())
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
    fn reflective(&mut self, site: Site<'_>, name: &[u8], arguments: &[Cell]) -> Option<Cell> {
        let class = self.mirrored(*arguments.first()?)?;
        match (name, arguments) {
            (b"isInstance", &[_, object]) => Some(self.instance_of(object, class)),
            (b"cast", &[_, object]) => Some(self.cast(site, object, class)),
            (b"isArray", _) => Some(truth(class.is_array())),
            (b"isPrimitive", _) => Some(truth(class.is_primitive())),
            (b"isInterface", _) => Some(truth(class.is_interface())),
            (b"isAssignableFrom", &[_, other]) => {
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
