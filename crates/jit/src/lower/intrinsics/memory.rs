//! `Unsafe`, on which buffers, segments, variable handles and the atomic classes rest. x86-64 needs no alignment.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I16, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value};
use ijen_classfile::{BasicType, Kind};
use ijen_runtime::MethodRef;

use crate::lower::emit::Region;
use crate::lower::fields::memory_type;
use crate::lower::state::Cell;
use crate::lower::{Lowering, Site};

const MODES: [&str; 6] = ["Volatile", "Acquire", "Release", "Opaque", "Plain", "Unaligned"];
const TYPES: [&str; 8] = ["Byte", "Short", "Char", "Int", "Long", "Float", "Double", "Reference"];

/// What an access is to.
#[derive(Clone, Copy)]
struct Target {
    holder: Cell,
    address: Value,
    kind: BasicType,
    /// Set if the access is plain, and known to be to an array of a primitive type or outside the heap.
    region: Option<Region>,
}

impl Lowering<'_> {
    pub(super) fn unsafe_method(&mut self, site: Site<'_>, method: MethodRef, arguments: &[Cell]) -> Option<Cell> {
        match (method.name().as_bytes(), arguments) {
            (b"loadFence" | b"loadLoadFence" | b"storeFence" | b"storeStoreFence", _) => {
                _ = self.ins().sequence_point()
            }
            (b"fullFence", _) => self.store_load_fence(),
            (b"allocateInstance", &[_, class]) => {
                let is_plain = |class: &ijen_runtime::ClassRef| {
                    class.is_concrete() && class.is_initialized() && class.name() != "java/lang/Class"
                };
                return self.mirrored(class).filter(is_plain).map(|class| self.new_instance(site, class));
            }
            (_, &[_, object, offset, ref operands @ ..])
                if method.descriptor().starts_with(b"(Ljava/lang/Object;J") =>
            {
                return self.access(method, object, offset, operands).map(|value| Cell::of(Kind::Int, value));
            }
            _ => return None,
        }
        Some(Cell::default())
    }

    fn target_of(&mut self, holder: Cell, offset: Cell, kind: BasicType, is_plain: bool) -> Target {
        let (holder, offset) = (self.made(holder), self.value_of(offset));
        let (object, outside) = (self.value_of(holder), self.long(0));
        let in_heap = self.address(object);
        let base = if holder.facts.is_not_null { in_heap } else { self.ins().select(object, in_heap, outside) };
        let element = holder.facts.class.and_then(|class| class.component()).filter(|element| element.is_primitive());
        // All memory outside the heap counts as bytes, so that a `byte[]` that may be null needs no test.
        let element = element.map(|element| element.basic_type()).or(holder.constant.map(|_| BasicType::Byte));
        let element = element.filter(|&element| is_plain && (element == BasicType::Byte || holder.facts.is_not_null));
        Target { holder, address: self.ins().iadd(base, offset), kind, region: element.map(Region::Elements) }
    }

    /// Where no region is known, an access is atomic or lies between sequence points, across which the backend assumes
    /// nothing of memory.
    fn access(&mut self, method: MethodRef, object: Cell, offset: Cell, operands: &[Cell]) -> Option<Value> {
        let name = method.name().to_str_lossy();
        let (stem, mode) = MODES.iter().find_map(|&mode| Some((name.strip_suffix(mode)?, mode))).unwrap_or((&name, ""));
        let action = TYPES.iter().find_map(|it| stem.strip_suffix(it))?;
        let kind = if action == "get" { method.result_type() } else { *method.basic_types().0.get(2)? };
        let is_word = matches!(kind, BasicType::Int | BasicType::Long | BasicType::Reference);
        if !matches!(action, "get" | "put") && !is_word {
            return None;
        }
        let target = self.target_of(object, offset, kind, matches!(mode, "" | "Unaligned"));
        let (flags, operands) = (self.flags(Region::Metadata), self.values(operands));
        let result = match (action, &operands[..]) {
            ("get", order) => {
                let region = target.region.unwrap_or(Region::Metadata);
                let value = self.read(region, kind, target.address, 0, target.region.is_none());
                return Some(order.first().map_or(value, |&is_big| self.in_byte_order(kind, value, is_big)));
            }
            ("put", &[value, ref order @ ..]) => {
                let value = order.first().map_or(value, |&is_big| self.in_byte_order(kind, value, is_big));
                self.put(target, value, mode == "Volatile");
                value
            }
            ("compareAndSet" | "weakCompareAndSet" | "compareAndExchange", &[expected, new]) => {
                let [old, stored] = [expected, new].map(|value| self.as_stored(kind, value));
                let found = self.ins().atomic_cas(flags, target.address, old, stored);
                let has_swapped = self.ins().icmp(IntCC::Equal, found, old);
                self.barrier_after(target, new);
                match (action, kind) {
                    ("compareAndExchange", BasicType::Reference) => self.ins().uextend(I64, found),
                    ("compareAndExchange", _) => found,
                    _ => self.ins().uextend(I32, has_swapped),
                }
            }
            ("getAndAdd" | "getAndSet", &[value]) => {
                let operation = if action == "getAndAdd" { AtomicRmwOp::Add } else { AtomicRmwOp::Xchg };
                let stored = self.as_stored(kind, value);
                let found = self.ins().atomic_rmw(memory_type(kind), flags, operation, target.address, stored);
                self.barrier_after(target, value);
                if kind == BasicType::Reference { self.ins().uextend(I64, found) } else { found }
            }
            _ => return None,
        };
        self.state.checkpoint = None;
        Some(result)
    }

    fn put(&mut self, target: Target, value: Value, is_volatile: bool) {
        if let Some(region) = target.region {
            return self.store_as(region, target.kind, value, (target.address, 0));
        }
        self.ins().sequence_point();
        self.store_as(Region::Metadata, target.kind, value, (target.address, 0));
        self.ins().sequence_point();
        self.barrier_after(target, value);
        if is_volatile {
            self.store_load_fence();
        }
    }

    fn barrier_after(&mut self, target: Target, value: Value) {
        if target.kind == BasicType::Reference {
            self.barrier(target.holder, (target.address, 0), value);
        }
    }

    fn in_byte_order(&mut self, kind: BasicType, value: Value, is_big_endian: Value) -> Value {
        let stored = self.as_stored(kind, value);
        let swapped = match self.ins().bswap(stored) {
            swapped if memory_type(kind) != I16 => swapped,
            swapped if kind == BasicType::Char => self.ins().uextend(I32, swapped),
            swapped => self.ins().sextend(I32, swapped),
        };
        self.ins().select(is_big_endian, swapped, value)
    }
}
