//! Whether the body of a counted loop can run in the lanes of vectors, and by which steps.

use hashbrown::{HashMap, HashSet};

use super::addresses::{Extended, raw_access};
use super::induction::{Induction, Linear};
use crate::vector::{Element, LaneOp, MAX_STREAMS, Step, VECTOR_BYTES, VECTOR_REGISTERS, Vector, VectorLoop};
use crate::{Access, Alias, BasicType, Binary, Cond, Graph, Kind, Op, Unary, Value};

/// The most vectors of one loop, before they share registers.
const MAX_VECTORS: usize = 128;
/// Two indexes that differ by a constant up to this belong to one stream.
const MAX_DISTANCE: i64 = 1 << 20;
/// The most pairs of accesses that are tested for overlap at run time.
const MAX_DEPENDENCES: usize = 16;

/// An input of a vector loop's node, at the iteration where that starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Invariant(Value),
    Linear(Linear),
    /// The phi of a reduction.
    Total(Value),
}

#[derive(Default)]
pub(super) struct Plan {
    pub code: VectorLoop,
    /// The array and the index of each stream.
    pub streams: Vec<(Value, Linear)>,
    /// The `int`s that must not wrap, since the byte offsets of streams are computed from them.
    pub extended: Extended,
    pub broadcasts: Vec<Input>,
    /// The phi for each of the code's totals.
    pub totals: Vec<Value>,
}

/// Until registers are assigned, each vector has a number of its own in their place.
struct Planner<'p, 'a> {
    induction: &'p mut Induction<'a>,
    plan: Plan,
    /// That of each stream.
    aliases: Vec<Alias>,
    /// The type of all lanes, if only that many low bits of any value matter.
    narrow: Option<BasicType>,
    lanes: Vec<BasicType>,
    vectors: HashMap<Value, Vector>,
    broadcasts: HashMap<(Input, BasicType), Vector>,
    /// Each counter, with what an iteration adds to it.
    counters: Vec<(Vector, Value)>,
    /// The nodes that update a total in place, each with the total's last value.
    links: HashMap<Value, Value>,
}

/// Plans a loop with one back edge, whose stores and removable nodes are these, in order.
pub(super) fn plan(induction: &mut Induction<'_>, nodes: &[Value]) -> Option<Plan> {
    let mut totals = induction.graph[induction.found.header].phis.clone();
    totals.retain(|&phi| induction.linear(phi).is_none());
    // Counters and indexes need no steps.
    let mut needed = HashSet::<Value>::from_iter(totals.iter().map(|&phi| induction.graph[phi].inputs[1]));
    let mut body = Vec::new();
    for &value in nodes.iter().rev() {
        if induction.graph[value].kind.is_none() || needed.contains(&value) && induction.linear(value).is_none() {
            let inputs = &induction.graph[value].inputs;
            let address = raw_access(induction.graph, value).map_or(0, |(_, address)| address.len());
            needed.extend(&inputs[..inputs.len() - address]);
            body.push(value);
        }
    }
    body.reverse();
    let narrow = body.iter().find_map(|&value| match induction.graph[value].op {
        Op::Store(access) if access.memory.size() == 1 && totals.is_empty() => Some(BasicType::Byte),
        Op::Store(access) if access.memory.size() == 2 && totals.is_empty() => Some(BasicType::Short),
        _ => None,
    });
    narrow
        .and_then(|_| Planner::new(induction, narrow).plan(&body, &totals))
        .or_else(|| Planner::new(induction, None).plan(&body, &totals))
}

/// The operation of a selection that gives the lesser or the greater of the two that it compares.
fn extreme(graph: &Graph, value: Value) -> Option<LaneOp> {
    let (Op::Select(cond), &[x, y, if_true, if_false]) = (graph[value].op, &graph[value].inputs[..]) else {
        return None;
    };
    let takes_first = [if_true, if_false] == [x, y];
    match cond {
        _ if !takes_first && [if_true, if_false] != [y, x] || graph.kind(value) != Kind::Int => None,
        Cond::Lt | Cond::Le => Some(if takes_first { LaneOp::Min } else { LaneOp::Max }),
        Cond::Gt | Cond::Ge => Some(if takes_first { LaneOp::Max } else { LaneOp::Min }),
        _ => None,
    }
}

