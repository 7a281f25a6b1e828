//! Calls of C functions through the foreign function API.

use ijen_ir::{BasicType, Cond, Kind, Op, Symbol, Test, Unary, Value};
use ijen_regcode::library;
use ijen_runtime::{DirectDowncall, MethodRef};

use super::Replaced;
use crate::build::{Builder, Built, Flow};
use crate::helpers;

impl Builder<'_, '_> {
    /// Calls the function of a constant `linkToNative` with no frame between, if registers hold all its values.
    pub(super) fn downcall(&mut self, method: MethodRef, number: u16, arguments: &[Value]) -> Replaced {
        let entry_point = arguments.last().filter(|_| library::is_downcall(&method));
        let known = entry_point.and_then(|&it| self.known_object(it)).and_then(|it| self.broker.direct_downcall(it));
        let Some(DirectDowncall { arguments: count, result }) = known else { return Ok(None) };
        let (arrays, numbers): (Vec<_>, Vec<_>) =
            arguments[1..=count.into()].iter().partition(|&&it| self.graph.kind(it) == Kind::Reference);
        let null = self.null();
        self.with_cases_or(
            |this, cases| {
                // Memory in the heap must be kept in place.
                for array in arrays {
                    this.require(cases, Test(Cond::Eq, array, null))?;
                }
                this.call_function(arguments[0], &numbers, result)
            },
            |this| this.call_body(method, number, arguments),
        )
    }

    fn call_function(&mut self, function: Value, arguments: &[Value], result: BasicType) -> Built<Flow> {
        let (floats, integers): (Vec<_>, Vec<_>) = arguments.iter().partition(|&&it| self.graph.is_floating_point(it));
        let is_floating = matches!(result, BasicType::Float | BasicType::Double);
        let shape = self.int(2 * floats.len() as i32 + i32::from(is_floating));
        let mut passed = [&[function, shape], &integers[..]].concat();
        if !floats.is_empty() {
            passed.resize(2 + DirectDowncall::INTEGERS, shape);
            passed.extend(floats);
        }
        passed.push(self.graph.floating(Op::Address(Symbol::Helper(helpers::DOWNCALL_ENTRY)), Kind::Long));
        let bits = self.emit_call(None, &passed)?;
        // C leaves junk above a narrow result.
        let bits = match result {
            _ if self.step().result.is_none() => bits,
            BasicType::Boolean => {
                let test = Test(Cond::Ne, self.unary(Unary::ToByte, Kind::Int, bits), self.int(0));
                self.truth(test)
            }
            _ => self.narrow(bits, result),
        };
        self.take_result(bits, None)
    }
}
