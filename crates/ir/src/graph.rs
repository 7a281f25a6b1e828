//! Nodes, blocks, and the graph that owns them.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;
use ijen_classfile::Kind;
use smallvec::SmallVec;

use crate::vector::{VECTOR_BYTES, VectorLoop};
use crate::{FrameState, Op, StateId, Test};

/// A node, and the value that it produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

/// A block of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl Value {
    /// Its position in a table of nodes.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl BlockId {
    /// Where the code starts.
    pub const ENTRY: Self = Self(0);

    /// Its position in a table of blocks.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operation with its inputs.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// The kind of its result, if it has one.
    pub kind: Option<Kind>,
    /// Whether its result is a [vector](crate::simd).
    pub is_vector: bool,
    /// As its operation lists them.
    pub inputs: SmallVec<[Value; 4]>,
    /// Set if it may deoptimize or collect.
    pub state: Option<StateId>,
    /// The entry, for a node that floats.
    pub block: BlockId,
}

/// A run of nodes.
#[derive(Clone, Debug)]
pub struct Block {
    /// Their inputs are in the order of the predecessors.
    pub phis: Vec<Value>,
    /// The last ends the block.
    pub nodes: Vec<Value>,
    /// For a loop's header, the first is the only one outside the loop.
    pub predecessors: SmallVec<[BlockId; 2]>,
    /// In the order that the last node gives them.
    pub successors: SmallVec<[BlockId; 2]>,
    /// How often it runs for each run of the entry.
    pub frequency: f32,
    dominator: BlockId,
    /// A further dominator, which makes searches logarithmic (Myers, 1983).
    jump: BlockId,
    depth: u32,
}

/// A method with all that is inlined in it.
#[derive(Clone)]
pub struct Graph {
    /// Indexed by [`Value`]. A node that no block lists is dead, unless it floats.
    pub nodes: Vec<Node>,
    /// Indexed by [`BlockId`]. One that the entry does not lead to is dead.
    pub blocks: Vec<Block>,
    /// Indexed by [`StateId`].
    pub states: Vec<FrameState>,
    /// For each switch, the position among its successors for each index.
    pub tables: Vec<Vec<u16>>,
    /// What each vector loop does.
    pub vector_loops: Vec<VectorLoop>,
    /// The bytes of each constant vector.
    pub vector_constants: Vec<[u8; VECTOR_BYTES]>,
    /// Whether the result of any node is a vector.
    pub has_vectors: bool,
    floating: HashMap<(Op, Kind), Value>,
}

