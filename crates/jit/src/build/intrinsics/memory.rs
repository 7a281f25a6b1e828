//! `Unsafe`, on which buffers, segments, variable handles and the atomic classes rest. x86-64 needs no alignment.

use ijen_ir::{Access, Alias, BasicType, Binary, Cond, Kind, Op, Test, Unary, Value};
use ijen_regcode::intrinsics::{AccessOp, AccessOrder, UnsafeAccess};
use ijen_runtime::FieldRef;

use super::Replaced;
use crate::build::escape::instance_fields;
use crate::build::{Builder, Built, Flow};
use crate::speculation::Check;

/// What an access is to.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub access: Access,
    pub base: Value,
    pub index: Option<Value>,
}

impl Builder<'_, '_> {
    pub(super) fn place_of(&mut self, holder: Value, offset: Value, memory: BasicType, is_plain: bool) -> Built<Place> {
        let holder = self.materialize(holder)?;
        let known = self.declared_type_of(holder);
        if is_plain && let Some(field) = self.field_at(holder, offset, memory) {
            let access = Access::new(memory, field.offset(), Alias::Field(self.broker.id_of(field.class())));
            return Ok(Place { access, base: holder, index: None });
        }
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
            // This selection does not depend on the offset, and so leaves a loop.
            let zero = self.graph.integer(Kind::Long, 0);
            let origin = self.select(Test(Cond::Eq, holder, null), heap, zero);
            self.binary(Binary::Sub, offset, origin)
        };
        Ok(Place { access, base: holder, index: Some(index) })
    }

    pub(super) fn unsafe_access(
        &mut self,
        UnsafeAccess { op, kind, order, is_absolute }: UnsafeAccess,
        arguments: &[Value],
    ) -> Replaced {
        let (holder, offset, operands) = match arguments {
            [_, address, operands @ ..] if is_absolute => (self.null(), *address, operands),
            [_, holder, offset, operands @ ..] => (*holder, *offset, operands),
            _ => return Ok(None),
        };
        // The library updates these through the integer of the same size.
        let is_converted = matches!(kind, BasicType::Boolean | BasicType::Char | BasicType::Float | BasicType::Double);
        if !matches!(op, AccessOp::Get | AccessOp::Put) && is_converted {
            return Ok(None);
        }
        // A `StableValue` is read this way. What a constant has published is visible without a fence.
        if op == AccessOp::Get
            && kind == BasicType::Reference
            && let Some(field) = self.field_at(holder, offset, kind)
            && let Some(constant) = self.fold_field(holder, field)
        {
            return self.answer(Some(constant));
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
                    Some(&is_big) => self.in_byte_order(kind, value, is_big)?,
                    None if kind == BasicType::Boolean => {
                        let zero = self.int(0);
                        self.truth(Test(Cond::Ne, value, zero))
                    }
                    None => value,
                }
            }
            (AccessOp::Put, &[value, ref byte_order @ ..]) => {
                let value = byte_order.first().map_or(Ok(value), |&is_big| self.in_byte_order(kind, value, is_big))?;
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
        self.narrow(found, access.memory)
    }

    /// A buffer's byte order is a field, but most code meets only one.
    fn in_byte_order(&mut self, memory: BasicType, value: Value, is_big_endian: Value) -> Built<Value> {
        let zero = self.int(0);
        let [big, little] = self.split(Test(Cond::Ne, is_big_endian, zero), Check::Case(0), 0.5)?;
        let mut paths = Vec::new();
        self.compute(little, &mut paths, |_| Ok(value))?;
        self.compute(big, &mut paths, |this| {
            let swapped = this.unary(Unary::ReverseBytes, this.graph.kind(value), value);
            Ok(match memory {
                BasicType::Char => this.with_constant(Binary::Ushr, swapped, 16),
                BasicType::Short => this.with_constant(Binary::Shr, swapped, 16),
                _ => swapped,
            })
        })?;
        self.join(paths)
    }

    /// The field of this type that a constant offset names in an object of a known class, as that of a `VarHandle` does.
    fn field_at(&mut self, holder: Value, offset: Value, memory: BasicType) -> Option<FieldRef> {
        let offset = self.graph.number(offset)?;
        let known = self.declared_type_of(holder);
        let class = known.class.filter(|_| known.is_non_null)?;
        instance_fields(class).find(|field| field.offset() as i64 == offset && field.kind() == memory)
    }
}
