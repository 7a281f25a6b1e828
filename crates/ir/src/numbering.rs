//! Global value numbering: finding the pure nodes and the checks that a dominating block has already.

use hashbrown::HashMap;
use ijen_classfile::Kind;
use smallvec::SmallVec;

use crate::{Binary, BlockId, Cond, Graph, Op, Test, Value};

/// How many earlier occurrences of one expression are tried, which keeps a search short in a wide switch.
const MAX_CANDIDATES: usize = 8;

#[derive(PartialEq, Eq, Hash)]
struct Expression(Op, Kind, [Value; 4]);

impl Expression {
    fn new(op: Op, kind: Kind, inputs: &[Value]) -> Self {
        Self(op, kind, std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(Value(u32::MAX))))
    }
}

/// What is known at the ends of blocks. Each block must be filled in order, after its dominators.
#[derive(Default)]
pub struct ValueTable {
    values: HashMap<Expression, SmallVec<[Value; 2]>>,
    /// For two operands, each condition that holds, and from which block on.
    tests: HashMap<[Value; 2], SmallVec<[(Cond, BlockId); 2]>>,
}

/// Whether `wanted` holds for two integers or references if `known` does.
fn implies(known: Cond, wanted: Cond) -> bool {
    use Cond::*;
    known == wanted
        || matches!(
            (known, wanted),
            (Eq, Le | Ge | AboveOrEqual | BelowOrEqual)
                | (Lt, Le | Ne)
                | (Gt, Ge | Ne)
                | (Below, BelowOrEqual | Ne)
                | (Above, AboveOrEqual | Ne)
        )
}

/// The same test with the earlier node first, where it can be turned round.
fn ordered(test @ Test(cond, x, y): Test) -> Test {
    cond.swapped().filter(|_| y < x).map_or(test, |swapped| Test(swapped, y, x))
}

impl ValueTable {
    /// The value of a pure operation at the end of a block, to which it adds nodes only if it must.
    pub fn pure(&mut self, graph: &mut Graph, block: BlockId, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.find(graph, block, op, kind, inputs).unwrap_or_else(|| {
            let value = graph.append(block, op, Some(kind), inputs);
            self.insert(graph, value);
            value
        })
    }

    /// [`ValueTable::pure`] for an operation on two numbers.
    pub fn binary(&mut self, graph: &mut Graph, block: BlockId, op: Binary, x: Value, y: Value) -> Value {
        self.pure(graph, block, Op::Binary(op), graph.kind(x), &[x, y])
    }

    /// [`ValueTable::binary`] with a constant on the right.
    pub fn with_constant(&mut self, graph: &mut Graph, block: BlockId, op: Binary, x: Value, y: i64) -> Value {
        let is_shift = matches!(op, Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateRight);
        let y = graph.integer(if is_shift { Kind::Int } else { graph.kind(x) }, y);
        self.binary(graph, block, op, x, y)
    }

    /// Like [`ValueTable::pure`], but `None` if that would have to add the operation itself.
    pub fn find(&mut self, graph: &mut Graph, block: BlockId, op: Op, kind: Kind, inputs: &[Value]) -> Option<Value> {
        self.simplify(graph, block, op, kind, inputs).or_else(|| {
            let mut earlier = self.values.get(&Expression::new(op, kind, inputs))?.iter().rev().take(MAX_CANDIDATES);
            earlier.find(|&&value| graph.dominates(graph[value].block, block)).copied()
        })
    }

    pub(crate) fn insert(&mut self, graph: &Graph, value: Value) {
        let node = &graph[value];
        self.values.entry(Expression::new(node.op, graph.kind(value), &node.inputs)).or_default().push(value);
    }

    /// Records that a test holds from here to the end of a block, and in all that it dominates.
    pub fn assume(&mut self, graph: &mut Graph, block: BlockId, test: Test) {
        // An index that has passed its check is not negative, and is less than the length.
        if let Test(Cond::Below, index, length) = test
            && graph.range(length).0 >= 0
        {
            let zero = graph.integer(graph.kind(index), 0);
            self.assume(graph, block, Test(Cond::Ge, index, zero));
            self.assume(graph, block, Test(Cond::Lt, index, length));
        }
        let Test(cond, x, y) = ordered(test);
        self.tests.entry([x, y]).or_default().push((cond, block));
    }

    /// Whether a test is known to hold at the end of a block, or known not to.
    pub fn decide(&self, graph: &Graph, block: BlockId, test: Test) -> Option<bool> {
        graph.decide(test).or_else(|| {
            let Test(cond, x, y) = ordered(test);
            let is_floating = graph.is_floating_point(x);
            let opposite = cond.negated(is_floating);
            self.tests.get(&[x, y])?.iter().rev().take(2 * MAX_CANDIDATES).find_map(|&(known, since)| {
                let follows = |wanted| if is_floating { known == wanted } else { implies(known, wanted) };
                let holds = if follows(cond) { true } else { follows(opposite).then_some(false)? };
                graph.dominates(since, block).then_some(holds)
            })
        })
    }
}
