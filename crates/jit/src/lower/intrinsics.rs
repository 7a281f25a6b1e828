//! The library's methods that are a few machine instructions, or that fold when their receiver is a constant.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value};
use ijen_classfile::{BasicType, Kind};
use ijen_heap::layout::ARRAY_DATA;
use ijen_runtime::{ClassEntry, ClassRef, Context, MethodRef, SlotValue, ThreadRoot};
use smallvec::SmallVec;

use super::emit::Region;
use super::exits::Reason;
use super::state::{Cell, Facts};
use super::{Lowering, Site};

impl Lowering<'_> {
    /// The result of a call, if its method is one of these. `None` has emitted nothing with an effect.
    pub(super) fn built_in(&mut self, site: Site<'_>, method: MethodRef, arguments: &[Cell]) -> Option<Cell> {
        let class = Some(method.class()).filter(|class| class.is_trusted() && method.version() == *class)?;
        let name = method.name().as_bytes();
        let arguments = &arguments[..method.argument_types().count().min(arguments.len())];
        let values: SmallVec<[Value; 4]> = arguments.iter().map(|&cell| self.value_of(cell)).collect();
        let value = match (class.name().as_bytes(), name, &values[..]) {
            (b"java/lang/Math" | b"java/lang/StrictMath", ..) => self.math(name, &values)?,
            (b"java/lang/Integer" | b"java/lang/Long", ..) if method.is_static() => {
                self.bits(name, &values, arguments)?
            }
            (b"java/lang/Float", b"floatToRawIntBits", &[x]) => self.ins().bitcast(I32, MemFlagsData::new(), x),
            (b"java/lang/Float", b"intBitsToFloat", &[x]) => self.ins().bitcast(F32, MemFlagsData::new(), x),
            (b"java/lang/Double", b"doubleToRawLongBits", &[x]) => self.ins().bitcast(I64, MemFlagsData::new(), x),
            (b"java/lang/Double", b"longBitsToDouble", &[x]) => self.ins().bitcast(F64, MemFlagsData::new(), x),
            (b"java/lang/String", ..) => self.string(site, class, name, &values)?,
            (b"java/lang/Class", ..) => return self.reflective(site, name, arguments),
            (b"java/lang/Object", b"getClass", _) => return Some(self.mirror_of(class, arguments[0])),
            (b"java/lang/Thread", b"currentThread", _) => {
                let thread =
                    self.load_reference(Region::Thread, self.context, Context::own_root_offset(ThreadRoot::Current));
                return Some(Cell::of(Kind::Reference, thread));
            }
            (b"jdk/internal/reflect/Reflection", b"getCallerClass", _) => {
                // Only the library's own frames are ever skipped.
                let caller = site.frame.chain.iter().nth_back(1)?.class();
                let is_plain =
                    !caller.loader().is_boot() && !caller.is_unchecked() && site.method().class().is_trusted();
                return is_plain.then(|| self.load_root(caller.mirror_root()));
            }
            (b"java/util/Objects", b"requireNonNull", _) => {
                self.non_null(site, arguments[0]);
                return Some(arguments[0].with(Facts { is_not_null: true, ..arguments[0].facts }));
            }
            (b"java/util/Objects" | b"jdk/internal/util/Preconditions", b"checkIndex", &[index, length, ..]) => {
                let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, length);
                let is_length = self.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, length, 0);
                [is_inside, is_length].into_iter().for_each(|condition| self.guard(site, condition, Reason::Event));
                return Some(arguments[0]);
            }
            (b"jdk/internal/misc/Unsafe", _, &[_, object, offset, ref operands @ ..]) => {
                self.unsafe_access(method, object, offset, operands)?
            }
            _ => return None,
        };
        Some(Cell::of(Kind::Int, value))
    }

    fn math(&mut self, name: &[u8], values: &[Value]) -> Option<Value> {
        let is_float = self.function.dfg.value_type(*values.first()?).is_float();
        let rounds = self.settings.has_float_instructions;
        Some(match (name, values, is_float) {
            (b"sqrt", &[x], true) => self.ins().sqrt(x),
            (b"abs", &[x], true) => self.ins().fabs(x),
            (b"abs", &[x], false) => self.ins().iabs(x),
            (b"min", &[x, y], true) => self.ins().fmin(x, y),
            (b"max", &[x, y], true) => self.ins().fmax(x, y),
            (b"min", &[x, y], false) => self.ins().smin(x, y),
            (b"max", &[x, y], false) => self.ins().smax(x, y),
            (b"floor", &[x], true) if rounds => self.ins().floor(x),
            (b"ceil", &[x], true) if rounds => self.ins().ceil(x),
            (b"rint", &[x], true) if rounds => self.ins().nearest(x),
            (b"fma", &[x, y, z], true) if rounds => self.ins().fma(x, y, z),
            (b"multiplyHigh", &[x, y], false) => self.ins().smulhi(x, y),
            (b"unsignedMultiplyHigh", &[x, y], false) => self.ins().umulhi(x, y),
            _ => return None,
        })
    }

    fn bits(&mut self, name: &[u8], values: &[Value], arguments: &[Cell]) -> Option<Value> {
        arguments.first().filter(|first| first.kind != Some(Kind::Reference))?;
        let count = match (name, values) {
            (b"bitCount", &[x]) => self.ins().popcnt(x),
            (b"numberOfLeadingZeros", &[x]) => self.ins().clz(x),
            (b"numberOfTrailingZeros", &[x]) => self.ins().ctz(x),
            (b"reverseBytes", &[x]) => return Some(self.ins().bswap(x)),
            (b"rotateLeft", &[x, distance]) => return Some(self.ins().rotl(x, distance)),
            (b"rotateRight", &[x, distance]) => return Some(self.ins().rotr(x, distance)),
            (b"compare", &[x, y]) => {
                let [is_greater, is_less] =
                    [IntCC::SignedGreaterThan, IntCC::SignedLessThan].map(|test| self.ins().icmp(test, x, y));
                self.sign(is_greater, is_less)
            }
            _ => return None,
        };
        Some(if self.function.dfg.value_type(count) == I64 { self.ins().ireduce(I32, count) } else { count })
    }

    fn string(&mut self, site: Site<'_>, class: ClassRef, name: &[u8], values: &[Value]) -> Option<Value> {
        let (b"length" | b"isEmpty" | b"charAt") = name else { return None };
        let (value, coder, address) =
            (class.field_named("value")?.offset(), class.field_named("coder")?.offset(), self.address(values[0]));
        let bytes = self.read(Region::Field(value), BasicType::Reference, address, value, false);
        let coder = self.read(Region::Field(coder), BasicType::Byte, address, coder, false);
        let size = self.length_of(bytes);
        let length = self.ins().ushr(size, coder);
        let &[_, index] = values else {
            let is_empty = self.is_zero(size);
            return Some(if name == b"length" { length } else { self.ins().uextend(I32, is_empty) });
        };
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.guard(site, is_inside, Reason::Event);
        let (data, is_latin1) = (self.address(bytes), self.is_zero(coder));
        let narrow = self.indexed(data, index, 0);
        let byte = self.read(Region::Elements(BasicType::Byte), BasicType::Byte, narrow, ARRAY_DATA, false);
        let latin1 = self.ins().band_imm_u(byte, 0xff);
        Some(self.usually(is_latin1, latin1, |this| {
            let wide = this.indexed(data, index, 1);
            this.read(Region::Elements(BasicType::Byte), BasicType::Char, wide, ARRAY_DATA, false)
        }))
    }

    /// The methods of a constant `Class`.
    fn reflective(&mut self, site: Site<'_>, name: &[u8], arguments: &[Cell]) -> Option<Cell> {
        let class = self.known(*arguments.first()?).and_then(|mirror| self.t.mirrored(mirror))?;
        let class = self.refer_to(class);
        match (name, arguments) {
            (b"isInstance", &[_, object]) => Some(self.instance_of(object, class)),
            (b"cast", &[_, object]) => Some(self.cast(site, object, class)),
            (b"isArray", _) => Some(Cell::constant(Kind::Int, class.is_array().to_slot())),
            (b"isPrimitive", _) => Some(Cell::constant(Kind::Int, class.is_primitive().to_slot())),
            _ => None,
        }
    }

    /// The `Class` of an object that is not null. Any class shows where in a class its mirror is.
    fn mirror_of(&mut self, any: ClassRef, object: Cell) -> Cell {
        if let Some(class) = object.facts.class {
            return self.load_root(class.mirror_root());
        }
        let id = self.class_id(object);
        let entry = self.class_entry(id);
        let class = self.load_constant(I64, entry, ClassEntry::CLASS);
        let mirror =
            self.load_reference(Region::Metadata, class, any.mirror_root().as_ptr() as usize - any.as_ptr() as usize);
        Cell::of(Kind::Reference, mirror).with(Facts { is_not_null: true, ..Facts::default() })
    }

    /// These may touch memory of any region, so each is, or lies between, atomic instructions, across which the backend
    /// assumes nothing. x86-64 needs no alignment.
    fn unsafe_access(&mut self, method: MethodRef, object: Value, offset: Value, operands: &[Value]) -> Option<Value> {
        const MODES: [&str; 6] = ["Volatile", "Acquire", "Release", "Opaque", "Plain", "Unaligned"];
        method.descriptor().starts_with(b"(Ljava/lang/Object;J").then_some(())?;
        let name = method.name().to_str_lossy();
        let stem = MODES.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(&name);
        let types = ["Byte", "Short", "Char", "Int", "Long", "Float", "Double", "Reference"];
        let action = types.iter().find_map(|it| stem.strip_suffix(it))?;
        let kind = method.basic_types().0.get(2).copied().unwrap_or(method.result_type());

        let (in_heap, outside) = (self.address(object), self.long(0));
        let base = self.ins().select(object, in_heap, outside);
        let (address, flags) = (self.ins().iadd(base, offset), self.flags(Region::Metadata));
        let is_word = matches!(kind, BasicType::Int | BasicType::Long);
        let result = match (action, operands) {
            ("get", []) => return Some(self.read(Region::Metadata, kind, address, 0, true)),
            // A reference needs the collector's barrier, which the library's own intrinsic has.
            ("put", &[value]) if kind != BasicType::Reference => {
                let memory = super::fields::memory_type(kind);
                let stored = if memory.bits() < 32 { self.ins().ireduce(memory, value) } else { value };
                self.need_not_poll();
                self.store(Region::Metadata, stored, address, 0);
                self.need_not_poll();
                if name.ends_with("Volatile") {
                    self.store_load_fence();
                }
                value
            }
            ("compareAndSet" | "weakCompareAndSet", &[expected, new]) if is_word => {
                let found = self.ins().atomic_cas(flags, address, expected, new);
                let has_swapped = self.ins().icmp(IntCC::Equal, found, expected);
                self.ins().uextend(I32, has_swapped)
            }
            ("getAndAdd", &[amount]) if is_word => {
                self.ins().atomic_rmw(super::fields::memory_type(kind), flags, AtomicRmwOp::Add, address, amount)
            }
            _ => return None,
        };
        self.state.checkpoint = None;
        Some(result)
    }
}
