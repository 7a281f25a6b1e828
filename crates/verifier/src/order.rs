//! The order in which methods are verified. JVMS §4.10 leaves it open, and it decides which of several faults is
//! thrown.

use ijen_classfile::ClassFile;

/// Common names that HotSpot knows before it loads a program, in the order in which releases 17 and 25 both have them.
const EARLY_NAMES: [&str; 30] = [
    "invoke",
    "getName",
    "<init>",
    "<clinit>",
    "main",
    "run",
    "remove",
    "finalize",
    "get",
    "put",
    "value",
    "equals",
    "length",
    "toString",
    "values",
    "append",
    "hashCode",
    "clone",
    "compareTo",
    "compare",
    "valueOf",
    "clear",
    "getValue",
    "isEmpty",
    "iterator",
    "hasNext",
    "next",
    "apply",
    "write",
    "close",
];

/// The positions of a class's methods, in about the order of HotSpot's type checker.
///
/// HotSpot sorts methods by the addresses of their names. Names that are new to it mostly lie in the order of the pool.
pub(crate) fn method_order(file: &ClassFile) -> Vec<usize> {
    let ranks = file.methods.iter().map(|method| {
        let name = file.pool.utf8(method.name);
        (EARLY_NAMES.iter().position(|&early| name == early).unwrap_or(EARLY_NAMES.len()), method.name)
    });
    let mut order: Vec<_> = ranks.zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, number)| number).collect()
}
