//! `Unsafe`, on which buffers, segments, variable handles and the atomic classes rest. x86-64 needs no alignment.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I16, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value};
use ijen_classfile::BasicType;
use ijen_regcode::intrinsics::{AccessOp, AccessOrder, UnsafeAccess};

use crate::lower::Lowering;
use crate::lower::emit::Region;
use crate::lower::fields::memory_type;
use crate::lower::state::Cell;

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
    pub(super) fn access(
        &mut self,
        UnsafeAccess { op, kind, order }: UnsafeAccess,
        arguments: &[Cell],
    ) -> Option<Value> {
        let &[_, object, offset, ref operands @ ..] = arguments else { return None };
        let is_word = matches!(kind, BasicType::Int | BasicType::Long | BasicType::Reference);
        if !matches!(op, AccessOp::Get | AccessOp::Put) && !is_word {
            return None;
        }
        let target = self.target_of(object, offset, kind, order == AccessOrder::Default);
        let (flags, operands) = (self.flags(Region::Metadata), self.values(operands));
        let result = match (op, &operands[..]) {
            (AccessOp::Get, byte_order) => {
                let region = target.region.unwrap_or(Region::Metadata);
                let value = self.read(region, kind, target.address, 0, target.region.is_none());
                return Some(byte_order.first().map_or(value, |&is_big| self.in_byte_order(kind, value, is_big)));
            }
            (AccessOp::Put, &[value, ref byte_order @ ..]) => {
                let value = byte_order.first().map_or(value, |&is_big| self.in_byte_order(kind, value, is_big));
                self.put(target, value, order == AccessOrder::Volatile);
                value
            }
            (AccessOp::CompareAndSet | AccessOp::CompareAndExchange, &[expected, new]) => {
                let [old, stored] = [expected, new].map(|value| self.as_stored(kind, value));
                let found = self.ins().atomic_cas(flags, target.address, old, stored);
                let has_swapped = self.ins().icmp(IntCC::Equal, found, old);
                self.barrier_after(target, new);
                match (op, kind) {
                    (AccessOp::CompareAndExchange, BasicType::Reference) => self.ins().uextend(I64, found),
                    (AccessOp::CompareAndExchange, _) => found,
                    _ => self.ins().uextend(I32, has_swapped),
                }
            }
            (AccessOp::GetAndAdd | AccessOp::GetAndSet, &[value]) => {
                let operation = if op == AccessOp::GetAndAdd { AtomicRmwOp::Add } else { AtomicRmwOp::Xchg };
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