/// An index as a value and a constant that is added to it.
fn split_constant(graph: &Graph, value: Value) -> (Option<Value>, i64) {
    match (graph[value].op, &graph[value].inputs[..]) {
        (Op::Binary(Binary::Add), &[x, y]) if let Some(number) = graph.number(y) => (Some(x), number),
        _ => graph.number(value).map_or((Some(value), 0), |number| (None, number)),
    }
}

impl Step {
    /// Its result if it has one, and its operands.
    fn vectors(&mut self) -> (Option<&mut Vector>, &mut [Vector]) {
        match self {
            Self::Broadcast(result, _) | Self::LaneNumbers(result) | Self::Load(result, _) => (Some(result), &mut []),
            Self::Store(x, _) => (None, std::slice::from_mut(x)),
            Self::Unary(_, result, x) => (Some(result), std::slice::from_mut(x)),
            Self::Binary(_, result, operands) => (Some(result), operands),
        }
    }
}

impl<'p, 'a> Planner<'p, 'a> {
    fn new(induction: &'p mut Induction<'a>, narrow: Option<BasicType>) -> Self {
        Self {
            induction,
            plan: Plan::default(),
            aliases: Vec::new(),
            narrow,
            lanes: Vec::new(),
            vectors: HashMap::new(),
            broadcasts: HashMap::new(),
            counters: Vec::new(),
            links: HashMap::new(),
        }
    }

    fn plan(mut self, body: &[Value], totals: &[Value]) -> Option<Plan> {
        for &phi in totals {
            let op = self.reduction(body, totals, phi)?;
            let (kind, lane) = (self.induction.graph.kind(phi), self.lane_of(phi)?);
            let start = match op {
                LaneOp::Binary(Binary::Add | Binary::Xor) => Input::Invariant(self.induction.graph.integer(kind, 0)),
                _ => Input::Total(phi),
            };
            let vector = self.new_broadcast(start, lane)?;
            self.vectors.insert(phi, vector);
            self.plan.code.totals.push((op, vector));
            self.plan.totals.push(phi);
        }
        for &value in body {
            self.add_node(value)?;
        }
        let lanes = VECTOR_BYTES / self.lanes.iter().map(|lane| lane.size()).max()?;
        self.plan.code.lanes = lanes;
        for (counter, step) in std::mem::take(&mut self.counters) {
            let stride = self.induction.with_constant(Binary::Mul, step, lanes as i64);
            let stride = self.broadcast(Input::Invariant(stride), counter.lane)?;
            self.plan.code.body.push(Step::Binary(LaneOp::Binary(Binary::Add), counter, [counter, stride]));
        }
        self.find_dependences()?;
        self.assign_registers()?;
        Some(self.plan)
    }

    /// The operation by which a phi collects integers, if the loop does nothing else with it.
    fn reduction(&mut self, body: &[Value], totals: &[Value], phi: Value) -> Option<LaneOp> {
        let graph = &*self.induction.graph;
        if !matches!(graph.kind(phi), Kind::Int | Kind::Long) {
            return None;
        }
        let (mut value, mut found) = (phi, None);
        loop {
            let mut users = body.iter().chain(totals).copied().filter(|&it| graph[it].inputs.contains(&value));
            let (Some(user), None) = (users.next(), users.next()) else { return None };
            if user == phi {
                return found;
            }
            let inputs = &graph[user].inputs;
            let op = match graph[user].op {
                Op::Binary(Binary::Sub) if inputs[0] == value => LaneOp::Binary(Binary::Add),
                Op::Binary(op @ (Binary::Add | Binary::And | Binary::Or | Binary::Xor)) => LaneOp::Binary(op),
                _ => extreme(graph, user)?,
            };
            if inputs[0] == inputs[1] || *found.get_or_insert(op) != op || self.links.insert(user, value).is_some() {
                return None;
            }
            value = user;
        }
    }

