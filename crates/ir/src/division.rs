//! Division by a constant, as a multiplication (Granlund and Montgomery, 1994).

use ijen_classfile::Kind;

use crate::Binary::{self, Add, And, Mul, MulHigh, Shr, Sub, Ushr};
use crate::fold::bit_width;
use crate::{BlockId, Graph, Op, Unary, Value, ValueTable};

impl ValueTable {
    /// A signed quotient or remainder; `None` if the divisor is the least integer.
    pub(crate) fn divide_by_constant(
        &mut self,
        graph: &mut Graph,
        block: BlockId,
        op: Binary,
        x: Value,
        divisor: i64,
    ) -> Option<Value> {
        let kind = graph.kind(x);
        if divisor == crate::Range::of(kind).0 {
            return None;
        }
        let magnitude = divisor.abs();
        if op == Binary::Rem && magnitude.count_ones() == 1 && graph.range(x).0 >= 0 {
            return Some(self.with_constant(graph, block, And, x, magnitude - 1));
        }
        let quotient = self.quotient(graph, block, x, magnitude);
        Some(if op == Binary::Rem {
            let product = self.with_constant(graph, block, Mul, quotient, magnitude);
            self.binary(graph, block, Sub, x, product)
        } else if divisor < 0 {
            self.pure(graph, block, Op::Unary(Unary::Negate), kind, &[quotient])
        } else {
            quotient
        })
    }

    fn quotient(&mut self, graph: &mut Graph, block: BlockId, x: Value, divisor: i64) -> Value {
        if divisor == 1 {
            return x;
        }
        let kind = graph.kind(x);
        let width = i64::from(bit_width(kind));
        let log = i64::from((divisor - 1).ilog2()) + 1;
        let sign = if graph.range(x).0 >= 0 {
            graph.integer(kind, 0)
        } else {
            self.with_constant(graph, block, Shr, x, width - 1)
        };
        if divisor.count_ones() == 1 {
            let bias = self.with_constant(graph, block, Ushr, sign, width - log);
            let biased = self.binary(graph, block, Add, x, bias);
            return self.with_constant(graph, block, Shr, biased, log);
        }
        // It lies between 2^(width - 1) and 2^width.
        let multiplier = ((1u128 << (width - 1 + log)) / divisor as u128 + 1) as i64;
        let floor = if kind == Kind::Int {
            let wide = self.pure(graph, block, Op::Unary(Unary::Convert), Kind::Long, &[x]);
            let product = self.with_constant(graph, block, Mul, wide, multiplier);
            let shifted = self.with_constant(graph, block, Shr, product, 31 + log);
            self.pure(graph, block, Op::Unary(Unary::Convert), Kind::Int, &[shifted])
        } else {
            // As a signed number the multiplier is 2^64 too small, which the addition makes up for.
            let high = self.with_constant(graph, block, MulHigh, x, multiplier);
            let sum = self.binary(graph, block, Add, high, x);
            self.with_constant(graph, block, Shr, sum, log - 1)
        };
        self.binary(graph, block, Sub, floor, sign)
    }
}