macro_rules! tables {
    ($($id:ty => $field:ident: $item:ty),*) => {$(
        impl Index<$id> for Graph {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Graph {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

tables!(Value => nodes: Node, BlockId => blocks: Block, StateId => states: FrameState);

impl Default for Graph {
    /// A graph with an empty entry block.
    fn default() -> Self {
        let mut graph = Self {
            nodes: Vec::with_capacity(256),
            blocks: Vec::with_capacity(32),
            states: Vec::new(),
            tables: Vec::new(),
            vector_loops: Vec::new(),
            vector_constants: Vec::new(),
            has_vectors: false,
            floating: HashMap::new(),
        };
        graph.add_block(&[], 1.0);
        graph
    }
}

impl Graph {
    /// Adds a block as the next successor of each of these.
    pub fn add_block(&mut self, predecessors: &[BlockId], frequency: f32) -> BlockId {
        let id = BlockId(self.blocks.len() as u32);
        self.blocks.push(Block {
            phis: Vec::new(),
            nodes: Vec::new(),
            predecessors: predecessors.into(),
            successors: SmallVec::new(),
            frequency,
            dominator: id,
            jump: id,
            depth: 0,
        });
        for &predecessor in predecessors {
            self[predecessor].successors.push(id);
        }
        if let Some(dominator) = predecessors.iter().copied().reduce(|a, b| self.common_dominator(a, b)) {
            self.set_dominator(id, dominator);
        }
        id
    }

    pub(crate) fn set_dominator(&mut self, block: BlockId, dominator: BlockId) {
        let Block { depth, jump, .. } = self[dominator];
        let far = self[jump].jump;
        let is_even = depth - self[jump].depth == self[jump].depth - self[far].depth;
        let block = &mut self[block];
        block.dominator = dominator;
        block.depth = depth + 1;
        block.jump = if is_even { far } else { dominator };
    }

    fn dominator_at(&self, mut block: BlockId, depth: u32) -> BlockId {
        while self[block].depth > depth {
            let Block { jump, dominator, .. } = self[block];
            block = if self[jump].depth >= depth { jump } else { dominator };
        }
        block
    }

    pub(crate) fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        let depth = self[a].depth.min(self[b].depth);
        let mut a = self.dominator_at(a, depth);
        let mut b = self.dominator_at(b, depth);
        while a != b {
            let skips = self[a].jump != self[b].jump;
            [a, b] = [a, b].map(|it| if skips { self[it].jump } else { self[it].dominator });
        }
        a
    }

    /// Whether every path to `block` leads through `dominator`, which may be that block.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.dominator_at(block, self[dominator].depth) == dominator
    }

    /// Makes a node, which the caller puts in its block.
    pub fn add_node(&mut self, block: BlockId, op: Op, kind: Option<Kind>, inputs: &[Value]) -> Value {
        let is_vector = match op {
            Op::Simd(op) => op.gives_vector(),
            Op::LoadVector(..) => true,
            Op::Phi => self.has_vectors && inputs.first().is_some_and(|&it| self[it].is_vector),
            _ => false,
        };
        self.has_vectors |= is_vector;
        self.nodes.push(Node { op, kind, is_vector, inputs: inputs.into(), state: None, block });
        Value(self.nodes.len() as u32 - 1)
    }

    /// Adds a node at the end of a block, or before the node that ends it.
    pub fn append(&mut self, block: BlockId, op: Op, kind: Option<Kind>, inputs: &[Value]) -> Value {
        let value = self.add_node(block, op, kind, inputs);
        self.place(block, value);
        value
    }

    /// Like [`Graph::append`], for a node that its former block no longer lists.
    pub fn place(&mut self, block: BlockId, value: Value) {
        let has_ended = self[block].nodes.last().is_some_and(|&last| self[last].op.ends_block());
        self[value].block = block;
        let nodes = &mut self[block].nodes;
        nodes.insert(nodes.len() - usize::from(has_ended), value);
    }

    /// Adds a phi to a block.
    pub fn add_phi(&mut self, block: BlockId, kind: Kind, inputs: &[Value]) -> Value {
        let phi = self.add_node(block, Op::Phi, Some(kind), inputs);
        self[block].phis.push(phi);
        phi
    }

    /// Adds a frame state.
    pub fn add_state(&mut self, state: FrameState) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    /// The one node for an operation that floats.
    pub fn floating(&mut self, op: Op, kind: Kind) -> Value {
        if let Some(&value) = self.floating.get(&(op, kind)) {
            return value;
        }
        let value = self.add_node(BlockId::ENTRY, op, Some(kind), &[]);
        self.floating.insert((op, kind), value);
        value
    }

    /// A constant of any kind, from as many bits as that has.
    pub fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        self.floating(Op::Constant(if kind.slots() == 2 { bits } else { (bits as u32).into() }), kind)
    }

    /// An `int` or a `long`, which wraps.
    pub fn integer(&mut self, kind: Kind, number: i64) -> Value {
        self.constant(kind, number.cast_unsigned())
    }

    /// An `int`.
    pub fn int(&mut self, number: i32) -> Value {
        self.integer(Kind::Int, number.into())
    }

    /// The kind of a node that has a result.
    #[inline]
    pub fn kind(&self, value: Value) -> Kind {
        self[value].kind.expect("the node has a result")
    }

    /// Whether a value is a `float`, a `double` or a vector.
    #[inline]
    pub fn is_floating_point(&self, value: Value) -> bool {
        matches!(self[value].kind, Some(Kind::Float | Kind::Double))
    }

    /// The number in a constant `int` or `long`; 0 for null.
    #[inline]
    pub fn number(&self, value: Value) -> Option<i64> {
        match (self[value].op, self[value].kind?) {
            (Op::Constant(bits), Kind::Long) => Some(bits.cast_signed()),
            (Op::Constant(bits), Kind::Int | Kind::Reference) => Some((bits as i32).into()),
            _ => None,
        }
    }

    /// The node that ends a block.
    pub fn last(&self, block: BlockId) -> Value {
        *self[block].nodes.last().expect("the block has ended")
    }

    /// The test of a guard, a branch or a selection.
    pub fn test_of(&self, value: Value) -> Option<Test> {
        let node = &self[value];
        let (Op::Guard(cond, _) | Op::Branch(cond) | Op::Select(cond)) = node.op else { return None };
        Some(Test(cond, node.inputs[0], node.inputs[1]))
    }

    /// The opposite of a test.
    pub fn negated(&self, Test(cond, x, y): Test) -> Test {
        Test(cond.negated(self.is_floating_point(x)), x, y)
    }

    /// A state and those of its callers, innermost first.
    pub fn frames(&self, state: Option<StateId>) -> impl Iterator<Item = StateId> {
        std::iter::successors(state, |&state| self[state].caller)
    }

    /// Replaces every use of a value with what `replacement` gives for it.
    pub fn replace_uses(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        for value in inputs.chain(self.states.iter_mut().flat_map(|state| &mut state.values)) {
            *value = replacement(*value);
        }
    }
}