    fn lane_of(&self, value: Value) -> Option<BasicType> {
        match self.induction.graph.kind(value) {
            Kind::Int => Some(self.narrow.unwrap_or(BasicType::Int)),
            _ if self.narrow.is_some() => None,
            Kind::Long => Some(BasicType::Long),
            Kind::Float => Some(BasicType::Float),
            Kind::Double => Some(BasicType::Double),
            // Only null is stored without a barrier.
            _ => self.induction.graph.number(value).map(|_| BasicType::Int),
        }
    }

    fn new_vector(&mut self, lane: BasicType) -> Option<Vector> {
        self.lanes.push(lane);
        (self.lanes.len() <= MAX_VECTORS).then(|| Vector { register: self.lanes.len() as u8 - 1, lane })
    }

    fn new_broadcast(&mut self, input: Input, lane: BasicType) -> Option<Vector> {
        let vector = self.new_vector(lane)?;
        self.plan.code.setup.push(Step::Broadcast(vector, self.plan.broadcasts.len()));
        self.plan.broadcasts.push(input);
        Some(vector)
    }

    /// A vector that no step changes.
    fn broadcast(&mut self, input: Input, lane: BasicType) -> Option<Vector> {
        if let Some(&vector) = self.broadcasts.get(&(input, lane)) {
            return Some(vector);
        }
        let vector = self.new_broadcast(input, lane)?;
        self.broadcasts.insert((input, lane), vector);
        Some(vector)
    }

    fn constant(&mut self, lane: BasicType, bits: i64) -> Option<Vector> {
        let bits = self.induction.graph.integer(if lane.size() == 8 { Kind::Long } else { Kind::Int }, bits);
        self.broadcast(Input::Invariant(bits), lane)
    }

    fn counter(&mut self, linear: Linear) -> Option<Vector> {
        let counter = self.new_vector(self.narrow.unwrap_or(BasicType::Int))?;
        self.plan.code.setup.push(Step::LaneNumbers(counter));
        let is_unit = self.induction.graph.number(linear.step) == Some(1);
        let steps = [(Binary::Mul, Input::Invariant(linear.step)), (Binary::Add, Input::Linear(linear))];
        for &(op, input) in &steps[usize::from(is_unit)..] {
            let op = Some(LaneOp::Binary(op)).filter(|op| op.exists_for(counter.lane))?;
            let operand = self.broadcast(input, counter.lane)?;
            self.plan.code.setup.push(Step::Binary(op, counter, [counter, operand]));
        }
        self.counters.push((counter, linear.step));
        Some(counter)
    }

    fn vector(&mut self, value: Value) -> Option<Vector> {
        if let Some(&vector) = self.vectors.get(&value) {
            return Some(vector);
        }
        if self.induction.is_invariant(value) {
            return self.broadcast(Input::Invariant(value), self.lane_of(value)?);
        }
        let linear = self.induction.linear(value).filter(|_| self.induction.graph.kind(value) == Kind::Int)?;
        let counter = self.counter(linear)?;
        self.vectors.insert(value, counter);
        Some(counter)
    }

    fn apply(&mut self, op: LaneOp, operands: [Vector; 2], result: Option<Vector>) -> Option<Vector> {
        let lane = operands[0].lane;
        let result = result.or_else(|| self.new_vector(lane)).filter(|_| op.exists_for(lane))?;
        self.plan.code.body.push(Step::Binary(op, result, operands));
        Some(result)
    }

    fn binary(&mut self, op: Binary, x: Vector, y: Vector) -> Option<Vector> {
        self.apply(LaneOp::Binary(op), [x, y], None)
    }

    fn with_constant(&mut self, op: Binary, x: Vector, bits: i64) -> Option<Vector> {
        let y = self.constant(x.lane, bits)?;
        self.binary(op, x, y)
    }

