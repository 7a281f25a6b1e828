//! `Unsafe`, on which buffers, segments, variable handles and the atomic classes rest. x86-64 needs no alignment.

use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, Test, Unary, Value};
use ijen_regcode::intrinsics::{AccessOp, AccessOrder, UnsafeAccess};

use super::Replaced;
use crate::build::{Builder, Built, Flow};

/// What an access is to.
#[derive(Clone, Copy)]
struct Place {
    access: Access,
    base: Value,
    index: Option<Value>,
}

impl Builder<'_, '_> {
    fn place_of(&mut self, holder: Value, offset: Value, memory: BasicType, is_plain: bool) -> Built<Place> {
        let holder = self.materialize(holder)?;
        let known = self.declared_type_of(holder);
        let null = self.null();
        let element = known
            .exact_class()
            .and_then(|class| class.component())
            .filter(|it| it.is_primitive())
            .map(|it| it.basic_type());
        // All memory outside the heap counts as bytes, so that a `byte[]` that may be null needs no test.
        let element = element.or((holder == null).then_some(BasicType::Byte));
        let alias = match element.filter(|_| is_plain && memory != BasicType::Reference) {
            Some(BasicType::Byte) => Alias::Raw(BasicType::Byte),
            Some(element) if known.is_non_null && element != BasicType::Boolean => Alias::Raw(element),
            _ => Alias::Unknown,
        };
        let access = Access::new(memory, 0, alias);
        if holder == null && memory != BasicType::Reference {
            return Ok(Place { access, base: offset, index: None });
        }
        let index = if known.is_non_null {
            offset
        } else {
            let heap = self.graph.floating(Op::HeapBase, Kind::Long);
            let from_heap = self.binary(Binary::Sub, offset, heap);
            self.select(Test(Cond::Eq, holder, null), from_heap, offset)
        };
        Ok(Place { access, base: holder, index: Some(index) })
    }

    pub(super) fn unsafe_access(
        &mut self,
        UnsafeAccess { op, kind, order }: UnsafeAccess,
        arguments: &[Value],
    ) -> Replaced {
        let &[_, holder, offset, ref operands @ ..] = arguments else { return Ok(None) };
        let is_word = matches!(kind, BasicType::Int | BasicType::Long | BasicType::Reference);
        if !matches!(op, AccessOp::Get | AccessOp::Put) && !is_word {
            return Ok(None);
        }
        let operands = operands.iter().map(|&operand| self.materialize(operand)).collect::<Built<Vec<_>>>()?;
        let is_plain = order == AccessOrder::Default && matches!(op, AccessOp::Get | AccessOp::Put);
        let place @ Place { access, base, index } = self.place_of(holder, offset, kind, is_plain)?;
        let result = match (op, &operands[..]) {
            (AccessOp::Get, byte_order) => {
                let value = self.load(access, base, index);
                if order != AccessOrder::Default {
                    self.fence(false);
                }
                match byte_order.first() {
                    Some(&is_big) => self.in_byte_order(kind, value, is_big),
                    None if kind == BasicType::Boolean => {
                        let zero = self.int(0);
                        self.truth(Test(Cond::Ne, value, zero))
                    }
                    None => value,
                }
            }
            (AccessOp::Put, &[value, ref byte_order @ ..]) => {
                let value = byte_order.first().map_or(value, |&is_big| self.in_byte_order(kind, value, is_big));
                self.store(access, value, base, index)?;
                if order == AccessOrder::Volatile {
                    self.fence(true);
                }
                return Ok(Some(Flow::Next));
            }
            (AccessOp::CompareAndExchange, &[expected, new]) => {
                self.atomic(Op::CompareExchange(access), &[new, expected], place)
            }
            (AccessOp::CompareAndSet, &[expected, new]) => {
                let found = self.atomic(Op::CompareExchange(access), &[new, expected], place);
                self.truth(Test(Cond::Eq, found, expected))
            }
            (AccessOp::GetAndAdd, &[value]) => self.atomic(Op::FetchAdd(access), &[value], place),
            (AccessOp::GetAndSet, &[value]) => self.atomic(Op::Exchange(access), &[value], place),
            _ => return Ok(None),
        };
        self.answer(Some(result))
    }

    /// The first operand is what it may store.
    fn atomic(&mut self, op: Op, operands: &[Value], Place { access, base, index }: Place) -> Value {
        let address = Vec::from_iter([base].into_iter().chain(index));
        let found = self.emit(op, access.memory.kind(), &[operands, &address].concat());
        self.emit_barrier(access, &[&operands[..1], &address].concat());
        self.state.clobber();
        found
    }

    fn in_byte_order(&mut self, memory: BasicType, value: Value, is_big_endian: Value) -> Value {
        let swapped = self.unary(Unary::ReverseBytes, self.graph.kind(value), value);
        let swapped = match memory {
            BasicType::Char => self.with_constant(Binary::Ushr, swapped, 16),
            BasicType::Short => self.with_constant(Binary::Shr, swapped, 16),
            _ => swapped,
        };
        let zero = self.int(0);
        self.select(Test(Cond::Ne, is_big_endian, zero), swapped, value)
    }
}