    /// The array and the index of an access that moves on by one element in each iteration.
    fn stream_of(&mut self, access: Access, inputs: &[Value]) -> Option<(Value, Linear)> {
        let (array, offset) = match (access.alias, inputs) {
            (Alias::Elements(_), &[array, index]) => {
                let index =
                    self.induction.linear(index).filter(|it| self.induction.graph.number(it.step) == Some(1))?;
                return Some((array, index));
            }
            (Alias::Raw(_), &[array, offset]) => (array, offset),
            (Alias::Raw(_), &[address]) => (self.induction.graph.integer(Kind::Long, 0), address),
            _ => return None,
        };
        let size = access.memory.size() as i64;
        let start = self.induction.offset(offset, &mut self.plan.extended).filter(|it| it.step == size)?.start;
        Some((array, Linear { start, step: self.induction.graph.integer(Kind::Long, size) }))
    }

    /// `inputs` make the address.
    fn element(&mut self, access: Access, inputs: &[Value]) -> Option<Element> {
        let (array, index) = self.stream_of(access, inputs)?;
        let memory = access.memory;
        let shift = memory.size().ilog2() as u8;
        let graph = &*self.induction.graph;
        let fits_lanes = self.narrow.is_none_or(|lane| lane.size() == memory.size());
        if !self.induction.is_invariant(array) || !fits_lanes {
            return None;
        }
        // Both indexes are in bounds, so a small difference has not wrapped.
        let (base, constant) = split_constant(graph, index.start);
        let near = self.plan.streams.iter().enumerate().find_map(|(stream, &(other_array, other))| {
            let (other_base, other_constant) = split_constant(graph, other.start);
            let distance = constant.checked_sub(other_constant)?;
            let is_alike = other_array == array
                && other_base == base
                && self.plan.code.streams[stream] == shift
                && self.aliases[stream] == access.alias;
            (is_alike && (-MAX_DISTANCE..=MAX_DISTANCE).contains(&distance)).then_some((stream, distance as i32))
        });
        let (stream, distance) = near.unwrap_or_else(|| {
            self.plan.streams.push((array, index));
            self.plan.code.streams.push(shift);
            self.aliases.push(access.alias);
            (self.plan.streams.len() - 1, 0)
        });
        (stream < MAX_STREAMS).then_some(Element { stream, offset: access.offset + (distance << access.shift), memory })
    }

    fn add_node(&mut self, value: Value) -> Option<()> {
        let inputs = self.induction.graph[value].inputs.clone();
        let total = self.links.get(&value).and_then(|last| self.vectors.get(last)).copied();
        let result = match self.induction.graph[value].op {
            Op::Store(access) => {
                let element = self.element(access, &inputs[1..])?;
                let mut stored = self.vector(inputs[0])?;
                if element.memory.size() < stored.lane.size() {
                    stored = self.with_constant(Binary::And, stored, (1 << (8 * element.memory.size())) - 1)?;
                }
                self.plan.code.body.push(Step::Store(stored, element));
                return Some(());
            }
            Op::Load(access) => {
                let element = self.element(access, &inputs)?;
                let result = self.new_vector(self.lane_of(value)?)?;
                self.plan.code.body.push(Step::Load(result, element));
                result
            }
            Op::Unary(op) => self.unary(op, self.lane_of(value)?, inputs[0])?,
            Op::Binary(op @ (Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateRight)) => {
                let x = self.vector(inputs[0])?;
                self.shift(op, x, inputs[1])?
            }
            Op::Binary(op) => {
                let operands = [self.vector(inputs[0])?, self.vector(inputs[1])?];
                self.apply(LaneOp::Binary(op), operands, total)?
            }
            Op::Select(cond) => {
                let operands = [self.vector(inputs[0])?, self.vector(inputs[1])?];
                match extreme(self.induction.graph, value) {
                    Some(op) => self.apply(op, operands, total)?,
                    None => self.select(cond, operands, [inputs[2], inputs[3]])?,
                }
            }
            _ => return None,
        };
        self.vectors.insert(value, result);
        Some(())
    }

    fn unary(&mut self, op: Unary, lane: BasicType, x: Value) -> Option<Vector> {
        use BasicType::{Byte, Double, Float, Int, Short};
        let x = self.vector(x)?;
        let sign = 1 << (8 * lane.size() - 1);
        match (op, x.lane, lane) {
            (Unary::ToByte, Byte, _) | (Unary::ToShort | Unary::ToChar, Byte | Short, _) => Some(x),
            (Unary::ToChar, Int, _) => self.with_constant(Binary::And, x, 0xffff),
            (Unary::ToByte | Unary::ToShort, Int, _) => {
                let unused = if op == Unary::ToByte { 24 } else { 16 };
                let high = self.with_constant(Binary::Shl, x, unused)?;
                self.with_constant(Binary::Shr, high, unused)
            }
            (Unary::ReverseBytes, Int, _) => {
                let eight = self.induction.graph.int(8);
                let even = self.with_constant(Binary::And, x, 0x00ff_00ff)?;
                let odd = self.binary(Binary::Xor, x, even)?;
                let rest = self.induction.graph.int(24);
                let [high, low] =
                    [self.shift(Binary::RotateRight, even, eight)?, self.shift(Binary::RotateRight, odd, rest)?];
                self.binary(Binary::Or, high, low)
            }
            (Unary::Bits, ..) => Some(Vector { lane, ..x }),
            (Unary::Negate, Float | Double, _) => self.with_constant(Binary::Xor, x, sign),
            (Unary::Abs, Float | Double, _) => self.with_constant(Binary::And, x, !sign),
            (Unary::Negate, ..) => {
                let zero = self.constant(lane, 0)?;
                self.binary(Binary::Sub, zero, x)
            }
            (Unary::FromHalf, Int, _) => {
                let halves = self.with_constant(Binary::And, x, 0xffff)?;
                self.plain_unary(op, lane, halves)
            }
            (Unary::Convert, Float, Int) => {
                // JVMS §6.5 f2i: NaN gives 0, and the complement of the least `int` is the greatest.
                let greatest = self.constant(Float, (i32::MAX as f32).next_down().to_bits().into())?;
                let overflows = self.apply(LaneOp::Greater, [x, greatest], None)?;
                let is_number = self.apply(LaneOp::Equal, [x, x], None)?;
                let ints = self.plain_unary(op, lane, x)?;
                let saturated = self.binary(Binary::Xor, ints, overflows)?;
                self.binary(Binary::And, saturated, is_number)
            }
            (Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint | Unary::ToHalf, ..)
            | (Unary::Abs | Unary::Convert | Unary::ZeroExtend, Int, _)
            | (Unary::Convert, Float | Double, Float | Double) => self.plain_unary(op, lane, x),
            _ => None,
        }
    }

    fn plain_unary(&mut self, op: Unary, lane: BasicType, x: Vector) -> Option<Vector> {
        let result = self.new_vector(lane)?;
        self.plan.code.body.push(Step::Unary(op, result, x));
        Some(result)
    }

    fn shift(&mut self, op: Binary, x: Vector, distance: Value) -> Option<Vector> {
        if !self.induction.is_invariant(distance) {
            return None;
        }
        if op == Binary::RotateRight {
            let rest = self.induction.pure(Op::Unary(Unary::Negate), Kind::Int, &[distance]);
            let [low, high] = [self.shift(Binary::Ushr, x, distance)?, self.shift(Binary::Shl, x, rest)?];
            return self.binary(Binary::Or, low, high);
        }
        if op == Binary::Shl && x.lane == BasicType::Short {
            let one = self.induction.graph.int(1);
            let factor = self.induction.binary(op, one, distance);
            let factor = self.vector(factor)?;
            return self.binary(Binary::Mul, x, factor);
        }
        // JVMS §6.5 ishl: only the low bits of the distance count.
        let mut distance = self.induction.with_constant(Binary::And, distance, 8 * x.lane.size() as i64 - 1);
        if x.lane == BasicType::Long {
            distance = self.induction.widen(Unary::ZeroExtend, distance);
        }
        let distance = self.vector(distance)?;
        self.binary(op, x, distance)
    }

    fn select(&mut self, cond: Cond, [x, y]: [Vector; 2], choices: [Value; 2]) -> Option<Vector> {
        let is_floating = matches!(x.lane, BasicType::Float | BasicType::Double);
        let is_negated = matches!(cond, Cond::Ne | Cond::NotLt | Cond::NotGe | Cond::NotGt | Cond::NotLe)
            || !is_floating && matches!(cond, Cond::Le | Cond::Ge);
        let cond = if is_negated { cond.negated(is_floating) } else { cond };
        let mut mask = match cond {
            Cond::Eq => self.apply(LaneOp::Equal, [x, y], None)?,
            Cond::Gt | Cond::Ge => self.apply(LaneOp::Greater, [x, y], None)?,
            Cond::Lt | Cond::Le => self.apply(LaneOp::Greater, [y, x], None)?,
            _ => return None,
        };
        if matches!(cond, Cond::Ge | Cond::Le) {
            let is_equal = self.apply(LaneOp::Equal, [x, y], None)?;
            mask = self.binary(Binary::Or, mask, is_equal)?;
        }
        let [if_true, if_false] = [self.vector(choices[0])?, self.vector(choices[1])?];
        if if_true.lane.size() != mask.lane.size() {
            return None;
        }
        let difference = self.binary(Binary::Xor, if_true, if_false)?;
        let change = self.binary(Binary::And, difference, mask)?;
        self.binary(Binary::Xor, if is_negated { if_true } else { if_false }, change)
    }

    /// A step does all its lanes before the next step, which is wrong if that meets what a later lane has accessed.
    fn find_dependences(&mut self) -> Option<()> {
        let code = &mut self.plan.code;
        let accesses = Vec::from_iter(code.body.iter().filter_map(|&step| match step {
            Step::Load(_, element) => Some((element, false)),
            Step::Store(_, element) => Some((element, true)),
            _ => None,
        }));
        for (position, &(earlier, earlier_stores)) in accesses.iter().enumerate() {
            for &(later, later_stores) in &accesses[position + 1..] {
                let [first, second] = [earlier, later].map(|it| Access::new(it.memory, 0, self.aliases[it.stream]));
                if !first.overwrites(second) || !earlier_stores && !later_stores {
                    continue;
                }
                if earlier.memory.size() != later.memory.size() {
                    return None;
                }
                let [from, to] = [earlier, later].map(|it| self.plan.streams[it.stream].1.start);
                let ahead = later.offset - earlier.offset;
                let is_near = (1..(code.lanes * later.memory.size()) as i32).contains(&ahead);
                if earlier.stream == later.stream && is_near {
                    return None;
                }
                // With the same index, the distance is known if the arrays are the same.
                let is_known = from == to && (earlier.stream == later.stream || !first.is_opaque());
                if (!is_known || is_near) && !code.dependences.contains(&[earlier, later]) {
                    code.dependences.push([earlier, later]);
                }
                if code.dependences.len() > MAX_DEPENDENCES {
                    return None;
                }
            }
        }
        Some(())
    }

    fn assign_registers(&mut self) -> Option<()> {
        let code = &mut self.plan.code;
        let body_start = code.setup.len();
        // For each vector, the positions of the first step that has it and of the last that needs it.
        let mut lives = vec![(usize::MAX, 0); self.lanes.len()];
        for (position, step) in code.setup.iter_mut().chain(&mut code.body).enumerate() {
            let (result, operands) = step.vectors();
            for vector in operands.iter_mut().chain(result) {
                let (first, last) = &mut lives[usize::from(vector.register)];
                *first = position.min(*first);
                *last = if *first < body_start && position >= body_start { usize::MAX } else { position };
            }
        }
        let mut free_from = [0; VECTOR_REGISTERS];
        let mut registers = vec![0; lives.len()];
        for (position, step) in code.setup.iter_mut().chain(&mut code.body).enumerate() {
            let (result, operands) = step.vectors();
            if let Some(number) = result.as_ref().map(|it| usize::from(it.register))
                && lives[number].0 == position
            {
                let register = free_from.iter().position(|&from| from <= position)?;
                free_from[register] = lives[number].1;
                registers[number] = register as u8;
                code.registers = code.registers.max(register + 1);
            }
            for vector in operands.iter_mut().chain(result) {
                vector.register = registers[usize::from(vector.register)];
            }
        }
        for (_, total) in &mut code.totals {
            total.register = registers[usize::from(total.register)];
        }
        Some(())
    }
}
